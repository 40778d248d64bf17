package builds

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/config"
	"oodrel/internal/fixture"
	"oodrel/release"
)

func TestABudgetBoundsATokensOpenJobs(t *testing.T) {
	w := newWorld(t)
	limits := config.Token{Budget: config.Budget{Jobs: 1}}
	ada, elsewhere := token("ada", limits), w.mkdir("work/other")
	id, letGo := w.held(withKey(ada), w.dir)

	assert.Equal(t, "budget_jobs", refusal(w.submitIn(ada, inputFor(elsewhere), printing(""))))
	repeated, _ := w.held(withKey(ada), w.dir)
	assert.Equal(t, id, repeated, "a repeat is no further job")
	w.finished(token("bob", limits), elsewhere, "")

	letGo()
	w.await(id, release.OutcomeSucceeded)
	w.finished(ada, elsewhere, "")
}

func TestAJobEndsWithItsTokensBuildTime(t *testing.T) {
	w := newWorld(t)
	limits := config.Token{Budget: config.Budget{BuildTime: time.Millisecond}}
	id, _ := w.held(token("ada", limits), w.dir)

	assert.Equal(t, "budget_time", codeOf(w.await(id, release.OutcomeRefused).Error))

	restarted := w.another(true)
	assert.Equal(t, "budget_time", refusal(restarted.submitIn(token("ada", limits), w.input(), printing(""))))
	assert.NoError(t, restarted.checkBudget(token("bob", limits), nil))
}

func TestAJobShorterThanATickIsChargedToo(t *testing.T) {
	w := newWorld(t)
	ada := token("ada", config.Token{Budget: config.Budget{BuildTime: time.Nanosecond}})
	first, _ := w.submitIn(ada, w.input(), printing("")) // on a slow machine, a tick may end it
	require.NotEmpty(t, first.ID)

	second, err := w.submitIn(ada, w.input(), printing(""))

	assert.Equal(t, "budget_time", codeOf(err))
	assert.Empty(t, second.ID)
}

func TestOnlyTodaysBuildTimeCounts(t *testing.T) {
	w := newWorld(t)
	ada := token("ada", config.Token{Budget: config.Budget{BuildTime: time.Minute}})
	spent := func(daysAgo, seconds int) string {
		return fmt.Sprintf(`{"day": %q, "seconds": %d}`, time.Now().UTC().AddDate(0, 0, -daysAgo).Format(time.DateOnly), seconds)
	}
	for file, code := range map[string]string{spent(0, 58): "", spent(0, 59): "budget_time", spent(1, 600): "", "{": ""} {
		fixture.WriteFile(t, w.config.StateDir+"/budgets/ada.json", []byte(file))
		assert.Equal(t, code, codeOf(w.charge(ada, time.Second)), file)
	}
}
