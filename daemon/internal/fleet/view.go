package fleet

import (
	"cmp"
	"slices"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/release"
)

// view takes the progress first, so that a step is never told with the health from before it.
func (m *member) view() api.FleetHost {
	m.mu.Lock()
	now, s, behind := m.progress, m.state, m.behind
	m.mu.Unlock()
	here, err := m.look()
	view := api.FleetHost{
		Name: m.settings.Name, App: m.app, Labels: m.settings.Labels, Heartbeat: api.Duration(m.settings.Heartbeat), Instance: m.link.instance,
		Active: here.Active, Strategy: here.Strategy, Healthy: here.Healthy, Problem: here.Problem, Jars: []api.FleetJar{}, Drift: m.drift(s, here, behind),
		Rollout: now.rollout, Attempt: now.attempt, Step: now.step, Error: now.err,
	}
	var platform release.Manifest
	for _, file := range here.files {
		if file.Layer() == release.Platform {
			platform = append(platform, file)
		} else if file.Artifact != "" {
			view.Jars = append(view.Jars, api.FleetJar{Identity: file.Identity, Layer: file.Layer(), Name: file.Name(), SHA256: file.SHA256})
		}
	}
	view.Platform = platform.Content()
	if err == nil && here.PID != 0 && here.InProgress == nil {
		var check api.Report
		check, err = m.monitor.SelfCheck(m.caller(nil), api.CheckInput{AppInput: api.AppInput{App: m.app}})
		if failing := fault.Errors(check.Findings); len(failing) > 0 {
			view.Healthy, view.Drift = false, append(view.Drift, api.Drift{Why: "the self-check fails: " + failing[0].Message})
		}
	}
	if err != nil {
		view.Healthy, view.Problem = false, err.Error()
	}
	return view
}

// drift passes over the jars of an open rollout, which hosts are meant to differ in.
func (m *member) drift(s state, here host, behind string) []api.Drift {
	drift, wanted := []api.Drift{}, s.wanted(m.labels)
	moving := func(w wantedJar) bool {
		return s.Rollout.Open() && hasKey(s.Rollout.Jars, w.FleetJar)
	}
	for _, w := range wanted {
		if here.holds(w) || moving(w) {
			continue
		}
		why := "it has yet to catch up with " + w.from.ID
		if settled, _ := m.settled(w); settled { // else catching up tells of the fault
			why = "it was rolled back or replaced on the host after " + w.from.ID + ", and the fleet leaves it so"
		} else if behind != "" {
			why += ": " + behind
		}
		drift = append(drift, api.Drift{Jar: w.Key(), Why: why})
	}
	abandoned := slices.Concat(s.Undone, s.left())
	for i := range abandoned {
		for _, w := range wantedOf(&abandoned[i]) {
			brought, _ := m.brought(here, []wantedJar{w}) // as above
			has := len(brought) > 0 || (w.Withdrawn && here.holds(w) && selects(w.from.Select, m.labels))
			if has && !moving(w) && !w.isAmong(wanted) {
				next := cmp.Or(behind, "`oodrel rollback --jar "+w.Key()+"` on the host takes it back, or roll out another")
				drift = append(drift, api.Drift{Jar: w.Key(), Why: "it still has the abandoned " + w.from.ID + ": " + next})
			}
		}
	}
	if len(drift) == 0 && behind != "" && !s.Rollout.Open() {
		drift = append(drift, api.Drift{Why: behind})
	}
	return drift
}
