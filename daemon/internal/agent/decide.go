package agent

import (
	"cmp"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Promote ends a canary or a bake early, in the release's favour.
func (a *Agent) Promote(caller Caller, in api.AppInput) (release.Operation, error) {
	return a.decide(caller, api.Change{AppInput: in}, release.ActionPromote)
}

// Abort ends a canary or a bake, and goes back.
func (a *Agent) Abort(caller Caller, in api.AppInput) (release.Operation, error) {
	return a.decide(caller, api.Change{AppInput: in}, release.ActionAbort)
}

func (j *job) decision(phase release.Phase) (release.Decision, bool) {
	decision, decided := j.app.Decided(j.snapshot().ID)
	return decision, decided && (decision.Phase == phase || !decision.Promote)
}

// watched returns the operation that is in its canary or its bake, or nil.
func (a *app) watched() *release.Record {
	if status, _ := a.Status(); status.Pending != nil && status.Pending.Intent.Watch != nil { // the operation itself reports a failure
		return status.Pending
	}
	return nil
}

// decide tells the operation that has the lock, and waits until it has obeyed. That one's record holds who decided.
func (a *Agent) decide(caller Caller, in api.Change, action release.Action) (release.Operation, error) {
	app, err := a.app(caller, in.App)
	if err != nil {
		return release.Operation{}, err
	}
	pending := app.watched()
	if earlier, repeated, err := app.decidedBefore(caller, action); err != nil {
		return release.Operation{}, err
	} else if repeated {
		return a.carryOut(app, earlier, in.DryRun)
	}
	if pending == nil {
		return release.Operation{}, fault.New(fault.Refused, "nothing_to_decide", "%s is in no canary and no bake", app.name).
			WithHint("`%s` shows what is under way; `%s` takes back a release that is active", a.command(app, "status"), a.command(app, "rollback"))
	}
	watched, phase := pending.Operation, pending.Intent.Watch.Phase
	if err := caller.mayChange(watched.Changes); err != nil || watched.Omitted > 0 && caller.requireWholeApp(action) != nil {
		return release.Operation{}, cmp.Or(err, caller.requireWholeApp(action))
	}
	if action != release.ActionPromote && pending.Intent.Watch.Final && action != release.ActionRollback {
		return release.Operation{}, fault.New(fault.Refused, "irreversible", "%s is marked irreversible", watched.Release).
			WithHint("if %s can run on today's data, `%s`", watched.From, a.command(app, "rollback --allow "+api.AllowIrreversible))
	}
	if action != release.ActionPromote && phase == release.Bake && (watched.From == "" || watched.From == watched.Release) {
		return release.Operation{}, fault.New(fault.Refused, "nothing_earlier", "the bake of %s has nothing earlier to go back to", watched.Release).
			WithHint("`%s` ends the bake; then deploy a fix, or `%s`", a.command(app, "promote"), a.command(app, "stop"))
	}
	decision := release.Decision{
		Operation: watched.ID, Phase: phase, Promote: action == release.ActionPromote,
		Actor: caller.Name, Action: action, Principal: caller.Principal(), Key: caller.Key,
	}
	if caller.Key != "" && !in.DryRun {
		if err := app.recordDecision(decision); err != nil {
			return release.Operation{}, err
		}
	}
	return a.carryOut(app, decision, in.DryRun)
}

// decidedBefore finds what the caller's idempotency key has decided, so that a repeat acts on no other release.
func (a *app) decidedBefore(caller Caller, action release.Action) (release.Decision, bool, error) {
	if caller.Key == "" {
		return release.Decision{}, false, nil
	}
	decision, found, err := a.DecisionByKey(caller.Principal(), caller.Key)
	other, otherErr := a.RecordByKey(caller.Principal(), caller.Key)
	if other != nil || (found && decision.Action != action) {
		return decision, false, KeyReused(caller.Key)
	}
	return decision, found, cmp.Or(err, otherErr)
}

func (a *app) recordDecision(decision release.Decision) error {
	session, err := a.Recorder()
	if err != nil {
		return err
	}
	return errors.Join(session.Record(release.Record{Decision: &decision}), session.Unlock())
}

func (a *Agent) carryOut(app *app, decision release.Decision, dryRun bool) (release.Operation, error) {
	record, err := app.RecordByID(decision.Operation)
	if err != nil || record == nil {
		return release.Operation{}, cmp.Or(err, KeyReused(decision.Key))
	}
	watched := record.Operation
	result := release.Operation{
		ID: strings.ToLower(rand.Text()[:16]), App: app.name, Action: decision.Action, Actor: decision.Actor, Release: watched.Release, From: watched.From,
		Key: decision.Key, Outcome: release.OutcomePlanned, Message: "would abort the " + string(decision.Phase) + " of " + watched.Release, Started: time.Now().UTC(),
	}
	if dryRun {
		return result, nil
	}
	if !watched.Outcome.Final() {
		if err := app.Decide(decision); err != nil {
			return release.Operation{}, err
		}
	}
	ended, err := a.awaitObeyed(app, watched.ID, decision.Phase, decision.Promote)
	if err != nil {
		return release.Operation{}, err
	}
	return a.obeyed(app, result, ended, decision.Phase)
}

func (a *Agent) awaitObeyed(app *app, id string, phase release.Phase, promoted bool) (release.Operation, error) {
	for ; ; time.Sleep(5 * time.Millisecond) {
		held := app.locked() // before the record is read, or an operation that has just ended would look killed
		record, err := app.RecordByID(id)
		switch {
		case err != nil:
			return release.Operation{}, err
		case record.Operation.Outcome.Final(), promoted && record.Intent.Watch != nil && record.Intent.Watch.Phase != phase:
			return *record.Operation, nil
		case !held:
			// Recovery aborts a canary, and resumes a bake, which then finds the decision.
			if _, err := a.Recover(itself, api.Change{AppInput: api.AppInput{App: app.name}}); err != nil && fault.From(err).Operation == "" && !fault.Is(err, "busy") {
				return release.Operation{}, err
			}
		}
	}
}

func (a *Agent) obeyed(app *app, result, ended release.Operation, phase release.Phase) (release.Operation, error) {
	status, err := app.Status()
	result.Outcome, result.Active, result.Finished, result.Canary = release.OutcomeSucceeded, status.Active.ID, time.Now().UTC(), ended.Canary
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
		return result, fault.New(fault.Refused, "nothing_to_decide", "%s had just passed, and is active", ended.Release).WithHint("`%s` takes it back", a.command(app, "rollback"))
	}
	return result, nil
}
