package releases

import (
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/policy"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/text"
	"oodrel/release"
)

// hold submits a request that only writes a record. It takes effect at once, whatever is under way.
func (s *Service) hold(r request, plan func(*apps.Operation) (apps.Plan, error)) (release.Operation, error) {
	r.onlyRecords, r.plan = true, planned(plan)
	return s.submit(r)
}

// Freeze stops activations until the time, or until Unfreeze.
func (s *Service) Freeze(caller auth.Caller, in api.FreezeInput) (release.Operation, error) {
	if strings.TrimSpace(in.Reason) == "" || !text.IsPlain(in.Reason, api.MaxNote) {
		return release.Operation{}, api.BadRequest("a freeze needs a reason, of up to %d bytes of plain text", api.MaxNote).
			WithHint("add --reason TEXT; whoever is refused will read it")
	}
	if !in.Until.IsZero() && (time.Until(in.Until) <= 0 || in.Until.UTC().Year() > 9999) {
		return release.Operation{}, api.BadRequest("a freeze cannot end at %s", in.Until.Format(time.RFC3339)).WithHint("give a time in the future, or none")
	}
	r := request{caller: caller, action: release.ActionFreeze, change: in.Change, particulars: []any{in.Reason, in.Until}}
	return s.hold(r, func(op *apps.Operation) (apps.Plan, error) { return planFreeze(op, in) })
}

func planFreeze(op *apps.Operation, in api.FreezeInput) (apps.Plan, error) {
	switch old := op.Status.Freeze; {
	case old != nil && !in.Until.IsZero() && (old.Until.IsZero() || in.Until.Before(old.Until)):
		return apps.Plan{}, fault.New(codes.Frozen, "%s is frozen for longer already, by %s, %s: %s",
			op.App.Name, old.Actor, policy.FrozenUntil(op.App, old), old.Reason).
			WithHint("activations are stopped as it is; to shorten that freeze, end it first with `%s`", op.Command("unfreeze"))
	case old != nil && old.Reason != in.Reason:
		op.Note(fault.Finding{
			Code: codes.FreezeReplaced, Severity: fault.SeverityWarning,
			Message: "it replaces the freeze by " + old.Actor + ", " + policy.FrozenUntil(op.App, old) + ": " + old.Reason, Hint: "an unfreeze ends both",
		})
	}
	if pending := op.Status.Pending; pending != nil {
		op.Note(fault.Finding{
			Code: codes.OperationInProgress, Severity: fault.SeverityWarning,
			Message: "the " + string(pending.Operation.Action) + " of " + pending.Operation.Release + " by " + pending.Operation.Actor + " had begun, and goes on",
			Hint:    "`" + op.Command("rollback") + "` takes it back",
		})
	}
	freeze := &release.Freeze{Reason: in.Reason, Actor: op.Caller.Name, Since: time.Now().UTC(), Until: in.Until.UTC()}
	until := policy.FrozenUntil(op.App, freeze)
	op.Update(func(operation *release.Operation) { operation.Reason = in.Reason })
	return apps.Plan{Summary: "stop activations " + until, Run: func() error {
		return op.Succeed(release.Record{Freeze: freeze}, "activations are stopped %s; rollbacks go on", until)
	}}, op.Caller.RequireWholeApp(release.ActionFreeze)
}

// Unfreeze ends a freeze.
func (s *Service) Unfreeze(caller auth.Caller, in api.Change) (release.Operation, error) {
	return s.hold(request{caller: caller, action: release.ActionUnfreeze, change: in}, func(op *apps.Operation) (apps.Plan, error) {
		freeze := op.Status.Freeze
		if err := caller.RequireWholeApp(release.ActionUnfreeze); err != nil || freeze == nil {
			return apps.Plan{Summary: "there is no freeze"}, err
		}
		return apps.Plan{Summary: "end the freeze by " + freeze.Actor, Run: func() error {
			return op.Succeed(release.Record{Freeze: &release.Freeze{}}, "the freeze by %s is ended (%s)", freeze.Actor, freeze.Reason)
		}}, nil
	})
}

// Pin keeps a release from being pruned.
func (s *Service) Pin(caller auth.Caller, in api.PinInput) (release.Operation, error) {
	return s.pin(caller, release.ActionPin, in)
}

// Unpin lets a release be pruned again.
func (s *Service) Unpin(caller auth.Caller, in api.PinInput) (release.Operation, error) {
	return s.pin(caller, release.ActionUnpin, in)
}

func (s *Service) pin(caller auth.Caller, action release.Action, in api.PinInput) (release.Operation, error) {
	pin := &release.Pin{Release: in.Release, Pinned: action == release.ActionPin}
	result := in.Release + " is not pinned, and is pruned in its turn"
	if pin.Pinned {
		result = in.Release + " is pinned, and is never pruned"
	}
	return s.hold(request{caller: caller, action: action, change: in.Change, particulars: in.Release}, func(op *apps.Operation) (apps.Plan, error) {
		if err := caller.RequireWholeApp(action); err != nil {
			return apps.Plan{}, err
		}
		info, _, err := op.App.Release(in.Release)
		if err != nil && !fault.Is(err, codes.ManifestDamaged) {
			return apps.Plan{}, err
		}
		op.Aim(info.ID, nil)
		if info.Pinned == pin.Pinned {
			return apps.AlreadySo("%s", result)
		}
		return apps.Plan{Summary: string(action) + " " + info.ID, Run: func() error { return op.Succeed(release.Record{Pin: pin}, "%s", result) }}, nil
	})
}
