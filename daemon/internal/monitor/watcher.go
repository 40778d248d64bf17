package monitor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/releases/approval"
	"oodrel/internal/fault"
	"oodrel/internal/proc"
	"oodrel/release"
)

// watcher looks after one app.
type watcher struct {
	monitor  *Monitor
	app      *apps.App
	shared   *sharedWatch
	interval time.Duration

	process   jvm.Process
	checked   time.Time
	ok        bool
	recovered time.Time
	// stalled is when an escalation last failed.
	stalled   time.Time
	complaint string
	// jvms are the host's, as they were when it last looked for the app's.
	jvms   []proc.ID
	looked time.Time
	retries
}

func (w *watcher) run(ctx context.Context) {
	w.ok, w.since = true, time.Now()
	for timer := time.NewTimer(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-w.app.Changed:
			w.shared.worked.Store(true)
			w.checked, w.looked = time.Time{}, time.Time{}
			timer.Reset(quietTime)
		case <-timer.C:
			w.complain(w.poll(ctx))
			// All watchers wake at the same moments, and so share their searches.
			every := min(pollInterval, w.interval)
			timer.Reset(time.Until(time.Now().Truncate(every).Add(every)))
		}
	}
}

func (w *watcher) poll(ctx context.Context) error {
	status, err := w.app.Status()
	w.sample(status)
	if err == nil && status.Pending != nil && !w.app.Locked() && w.app.Doubt() == nil && time.Since(w.recovered) > w.interval {
		w.recovered = time.Now()
		_, err = w.monitor.operations.Recover(auth.Itself, api.Change{AppInput: api.AppInput{App: w.app.Name}, Detach: status.Pending.Intent.Baking()})
		return err
	}
	if err == nil && (status.Pending == nil || !status.Pending.Intent.Stops) { // a front must not stay down for a whole canary
		err = w.app.Tend(status)
	}
	if status.Changing() {
		return err
	}
	if err == nil && status.Pending == nil {
		err = w.escalate()
	}
	err = cmp.Or(w.retryStart(status), err)
	if w.process.Tree != "" || (!w.process.Alive() && w.mayHaveJVM()) { // a kept one may live on as a standby
		w.findJVM()
	}
	// A JVM that the keeper or systemd started has opened its jars once it is healthy.
	cameUp := w.process.PID != 0 && !w.app.HasReported(w.process) && jvm.Probe(ctx, w.app.Config, w.process) == nil
	if cameUp || time.Since(w.checked) >= w.interval {
		w.check(cameUp)
		w.monitor.observer.Health(w.app.Name, cameUp || (w.process.Alive() && jvm.Probe(ctx, w.app.Config, w.process) == nil))
	}
	return err
}

func (w *watcher) findJVM() {
	process, _ := w.app.Runner.Find() // if it cannot be found, the self-check says why
	if process.ID != w.process.ID {
		w.process, w.checked = process, time.Time{}
	} else if process.PID == 0 {
		w.process = process
	}
}

// mayHaveJVM spares each app a search through all processes every second. A JVM that is known already
// may yet turn out to be the app's, by taking its port.
func (w *watcher) mayHaveJVM() bool {
	jvms := w.shared.listJVMs()
	if w.process.PID == 0 && slices.Equal(jvms, w.jvms) && time.Since(w.looked) < w.interval && w.process.Note == "" {
		return false
	}
	w.jvms, w.looked = jvms, time.Now()
	return true
}

func (w *watcher) escalate() error {
	request, err := approval.Overdue(w.app)
	if err != nil || request == nil || w.app.Locked() || time.Since(w.stalled) < w.interval {
		return err
	}
	if _, err = w.monitor.operations.Escalate(w.app.Name); err != nil {
		w.stalled = time.Now()
	}
	return err
}

func (w *watcher) check(cameUp bool) {
	report, settled := w.monitor.check(w.app, "")
	if !settled {
		return
	}
	w.checked = time.Now()
	w.monitor.recordDrift(w.app, report)
	if cameUp {
		w.app.ReportStart(w.process, report)
		if len(report.Mismatches()) == 0 {
			w.complain(w.recordProven(report.Release))
		}
	}
	if w.ok && !report.OK {
		first := fault.Errors(report.Findings)[0]
		w.app.Host.Log.Warn("the self-check fails: "+first.Message, "app", w.app.Name, "code", first.Code, "hint", first.Hint)
	} else if !w.ok && report.OK {
		w.app.Host.Log.Info("the self-check passes again", "app", w.app.Name)
	}
	w.ok = report.OK
}

// recordProven keeps a release from being pruned that something else than oodrel has started with success.
func (w *watcher) recordProven(id string) error {
	if status, err := w.app.Status(); err != nil || id == "" || status.Proven == id || status.Pending != nil {
		return err
	}
	if err := w.app.Doubt(); err != nil {
		return err
	}
	session, err := w.app.Housekeeping(release.ActionRecover, apps.QueueTime)
	if err != nil {
		return err
	}
	return errors.Join(session.Record(release.Record{Proven: id}), session.Unlock())
}

// complain logs a fault once for as long as it repeats.
func (w *watcher) complain(err error) {
	complaint := ""
	if err != nil {
		complaint = err.Error()
	}
	if complaint != "" && complaint != w.complaint {
		w.app.Host.Log.Error(complaint, "app", w.app.Name)
	}
	w.complaint = complaint
}
