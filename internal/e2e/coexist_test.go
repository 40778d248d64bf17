package e2e

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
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
	onlyWithAllStacks(t)
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat, fixture.H2)
	shop.Set()
	shop.Use(blueGreen)
	shop.OK("deploy", "v1", "--dir", shop.Tree("database="+shop.Home+"/books"))
	port := strconv.Itoa(fixture.FreePort(t))

	assert.Contains(t, otherStrategy(shop, "2", "port="+port), "has locked "+shop.Home+"/books.mv.db")
	serving := shop.Status().PID
	shop.Fails(fault.RolledBack, "activation_failed", "deploy", "typo", "--biz", shop.Tax("0.1", "fail=binding"))
	assert.Equal(t, serving, shop.Status().PID, "a property that cannot be bound is no port that is taken")
	assert.Contains(t, otherStrategy(shop, "3", "port="+port), "also has the ports ["+port+"], and a second found one taken")
	assert.Contains(t, otherStrategy(shop, "4", "try-port="+port), "a second came up with fewer")
	assert.Equal(t, []string{"v1:superseded", "v2:superseded", "typo:failed", "v3:superseded", "v4:active"}, shop.Releases())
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

func TestPortOfAnotherApplicationIsNotJoined(t *testing.T) {
	t.Parallel()
	management := fmt.Sprint("management.server.port=", fixture.FreePort(t))
	first, second := rig.NewShop(t, fixture.Boot, fixture.Tomcat, fixture.Actuator), rig.NewShop(t, fixture.Boot, fixture.Tomcat, fixture.Actuator)
	for _, shop := range []*rig.Shop{first, second} {
		shop.Set(management)
		shop.Use(blueGreen)
	}
	first.OK("deploy", "v1", "--dir", first.Tree())

	result := second.Run("deploy", "v1", "--dir", second.Tree())
	assert.NotZero(t, result.Code)
	assert.Contains(t, result.Stderr, "Address already in use")
	assert.True(t, first.Status().Healthy)
}
