package activation

import (
	"cmp"
	"fmt"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/releases/phase"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

func (a *activation) describeSuccess() string {
	message := a.To.ID + " is active"
	if a.hasEarlier() {
		message += " in place of " + a.earlier.ID
	}
	if a.Intent.Proves() {
		message += ", healthy, and loaded as declared"
	} else {
		message += afterSwap(a.App)
	}
	if a.undrainErr != nil && a.bakeLength() > 0 {
		message += ", and was not baked, having no traffic"
	}
	return message
}

func afterSwap(app *apps.App) string {
	if app.Config.Run == nil {
		return "; a JVM loads it at its next start"
	}
	// The keeper never changes release, not even when it restarts a dead JVM.
	if process, err := app.Runner.Find(); err == nil && process.PID == 0 {
		return ", but no JVM runs; `" + app.Command("start") + "` starts one"
	}
	return "; the JVM loads it at the next `" + app.Command("restart") + "`"
}

// describeWayBack words a failure that was undone. The facts may make its outcome worse than the table's.
func (a *activation) describeWayBack(r row, cause, restoreErr error) (release.Outcome, *fault.Error) {
	target, earlier := a.To.ID, a.earlier.ID
	logs := "`" + a.Command("logs --release "+cmp.Or(a.LogOf, target)) + "` has its log"
	if a.LogOf != "" && a.LogOf != target {
		logs += ", since it was tried in the JVM that started with " + a.LogOf
	}
	switch {
	case restoreErr != nil:
		return release.OutcomeDown, fault.New(codes.NothingServes, "NOTHING HEALTHY SERVES. %s failed: %w\nGoing back to %s failed too: %w",
			target, cause, earlier, restoreErr).
			WithHint("two releases failing points to the host or a dependency; remove the cause, then `%s`", a.Command("restart"))
	case r.outcome == release.OutcomeFailed:
		return r.outcome, fault.From(fmt.Errorf("%s was not activated: %w", target, cause))
	case r.cause == calledOff:
		return r.outcome, fault.New(fault.From(cause).Code, "%s is called off, and %s is active: %w", target, earlier, cause).WithExit(fault.RolledBack).
			WithHint("`%s` tries it again; a canary can be given more with --canary and --canary-time", a.Command("activate "+target))
	case a.onlyFlipped(r):
		return release.OutcomeFailed, fault.From(fmt.Errorf("the %s of %s failed and was undone: %w", a.Action(), target, cause))
	case !a.Intent.Proves():
		return r.outcome, fault.New(codes.ActivationFailed, "%s failed and %s is active again: %w", target, earlier, cause).
			WithHint("a swap leaves the JVM alone, so restart it")
	case a.Intent.Serve && r.phase == phase.Staged:
		return r.outcome, fault.New(codes.ActivationFailed, "%s failed and %s still serves: %w", target, earlier, cause).WithHint("%s", logs)
	case a.Intent.Serve:
		return r.outcome, fault.New(codes.ActivationFailed, "%s failed and %s serves again: %w", target, earlier, cause).WithHint("%s", logs)
	case !a.hasEarlier():
		return release.OutcomeDown, fault.New(codes.NothingServes, "%s failed, and nothing serves: %w", target, cause).WithHint("%s", logs)
	}
	return release.OutcomeDown, fault.New(codes.NothingServes, "%s failed, and %s is active again but stopped, as it was before: %w",
		target, earlier, cause).WithHint("`%s` starts it; %s", a.Command("start"), logs)
}

// NoteHandEdits warns that a hotfix which somebody copied into the live tree is about to go out of service.
func NoteHandEdits(op *apps.Operation, target string) {
	active, _ := op.App.WithManifest(op.Status.Active) // `verify` reports one that is damaged
	if active.Manifest == nil || target == active.ID {
		return
	}
	for _, finding := range op.App.InspectTree(active.Info, active.Manifest) {
		finding.Severity, finding.Hint = fault.SeverityWarning, "that change is not carried over to another release; if it is wanted, deploy it"
		op.Note(finding)
	}
}
