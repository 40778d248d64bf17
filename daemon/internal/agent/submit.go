package agent

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"oodrel/internal/fault"
	"oodrel/release"
)

// submit runs an order under the app's lock, in a goroutine that no hang-up cancels.
func (a *Agent) submit(o order) (release.Operation, error) {
	if o.cleanup == nil {
		o.cleanup = func() {}
	}
	j, err := a.newJob(o)
	if err != nil {
		o.cleanup()
		return release.Operation{}, err
	}
	if o.change.DryRun {
		defer o.cleanup()
		return j.rehearse(o)
	}
	if twin, err := a.jobs.add(j); err == nil && twin == nil {
		go j.run(o)
	} else {
		o.cleanup()
		if err == nil && (!twin.request.Repeats(j.request) || twin.app != j.app) {
			err = KeyReused(o.caller.Key)
		}
		if err != nil {
			return release.Operation{}, err
		}
		j = twin
	}
	if !o.change.Detach {
		<-j.done
	}
	return answer(j.snapshot())
}

func answer(operation release.Operation) (release.Operation, error) {
	if operation.Error != nil {
		return operation, operation.Error
	}
	return operation, nil
}

func (a *Agent) newJob(o order) (*job, error) {
	app, err := a.app(o.caller, o.change.App)
	if err != nil {
		return nil, err
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	if o.change.Detach && a.Observer == nil {
		return nil, fault.New(fault.Usage, "no_daemon", "no daemon runs that could carry on with a detached operation").WithHint("leave --detach out")
	}
	j := &job{agent: a, app: app, caller: o.caller, override: o.override, trial: o.trial, done: make(chan struct{}), operation: release.Operation{
		ID: strings.ToLower(rand.Text()[:16]), App: app.name, Action: o.action, Actor: o.caller.Name, Outcome: release.OutcomeQueued,
		Started: time.Now().UTC(), Meta: o.change.Meta, Allowed: o.override.Allow, Reason: o.override.Reason, Key: o.caller.Key,
	}}
	if o.caller.Key != "" {
		j.request, err = o.request()
	}
	return j, err
}

// KeyReused refuses another request under the same key.
func KeyReused(key string) error {
	return fault.New(fault.Refused, "key_reused", "the idempotency key %q was used for a different request", key).WithHint("give each request a key of its own")
}

// rehearse makes the plan with no lock and no write.
func (j *job) rehearse(o order) (release.Operation, error) {
	if err := j.checkJournal(); err != nil {
		return release.Operation{}, err
	}
	planned, err := o.plan(j)
	if err != nil {
		return release.Operation{}, err
	}
	end := ending{outcome: release.OutcomePlanned, message: "would " + planned.summary}
	if planned.run == nil {
		end = ending{outcome: release.OutcomeUnchanged, message: planned.summary}
	}
	return j.ended(end), nil
}

func (j *job) run(o order) {
	replayed, err := j.replay()
	if err == nil && !replayed {
		replayed, err = j.runLocked(o)
	}
	if err != nil {
		outcome := release.OutcomeFailed
		if exit := fault.From(err).Exit; !j.began && exit != fault.Failed {
			outcome = release.OutcomeRefused
		} else if exit == fault.Pending {
			outcome = release.OutcomeInterrupted
		}
		j.conclude(ending{outcome: outcome, err: err})
	}
	o.cleanup()
	if j.awaitsAlone {
		j.awaitAlone()
	}
	if !replayed {
		j.agent.announce(j.snapshot())
		j.agent.witnessOperation(j.app, j.snapshot())
	}
	j.app.wake()
	defer j.agent.jobs.running.Done()
	if j.prunes {
		j.app.pruning.Lock()
		defer j.app.pruning.Unlock()
		defer j.pruneAfterwards()
	}
	j.agent.jobs.finish(j)
}

func (j *job) lock(o order) (*release.Session, error) {
	if o.onlyRecords {
		return j.app.Recorder()
	}
	if o.change.Wait != nil {
		o.wait = time.Duration(*o.change.Wait)
	}
	holder := release.Holder{Actor: o.caller.Name, Action: o.action, Operation: j.snapshot().ID}
	session, err := j.app.Lock(j.agent.leaving, holder, o.wait)
	if pending := j.app.watched(); pending != nil && fault.Is(err, "busy") {
		watch := pending.Intent.Watch
		err = fault.From(err).WithHint("its %s lasts until %s; `%s` or `%s` ends it now", watch.Phase, watch.Until.Format(time.RFC3339), j.command("promote"), j.command("abort"))
	}
	return session, err
}

func (j *job) runLocked(o order) (replayed bool, err error) {
	if j.session, err = j.lock(o); err != nil {
		return false, err
	}
	defer func() {
		if err := j.session.Unlock(); err != nil {
			j.agent.Log.Error("releasing the lock", "app", j.app.name, "error", err)
		}
	}()
	j.update(func(operation *release.Operation) { operation.Outcome = release.OutcomeRunning })
	if err := j.checkJournal(); err != nil {
		return false, err
	}
	if !o.onlyRecords {
		if err := j.recoverKilled(); err != nil {
			return false, err
		}
	}
	// Another process may have run the same request while this one waited.
	if replayed, err := j.replay(); err != nil || replayed {
		return replayed, err
	}
	planned, err := o.plan(j)
	switch {
	case err != nil:
		return false, err
	case planned.run != nil:
		return false, planned.run()
	case o.caller == itself:
		j.conclude(ending{outcome: release.OutcomeUnchanged, message: planned.summary})
		return false, nil
	}
	return false, j.finish(ending{outcome: release.OutcomeUnchanged, message: planned.summary})
}

// replay answers a repeated request with what the journal says of the first.
func (j *job) replay() (bool, error) {
	if j.request == nil {
		return false, nil
	}
	if _, decided, err := j.app.DecisionByKey(j.request.Principal, j.caller.Key); err != nil || decided {
		return false, cmp.Or(err, KeyReused(j.caller.Key))
	}
	record, err := j.app.RecordByKey(j.request.Principal, j.caller.Key)
	switch {
	case err != nil || record == nil:
		return false, err
	case !record.Request.Repeats(j.request):
		return false, KeyReused(j.caller.Key)
	case record.Operation.Outcome.Pending(): // one that awaited approval goes ahead once it has it
		return false, nil
	}
	status, err := j.app.Status()
	failure := j.recheck(status, *record.Operation)
	j.update(func(operation *release.Operation) {
		*operation = *record.Operation
		operation.Error = failure
		if now := status.Active.ID; operation.Error == nil && len(operation.Changes) > 0 && operation.Active == operation.Release && now != operation.Active {
			operation.Message = "this repeats a request that was done at " + operation.Finished.Format(time.RFC3339) + "; " + operation.Active + " was active then, and " + cmp.Or(now, "none") + " is now"
			operation.Findings = append(slices.Clip(operation.Findings), fault.Finding{
				Code: "no_longer_active", Severity: fault.SeverityWarning, Message: operation.Active + " has been replaced or rolled back since", Hint: "`" + j.command("history") + "` shows by whom",
			})
		}
	})
	return true, err
}

func (a *Agent) announce(operation release.Operation) {
	if a.Observer == nil {
		return
	}
	a.Observer.Operation(operation)
	log := a.Log.With("app", operation.App, "action", operation.Action, "outcome", operation.Outcome, "actor", operation.Actor, "operation", operation.ID)
	if operation.Error != nil {
		log.Warn(operation.Error.Message, "code", operation.Error.Code)
	} else {
		log.Info(operation.Message)
	}
}
