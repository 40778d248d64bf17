package policy

import (
	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

func checkBarrier(p Proposal) error {
	return CheckCrossing(p.App, p.Override, p.Status.Active, p.Target.Info)
}

// CheckCrossing refuses to serve code from before an irreversible release that has gone into service.
func CheckCrossing(app *apps.App, override api.Override, active, target release.Info) error {
	crossed, err := app.Crosses(active, target)
	if err != nil || crossed == "" || override.Allows(api.AllowIrreversible) {
		return err
	}
	return fault.New(codes.Irreversible, "%s is marked irreversible, and %s is from before it, so its code may not run on today's data", crossed, target.ID).
		WithHint("deploy a fix on top of %s; or restore the data, then repeat this with --allow %s", active.ID, api.AllowIrreversible)
}

// checkSentAgain treats a jar from before an irreversible release as a rollback to there.
func checkSentAgain(p Proposal) error {
	if p.asksForItsJars() || p.Allows(api.AllowIrreversible) {
		return nil
	}
	for _, file := range p.arrivals {
		if file.Replaced == nil {
			continue
		}
		last, _, err := p.App.Find(file.Replaced.Release)
		if err != nil {
			return err
		}
		if last.ID == "" {
			continue
		}
		last.ID = file.Name()
		if err := CheckCrossing(p.App, p.Override, p.Status.Active, last); err != nil {
			return err
		}
	}
	return nil
}

// IsFinal reports a move that must not be undone unasked once its JVM may have started.
func IsFinal(p Proposal) (bool, error) {
	crossed, err := p.App.Crosses(p.Target.Info, p.Status.Active)
	return crossed != "" && p.Status.Active.ID != "" && !p.Allows(api.AllowIrreversible), err
}

// NoteFinal warns, while there is time, that a failure will not be undone.
func NoteFinal(p Proposal) {
	p.Note(fault.Finding{
		Code: codes.NoFallback, Severity: fault.SeverityWarning,
		Message: p.Target.ID + " is irreversible, or builds on a release that is: if it fails, nothing goes back by itself",
		Hint:    "to have the usual fallback, activate it with --allow " + api.AllowIrreversible,
	})
}
