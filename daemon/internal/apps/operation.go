package apps

import (
	"fmt"
	"sync"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/ops"
	"oodrel/release"
)

// Operation is an operation on one app. It writes the app's journal.
type Operation struct {
	*ops.Progress
	App      *App
	Override api.Override
	Trial    api.Trial
	// Request is nil without an idempotency key.
	Request *release.Request
	// Session is nil in a dry run, and until the lock is taken.
	Session *release.Session
	// Status is the app's when the operation's turn came.
	Status release.Status
	// Began is set once the journal may hold this operation.
	Began bool
	// Aside runs looks that only add findings.
	Aside sync.WaitGroup
	// AfterUnlock is a wait that the answer includes, and that the next operation need not share.
	AfterUnlock func()
	// Prunes is set once an activation has succeeded.
	Prunes bool
}

// A Plan is the result of an operation's checks. Making it changes nothing.
type Plan struct {
	// Summary says what would happen, or with no Run, why nothing needs to.
	Summary string
	Run     func() error
	// Asks is set if it only opens a request for approval.
	Asks bool
}

// AlreadySo is the plan of an operation that has nothing to do.
func AlreadySo(format string, args ...any) (Plan, error) {
	return Plan{Summary: fmt.Sprintf(format, args...)}, nil
}

// Command writes a command line for a hint.
func (op *Operation) Command(words string) string { return op.App.Command(words) }

// Aim notes the release that the operation is about, and what it changes.
func (op *Operation) Aim(id string, changes []release.Change) {
	op.Update(func(operation *release.Operation) {
		operation.Release = id
		operation.SetChanges(changes)
	})
}

// Decision returns somebody's word on the canary or the bake.
func (op *Operation) Decision(phase release.Phase) (release.Decision, bool) {
	decision, decided := op.App.Decided(op.Snapshot().ID)
	return decision, decided && (decision.Phase == phase || !decision.Promote)
}
