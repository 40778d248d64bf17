package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/fleet"
)

// fleetFigures is the one collector that may ask something of another machine, and only under fleet.metrics.
type fleetFigures struct{ service func() *fleet.Service }

// WatchFleet adds the figures of whichever service is the present one.
func (m *Metrics) WatchFleet(service func() *fleet.Service) {
	m.registry.MustRegister(fleetFigures{service})
}

func (fleetFigures) Describe(chan<- *prometheus.Desc) {}

func (f fleetFigures) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value float64, labels prometheus.Labels) {
		for key, text := range labels {
			labels[key] = label(text)
		}
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("oodrel_fleet_"+name, help, nil, labels), prometheus.GaugeValue, value)
	}
	for _, own := range f.service().Standings() {
		gauge("connected", "1 if this host's last report reached NATS, else 0.", number(own.Connected), prometheus.Labels{"app": own.App})
		gauge("drift", "In how many ways this host differs from what its fleet wants.", float64(own.Drift), prometheus.Labels{"app": own.App})
	}
	apps, watches, err := f.service().Survey()
	if watches {
		gauge("survey_ok", "1 if the whole fleet could be read for this scrape, else 0.", number(err == nil), nil)
	}
	for _, app := range apps {
		for _, host := range app.Hosts {
			labels := prometheus.Labels{"app": app.App, "host": host.Name}
			gauge("host_silent", "1 if the host has missed three heartbeats.", number(host.Silent), labels)
			gauge("host_healthy", "1 if the host last said that its JVM is healthy and as declared.", number(host.Healthy), labels)
			gauge("host_drift", "In how many ways the host differs from what the fleet wants.", float64(len(host.Drift)), labels)
		}
		if r := app.Rollout; r != nil {
			gauge("rollout_held", "1 while a rollout is paused, halted or awaits approval.", number(r.Held()), prometheus.Labels{"app": app.App})
			for _, phase := range []api.Phase{api.Preparing, api.Activating, api.TakingBack, api.Succeeded, api.TakenBack, api.GivenUp} {
				gauge("rollout_phase", "1 for the phase of the latest rollout.", number(r.Phase == phase), prometheus.Labels{"app": app.App, "phase": string(phase)})
			}
		}
	}
}
