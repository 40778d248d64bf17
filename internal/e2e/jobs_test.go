package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestNextJVMWaitsForAJobThatRunsAndOwnThreadsAreNamed(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat)
	shop.Set("spring.task.scheduling.pool.size=1")
	shop.Use(blueGreen, "bluegreen: {drain_timeout: 1h}")
	gate, endJob := shop.Gate("job")
	shop.OK("deploy", "v1", "--dir", shop.Tree("job-until="+gate))
	first := shop.Status().PID

	deploy := shop.Start("deploy", "v2", "--biz", shop.Tax("2.0", "thread=1"))
	shop.AwaitServing("tax", "2.0")
	assert.Equal(t, []int{first}, shop.Workers("hourly"))
	assert.False(t, deploy.Ended())
	endJob()
	require.Zero(t, deploy.Wait().Code, deploy.Output())
	assert.Contains(t, deploy.Output(), "shop.tax.Behaviours, in tax-2.0.jar, starts threads of its own")
	shop.AwaitTick("hourly", shop.Status().PID)
	done := shop.Ticks("hourly-done")[0].When
	assert.LessOrEqual(t, done, shop.Ticks("hourly")[1].When)
	assert.True(t, slices.ContainsFunc(shop.Ticks("cron"), func(tick rig.Tick) bool { return tick.PID == int64(first) && tick.When >= done/1000 }),
		"the tick that waited for the thread is lost")
}

func TestAwkwardJobsRunAsAfterAPlainStartAndInOneJVM(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot2, fixture.Tomcat, fixture.Quartz, fixture.Awkward)
	shop.Set()
	shop.Use(blueGreen, "bluegreen: {drain_timeout: 1h, standby: 1h}")
	async, endAsync := shop.Gate("async")
	shop.OK("deploy", "v1", "--dir", shop.Tree("async-until="+async))
	first := shop.Status().PID

	gate, letStart := shop.Gate("start")
	deploy := shop.Start("deploy", "v2", "--biz", shop.Tax("2.0", "wait-for="+gate))
	awaitRunner(shop, deploy, "2.0")
	before := len(shop.Ticks("quartz"))
	fixture.Eventually(t, "Quartz ticks twice", func() bool { return len(shop.Ticks("quartz")) >= before+2 })
	letStart()
	shop.AwaitServing("tax", "2.0")
	assert.Equal(t, []int{first}, shop.Workers("quartz"))
	endAsync()
	require.Zero(t, deploy.Wait().Code, deploy.Output())
	second := shop.Status().PID
	for _, job := range []string{"quartz", "async", "lock-refused"} {
		shop.AwaitTick(job, second)
	}
	assert.LessOrEqual(t, shop.Ticks("async-done")[0].When, shop.Ticks("async")[1].When)

	shop.OK("rollback")
	shop.AwaitTick("quartz", first)
	shop.AwaitTick("lock-refused", first)
	assert.Equal(t, []int{first, second, first}, shop.Workers("quartz"))
	assert.Empty(t, shop.Ticks("locked"))
}
