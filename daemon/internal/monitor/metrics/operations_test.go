package metrics

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"oodrel/release"
)

func TestOperationsAreCountedFromZero(t *testing.T) {
	m := New("1", []string{"finance"})
	const rolledBack = `oodrel_operations_total{action="deploy",app="finance",outcome="rolled_back"}`
	assert.Equal(t, []string{rolledBack + " 0"}, scrape(t, m, rolledBack))
	assert.Empty(t, scrape(t, m, "oodrel_operation_failure"))

	for _, outcome := range []release.Outcome{release.OutcomeSucceeded, release.OutcomeRolledBack, release.OutcomeRefused, release.OutcomeInterrupted} {
		m.Operation(release.Operation{App: "finance", Action: release.ActionDeploy, Outcome: outcome, Started: time.Unix(100, 0), Finished: time.Unix(103, 0)})
	}
	assert.Equal(t, []string{rolledBack + " 1"}, scrape(t, m, rolledBack))
	assert.Equal(t, []string{
		`oodrel_operation_failure_timestamp_seconds{action="deploy",app="finance",outcome="interrupted"} 103`,
		`oodrel_operation_failure_timestamp_seconds{action="deploy",app="finance",outcome="rolled_back"} 103`,
	}, scrape(t, m, "oodrel_operation_failure"))
	assert.Contains(t, scrape(t, m, "oodrel_operation_duration"), `oodrel_operation_duration_seconds_sum{action="deploy",app="finance"} 6`,
		"neither the refused nor the interrupted one is timed")
}
