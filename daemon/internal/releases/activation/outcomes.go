package activation

import (
	"slices"

	"oodrel/daemon/internal/releases/phase"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// cause is whose doing a failure is.
type cause int

const (
	anyCause cause = iota
	// releaseFault is the only cause that marks the release as failed.
	releaseFault
	hostFault
	calledOff
	daemonStops
)

func causeOf(err error) cause {
	switch fault.From(err).Code {
	case codes.StopFailed, codes.DrainFailed, codes.NginxFailed, codes.FrontDown, codes.CannotCoexist:
		return hostFault
	case codes.Aborted, codes.CanaryInconclusive:
		return calledOff
	case codes.LeftRunning:
		return daemonStops
	}
	return releaseFault
}

// row says what a failure leads to.
type row struct {
	phase phase.Phase
	cause cause
	// then is nil where everything is left as it is, to the operation's runner or to recovery.
	then    func(*activation, row, error) error
	outcome release.Outcome
}

// outcomes is read from the top. Going back that fails makes any outcome `down`.
var outcomes = []row{
	{phase.Checked, anyCause, nil, release.OutcomeFailed},
	{phase.Staged, hostFault, (*activation).goBack, release.OutcomeFailed},
	{phase.Staged, anyCause, (*activation).goBack, release.OutcomeRolledBack},
	{phase.Switched, anyCause, (*activation).goBack, release.OutcomeRolledBack},
	{phase.Baking, daemonStops, nil, release.OutcomeInterrupted},
	{phase.Baking, anyCause, (*activation).takeBack, release.OutcomeRolledBack},
	{phase.Committed, daemonStops, nil, release.OutcomeInterrupted},
	{phase.Committed, calledOff, (*activation).takeBack, release.OutcomeRolledBack},
	{phase.Committed, anyCause, (*activation).stay, release.OutcomeDown},
	{phase.Done, anyCause, nil, release.OutcomeFailed},
}

// lookUp returns the row with the very cause in it.
func lookUp(reached phase.Phase, why cause) row {
	found := outcomes[slices.IndexFunc(outcomes, func(r row) bool { return r.phase == reached && (r.cause == why || r.cause == anyCause) })]
	found.cause = why
	return found
}

func (a *activation) fail(err error) error {
	r := lookUp(a.Phase, causeOf(err))
	if r.then == nil {
		return err
	}
	return r.then(a, r, err)
}

// blame returns the release to mark as failed, or "".
func (a *activation) blame(r row, outcome release.Outcome) string {
	if r.cause == hostFault || (outcome != release.OutcomeDown && (r.cause == calledOff || a.onlyFlipped(r))) {
		return ""
	}
	return a.To.ID
}

// onlyFlipped reports a failure before any JVM has run the release, or was meant to.
func (a *activation) onlyFlipped(r row) bool { return !a.Intent.Proves() && r.phase < phase.Baking }
