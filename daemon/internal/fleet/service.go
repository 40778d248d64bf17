package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

const (
	pollInterval, longPoll = 50 * time.Millisecond, 10 * time.Second
	// patience outlasts an election among the servers of NATS.
	patience = 30 * time.Second
)

// Service is the fleet as one configuration of one host sees it.
type Service struct {
	config   *config.Config
	settings *config.Fleet
	releases Releases
	monitor  Monitor
	link     *Link
}

// New starts nothing. The link outlasts a reload, and is nil on a host that is in no fleet.
func New(cfg *config.Config, releases Releases, monitor Monitor, link *Link) *Service {
	return &Service{config: cfg, settings: cfg.Fleet, releases: releases, monitor: monitor, link: link}
}

// appOf finds the app that a caller means, which this host itself need not have.
func (s *Service) appOf(caller auth.Caller, named string) (string, error) {
	if s.link == nil {
		return "", fault.New(codes.NoFleet, "this host is in no fleet").WithHint("add `fleet` to its configuration; see docs/fleet.md")
	}
	if named != "" {
		return named, cmp.Or(release.CheckID(named), caller.RequireApp(named))
	}
	var apps []string
	for name := range s.config.Apps {
		apps = append(apps, name)
	}
	if apps == nil {
		reports, _, err := s.link.reports(context.Background(), "")
		if err != nil {
			return "", err
		}
		for _, report := range reports {
			apps = append(apps, report.App)
		}
	}
	apps = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(apps))), func(name string) bool { return caller.RequireApp(name) != nil })
	if len(apps) == 0 {
		return "", fault.New(codes.AppRequired, "no host reports an app that you may see").
			WithHint("start the daemon on a host of the fleet, or name the app with --app")
	}
	if len(apps) > 1 {
		return "", fault.New(codes.AppRequired, "there are %d apps", len(apps)).WithHint("name one with --app: %s", strings.Join(apps, ", "))
	}
	return apps[0], nil
}

// Status lists the hosts.
func (s *Service) Status(caller auth.Caller, in api.AppInput) (out api.FleetOutput, err error) {
	if out.App, err = s.appOf(caller, in.App); err != nil {
		return out, err
	}
	hosts, _, err := s.link.reports(context.Background(), out.App)
	if err != nil {
		return out, err
	}
	now, err := s.link.load(context.Background(), out.App)
	return outputOf(out.App, hosts, now), err
}

func outputOf(app string, hosts []api.FleetHost, now state) api.FleetOutput {
	out := api.FleetOutput{App: app, Hosts: append([]api.FleetHost{}, hosts...)}
	slices.SortFunc(out.Hosts, func(a, b api.FleetHost) int { return cmp.Compare(a.Name, b.Name) })
	explain(out.Hosts, now)
	if now.Rollout != nil {
		out.Rollout = new(present(*now.Rollout, hosts))
	}
	r := cmp.Or(out.Rollout, &api.Rollout{})
	out.OK = !r.Halted && !slices.ContainsFunc(hosts, func(h api.FleetHost) bool {
		wanted := now.Releases.wanted(labelsOf(h.Name, h.Labels)).Content
		isBehind := !r.Open() && wanted != "" && wanted != h.Content // its report may be from before the rollout's end
		return h.Silent || isBehind || len(h.Drift) > 0 || (h.Down() && !slices.Contains(r.Batch, h.Name))
	})
	return out
}

// withHosts is for an answer that is due whatever NATS does. Without the reports it lists no hosts.
func (s *Service) withHosts(r api.Rollout) api.Rollout {
	hosts, _, err := s.link.reports(context.Background(), r.App)
	if err != nil {
		r.Message = cmp.Or(r.Message, r.ID+" is "+string(r.Phase)+"; its hosts' reports cannot be read now")
		return r
	}
	return present(r, hosts)
}

// Forget removes a silent host's report. If the host comes back, it reports again.
func (s *Service) Forget(caller auth.Caller, in api.ForgetInput) (api.FleetOutput, error) {
	out, err := s.Status(caller, in.AppInput)
	i := slices.IndexFunc(out.Hosts, func(h api.FleetHost) bool { return h.Name == in.Host && h.Silent })
	if err != nil || i < 0 {
		return out, cmp.Or[error](err, fault.New(codes.NotSilent, "%.80q is not a silent host of %s", in.Host, out.App).WithHint("`oodrel fleet status` lists them"))
	}
	if _, err := call(context.Background(), s.link, func(ctx context.Context, b *buckets) (bool, error) {
		return true, b.hosts.Purge(ctx, reportKey(out.App, in.Host))
	}); err != nil {
		return out, err
	}
	return s.Status(caller, api.AppInput{App: out.App}) // that may have been the app's last host
}

