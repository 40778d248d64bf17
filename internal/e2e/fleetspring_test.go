package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// newShopFleet has hosts with Spring Boot behind one nginx, which never tries a second host.
func newShopFleet(t *testing.T, hosts int, strategy string, lines ...string) (f *rig.Fleet, shops []*rig.Shop, nginx *rig.Nginx) {
	f = rig.NewFleet(t, 1)
	f.Heartbeat = "2s"
	nginx, upstream := f.NewNginx(), "proxy_next_upstream off;\nupstream finance {\n"
	if strategy == "restart" {
		lines = append(lines, nginx.Balancer())
	}
	for range hosts {
		shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat)
		shop.Set()
		shop.Use(append(lines, "strategy: "+strategy, "lib_dir: none")...)
		f.Join(shop.Host, "")
		shops, upstream = append(shops, shop), upstream+fmt.Sprintf("server 127.0.0.1:%d max_fails=0;\n", shop.Port)
	}
	fixture.WriteFile(t, nginx.UpstreamFile, []byte(upstream+"}\n"))
	nginx.Start()
	f.Await("all report", func(api.FleetOutput) bool { return true })
	f.OK("fleet", "deploy", "1.0", "--boot-jar", f.File("shop.jar", shops[0].App.Fat(t, "1.0")), "--waves", "100%")
	return f, shops, nginx
}

func TestACanaryHostIsComparedWithTheOthers(t *testing.T) {
	onlyWithAllStacks(t)
	t.Parallel()
	f, shops, nginx := newShopFleet(t, 2, "reload", "canary: {min_requests: 3, slowdown: 1000}")
	f.Repeat(20_000, 10*time.Millisecond, func() { rig.Way{Port: nginx.Port}.Ask("GET /biz/tax") })
	done := rig.JSON[api.Rollout](f.Host, 0, "fleet", "deploy", "--boot-jar", f.File("shop.jar", shops[0].App.Fat(t, "2.0")), "--canary-time", "2s")
	require.NotNil(t, done.Canary)
	assert.EqualValues(t, "passed", done.Canary.Verdict)
	assert.Positive(t, done.Canary.New.P95)

	shops[0].App.Edits = []string{`return Tax.get("version");`, `throw new IllegalStateException("broken");`}
	broken := f.File("shop.jar", shops[0].App.Fat(t, "3.0"))
	failure := f.Fails(fault.RolledBack, "rollout_failed", "fleet", "deploy", "3.0", "--boot-jar", broken, "--canary-time", "2s")
	assert.Contains(t, failure.Message, "the canary h0 failed: 100.0% of its")
	assert.Contains(t, shops[1].Releases(), "3.0:prepared")
	shops[0].Serves("2.0")
}

func TestFiveJVMsAreRolledOutAndBackUnderLoad(t *testing.T) {
	onlyWithAllStacks(t)
	for _, strategy := range []string{"reload", "bluegreen", "restart"} {
		t.Run(strategy, func(t *testing.T) {
			f, shops, nginx := newShopFleet(t, 5, strategy)
			load := f.Load(rig.Way{Port: nginx.Port, Fresh: true})
			f.OK("fleet", "deploy", "2.0", "--boot-jar", f.File("shop.jar", shops[0].App.Fat(t, "2.0")), "--waves", "1,3", "--min-healthy", "3")
			for _, shop := range shops {
				shop.Serves("2.0")
			}
			f.OK("fleet", "rollback", "--waves", "1,3", "--min-healthy", "3")
			for _, shop := range shops {
				shop.Serves("1.0")
			}
			load.End(f.Hosts...)
			assert.Len(t, load.Versions(), 2)
			t.Log("GET requests by version, each with a POST:", load.Versions())
		})
	}
}
