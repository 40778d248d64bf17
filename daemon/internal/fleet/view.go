package fleet

import (
	"cmp"
	"strings"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/release"
)

// view takes the progress first, so that a step is never told with the health from before it.
func (m *member) view() api.FleetHost {
	m.mu.Lock()
	now, s, behind, differing := m.progress, m.state, m.behind, m.differing
	m.mu.Unlock()
	here, err := m.look()
	view := api.FleetHost{
		Name: m.settings.Name, App: m.app, Labels: m.settings.Labels, Heartbeat: api.Duration(m.settings.Heartbeat), Instance: m.link.instance, Format: stateFormat,
		Active: here.Active, Content: here.content, Strategy: here.Strategy, Healthy: here.Healthy, Problem: here.Problem, Freeze: here.Freeze,
		Jars: []api.FleetJar{}, Drift: m.drift(s, here, behind, differing), Approves: len(m.config.Apps[m.app].Approvals) > 0,
		Rollout: now.rollout, Attempt: now.attempt, Step: now.step, Error: now.err, Prepared: now.prepared, Why: now.waits, Traffic: m.traffic(s.Rollout, now),
	}
	if here.isStopped() {
		view.Stopped, view.Problem = true, m.stoppedBy()
	}
	var platform release.Manifest
	for _, file := range here.files {
		if file.Layer() == release.Platform {
			platform = append(platform, file)
		} else if file.Artifact != "" {
			view.Jars = append(view.Jars, jarOf(file))
		}
	}
	view.Platform = platform.Content()
	if err == nil && here.PID != 0 && here.InProgress == nil {
		var check api.Report
		check, err = m.monitor.SelfCheck(m.caller(nil), api.CheckInput{AppInput: m.appInput()})
		if failing := fault.Errors(check.Findings); len(failing) > 0 {
			view.Healthy, view.Drift = false, append(view.Drift, api.Drift{Why: "the self-check fails: " + failing[0].Message})
		}
	}
	if err != nil {
		view.Healthy, view.Problem = false, err.Error()
	}
	return view
}

// drift passes over an open rollout, in which hosts are meant to differ.
func (m *member) drift(s state, here host, behind string, differing []string) []api.Drift {
	drift, wanted := []api.Drift{}, s.Releases.wanted(m.labels)
	switch {
	case s.Rollout.Open() && selects(s.Rollout.Select, m.labels):
	case wanted.Content != "" && wanted.Content != here.content:
		why := strings.TrimSuffix("it does not have "+wanted.ID+": "+cmp.Or(behind, "it has yet to catch up"), ": ")
		for _, jar := range differing {
			drift = append(drift, api.Drift{Jar: jar, Why: why})
		}
		if len(drift) == 0 {
			drift = append(drift, api.Drift{Why: why})
		}
	case behind != "" && wanted.Content == "":
		drift = append(drift, api.Drift{Why: behind})
	}
	return drift
}

// setDiffering keeps the first few, since a report goes out at each heartbeat.
func (m *member) setDiffering(changes []release.Change) {
	var keys []string
	for _, change := range changes[:min(len(changes), 5)] {
		file := change.Files()[0]
		keys = append(keys, cmp.Or(jarOf(file).Key(), file.Name()))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.differing = keys
}
