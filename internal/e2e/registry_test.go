package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

const eachSecond = "eureka.instance.lease-renewal-interval-in-seconds=1"

// servingInstance is what the serving JVM would register after a plain start.
func servingInstance(shop *rig.Shop) rig.Instance {
	return rig.Instance{Address: fmt.Sprint("127.0.0.1:", shop.Port), Up: true, PID: fmt.Sprint(shop.Status().PID)}
}

func awaitOneJVM(shop *rig.Shop) {
	fixture.Eventually(shop.T, "the other JVM has ended", func() bool { return len(shop.JVMs()) == 1 })
}

// moveRegistration returns the registry's listings over a failed deploy, a deploy, a rollback and a deploy with no standby.
func moveRegistration(shop *rig.Shop, registry *rig.Registry) (listings [][]rig.Instance, first, second, third rig.Instance) {
	shop.Use(blueGreen, "bluegreen: {standby: 1h}")
	shop.OK("deploy", "v1", "--dir", shop.Tree())
	first = servingInstance(shop)
	registry.Await(first)
	end := registry.Watch()

	failInRunner(shop, func() { shop.Serves("1.0") })
	awaitOneJVM(shop)

	shop.OK("deploy", "v2", "--biz", shop.Tax("2.0"))
	second = servingInstance(shop)
	registry.Await(second)

	shop.OK("rollback")
	awaitOneJVM(shop)
	registry.Await(first)

	shop.Use(blueGreen, "bluegreen: {standby: 0s}")
	shop.OK("deploy", "v3", "--biz", shop.Tax("3.0"))
	third = servingInstance(shop)
	awaitOneJVM(shop)
	registry.Await(third)
	listings = end()

	shop.OK("stop")
	stopped := time.Now()
	registry.Await()
	assert.Less(shop.T, time.Since(stopped), 10*time.Second, "the entry is taken out, and does not just expire")
	return listings, first, second, third
}

func TestEurekaNeverLacksTheInstance(t *testing.T) {
	onlyWithAllStacks(t)
	t.Parallel()
	onEachBoot(t, func(t *testing.T, boot string) {
		shop := rig.NewShop(t, boot, fixture.Tomcat, fixture.Eureka(boot))
		registry, _ := shop.StartEureka()
		shop.Set(append(registry.Properties, eachSecond)...)
		listings, first, second, third := moveRegistration(shop, registry)
		assert.Equal(t, [][]rig.Instance{{first}, {second}, {first}, {third}}, listings)
	})
}

func TestEurekaLeaseOutlastsASlowHandOver(t *testing.T) {
	onlyWithAllStacks(t)
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat, fixture.Eureka(fixture.Boot))
	registry, renewedAt := shop.StartEureka()
	// With this, a client registers before it is a bean.
	shop.Set(append(registry.Properties, eachSecond, "eureka.client.should-enforce-registration-at-init=true")...)
	shop.Use(blueGreen, "bluegreen: {drain_timeout: 5m}")
	job, finish := shop.Gate("job")
	shop.OK("deploy", "v1", "--dir", shop.Tree("job-until="+job))
	first := servingInstance(shop)
	registry.Await(first)
	end := registry.Watch()

	deploy := shop.Start("deploy", "v2", "--biz", shop.Tax("2.0"))
	shop.AwaitServing("tax", "2.0")
	for range 3 {
		before := renewedAt()
		fixture.Eventually(t, "the lease is renewed while the old JVM's job runs on", func() bool { return renewedAt() > before })
	}
	finish()
	require.Zero(t, deploy.Wait().Code, deploy.Output())
	second := servingInstance(shop)
	registry.Await(second)
	assert.Equal(t, [][]rig.Instance{{first}, {second}}, end())
}

func TestNacosNeverLacksTheInstance(t *testing.T) {
	onlyWithAllStacks(t)
	t.Parallel()
	onEachBoot(t, func(t *testing.T, boot string) {
		shop := rig.NewShop(t, boot, fixture.Tomcat, fixture.Nacos(boot))
		shop.Tree() // a run that is skipped fetches the libraries for one with no network
		registry := shop.StartNacos()
		shop.Set(registry.Properties...)
		listings, first, second, third := moveRegistration(shop, registry)
		// For a moment at each flip it lists both JVMs, at the one address.
		for _, listing := range listings {
			assert.NotEmpty(t, listing)
			assert.Subset(t, []rig.Instance{first, second, third}, listing)
		}
	})
}
