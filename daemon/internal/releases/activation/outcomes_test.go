package activation

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/releases/phase"
	"oodrel/daemon/internal/releases/strategy"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

func TestEveryFailureInEveryPhaseHasItsOutcome(t *testing.T) {
	const failed, back, down, open = release.OutcomeFailed, release.OutcomeRolledBack, release.OutcomeDown, release.OutcomeInterrupted
	causes := []string{codes.SelfcheckFailed, codes.DrainFailed, codes.Aborted, codes.LeftRunning}
	want := map[phase.Phase][]release.Outcome{
		phase.Checked:   {failed, failed, failed, failed},
		phase.Staged:    {back, failed, back, back},
		phase.Switched:  {back, back, back, back},
		phase.Baking:    {back, back, back, open},
		phase.Committed: {down, down, back, open},
		phase.Done:      {failed, failed, failed, failed},
	}
	for reached := range phase.Done + 1 {
		for i, code := range causes {
			err := fmt.Errorf("wrapped: %w", fault.New(code, "it failed"))
			assert.Equal(t, want[reached][i], lookUp(reached, causeOf(err)).outcome, "%s in phase %d", code, reached)
		}
	}
}

func TestOnlyItsOwnFailureMarksARelease(t *testing.T) {
	restart, swap := release.Intent{Stops: true, Serve: true}, release.Intent{}
	for _, c := range []struct {
		name    string
		intent  release.Intent
		reached phase.Phase
		why     cause
		blamed  string
	}{
		{"it does not start", restart, phase.Switched, releaseFault, "v2"},
		{"the balancer fails", restart, phase.Staged, hostFault, ""},
		{"somebody aborts", restart, phase.Baking, calledOff, ""},
		{"the flip of a swap fails", swap, phase.Staged, releaseFault, ""},
		{"a swap fails its bake", swap, phase.Baking, releaseFault, "v2"},
	} {
		a := &activation{Request: Request{Change: &strategy.Change{To: apps.Release{Info: release.Info{ID: "v2"}}, Intent: c.intent}}}
		r := lookUp(c.reached, c.why)
		assert.Equal(t, c.blamed, a.blame(r, r.outcome), c.name)
	}
}
