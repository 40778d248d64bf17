package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestFailedActivationGoesBackAndKeepsItsTreeAndLog(t *testing.T) {
	t.Parallel()
	// With this timeout, the test ends only if the JVM's exit is noticed by itself.
	h := rig.NewRunning(t, "health: {timeout: 1h}")
	failure := h.Fails(fault.RolledBack, "activation_failed", "deploy", "v2", "--biz", h.Jar("tax", "2", "crash"))
	assert.Contains(t, failure.Message, "exit status 1")
	assert.Contains(t, failure.Message, "tax 2 crashed at start")
	h.Serves("tax", "1.0")
	assert.Equal(t, []string{"expenses-1.0.jar", "tax-1.0.jar"}, h.BizJars())

	assert.FileExists(t, h.AppPath("releases/v2/lib/biz/tax-2.jar"))
	assert.Contains(t, h.OK("logs", "--release", "v2"), "tax 2 crashed at start")
	assert.NotContains(t, h.OK("logs"), "crashed")
	assert.Equal(t, failure.Operation, h.Status().LastFailure.ID)
	assert.EqualValues(t, "rolled_back", rig.JSON[api.Operation](h, fault.RolledBack, "operation", failure.Operation).Outcome)
}

func TestFiveBadReleasesNeverCostTheWayBack(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t, "keep: 2")
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	for i := range 5 {
		h.Fails(fault.RolledBack, "activation_failed", "deploy", fmt.Sprint("bad", i), "--biz", h.Jar("tax", fmt.Sprint("3.", i), "crash"))
	}
	assert.Equal(t, []string{"bad0", "bad1", "bad2"}, rig.JSON[api.Operation](h, 0, "prune").Pruned)
	assert.Equal(t, []string{"v1:superseded", "v2:active", "bad3:failed", "bad4:failed"}, h.Releases())

	h.OK("deploy", "v4", "--biz", h.Jar("tax", "4"))
	h.OK("rollback")
	h.Serves("tax", "2")
}

func TestFallbackThatFailsTooIsTriedOnce(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t)
	outage, begin := h.Gate("outage")
	h.OK("deploy", "v2", "--biz", h.Jar("expenses", "2", "crash-if="+outage))
	h.Serve()
	begin()

	failure := h.Fails(fault.Down, "nothing_serves", "deploy", "v3", "--biz", h.Jar("tax", "3"))
	assert.Contains(t, failure.Message, "Going back to v2 failed too")
	fixture.Eventually(t, "no keeper is left to try again", func() bool { return len(h.Keepers()) == 0 })
	h.AwaitMetric(`oodrel_selfcheck_ok{app="finance"} 0`)
	assert.Equal(t, 1, strings.Count(h.OK("logs", "-n", "1000", "--release", "v2"), "crashed at start"))
	status := h.Status()
	assert.Equal(t, "v2", status.Active)
	assert.False(t, status.Healthy)
	assert.Contains(t, status.Problem, "exit status 1")

	h.Fails(fault.Failed, "start_failed", "start")
	h.OK("rollback")
	h.Serves("expenses", "1.0")
}

func TestFailedFirstReleaseLeavesNothingActive(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	tree := h.LightTree()
	fixture.WriteFile(t, tree+"/lib/biz/tax-1.0.jar", fixture.BizJar(t, "tax", "1.0", "crash"))
	h.Fails(fault.Down, "nothing_serves", "deploy", "v1", "--dir", tree)
	assert.Empty(t, h.Status().Active)
	assert.Contains(t, h.OK("logs"), "crashed at start")
	h.Fails(fault.Refused, "no_active_release", "start")

	h.OK("deploy", "v2", "--from", "v1", "--biz", h.Jar("tax", "2"))
	h.Serves("tax", "2")
}

func TestUnhealthyReleaseTimesOutWithItsLastAnswer(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t, "health: {timeout: 8s}")
	failure := h.Fails(fault.RolledBack, "activation_failed", "deploy", "--biz", h.Jar("tax", "2", "unhealthy"))
	assert.Contains(t, failure.Message, "answered 503")
	h.Serves("tax", "1.0")
	assert.Len(t, h.JVMs(), 1)
}

func TestHealthCountsOnlyFromTheNewProcess(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	impostorPort := fixture.FreePort(t)
	h.Configure(h.RunSection(""), fmt.Sprintf("health: {port: %d, timeout: 5s}", impostorPort))
	deploy := h.Start("deploy", "v1", "--dir", h.LightTree())
	fixture.Eventually(t, "the checks have passed", func() bool { return len(h.JVMs()) == 1 })
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", impostorPort))
	require.NoError(t, err)
	defer listener.Close()
	go http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})) //nolint:errcheck // ends with the listener

	result := deploy.Wait()
	assert.EqualValues(t, fault.Down, result.Code)
	assert.Contains(t, result.Stderr, fmt.Sprintf("is answered by pid %d", os.Getpid()))
}

func TestSmokeCommandDecidesAfterHealth(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t, `health: {smoke: [sh, -c, 'echo "smoke of $OODREL_RELEASE on $OODREL_PORT"; test "$OODREL_RELEASE" != v2']}`)
	failure := h.Fails(fault.RolledBack, "activation_failed", "deploy", "v2", "--biz", h.Jar("tax", "2"))
	assert.Contains(t, failure.Message, fmt.Sprint("smoke of v2 on ", h.Port))
	h.Serves("tax", "1.0")
}

func TestHealthyJVMThatLoadsOtherBytesFailsTheActivation(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t, "loader_path: [lib/commons-1.0.jar, lib/domain, lib/biz]")
	// No entry of this loader.path leads to a new platform jar.
	extra := h.File("extra-1.jar", fixture.Jar(t, "g:extra:1"))
	failure := h.Fails(fault.RolledBack, "activation_failed", "deploy", "--platform", extra, "--allow", "never_read", "--reason", "to see it fail")
	assert.Contains(t, rig.Codes(failure.Findings), "jar_missing")
}

func TestPortInUseIsRefusedBeforeAnythingChanges(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t)
	h.OK("stop")
	for _, port := range []int{h.Port, h.APIPort} {
		squatter, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		require.NoError(t, err)
		defer squatter.Close()
	}
	before := h.Snapshot()
	failure := h.Fails(fault.Refused, "port_in_use", "deploy", "--biz", h.Jar("tax", "2"))
	assert.Contains(t, failure.Message, fmt.Sprintf("port %d is in use by pid %d", h.Port, os.Getpid()))
	h.Fails(fault.Refused, "port_in_use", "start")
	h.Fails(fault.Failed, "port_in_use", "serve")
	assert.Equal(t, before, h.Snapshot())
}
