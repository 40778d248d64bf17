package e2e

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
	"oodrel/internal/proc"
	"oodrel/internal/rig"
)

// clientOf is who the application takes a stranger for, who claims to be somebody else.
func clientOf(shop *rig.Shop) string {
	stranger := shop.Way
	stranger.From = "127.0.0.9"
	return stranger.Ask("GET /client", "X-Forwarded-For: 203.0.113.7").Body
}

func TestServerThatCannotHandOverGetsTheFrontOrTheRestartPath(t *testing.T) {
	onlyWithAllStacks(t)
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat, fixture.Jetty)
	shop.Set("server.address=127.0.0.1")
	shop.Use(blueGreen)
	shop.OK("deploy", "v1", "--dir", shop.Tree())

	load := shop.Load(shop.Way)
	assert.Empty(t, otherStrategy(shop, "2"))
	load.End()
	assert.Equal(t, "127.0.0.9", clientOf(shop))
	_, err := net.Dial("tcp", fmt.Sprint("127.0.0.2:", shop.Port))
	require.ErrorIs(t, err, syscall.ECONNREFUSED, "the front has only the address that the application asked for")

	shop.Set(slices.DeleteFunc(shop.ServeTLS(), func(property string) bool { return strings.Contains(property, "http2") })...)
	assert.NotEmpty(t, otherStrategy(shop, "3"))
	assert.Contains(t, otherStrategy(shop, "4"), "the front does not speak TLS")
}

func TestCanaryPutsTheFrontInThePathOnlyWhileItLasts(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat)
	shop.Set("server.forward-headers-strategy=native", `server.tomcat.remoteip.internal-proxies=10\\.1\\.1\\.1`)
	writeScript(t, shop.Dir+"/smoke.sh", `curl -fsS "http://127.0.0.1:$OODREL_PORT/biz/tax" > "smoke-$OODREL_RELEASE"`)
	fixture.Tool(t, "curl")
	shop.Use(blueGreen, "health: {timeout: 3m, smoke: ["+shop.Dir+"/smoke.sh]}")
	shop.OK("deploy", "v1", "--dir", shop.Tree())
	load := shop.Load(shop.Way)

	deploy := shop.Start("deploy", "v2", "--biz", shop.Tax("2.0"), "--canary", "50", "--canary-time", "1h")
	fixture.Eventually(t, "kept-alive clients meet the canary", func() bool {
		require.False(t, deploy.Ended(), deploy.Output())
		return load.Versions()["2.0"] > 20
	})
	assert.Equal(t, "2.0", string(fixture.ReadFile(t, shop.Home+"/smoke-v2")))
	for range 20 {
		require.Equal(t, "127.0.0.9", clientOf(shop))
	}
	assert.Len(t, shop.Workers("cron"), 1, "a canary runs no jobs")

	shop.OK("promote")
	require.Zero(t, deploy.Wait().Code, deploy.Output())
	fixture.Eventually(t, "the keeper has left the port", func() bool { return len(proc.PortsOf(shop.KeeperRecord().Keeper.PID)) == 0 })
	load.End()
	assert.Equal(t, "127.0.0.9", clientOf(shop))
}