func noRollout(app string) error {
	return fault.New(codes.NoRollout, "%s has no rollout under way", app).WithHint("`oodrel fleet status` shows the last; `oodrel fleet rollback` takes that back")
}

// Rollout shows the latest one.
func (s *Service) Rollout(caller auth.Caller, in api.RolloutInput) (api.Rollout, error) {
	app, err := s.appOf(caller, in.App)
	if err != nil {
		return api.Rollout{}, err
	}
	for began := time.Now(); ; time.Sleep(pollInterval) {
		now, err := s.link.load(context.Background(), app)
		if err != nil || now.Rollout == nil {
			return api.Rollout{}, cmp.Or(err, noRollout(app))
		}
		if i := slices.IndexFunc(now.Past, func(past ended) bool { return past.ID == in.ID }); i >= 0 && now.Rollout.ID != in.ID {
			return now.Past[i].rollout(app), nil
		}
		if now.revision > in.After || time.Since(began) > longPoll || s.releases.IsLeaving() {
			return s.withHosts(*now.Rollout), nil
		}
	}
}

// await follows a rollout until it ends, needs a person or has no host left. It goes on whatever becomes of the caller.
func (s *Service) await(r api.Rollout) (api.Rollout, error) {
	for heard := time.Now(); r.Open() && !r.Held() && time.Since(heard) < patience && !s.releases.IsLeaving(); time.Sleep(pollInterval) {
		now, err := s.link.load(context.Background(), r.App)
		if err != nil || now.revision < r.Revision || now.Rollout == nil {
			continue
		}
		if now.revision > r.Revision || (time.Since(heard) > longPoll && !new(s.withHosts(r)).Unattended()) {
			heard = time.Now()
		}
		if i := slices.IndexFunc(now.Past, func(past ended) bool { return past.ID == r.ID }); i >= 0 && now.Rollout.ID != r.ID { // the next has begun already
			r = now.Past[i].rollout(r.App)
			return r, r.Err()
		}
		r = *now.Rollout
	}
	r = s.withHosts(r)
	return r, r.Err()
}

func (s *Service) steer(caller auth.Caller, in api.AppInput, change func(*state, *api.Rollout)) (api.Rollout, error) {
	app, err := s.appOf(caller, in.App)
	if err != nil {
		return api.Rollout{}, err
	}
	now, err := s.link.update(context.Background(), app, func(now *state) (bool, error) {
		if !now.Rollout.Open() {
			return false, noRollout(app)
		}
		if err := maySteer(caller, now.Rollout.Shipment); err != nil {
			return false, err
		}
		change(now, now.Rollout)
		return true, nil
	})
	if err != nil {
		return api.Rollout{}, err
	}
	return s.withHosts(*now.Rollout), nil
}

// Pause lets the hosts whose turn it is finish.
func (s *Service) Pause(caller auth.Caller, in api.AppInput) (api.Rollout, error) {
	return s.steer(caller, in, func(_ *state, r *api.Rollout) { r.Paused = true })
}

// Resume has a halted rollout try again where it has failed, and accepts the hosts that it has lost.
func (s *Service) Resume(caller auth.Caller, in api.AppInput) (api.Rollout, error) {
	return s.steer(caller, in, func(_ *state, r *api.Rollout) {
		r.Paused = false
		if !r.Halted {
			return
		}
		r.Halted, r.Attempt = false, r.Attempt+1
		if r.Phase != api.TakingBack {
			r.Failure, r.Failed = nil, nil
		}
		if r.Canary != nil && r.Canary.Verdict != release.Passed {
			r.Canary = nil
		}
	})
}

// Abort takes a rollout back. If the way back is what has halted, it gives up.
func (s *Service) Abort(caller auth.Caller, in api.AppInput) (api.Rollout, error) {
	return s.steer(caller, in, func(now *state, r *api.Rollout) {
		switch {
		case r.Phase != api.TakingBack:
			stop(r, cmp.Or(r.Failure, fault.New(codes.Aborted, "%s has aborted it",
				caller.Name).WithHint("to roll the same jars out again, add --allow %s", api.AllowRolledBack)), false)
		case r.Halted || r.Paused:
			r.Failure = cmp.Or(r.Failure, fault.New(codes.Aborted, "%s has aborted it", caller.Name))
			now.finish(api.GivenUp, time.Now().UTC())
			r.Message = round{Rollout: r}.describe()
		}
	})
}
