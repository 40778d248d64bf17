package apps

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"oodrel/internal/fault"
	"oodrel/release"
)

// Ending is how an operation ends.
type Ending struct {
	Outcome release.Outcome
	Message string
	Err     error
	Effects release.Record
}

// Begin journals the intent. From here on, a crash is recovery's business. If it fails, the operation is over.
func (op *Operation) Begin(intent release.Intent, effects release.Record) error {
	cause := op.Amend(intent, effects)
	if cause == nil {
		return nil
	}
	now, err := op.App.Status()
	if err == nil && now.Pending != nil { // the intent has reached the journal all the same
		return cmp.Or(op.Fail(cause), cause)
	}
	op.Began = false
	op.App.Host.Untidy.Store(true)
	return errors.Join(cause, err, op.Session.Sweep(op.App.Retention()))
}

// Amend journals what recovery must know from now on.
func (op *Operation) Amend(intent release.Intent, effects release.Record) error {
	operation := op.Snapshot()
	if !intent.Baking() { // which another process may have to finish
		operation.Steps, operation.Findings = nil, nil
	}
	effects.Intent = &intent
	return op.journal(operation, effects)
}

func (op *Operation) journal(operation release.Operation, effects release.Record) error {
	op.Began = true
	effects.Operation, effects.Request = &operation, op.Request
	return op.Record(effects)
}

// Record adds a line to the journal.
func (op *Operation) Record(record release.Record) error {
	if err := op.Session.Record(record); err != nil {
		return fmt.Errorf("writing the journal: %w", err)
	}
	return nil
}

// Ended returns the operation as it would stand after the ending.
func (op *Operation) Ended(end Ending) release.Operation {
	op.Aside.Wait()
	op.EndStep()
	operation := op.Snapshot()
	operation.Outcome, operation.Message = end.Outcome, end.Message
	operation.Finished = time.Now().UTC()
	operation.Active = operation.From
	operation.Findings = fault.Abridge(operation.Findings)
	op.App.NameIn(operation.Findings)
	if end.Effects.Live != nil {
		operation.Active = end.Effects.Live.Release
	}
	if end.Effects.Ejected {
		operation.Active = ""
	}
	if end.Err != nil {
		operation.Error = fault.From(end.Err)
		operation.Error.Findings = fault.Abridge(operation.Error.Findings)
		operation.Error.Hint = op.App.Named(operation.Error.Hint)
		op.App.NameIn(operation.Error.Findings)
		if op.Began {
			operation.Error.Operation = operation.ID
		}
	}
	return operation
}

// Finish journals the ending with its effects. It returns only the journal's own error.
func (op *Operation) Finish(end Ending) error {
	op.Began = true
	operation := op.Ended(end)
	if err := op.journal(operation, end.Effects); err != nil {
		return err
	}
	op.Set(operation)
	return nil
}

// Succeed finishes an operation that has done what was asked.
func (op *Operation) Succeed(effects release.Record, format string, args ...any) error {
	return op.Finish(Ending{Outcome: release.OutcomeSucceeded, Message: fmt.Sprintf(format, args...), Effects: effects})
}

// Unchanged finishes an operation that found everything as it was asked for.
func (op *Operation) Unchanged(format string, args ...any) error {
	return op.Finish(Ending{Outcome: release.OutcomeUnchanged, Message: fmt.Sprintf(format, args...)})
}

// Fail finishes an operation that has failed.
func (op *Operation) Fail(cause error) error {
	return op.Finish(Ending{Outcome: release.OutcomeFailed, Err: cause})
}
