package releases

import (
	"cmp"
	"time"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/ops"
	"oodrel/daemon/internal/releases/activation"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/wake"
	"oodrel/release"
)

// operation is a request while it runs.
type operation struct {
	*apps.Operation
	// recovery is what was done first, about an operation that had been killed.
	recovery activation.Recovery
	// journalInDoubt is set if a repair has found it so.
	journalInDoubt bool
}

// submit is the way of every change: check the request, take the app's lock, make the plan, run it.
func (s *Service) submit(r request) (release.Operation, error) {
	op, err := s.newOperation(r)
	if err != nil {
		r.closeUpload()
		return release.Operation{}, err
	}
	if r.change.DryRun {
		defer r.closeUpload()
		return rehearse(op, r)
	}
	answering, err := s.operations.Start(op, ops.Task[*operation]{
		Run:        func() bool { s.run(op, r); return false },
		Afterwards: func() { pruneAfterwards(op.Operation) },
	})
	if answering != op.Progress {
		r.closeUpload()
	}
	if err != nil {
		return release.Operation{}, err
	}
	return answering.Answer(r.change.Detach)
}

func (s *Service) newOperation(r request) (*operation, error) {
	app, err := s.apps.Find(r.caller, r.change.App)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(r.check(), s.operations.CheckDetach(r.change.Detach)); err != nil {
		return nil, err
	}
	identity := r.identity()
	progress := ops.Track(r.caller, identity, &release.Operation{
		App: app.Name, Action: r.action, Meta: r.change.Meta, Allowed: r.override.Allow, Reason: r.override.Reason,
	})
	return &operation{Operation: &apps.Operation{Progress: progress, App: app, Override: r.override, Trial: r.trial, Request: identity}}, nil
}

// rehearse makes the plan with no lock and no write.
func rehearse(op *operation, r request) (release.Operation, error) {
	if err := checkJournal(op); err != nil {
		return release.Operation{}, err
	}
	plan, err := makePlan(op, r)
	if err != nil {
		return release.Operation{}, err
	}
	if plan.Run == nil {
		return op.Ended(apps.Ending{Outcome: release.OutcomeUnchanged, Message: plan.Summary}), nil
	}
	return op.Ended(apps.Ending{Outcome: release.OutcomePlanned, Message: "would " + plan.Summary}), nil
}

func (s *Service) run(op *operation, r request) {
	replayed, err := replay(op.Operation)
	if err == nil && !replayed {
		replayed, err = s.runLocked(op, r)
	}
	if err != nil {
		op.Set(op.Ended(apps.Ending{Outcome: outcomeOf(err, op.Began), Err: err}))
	}
	r.closeUpload()
	if op.AfterUnlock != nil {
		op.AfterUnlock()
	}
	if !replayed {
		s.announce(op.Snapshot())
		s.audit.RecordOperation(op.App, op.Snapshot())
	}
	wake.Up(op.App.Changed)
	if op.Prunes {
		op.App.Pruning.Lock() // until pruneAfterwards has ended
	}
}

func (s *Service) runLocked(op *operation, r request) (replayed bool, err error) {
	if op.Session, err = lock(op.Operation, r); err != nil {
		return false, err
	}
	defer func() {
		if err := op.Session.Unlock(); err != nil {
			s.apps.Log.Error("releasing the lock", "app", op.App.Name, "error", err)
		}
	}()
	op.Update(func(operation *release.Operation) { operation.Outcome = release.OutcomeRunning })
	if err := checkJournal(op); err != nil {
		return false, err
	}
	if !r.onlyRecords {
		if op.recovery, err = activation.Recover(op.Operation); err != nil {
			return false, err
		}
	}
	if killed := op.recovery.Killed; killed != nil {
		s.announce(*killed)
	}
	// Another process may have run the same request while this one waited.
	if replayed, err := replay(op.Operation); err != nil || replayed {
		return replayed, err
	}
	plan, err := makePlan(op, r)
	switch {
	case err != nil:
		return false, err
	case plan.Run != nil:
		return false, plan.Run()
	case op.Caller == auth.Itself: // the daemon's idle rounds stay out of the journal
		op.Set(op.Ended(apps.Ending{Outcome: release.OutcomeUnchanged, Message: plan.Summary}))
		return false, nil
	}
	return false, op.Unchanged("%s", plan.Summary)
}

func makePlan(op *operation, r request) (plan apps.Plan, err error) {
	op.Status, err = op.App.Status()
	op.Update(func(operation *release.Operation) { operation.From = op.Status.Active.ID })
	if err != nil {
		return plan, err
	}
	return r.plan(op)
}

func lock(op *apps.Operation, r request) (*release.Session, error) {
	if r.onlyRecords {
		return op.App.Recorder()
	}
	holder := release.Holder{Actor: r.caller.Name, Action: r.action, Operation: op.Snapshot().ID}
	session, err := op.App.Lock(op.App.Host.Leaving, holder, r.change.Wait.Or(r.wait))
	if pending := op.App.Watched(); pending != nil && fault.Is(err, codes.Busy) {
		watch := pending.Intent.Watch
		err = fault.From(err).WithHint("its %s lasts until %s; `%s` or `%s` ends it now",
			watch.Phase, watch.Until.Format(time.RFC3339), op.Command("promote"), op.Command("abort"))
	}
	return session, err
}

// outcomeOf is for a failure that the journal does not have.
func outcomeOf(err error, began bool) release.Outcome {
	switch exit := fault.From(err).Exit; {
	case !began && exit != fault.Failed:
		return release.OutcomeRefused
	case exit == fault.Pending:
		return release.OutcomeInterrupted
	}
	return release.OutcomeFailed
}

func (s *Service) announce(operation release.Operation) {
	if s.observe == nil {
		return
	}
	s.observe(operation)
	log := s.apps.Log.With("app", operation.App, "action", operation.Action, "outcome", operation.Outcome, "actor", operation.Actor, "operation", operation.ID)
	if operation.Error != nil {
		log.Warn(operation.Error.Message, "code", operation.Error.Code)
	} else {
		log.Info(operation.Message)
	}
}
