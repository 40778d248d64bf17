package policy

import (
	"cmp"
	"time"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/releases/draft"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

func checkPermission(p Proposal) error { return p.Caller.MayChange(p.Changes) }

func checkHome(p Proposal) error { return p.App.CheckHome(p.Status) }

func checkFreeze(p Proposal) error {
	freeze := p.Status.Freeze
	if freeze == nil || p.Retreats || p.Target.ID == p.Status.Active.ID {
		return nil
	}
	return fault.New(codes.Frozen, "%s was frozen by %s at %s, %s: %s",
		p.App.Name, freeze.Actor, freeze.Since.Format(time.RFC3339), FrozenUntil(p.App, freeze), freeze.Reason).
		WithHint("prepare it now and activate it afterwards; going back with `%s` is never stopped, and `%s` ends the freeze",
			p.App.Command("rollback"), p.App.Command("unfreeze"))
}

// FrozenUntil words the end of a freeze.
func FrozenUntil(app *apps.App, freeze *release.Freeze) string {
	if freeze.Until.IsZero() {
		return "until `" + app.Command("unfreeze") + "`"
	}
	return "until " + freeze.Until.Format(time.RFC3339)
}

// checkObjects refuses to put a release into service that could not be rebuilt. A rollback only
// needs its tree, so it goes ahead.
func checkObjects(p Proposal) error {
	if p.Action == release.ActionRollback {
		return nil
	}
	sent := cmp.Or(p.Draft, &draft.Draft{})
	return fault.Refusal(p.App.InspectObjects(p.Target.Manifest, sent.Intake))
}
