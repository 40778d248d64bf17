package agent

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"oodrel/daemon/api"
	runner "oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/fault"
	"oodrel/release"
)

// job is one operation while it runs. Only its own goroutine changes it; others take snapshots.
type job struct {
	agent    *Agent
	app      *app
	caller   Caller
	override api.Override
	trial    api.Trial
	request  *release.Request
	// session is nil in a dry run, and until the lock is taken.
	session *release.Session
	// recovered is set if this job found a killed operation. If that one's release was in place or had traffic, it is undone.
	recovered bool
	// served is set if recovery has had its one try at making the application serve.
	served bool
	undone *release.Operation
	// journalInDoubt is set if a repair has found it so.
	journalInDoubt bool
	// began is set once the journal may hold this operation.
	began bool
	// prunes is set once an activation has succeeded.
	prunes bool
	passage
	// aside runs looks that only add findings.
	aside sync.WaitGroup
	done  chan struct{}

	mu        sync.Mutex
	operation release.Operation
	stepStart time.Time
}

// passage is how far a move has come, which decides how it is undone.
type passage struct {
	// untouched holds while what served before still does, as it did.
	untouched bool
	drained   bool
	// committed is set once there is no way back, and baking once the release is active and only watched.
	committed, baking bool
	// oldJVM is set if the release went into a JVM that ran already.
	oldJVM bool
	// reloadFailed rules out the JVM that runs. plain rules out the strategy reload.
	reloadFailed, plain bool
	// lastWorked is the command of the JVM that was stopped, if the configuration has changed since it started. It is used when goingBack.
	lastWorked *keeper.Spec
	goingBack  bool
	// migrating is a JVM of an irreversible release, which recovery must not stop.
	migrating *runner.Started
	// logOf names the release whose log takes the output, if the jars were handed to its JVM.
	logOf string
	// awaitsAlone has the answer wait for the end of the second JVM.
	awaitsAlone bool
}

func (j *job) snapshot() release.Operation {
	j.mu.Lock()
	defer j.mu.Unlock()
	snapshot := j.operation
	snapshot.Steps, snapshot.Findings = slices.Clone(snapshot.Steps), slices.Clone(snapshot.Findings)
	return snapshot
}

func (j *job) update(change func(*release.Operation)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(&j.operation)
}

// step ends the running step and begins the next.
func (j *job) step(format string, args ...any) {
	j.update(func(operation *release.Operation) {
		j.endStep()
		operation.Steps, j.stepStart = append(operation.Steps, release.Step{Name: fmt.Sprintf(format, args...)}), time.Now()
	})
}

func (j *job) endStep() { j.operation.EndStep(j.stepStart) }

func (j *job) note(findings ...fault.Finding) {
	j.update(func(operation *release.Operation) { operation.Findings = append(operation.Findings, findings...) })
}

// begin journals the intent. From here on, a crash is recovery's business.
func (j *job) begin(intent release.Intent, effects release.Record) error {
	j.began = true
	operation := j.snapshot()
	if !intent.Baking() { // which another process may have to finish
		operation.Steps, operation.Findings = nil, nil
	}
	effects.Operation, effects.Request, effects.Intent = &operation, j.request, &intent
	return j.session.Record(effects)
}

// ending is how an operation ends.
type ending struct {
	outcome release.Outcome
	message string
	err     error
	effects release.Record
}

// ended returns the operation as it would stand after the ending.
func (j *job) ended(end ending) release.Operation {
	j.aside.Wait()
	j.update(func(*release.Operation) { j.endStep() })
	operation := j.snapshot()
	operation.Outcome, operation.Message, operation.Finished = end.outcome, end.message, time.Now().UTC()
	operation.Active, operation.Findings = operation.From, fault.Abridge(operation.Findings)
	if end.effects.Live != nil {
		operation.Active = end.effects.Live.Release
	}
	if end.effects.Ejected {
		operation.Active = ""
	}
	if end.err != nil {
		operation.Error = fault.From(end.err)
		operation.Error.Findings = fault.Abridge(operation.Error.Findings)
		if j.began {
			operation.Error.Operation = operation.ID
		}
	}
	return operation
}

// conclude ends the operation in memory alone.
func (j *job) conclude(end ending) {
	operation := j.ended(end)
	j.update(func(current *release.Operation) { *current = operation })
}

// finish journals the ending with its effects. It returns only the journal's own error.
func (j *job) finish(end ending) error {
	j.began = true
	operation := j.ended(end)
	end.effects.Operation, end.effects.Request = &operation, j.request
	if err := j.session.Record(end.effects); err != nil {
		return fmt.Errorf("writing the journal: %w", err)
	}
	j.update(func(current *release.Operation) { *current = operation })
	return nil
}

func (j *job) succeed(effects release.Record, format string, args ...any) error {
	return j.finish(ending{outcome: release.OutcomeSucceeded, message: fmt.Sprintf(format, args...), effects: effects})
}

// A plan is the result of an operation's checks. Making it changes nothing.
type plan struct {
	// summary says what would happen, or with no run, why nothing needs to.
	summary string
	run     func() error
	// asks is set if it only opens a request for approval.
	asks bool
}

func alreadySo(format string, args ...any) (plan, error) {
	return plan{summary: fmt.Sprintf(format, args...)}, nil
}

// status reads the app's state, and notes where the operation starts from.
func (j *job) status() (release.Status, error) {
	status, err := j.app.Status()
	j.update(func(operation *release.Operation) { operation.From = status.Active.ID })
	return status, err
}

// aim notes the release that the operation is about, and what it changes.
func (j *job) aim(id string, changes []release.Change) {
	j.update(func(operation *release.Operation) {
		operation.Release = id
		operation.SetChanges(changes)
	})
}

func (j *job) command(words string) string { return j.agent.command(j.app, words) }
