package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestFailedStartIsReportedAtOnceWithSpringsCauseAndTheJar(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat) // it has no actuator
	shop.Set()
	shop.Use("health: {timeout: 1h}")
	shop.OK("deploy", "v1", "--dir", shop.Tree())

	for _, where := range []string{"runner", "listener", "bean"} {
		failure := shop.Fails(fault.RolledBack, "activation_failed", "deploy", where, "--biz", shop.Tax("0.1", "fail="+where))
		assert.Contains(t, failure.Message, "failed in tax-0.1.jar: java.lang.IllegalStateException: tax 0.1 fails in its "+where)
		shop.Serves("1.0")
	}
}

func TestReadyTakesInTheRunnersAndThePortThatClientsUse(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat, fixture.Actuator)
	management := fixture.FreePort(t)
	shop.Set(append(shop.ServeTLS(), fmt.Sprint("management.server.port=", management), "management.endpoints.web.base-path=/manage")...)
	shop.Use("health: {timeout: 1h}")
	gate, letStart := shop.Gate("runner")
	deploy := shop.Start("deploy", "v1", "--dir", shop.Tree("wait-for="+gate))
	awaitRunner(shop, deploy, "1.0")
	shop.Serves("1.0")
	assert.False(t, shop.Status().Healthy, "the port answers, but a runner has not returned")
	letStart()
	require.Zero(t, deploy.Wait().Code, deploy.Output())

	elsewhere := fixture.FreePort(t)
	shop.Edit(shop.Config, "run: {", fmt.Sprintf(`run: {env: {SPRING_APPLICATION_JSON: '{"server.port": %d}'}, `, elsewhere))
	result := shop.Run("deploy", "v2", "--biz", shop.Tax("2.0"))
	assert.Equal(t, int(fault.RolledBack), result.Code)
	assert.Contains(t, result.Stderr, fmt.Sprintf("the application serves on port %d, not on port %d", elsewhere, shop.Port))
	shop.Serves("1.0")
}

func TestServiceWhoseStartFailsLateIsNotHealthy(t *testing.T) {
	onlyWithAllStacks(t)
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat, fixture.Actuator)
	shop.Set()
	shop.Configure(scriptedService(shop.Host, ""), "health: {timeout: 1h}")
	shop.OK("deploy", "v1", "--dir", shop.Tree())

	gate, letFail := shop.Gate("runner")
	deploy := shop.Start("deploy", "v2", "--biz", shop.Tax("0.1", "wait-for="+gate, "fail=runner"))
	fixture.Eventually(t, "the actuator calls it healthy", func() bool {
		return shop.Get("/biz/tax").Body == "0.1" && shop.Get("/actuator/health").Status == http.StatusOK
	})
	fixture.Eventually(t, "oodrel has looked at its threads", func() bool {
		require.False(t, deploy.Ended(), deploy.Output())
		sockets, _ := filepath.Glob("/tmp/.java_pid" + shop.Get("/pid").Body) // the pattern is sound
		return len(sockets) > 0
	})
	letFail()
	assert.Equal(t, int(fault.RolledBack), deploy.Wait().Code, deploy.Output())
	shop.Serves("1.0")

	shop.Edit(shop.Home+"/start.sh", "java ", "java -javaagent:"+shop.State+"/runtime.jar ")
	failure := shop.Fails(fault.RolledBack, "activation_failed", "deploy", "v3", "--biz", shop.Tax("0.2", "fail=listener"))
	assert.Contains(t, failure.Message, "failed in tax-0.2.jar: java.lang.IllegalStateException: tax 0.2 fails in its listener")
	shop.Serves("1.0")
}
