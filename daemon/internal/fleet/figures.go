package fleet

import (
	"context"
	"sync"

	"oodrel/daemon/api"
)

// Standing is how one of this host's apps stands in the fleet.
type Standing struct {
	App       string
	Connected bool
	Drift     int
}

// standings holds the result of each app's last report.
type standings struct{ byApp sync.Map }

func (s *standings) noteReport(app string, connected bool, drift int) {
	s.byApp.Store(app, Standing{app, connected, drift})
}

// Standings asks NATS nothing.
func (s *Service) Standings() (all []Standing) {
	for app := range s.config.Apps {
		if s.link != nil {
			standing, _ := s.link.byApp.LoadOrStore(app, Standing{App: app})
			all = append(all, standing.(Standing))
		}
	}
	return all
}

// Survey reads the whole fleet, on a host that is told to watch it.
func (s *Service) Survey() (apps []api.FleetOutput, watches bool, err error) {
	if s.link == nil || !s.settings.Metrics {
		return nil, false, nil
	}
	reports, _, err := s.link.reports(context.Background(), "")
	hosts := map[string][]api.FleetHost{}
	for _, report := range reports {
		hosts[report.App] = append(hosts[report.App], report)
	}
	for app := range hosts {
		now, err := s.link.load(context.Background(), app)
		if err != nil {
			return nil, true, err
		}
		apps = append(apps, outputOf(app, hosts[app], now))
	}
	return apps, true, err
}
