package agent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"oodrel/internal/fault"
	"oodrel/release"
)

// These end a move for a reason that is not the release's own, so it is not marked as failed.
var (
	hostFaults = []string{"stop_failed", "drain_failed", "nginx_failed", "front_down"}
	calledOff  = []string{"aborted", "canary_inconclusive"}
)

// blame returns the release to mark as failed, or "".
func blame(target string, cause error) string {
	if slices.Contains(hostFaults, fault.From(cause).Code) {
		return ""
	}
	return target
}

// goBack returns to the release that was active, with one try.
func (j *job) goBack(earlier release.Info, m move, intent release.Intent, cause error) error {
	if now, err := j.app.Status(); err != nil || now.Pending == nil {
		// The commit is in the journal and only its sync failed, so the pointer must stay.
		return errors.Join(cause, err)
	}
	if j.plain = lacksReload(cause); earlier.ID == m.target.ID && intent.Stops && !j.plain {
		intent.Serve = false // the one try is spent
	}
	untouched := j.untouched
	j.goingBack = true
	restoreErr, err := j.settle(intent)
	if err != nil {
		exit := fault.Failed
		if process, _ := j.app.runner.Find(); intent.Proves() && (process.PID == 0 || restoreErr != nil) { // one that cannot be found does not count
			exit = fault.Down
		}
		return fault.New(exit, "not_undone", "%s failed: %w\nGoing back failed too: %w", m.target.ID, cause, err).
			WithHint("remove the cause, then run `%s`", j.command("recover"))
	}
	end := j.failedEnding(earlier.ID, m.target.ID, intent, untouched, cause, restoreErr)
	if end.outcome == release.OutcomeRolledBack && !m.target.WentLive && !m.newOptions && !fault.Is(cause, "canary_inconclusive") { // jars that have served are not to blame
		end.effects.Withdrawing = j.withdraw(m.target, earlier)
	}
	if err := j.finish(end); err != nil {
		return fmt.Errorf("%w\nAlso: %v", end.err, err) //nolint:errorlint // the first one decides the exit code
	}
	return nil
}

func (j *job) failedEnding(earlier, target string, intent release.Intent, untouched bool, cause, restoreErr error) ending {
	shaped := fault.From(cause)
	logs := "`" + j.command("logs --release "+cmp.Or(j.logOf, target)) + "` has its log"
	end := ending{outcome: release.OutcomeDown, effects: release.Record{Failed: blame(target, cause)}}
	var failure *fault.Error
	switch {
	case restoreErr != nil:
		failure = fault.New(fault.Down, "nothing_serves", "NOTHING HEALTHY SERVES. %s failed: %w\nGoing back to %s failed too: %w", target, cause, earlier, restoreErr).
			WithHint("two releases failing points to the host or a dependency; remove the cause, then `%s`", j.command("restart"))
	case untouched && slices.Contains(hostFaults, shaped.Code):
		end.outcome = release.OutcomeFailed
		failure = fault.From(fmt.Errorf("%s was not activated: %w", target, cause))
	case slices.Contains(calledOff, shaped.Code):
		end.outcome, end.effects.Failed = release.OutcomeRolledBack, ""
		failure = fault.New(fault.RolledBack, shaped.Code, "%s is called off, and %s is active: %w", target, earlier, cause).
			WithHint("`%s` tries it again; a canary can be given more with --canary and --canary-time", j.command("activate "+target))
	case !intent.Proves() && !j.baking:
		end.outcome, end.effects.Failed = release.OutcomeFailed, ""
		failure = fault.From(fmt.Errorf("the %s of %s failed and was undone: %w", j.snapshot().Action, target, cause))
	case !intent.Proves():
		end.outcome = release.OutcomeRolledBack
		failure = fault.New(fault.RolledBack, "activation_failed", "%s failed and %s is active again: %w", target, earlier, cause).WithHint("a swap leaves the JVM alone, so restart it")
	case intent.Serve:
		end.outcome = release.OutcomeRolledBack
		failure = fault.New(fault.RolledBack, "activation_failed", "%s failed and %s serves again: %w", target, earlier, cause).WithHint("%s", logs)
		if untouched {
			failure.Message = fmt.Sprintf("%s failed and %s still serves: %v", target, earlier, cause)
		}
	case earlier == "" || earlier == target:
		failure = fault.New(fault.Down, "nothing_serves", "%s failed, and nothing serves: %w", target, cause).WithHint("%s", logs)
	default:
		failure = fault.New(fault.Down, "nothing_serves", "%s failed, and %s is active again but stopped, as it was before: %w", target, earlier, cause).
			WithHint("`%s` starts it; %s", j.command("start"), logs)
	}
	failure.Findings = slices.Concat(shaped.Findings, filterCodes(j.snapshot().Findings, "undrain_failed", "left_drained", "other_strategy", "earlier_options"))
	end.err = failure
	return end
}

func filterCodes(findings []fault.Finding, codes ...string) []fault.Finding {
	return slices.DeleteFunc(findings, func(f fault.Finding) bool { return !slices.Contains(codes, f.Code) })
}

// abandon ends an operation whose intent may or may not have reached the journal.
func (j *job) abandon(cause error) error {
	cause = fmt.Errorf("writing the journal: %w", cause)
	if now, err := j.app.Status(); err != nil || now.Pending == nil {
		j.began = false
		j.agent.untidy.Store(true)
		return errors.Join(cause, err, j.session.Sweep(j.app.retention()))
	}
	return j.finish(ending{outcome: release.OutcomeFailed, err: cause})
}
