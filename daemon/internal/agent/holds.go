package agent

import (
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/release"
)

// hold runs an order that only writes a record. It takes effect at once, whatever is under way.
func (a *Agent) hold(caller Caller, action release.Action, change api.Change, particulars any, decide func(*job, release.Status) (plan, error)) (release.Operation, error) {
	return a.submit(order{caller: caller, action: action, change: change, particulars: particulars, onlyRecords: true, plan: func(j *job) (plan, error) {
		status, err := j.status()
		if err != nil {
			return plan{}, err
		}
		return decide(j, status)
	}})
}

// Freeze stops activations until the time, or until Unfreeze.
func (a *Agent) Freeze(caller Caller, in api.FreezeInput) (release.Operation, error) {
	if strings.TrimSpace(in.Reason) == "" || !plainText(in.Reason, maxMetaValue) {
		return release.Operation{}, api.BadRequest("a freeze needs a reason, of up to %d bytes of plain text", maxMetaValue).WithHint("add --reason TEXT; whoever is refused will read it")
	}
	if !in.Until.IsZero() && (time.Until(in.Until) <= 0 || in.Until.UTC().Year() > 9999) {
		return release.Operation{}, api.BadRequest("a freeze cannot end at %s", in.Until.Format(time.RFC3339)).WithHint("give a time in the future, or none")
	}
	return a.hold(caller, release.ActionFreeze, in.Change, []any{in.Reason, in.Until}, func(j *job, status release.Status) (plan, error) {
		if old := status.Freeze; old != nil && !in.Until.IsZero() && (old.Until.IsZero() || in.Until.Before(old.Until)) {
			return plan{}, fault.New(fault.Refused, "frozen", "%s is frozen for longer already, by %s, %s: %s", j.app.name, old.Actor, j.frozenUntil(old), old.Reason).
				WithHint("activations are stopped as it is; to shorten that freeze, end it first with `%s`", j.command("unfreeze"))
		} else if old != nil && old.Reason != in.Reason {
			j.note(fault.Finding{
				Code: "freeze_replaced", Severity: fault.SeverityWarning, Message: "it replaces the freeze by " + old.Actor + ", " + j.frozenUntil(old) + ": " + old.Reason,
				Hint: "an unfreeze ends both",
			})
		}
		if pending := status.Pending; pending != nil {
			j.note(fault.Finding{
				Code: "operation_in_progress", Severity: fault.SeverityWarning,
				Message: "the " + string(pending.Operation.Action) + " of " + pending.Operation.Release + " by " + pending.Operation.Actor + " had begun, and goes on",
				Hint:    "`" + j.command("rollback") + "` takes it back",
			})
		}
		freeze := &release.Freeze{Reason: in.Reason, Actor: caller.Name, Since: time.Now().UTC(), Until: in.Until.UTC()}
		j.update(func(operation *release.Operation) { operation.Reason = in.Reason })
		return plan{summary: "stop activations " + j.frozenUntil(freeze), run: func() error {
			return j.succeed(release.Record{Freeze: freeze}, "activations are stopped %s; rollbacks go on", j.frozenUntil(freeze))
		}}, caller.requireWholeApp(release.ActionFreeze)
	})
}

func (j *job) frozenUntil(freeze *release.Freeze) string {
	if freeze.Until.IsZero() {
		return "until `" + j.command("unfreeze") + "`"
	}
	return "until " + freeze.Until.Format(time.RFC3339)
}

// Unfreeze ends a freeze.
func (a *Agent) Unfreeze(caller Caller, in api.Change) (release.Operation, error) {
	return a.hold(caller, release.ActionUnfreeze, in, nil, func(j *job, status release.Status) (plan, error) {
		if err := caller.requireWholeApp(release.ActionUnfreeze); err != nil {
			return plan{}, err
		}
		if status.Freeze == nil {
			return alreadySo("there is no freeze")
		}
		return plan{summary: "end the freeze by " + status.Freeze.Actor, run: func() error {
			return j.succeed(release.Record{Freeze: &release.Freeze{}}, "the freeze by %s is ended (%s)", status.Freeze.Actor, status.Freeze.Reason)
		}}, nil
	})
}

func (j *job) checkFreeze(status release.Status, m move) error {
	freeze := status.Freeze
	if freeze == nil || m.retreats || m.target.ID == status.Active.ID {
		return nil
	}
	return fault.New(fault.Refused, "frozen", "%s was frozen by %s at %s, %s: %s", j.app.name, freeze.Actor, freeze.Since.Format(time.RFC3339), j.frozenUntil(freeze), freeze.Reason).
		WithHint("prepare it now and activate it afterwards; going back with `%s` is never stopped, and `%s` ends the freeze", j.command("rollback"), j.command("unfreeze"))
}

// Pin keeps a release from being pruned.
func (a *Agent) Pin(caller Caller, in api.PinInput) (release.Operation, error) {
	return a.pin(caller, release.ActionPin, in)
}

// Unpin lets a release be pruned again.
func (a *Agent) Unpin(caller Caller, in api.PinInput) (release.Operation, error) {
	return a.pin(caller, release.ActionUnpin, in)
}

func (a *Agent) pin(caller Caller, action release.Action, in api.PinInput) (release.Operation, error) {
	pin := &release.Pin{Release: in.Release, Pinned: action == release.ActionPin}
	result := in.Release + " is not pinned, and is pruned in its turn"
	if pin.Pinned {
		result = in.Release + " is pinned, and is never pruned"
	}
	return a.hold(caller, action, in.Change, in.Release, func(j *job, _ release.Status) (plan, error) {
		if err := caller.requireWholeApp(action); err != nil {
			return plan{}, err
		}
		info, _, err := j.app.Release(in.Release)
		if err != nil && !fault.Is(err, "manifest_damaged") {
			return plan{}, err
		}
		if j.aim(info.ID, nil); info.Pinned == pin.Pinned {
			return alreadySo("%s", result)
		}
		return plan{summary: string(action) + " " + info.ID, run: func() error { return j.succeed(release.Record{Pin: pin}, "%s", result) }}, nil
	})
}
