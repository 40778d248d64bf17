package releases

import (
	"cmp"
	"errors"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/ops"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Promote ends a canary or a bake early, in the release's favour.
func (s *Service) Promote(caller auth.Caller, in api.DecideInput) (release.Operation, error) {
	return s.decide(caller, api.Change{AppInput: in.AppInput, DryRun: in.DryRun}, release.ActionPromote)
}

// Abort ends a canary or a bake, and goes back.
func (s *Service) Abort(caller auth.Caller, in api.DecideInput) (release.Operation, error) {
	return s.decide(caller, api.Change{AppInput: in.AppInput, DryRun: in.DryRun}, release.ActionAbort)
}

// decide tells the operation that has the lock, and waits until it has obeyed. That one's record holds who decided.
func (s *Service) decide(caller auth.Caller, in api.Change, action release.Action) (release.Operation, error) {
	app, err := s.apps.Find(caller, in.App)
	if err != nil {
		return release.Operation{}, err
	}
	identity := &release.Request{Fingerprint: ops.Fingerprint(action)}
	progress := ops.Track(caller, identity, &release.Operation{App: app.Name, Action: action})
	d := &deciding{Progress: progress, app: app, dryRun: in.DryRun, recover: s.Recover}
	if in.DryRun {
		d.run()
		return progress.Answer(true)
	}
	answering, err := s.decisions.Start(progress, ops.Task[*ops.Progress]{Run: d.run})
	if err != nil {
		return release.Operation{}, err
	}
	return answering.Answer(false)
}

// deciding is a promote or an abort while it runs.
type deciding struct {
	*ops.Progress
	app    *apps.App
	dryRun bool
	// repeated is set if the journal had the decision already.
	repeated bool
	recover  func(auth.Caller, api.Change) (release.Operation, error)
}

func (d *deciding) run() (stored bool) {
	var result release.Operation
	decision, err := d.decision()
	if err == nil {
		result, err = d.carryOut(decision)
	}
	if err != nil {
		result.Error = fault.From(err)
	}
	d.Set(result)
	return d.repeated
}

// decision is the one that the caller's idempotency key has made, so that a repeat acts on no other release; or else a new one.
func (d *deciding) decision() (release.Decision, error) {
	pending := d.app.Watched()
	switch record, earlier, err := firstUse(d.app, d.Caller); {
	case err != nil:
		return release.Decision{}, err
	case record != nil || (earlier != nil && earlier.Action != d.Action()):
		return release.Decision{}, ops.KeyReused(d.Caller.Key)
	case earlier != nil:
		d.repeated = true
		return *earlier, nil
	}
	if err := d.check(pending); err != nil {
		return release.Decision{}, err
	}
	decision := release.Decision{
		Operation: pending.Operation.ID, Phase: pending.Intent.Watch.Phase, Promote: d.Action() == release.ActionPromote,
		Actor: d.Caller.Name, Action: d.Action(), Principal: d.Caller.Principal(), Key: d.Caller.Key,
	}
	if d.Caller.Key == "" || d.dryRun {
		return decision, nil
	}
	session, err := d.app.Recorder()
	if err != nil {
		return decision, err
	}
	return decision, errors.Join(session.Record(release.Record{Decision: &decision}), session.Unlock())
}

func (d *deciding) check(pending *release.Record) error {
	if pending == nil {
		return fault.New(codes.NothingToDecide, "%s is in no canary and no bake", d.app.Name).
			WithHint("`%s` shows what is under way; `%s` takes back a release that is active", d.app.Command("status"), d.app.Command("rollback"))
	}
	watched, watch, action := pending.Operation, pending.Intent.Watch, d.Action()
	if err := d.Caller.MayChange(watched.Changes); err != nil {
		return err
	}
	switch limited := d.Caller.RequireWholeApp(action); {
	case watched.Omitted > 0 && limited != nil:
		return limited
	case action == release.ActionAbort && watch.Final:
		return fault.New(codes.Irreversible, "%s is marked irreversible", watched.Release).
			WithHint("if %s can run on today's data, `%s`", watched.From, d.app.Command("rollback --allow "+api.AllowIrreversible))
	case action != release.ActionPromote && watch.Phase == release.Bake && (watched.From == "" || watched.From == watched.Release):
		return fault.New(codes.NothingEarlier, "the bake of %s has nothing earlier to go back to", watched.Release).
			WithHint("`%s` ends the bake; then deploy a fix, or `%s`", d.app.Command("promote"), d.app.Command("stop"))
	}
	return nil
}

func (d *deciding) carryOut(decision release.Decision) (release.Operation, error) {
	record, err := d.app.RecordByID(decision.Operation)
	if err != nil || record == nil {
		return release.Operation{}, cmp.Or(err, ops.KeyReused(decision.Key))
	}
	watched, result := record.Operation, d.Snapshot()
	result.Actor, result.Release, result.From = decision.Actor, watched.Release, watched.From
	if d.dryRun {
		result.Outcome, result.Message = release.OutcomePlanned, "would abort the "+string(decision.Phase)+" of "+watched.Release
		if decision.Promote {
			result.Message = "would promote " + watched.Release + ", and end its " + string(decision.Phase)
		}
		return result, nil
	}
	if !watched.Outcome.Final() {
		if err := d.app.Decide(decision); err != nil {
			return release.Operation{}, err
		}
	}
	ended, err := d.awaitObeyed(decision)
	if err != nil {
		return release.Operation{}, err
	}
	return obeyed(d.app, result, ended, decision.Phase)
}

func (d *deciding) awaitObeyed(decision release.Decision) (release.Operation, error) {
	for ; ; time.Sleep(5 * time.Millisecond) {
		held := d.app.Locked() // before the record is read, or an operation that has just ended would look killed
		record, err := d.app.RecordByID(decision.Operation)
		switch {
		case err != nil:
			return release.Operation{}, err
		case record.Operation.Outcome.Final(), decision.Promote && record.Intent.Watch != nil && record.Intent.Watch.Phase != decision.Phase:
			return *record.Operation, nil
		case held:
			continue
		}
		// Recovery aborts a canary, and resumes a bake, which then finds the decision.
		_, err = d.recover(auth.Itself, api.ChangeOf(d.app.Name))
		if err != nil && fault.From(err).Operation == "" && !fault.Is(err, codes.Busy) {
			return release.Operation{}, err
		}
	}
}

func obeyed(app *apps.App, result, ended release.Operation, phase release.Phase) (release.Operation, error) {
	status, err := app.Status()
	result.Outcome, result.Active = release.OutcomeSucceeded, status.Active.ID
	result.Finished, result.Canary = time.Now().UTC(), ended.Canary
	after := cmp.Or(ended.Active, status.Active.ID) // a repeated request comes when more may have happened
	switch promoted, isActive := result.Action == release.ActionPromote, after == ended.Release; {
	case err != nil:
		return result, err
	case after != status.Active.ID && promoted == isActive:
		result.Message = "this repeats a request that was done; " + after + " was active then, and " + status.Active.ID + " is now"
	case promoted && isActive && ended.Error == nil:
		result.Message = ended.Release + " is promoted, and active"
	case !promoted && !isActive && ended.Error != nil && ended.Error.Exit != fault.Down:
		result.Message = "the " + string(phase) + " of " + ended.Release + " is aborted, and " + status.Active.ID + " is active"
	case ended.Error != nil:
		return ended, ended.Error
	default:
		return result, fault.New(codes.NothingToDecide, "%s had just passed, and is active", ended.Release).
			WithHint("`%s` takes it back", app.Command("rollback"))
	}
	return result, nil
}
