package e2e

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// startBake returns once the release is active, and is watched for an hour.
func startBake(h *rig.Host, version string, behaviour ...string) *rig.Process {
	deploy := h.Start("deploy", version, "--biz", h.Jar("tax", version, behaviour...), "--bake", "1h", "--idempotency-key", version)
	fixture.Eventually(h.T, "the bake has begun", func() bool {
		require.False(h.T, deploy.Ended(), deploy.Output())
		return h.Status().Active == version
	})
	return deploy
}

func TestBakeGoesBackOnFailureUnderEveryStrategy(t *testing.T) {
	t.Parallel()
	for _, strategy := range []string{"strategy: restart", blueGreen, reload} {
		t.Run(strategy, func(t *testing.T) {
			t.Parallel()
			h := rig.NewRunning(t, strategy, "bake: 300ms")
			sick, fallIll := h.Gate("sick")
			deploy := startBake(h, "2.0", "unhealthy-if="+sick)
			h.Serves("tax", "2.0")
			h.OK("check")
			fallIll()
			result := deploy.Wait()
			assert.Equal(t, int(fault.RolledBack), result.Code)
			assert.Contains(t, result.Stderr, "during the bake")
			h.Serves("tax", "1.0")
			h.OK("check")
			assert.Equal(t, []string{"v1:active", "2.0:failed"}, h.Releases())

			deploy = startBake(h, "3.0")
			h.OK("promote")
			require.Zero(t, deploy.Wait().Code)
			assert.Equal(t, "v1", h.Status().Previous)
			assert.Len(t, h.JVMs(), 1)
		})
	}
}

func TestBakeOfASwapWatchesTheJVMThatRuns(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t, "strategy: swap")
	h.OK("start")
	sick, fallIll := h.Gate("sick")
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2.0", "unhealthy-if="+sick))
	h.OK("restart")
	deploy := startBake(h, "3.0")
	fallIll()
	assert.Equal(t, int(fault.RolledBack), deploy.Wait().Code)
	assert.Contains(t, h.BizJars(), "tax-2.0.jar")
}

func TestBakeOutlastsItsDaemon(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t, blueGreen)
	first, daemon := h.Status().PID, h.Serve()
	load := h.StartLoad(h.Port, false)
	sick, fallIll := h.Gate("sick")
	deploy := startBake(h, "2.0", "unhealthy-if="+sick)
	daemon.End(syscall.SIGTERM)
	assert.Equal(t, int(fault.Pending), deploy.Wait().Code)
	h.Serve().End(syscall.SIGKILL)
	daemon = h.Serve()
	h.Serves("tax", "2.0")
	fallIll()
	assert.EqualValues(t, "rolled_back", rig.JSON[api.Operation](h, fault.RolledBack, "operation", "--key", "2.0", "--follow").Outcome)
	assert.Equal(t, first, h.Status().PID, "the old JVM stands by for as long as the bake lasts")

	startBake(h, "3.0")
	daemon.End(syscall.SIGKILL)
	assert.Contains(t, h.Run("status").Stdout, "goes on with its bake")
	assert.NotZero(t, h.Status().Beside.Until, "the standby has an end, should nobody come")
	h.OK("rollback")
	h.Serves("tax", "1.0")
	load.End()

	h.Serve()
	startBake(h, "4.0")
	h.Reboot()
	h.Serve()
	assert.EqualValues(t, "interrupted", rig.JSON[api.Operation](h, fault.RolledBack, "operation", "--key", "4.0", "--follow").Outcome)
	h.Serves("tax", "1.0")
	assert.Contains(t, h.Releases(), "4.0:rolled_back")
}

func TestBakeWithNothingToGoBackTo(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure(blueGreen, h.RunSection(""))
	h.Start("deploy", "v1", "--dir", h.LightTree(), "--bake", "1h")
	fixture.Eventually(t, "the bake has begun", func() bool { return h.Status().Active == "v1" })
	h.Fails(fault.Refused, "nothing_earlier", "abort")
	h.Kill(h.Keepers()...)
	h.AwaitServing("tax", "1.0") // with no daemon, the bake brings the front back
	h.Reboot()
	h.OK("recover")
	h.AwaitServing("tax", "1.0")
	assert.Equal(t, []string{"v1:active"}, h.Releases())
}

func TestFreezeAndPinHoldAtOnceDuringABake(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t)
	baking := startBake(h, "2.0")
	queued := h.Start("deploy", "--biz", h.Jar("tax", "3.0"))
	freeze := rig.JSON[api.Operation](h, 0, "freeze", "--reason", "incident", "--wait", "1s")
	assert.Equal(t, []string{"operation_in_progress"}, rig.Codes(freeze.Findings))
	h.OK("pin", "v1", "--wait", "1s")
	assert.Contains(t, h.OK("abort", "--dry-run"), "would abort the bake")
	assert.Contains(t, h.OK("promote", "--dry-run"), "would promote")
	h.OK("promote")
	require.Zero(t, baking.Wait().Code)
	assert.Contains(t, queued.Wait().Stderr, "incident")
	h.Serves("tax", "2.0")
}
