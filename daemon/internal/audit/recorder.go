package audit

import (
	"cmp"
	"path/filepath"
	"sync"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/internal/wake"
	"oodrel/release"
)

const (
	// auditWait is how long an entry that exists nowhere else waits for another writer of the log.
	auditWait = 5 * time.Second
	// copyWait is for what a journal has: the next writer copies it just as well.
	copyWait = 50 * time.Millisecond
)

// Recorder keeps the log up with the apps of one configuration.
type Recorder struct {
	apps *apps.Set
	*shared
}

// shared is what outlasts a reload of the configuration.
type shared struct {
	Log   *Log
	flood Flood
	// grown wakes Follow.
	grown chan struct{}

	mu sync.Mutex
	// drifts holds what the log says of each app, once it has been read.
	drifts map[string]bool
	// ownFailures holds, by app and action, the last failure of what the daemon does unasked and tries again and again.
	ownFailures map[string]string
}

// NewRecorder opens nothing.
func NewRecorder(set *apps.Set) *Recorder {
	return &Recorder{apps: set, shared: &shared{
		Log:   &Log{Dir: filepath.Join(set.Config.StateDir, "audit"), FS: set.FS, Spare: set.Store.Spare},
		grown: make(chan struct{}, 1), drifts: map[string]bool{}, ownFailures: map[string]string{},
	}}
}

// Reloaded writes the same log for another configuration. Only the last is closed.
func (r *Recorder) Reloaded(set *apps.Set) *Recorder { return &Recorder{apps: set, shared: r.shared} }

// Close follows the last operation of this process, if it has had any.
func (r *Recorder) Close(operated bool) {
	r.summarise()
	wait := copyWait
	if len(r.Log.Held()) > 0 {
		wait = auditWait
	} else if !operated {
		return
	}
	err := r.write(wait)
	for _, entry := range r.Log.Held() {
		r.apps.Log.Error("the audit log lacks an entry",
			"error", err, "app", entry.App, "actor", entry.Actor, "action", entry.Action, "outcome", entry.Outcome, "code", entry.Code)
	}
}

func (r *Recorder) write(wait time.Duration) error {
	journals := map[string]*release.App{}
	for name, app := range r.apps.ByName {
		journals[name] = app.App
	}
	return r.Log.Write(journals, wait)
}

func (r *Recorder) summarise() {
	if summary, counted := r.flood.Summary(); counted {
		r.Log.Add(summary)
	}
}

// Record puts into the audit log what no journal has. It is durable on return, or else held for the next write.
func (r *Recorder) Record(entry api.AuditEntry) {
	if entry.Time.IsZero() {
		entry.Time = time.Now().UTC()
	}
	r.Log.Add(entry)
	defer wake.Up(r.grown)
	if entry.Action == release.ActionRollback && entry.Outcome == release.OutcomeSucceeded {
		return // its answer waits for no sync; the journal names who ended the canary or the bake
	}
	_ = r.write(auditWait) // Follow reports a failure, or Close does
}

// RecordOperation hears of each operation that has ended and was no replay, before its caller does.
func (r *Recorder) RecordOperation(app *apps.App, operation release.Operation) {
	defer wake.Up(r.grown)
	if r.repeats(operation) || operation.Error == nil || operation.Error.Exit == fault.Pending {
		return // the journal has it or will, or the daemon found nothing to do
	}
	if record, _ := app.RecordByID(operation.ID); record == nil || !record.Operation.Outcome.Final() { // a journal that cannot be read may lack it
		r.Record(Of(operation))
	}
}

// repeats reports that the daemon's own work has failed as it did the last time, or only found the app busy.
func (r *Recorder) repeats(operation release.Operation) bool {
	if operation.Actor != auth.Itself.Name {
		return false
	}
	failure := *cmp.Or(operation.Error, &fault.Error{})
	if failure.Exit == fault.Busy {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	key := operation.App + " " + string(operation.Action)
	last := r.ownFailures[key]
	r.ownFailures[key] = failure.Code
	return last == failure.Code
}

// RecordChange records a change that is no operation, such as a reload of the configuration. A failure is a refusal.
func (r *Recorder) RecordChange(actor, action, message string, failure error) {
	entry := api.AuditEntry{Actor: actor, Action: release.Action(action), Outcome: release.OutcomeSucceeded, Message: message}
	if failure != nil {
		entry = Failed(entry, failure)
		entry.Outcome = release.OutcomeRefused
	}
	r.Record(entry)
}

// strangersRoom is the free space below which callers without a token are only counted.
const strangersRoom = 64 << 20

// RecordStranger records the refusal of a caller that has no token, or that the rate limit turned away.
func (r *Recorder) RecordStranger(entry api.AuditEntry, rateLimited bool) {
	entry.Time = time.Now().UTC()
	if !rateLimited && r.roomForStrangers() && r.flood.Admit(entry.Time) {
		r.Record(entry)
	} else {
		r.flood.Count(entry, rateLimited)
	}
}

func (r *Recorder) roomForStrangers() bool {
	space, err := disk.FreeSpace(r.apps.Config.StateDir)
	return err == nil && space.Bytes >= strangersRoom
}

// DriftChanges reports whether a drift begins or ends, as far as the log knows.
func (r *Recorder) DriftChanges(app string, drifts bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	before, read := r.drifts[app]
	if !read {
		before, _ = r.Log.Drifts(app) // if it cannot be read now, the write drops a repetition
	}
	r.drifts[app] = drifts
	return before != drifts
}
