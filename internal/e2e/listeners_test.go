package e2e

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/proc"
	"oodrel/internal/rig"
)

func onlyWithAllStacks(t *testing.T) {
	if os.Getenv("OODREL_ALL_STACKS") == "" {
		t.Skip("`make stacks` runs this")
	}
}

// onEachBoot leaves all but one generation to `make stacks`.
func onEachBoot(t *testing.T, test func(t *testing.T, boot string)) {
	for _, boot := range []string{fixture.Boot2, fixture.Boot, fixture.Boot4} {
		t.Run("boot="+boot, func(t *testing.T) {
			if boot != fixture.Boot {
				onlyWithAllStacks(t)
			}
			t.Parallel()
			test(t, boot)
		})
	}
}

// failInRunner deploys a candidate that is up in every other way while meanwhile runs.
func failInRunner(shop *rig.Shop, meanwhile func()) {
	gate, letFail := shop.Gate("runner")
	deploy := shop.Start("deploy", "broken", "--biz", shop.Tax("0.1", "wait-for="+gate, "fail=runner"))
	awaitRunner(shop, deploy, "0.1")
	meanwhile()
	letFail()
	require.Equal(shop.T, int(fault.RolledBack), deploy.Wait().Code, deploy.Output())
}

// beginSlowOrder returns once a listener is in the middle of it, and others wait behind it.
func beginSlowOrder(shop *rig.Shop, orders *rig.Orders) (finish func()) {
	slow, finish := shop.Gate("slow")
	orders.Send("orders", slow)
	fixture.Eventually(shop.T, "the slow order is begun", func() bool { return slices.Contains(shop.Logged("handling "), slow) })
	orders.AwaitMore()
	return finish
}

// moveListeners takes the listeners of those queues through a failed deploy, a deploy and a rollback.
// It returns who began the next order after one that outlasted the flip.
func moveListeners(shop *rig.Shop, queues ...string) (next, second int) {
	t := shop.T
	shop.Use(blueGreen, "bluegreen: {standby: 1h, drain_timeout: 5m}")
	shop.OK("deploy", "v1", "--dir", shop.Tree())
	first, orders := shop.Status().PID, shop.StartOrders(queues...)
	awaitConsumer := func(pid int) {
		for _, queue := range queues {
			shop.AwaitTick(queue, pid)
		}
	}
	require.Equal(t, 200, shop.Way.Ask("POST /order?queue=dormant&id=unwanted").Status)
	awaitConsumer(first)
	failInRunner(shop, orders.AwaitMore)

	gate, letStart := shop.Gate("start")
	deploy := shop.Start("deploy", "v2", "--biz", shop.Tax("2.0", "wait-for="+gate))
	awaitRunner(shop, deploy, "2.0")
	finish := beginSlowOrder(shop, orders)
	begun := len(shop.Ticks("orders"))
	letStart()
	shop.AwaitServing("tax", "2.0")
	orders.AwaitMore()
	assert.False(t, deploy.Ended(), "the work has not moved yet")
	finish()
	require.Zero(t, deploy.Wait().Code, deploy.Output())
	second = shop.Status().PID
	awaitConsumer(second)
	orders.End() // so none is stuck in the standby

	orders.Resume()
	shop.OK("rollback")
	awaitConsumer(first)
	awaitOneJVM(shop)
	orders.End()
	for _, queue := range queues {
		assert.Equal(t, []int{first, second, first}, shop.Workers(queue), queue)
	}
	return int(shop.Ticks("orders")[begun+1].PID), second
}

func TestRabbitListenersMove(t *testing.T) {
	t.Parallel()
	onEachBoot(t, func(t *testing.T, boot string) {
		shop := rig.NewShop(t, boot, fixture.Tomcat, fixture.Orders, fixture.Rabbit)
		shop.Set(shop.StartRabbit()...)
		next, second := moveListeners(shop, "orders", "refunds")
		assert.Equal(t, second, next, "the old JVM hands back what it has fetched ahead")
	})
}

func TestRabbitDirectListenersMove(t *testing.T) {
	onlyWithAllStacks(t)
	t.Parallel()
	onEachBoot(t, func(t *testing.T, boot string) {
		shop := rig.NewShop(t, boot, fixture.Tomcat, fixture.Orders, fixture.Rabbit)
		shop.Set(append(shop.StartRabbit(), "spring.rabbitmq.listener.type=direct")...)
		moveListeners(shop, "orders")
	})
}

func TestKafkaListenersMove(t *testing.T) {
	onlyWithAllStacks(t)
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat, fixture.Orders, fixture.KafkaClient)
	shop.Set(shop.StartKafka()...)
	moveListeners(shop, "orders")
}

func TestJMSListenersMove(t *testing.T) {
	onlyWithAllStacks(t)
	t.Parallel()
	onEachBoot(t, func(t *testing.T, boot string) {
		shop := rig.NewShop(t, boot, fixture.Tomcat, fixture.Orders, fixture.JMS)
		shop.Set(shop.StartArtemis()...)
		moveListeners(shop, "orders")
	})
}

func TestListenerThatCannotStartFailsTheDeploy(t *testing.T) {
	onlyWithAllStacks(t)
	t.Parallel()
	onEachBoot(t, func(t *testing.T, boot string) {
		const cause = "NOT_FOUND - no queue 'missing'"
		shop := rig.NewShop(t, boot, fixture.Tomcat, fixture.Orders, fixture.Rabbit)
		shop.Set(shop.StartRabbit()...)
		shop.Use(blueGreen)
		plain := shop.Run("deploy", "v0", "--dir", shop.Tree("fail=queue"))
		require.NotZero(t, plain.Code, "a start with nothing held fails")
		require.Contains(t, plain.Stderr, cause)

		shop.OK("deploy", "v1", "--dir", shop.Tree())
		first, orders := shop.Status().PID, shop.StartOrders("orders", "refunds")
		failed := shop.Run("deploy", "v2", "--biz", shop.Tax("2.0", "fail=queue"))
		assert.Equal(t, int(fault.RolledBack), failed.Code)
		assert.Contains(t, failed.Stderr, cause)
		shop.Serves("1.0")
		orders.AwaitMore()
		orders.End()
		shop.AwaitTick("orders", first)
		assert.Equal(t, []int{first}, shop.Workers("refunds"))
	})
}

func TestListenerThatIsStillStoppingGetsItsWorkBack(t *testing.T) {
	onlyWithAllStacks(t)
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat, fixture.Orders, fixture.Rabbit)
	shop.Set(shop.StartRabbit()...)
	shop.Use(blueGreen, "bluegreen: {drain_timeout: 5m}")
	shop.OK("deploy", "v1", "--dir", shop.Tree())
	first, orders := shop.Status().PID, shop.StartOrders("orders")
	finish := beginSlowOrder(shop, orders)
	orders.Pause() // requests to the new JVM will fail

	deploy := shop.Start("deploy", "v2", "--biz", shop.Tax("2.0"))
	shop.AwaitServing("tax", "2.0")
	shop.Kill(slices.DeleteFunc(shop.JVMs(), func(jvm proc.ID) bool { return jvm.PID == first })...)
	require.Equal(t, int(fault.RolledBack), deploy.Wait().Code, deploy.Output())
	orders.Resume()
	orders.AwaitMore()
	finish()
	orders.End()
	assert.Equal(t, []int{first}, shop.Workers("orders"))
}
