package monitor

import (
	"slices"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/jvm"
	"oodrel/loader/runtime"
	"oodrel/release"
)

// keptSamples of each release are five minutes.
const keptSamples = 300

// traffic is an app's recent requests: as its runtime counts them, and in a canary as the front does.
type traffic struct {
	served, canary api.TrafficOutput
	// operation is that of the canary.
	operation string
	pid       int
	counts    runtime.Requests
}

// Traffic gives a canary's samples while it lasts. Otherwise the old release is the one that served before.
func (m *Monitor) Traffic(caller auth.Caller, in api.AppInput) (api.TrafficOutput, error) {
	app, err := m.apps.Find(caller, in.App)
	if err != nil {
		return api.TrafficOutput{}, err
	}
	s := m.seen[app.Name]
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.traffic.operation != "" {
		return s.traffic.canary, nil
	}
	return s.traffic.served, nil
}

func (w *watcher) sample(status release.Status) {
	process, running := w.process, (*release.Operation)(nil)
	if status.Pending != nil {
		process, _ = w.app.Runner.Find() // a JVM that cannot be found has had no request
		running = w.monitor.operations.Running(status.Pending.Operation.ID)
	}
	counts, serving := runtime.Requests{}, ""
	if process.PID != 0 {
		counts = process.Requests()
	}
	s := w.monitor.seen[w.app.Name]
	s.mu.Lock()
	defer s.mu.Unlock()
	if counts.Total() > 0 || (process.PID != 0 && s.traffic.served.New.Release != "") { // a JVM that counts nothing is spared the look
		serving = w.app.Serving(process)
	}
	s.traffic.noteServed(process, serving, counts)
	if running == nil || running.Canary == nil || !status.Changing() {
		s.traffic.operation, s.traffic.canary = "", api.TrafficOutput{}
		return
	}
	s.traffic.noteCanary(running)
}

// noteServed takes the first look at a JVM only as the mark to count from.
func (t *traffic) noteServed(process jvm.Process, serving string, counts runtime.Requests) {
	since, isKnown := counts.Since(t.counts), process.PID == t.pid
	t.pid, t.counts = process.PID, counts
	if serving != "" && serving != t.served.New.Release {
		t.served = api.TrafficOutput{Old: t.served.New, New: api.Series{Release: serving}}
	}
	if isKnown && serving != "" {
		t.served.New = withSample(t.served.New, figuresOf(since))
	}
}

func (t *traffic) noteCanary(running *release.Operation) {
	if t.operation != running.ID {
		t.operation = running.ID
		t.canary = api.TrafficOutput{Canary: true, Old: api.Series{Release: running.From}, New: api.Series{Release: running.Release}}
	}
	t.canary.Old = withSample(t.canary.Old, running.Canary.Old)
	t.canary.New = withSample(t.canary.New, running.Canary.New)
}

// withSample makes a copy, since an answer may hold the earlier samples.
func withSample(series api.Series, figures release.Figures) api.Series {
	kept := series.Samples[max(0, len(series.Samples)+1-keptSamples):]
	series.Samples = append(slices.Clip(kept), api.Sample{At: time.Now().UTC(), Figures: figures})
	return series
}

func figuresOf(counts runtime.Requests) release.Figures {
	if counts.Total() == 0 {
		return release.Figures{}
	}
	return release.Figures{Requests: counts.Total(), Errors: counts.Failures, P50: counts.Seconds(50), P95: counts.Seconds(95)}
}
