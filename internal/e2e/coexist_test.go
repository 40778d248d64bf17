package e2e

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// otherStrategy deploys a jar, which must go live, and returns why that did not go the configured way.
func otherStrategy(shop *rig.Shop, version string, behaviours ...string) (why string) {
	shop.T.Helper()
	operation := rig.JSON[api.Operation](shop.Host, 0, "deploy", "v"+version, "--biz", shop.Tax(version, behaviours...))
	shop.Serves(version)
	for _, finding := range operation.Findings {
		if finding.Code == "other_strategy" {
			why += finding.Message
		}
	}
	return why
}

func TestJVMsThatCannotCoexistTakeTheRestartPath(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat, fixture.H2)
	shop.Set()
	shop.Use(blueGreen)
	shop.OK("deploy", "v1", "--dir", shop.Tree("database="+shop.Home+"/books"))
	port := strconv.Itoa(fixture.FreePort(t))

	assert.Contains(t, otherStrategy(shop, "2", "port="+port), "has locked "+shop.Home+"/books.mv.db")
	assert.Contains(t, otherStrategy(shop, "3", "port="+port), "also has the ports ["+port+"], and a second found one taken")
	assert.Contains(t, otherStrategy(shop, "4", "try-port="+port), "a second came up with fewer")
	assert.NotContains(t, strings.Join(shop.Releases(), " "), "failed")
}

func TestJVMThatWantsAnotherAddressMeetsNoClientBesideTheOld(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat)
	shop.Set()
	shop.Use(blueGreen)
	shop.OK("deploy", "v1", "--dir", shop.Tree())

	shop.Set("server.address=127.0.0.1")
	assert.Contains(t, otherStrategy(shop, "2"), "wants its port on another address")
	assert.Equal(t, []string{"1.0", "2"}, shop.Logged("runner of "), "it did not get that far beside the other")
}

func TestNextJVMWaitsForAJobThatRunsAndOwnThreadsAreNamed(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat)
	shop.Set()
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
	assert.LessOrEqual(t, shop.Ticks("hourly-done")[0].When, shop.Ticks("hourly")[1].When)
}
