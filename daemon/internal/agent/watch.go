package agent

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"oodrel/daemon/api"
	runner "oodrel/daemon/internal/jvm"
	"oodrel/internal/fault"
	"oodrel/internal/proc"
	"oodrel/release"
)

const (
	// glanceInterval is how soon the daemon notices a new JVM, a dead keeper or a killed operation.
	glanceInterval = time.Second
	// quietTime lets a burst of operations pass before the self-check follows it.
	quietTime = 100 * time.Millisecond
	tidyEvery = 5 * time.Second
)

// locked reports whether a living process has the app's lock, without trying for it.
func (a *app) locked() bool {
	holder, known := a.Holder()
	if !known {
		return false
	}
	id, err := proc.Identify(holder.PID)
	if err != nil || !id.Alive() {
		return false
	}
	started, err := id.Started()
	return err == nil && !started.After(holder.Since.Add(2*time.Second))
}

// Watch looks after the apps until ctx ends.
func (a *Agent) Watch(ctx context.Context) {
	var watchers sync.WaitGroup
	defer watchers.Wait()
	watchers.Go(func() { a.notify(ctx) })
	for _, app := range a.apps {
		watchers.Go(func() { (&watcher{agent: a, app: app}).run(ctx) })
	}
	for ticker := time.Tick(tidyEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker:
		}
		if a.jobs.idle() {
			a.tidy()
			if a.worked.Swap(false) {
				debug.FreeOSMemory() // a burst should not stay resident on a host that the JVM needs
			}
		}
	}
}

func (a *app) wake() {
	select {
	case a.changed <- struct{}{}:
	default:
	}
}

func (a *app) tend(status release.Status) error { return a.runner.Tend(a.LogPath(status.Active.ID)) }

type watcher struct {
	agent     *Agent
	app       *app
	jvm       runner.Process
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
		case <-w.app.changed:
			w.agent.worked.Store(true)
			w.checked, w.looked = time.Time{}, time.Time{}
			timer.Reset(quietTime)
		case <-timer.C:
			w.complain(w.glance(ctx))
			// All watchers wake at the same moments, and so share their searches.
			every := min(glanceInterval, w.agent.config.CheckInterval)
			timer.Reset(time.Until(time.Now().Truncate(every).Add(every)))
		}
	}
}

func (w *watcher) glance(ctx context.Context) error {
	status, err := w.app.Status()
	if err == nil && status.Pending != nil && !w.app.locked() && w.app.Doubt() == nil && time.Since(w.recovered) > w.agent.config.CheckInterval {
		w.recovered = time.Now()
		_, err = w.agent.Recover(itself, api.Change{AppInput: api.AppInput{App: w.app.name}, Detach: status.Pending.Intent.Baking()})
		return err
	}
	if err == nil && (status.Pending == nil || !status.Pending.Intent.Stops) { // a front must not stay down for a whole canary
		err = w.app.tend(status)
	}
	if status.Changing() {
		return err
	}
	if err == nil && status.Pending == nil {
		err = w.escalate()
	}
	err = cmp.Or(w.retryStart(status), err)
	if w.jvm.Tree != "" || (!w.jvm.Alive() && w.mayHaveJVM()) { // a kept one may live on as a standby
		// If it cannot be found, the check below says why.
		if process, _ := w.app.runner.Find(); process.ID != w.jvm.ID {
			w.jvm, w.checked = process, time.Time{}
		} else if process.PID == 0 {
			w.jvm = process
		}
	}
	w.app.mu.Lock()
	unreported := w.jvm.PID != 0 && w.app.reported != w.jvm.ID
	w.app.mu.Unlock()
	// A JVM that the keeper or systemd started has opened its jars once it is healthy.
	cameUp := unreported && runner.Probe(ctx, w.app.config, w.jvm) == nil
	if cameUp || time.Since(w.checked) >= w.agent.config.CheckInterval {
		w.check(cameUp)
		w.agent.Observer.Health(w.app.name, cameUp || w.jvm.Alive() && runner.Probe(ctx, w.app.config, w.jvm) == nil)
	}
	return err
}

// mayHaveJVM spares each app a search through all processes every second. A JVM that is known already
// may yet turn out to be the app's, by taking its port.
func (w *watcher) mayHaveJVM() bool {
	jvms := w.agent.jvms.list()
	if w.jvm.PID == 0 && slices.Equal(jvms, w.jvms) && time.Since(w.looked) < w.agent.config.CheckInterval && w.jvm.Note == "" {
		return false
	}
	w.jvms, w.looked = jvms, time.Now()
	return true
}

func (w *watcher) escalate() error {
	request, err := w.app.overdue()
	if err != nil || request == nil || w.app.locked() || time.Since(w.stalled) < w.agent.config.CheckInterval {
		return err
	}
	if err = w.agent.escalate(w.app); err != nil {
		w.stalled = time.Now()
	}
	return err
}

func (w *watcher) check(cameUp bool) {
	report, settled := w.agent.check(w.app, "")
	if !settled {
		return
	}
	w.checked = time.Now()
	w.agent.witnessCheck(w.app, report)
	if cameUp {
		w.agent.reportStart(w.app, w.jvm, report)
		if len(report.Mismatches()) == 0 {
			w.complain(w.recordProven(report.Release))
		}
	}
	if w.ok && !report.OK {
		first := fault.Errors(report.Findings)[0]
		w.agent.Log.Warn("the self-check fails: "+first.Message, "app", w.app.name, "code", first.Code, "hint", first.Hint)
	} else if !w.ok && report.OK {
		w.agent.Log.Info("the self-check passes again", "app", w.app.name)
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
	session, err := w.app.Lock(w.agent.leaving, housekeeping(release.ActionRecover), queueTime)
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
		w.agent.Log.Error(complaint, "app", w.app.name)
	}
	w.complaint = complaint
}

// jvmList is one look at the host's processes, which all watchers share.
type jvmList struct {
	mu   sync.Mutex
	read time.Time
	jvms []proc.ID
}

func (l *jvmList) list() []proc.ID {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.read) > glanceInterval*9/10 {
		l.jvms, _ = proc.JVMs() // the self-check reports such a failure
		l.read = time.Now()
	}
	return l.jvms
}
