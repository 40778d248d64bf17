package e2e

import (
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

func TestDeployOnARestoredStateServesWhatItSays(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t, blueGreen)
	archive := backUp(h)
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	restore(h, archive)
	fixture.Eventually(t, "the keeper has found its place again", func() bool { return h.Status().Serving == "v2" || h.Status().PID != 0 })
	if h.Run("verify").Code != 0 {
		h.OK("verify", "--repair")
	}
	h.OK("deploy", "v3", "--biz", h.Jar("tax", "3"))
	h.Serves("tax", "3")
	assert.Len(t, h.Keepers(), 1)
	assert.Len(t, h.JVMs(), 1)
}

func TestKilledKeeperIsNoticedAtThePort(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t, blueGreen)
	h.Kill(h.Keepers()...)
	h.OK("start")
	h.Serves("tax", "1.0")

	h.Kill(h.Keepers()...)
	h.OK("activate", "v1")
	h.Serves("tax", "1.0")

	gate, open := h.Gate("start")
	deploy := h.Start("deploy", "v2", "--biz", h.Jar("tax", "2", "wait-for="+gate, "crash"))
	fixture.Eventually(t, "the second JVM runs", func() bool { return len(h.JVMs()) == 2 })
	h.Kill(h.Keepers()...)
	open()
	assert.Equal(t, int(fault.RolledBack), deploy.Wait().Code)
	h.Serves("tax", "1.0")
}

func TestNobodyIsToldThatAnUnhealthyReleaseServes(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t, blueGreen)
	sick, fallIll := h.Gate("sick")
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2", "unhealthy-if="+sick))
	fallIll()
	h.Fails(fault.Down, "nothing_serves", "deploy", "--biz", h.Jar("expenses", "2", "crash"))
	h.Configure(blueGreen, h.RunSection(""), "health: {timeout: 1ms}")
	h.Fails(fault.Failed, "unhealthy", "start")
	h.Fails(fault.Failed, "unhealthy", "activate", "v2")
}

func TestStartAtBootWaitsForWhatComesLate(t *testing.T) {
	t.Parallel()
	for _, late := range []string{"/secrets.env", ""} {
		t.Run("home"+late, func(t *testing.T) {
			t.Parallel()
			h := rig.New(t)
			fixture.WriteFile(t, h.Home+"/secrets.env", []byte("A=b\n"))
			h.Configure(h.RunSection("env_file: secrets.env"))
			h.OK("deploy", "v1", "--dir", h.LightTree())
			h.Reboot()
			require.NoError(t, os.Rename(h.Home+late, h.Dir+"/unmounted"))
			daemon := h.Serve()
			fixture.Eventually(t, "a second try has failed", func() bool { return strings.Count(daemon.Output(), "action=recover") >= 2 })
			require.NoError(t, os.Rename(h.Dir+"/unmounted", h.Home+late))
			h.AwaitServing("tax", "1.0")
		})
	}
}

func TestBadJVMOptionCostsNoService(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t)
	running, jar := h.JVMs(), h.Jar("tax", "2")
	for _, option := range []string{"-XX:+UseG2GC", "-Xmx2gb", "-javaagent:none.jar"} {
		h.Configure(h.RunSection("", option))
		h.Fails(fault.Usage, "bad_java_options", "deploy", "--biz", jar)
		h.Fails(fault.Usage, "bad_java_options", "restart")
	}
	require.Equal(t, running, h.JVMs())

	// No trial writes a log, so only the start shows this one.
	h.Configure(h.RunSection("", "-Xlog:gc:file=/none/gc.log"))
	assert.Contains(t, rig.Codes(h.Fails(fault.RolledBack, "activation_failed", "deploy", "--biz", jar).Findings), "earlier_options")
	h.Serves("tax", "1.0")
	h.Fails(fault.Failed, "restart_failed", "restart")
	h.Serves("tax", "1.0")

	h.Configure(h.RunSection(""))
	h.OK("deploy", "--biz", jar)
}

func TestLogOutlivesItsRelease(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t, "keep: 1")
	for _, version := range []string{"2", "3"} {
		h.OK("deploy", "--biz", h.Jar("tax", version))
	}
	h.OK("prune")
	require.Len(t, h.Releases(), 2)
	assert.Contains(t, rig.JSON[api.LogsOutput](h, 0, "logs", "--release", "v1").Text, "light app listening")

	h.Configure(h.RunSection(""), "keep: 1", "log: {retain: 1ms}")
	h.OK("prune")
	h.Fails(fault.Refused, "release_pruned", "logs", "--release", "v1")
	assert.Contains(t, h.OK("logs"), "light app listening")
}

func TestRepeatedRequestLooksAtThePortAgain(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t)
	named := []string{"deploy", "v2", "--biz", h.Jar("expenses", "2")}
	good := []string{"deploy", "--biz", h.Jar("tax", "2"), "--idempotency-key", "good"}
	bad := []string{"deploy", "--biz", h.Jar("tax", "3", "crash"), "--idempotency-key", "bad"}
	for range 2 {
		h.OK(named...)
		h.OK(good...)
		h.Fails(fault.RolledBack, "activation_failed", bad...)
	}
	h.OK("stop")
	h.Fails(fault.Failed, "unhealthy", named...)
	h.Fails(fault.Failed, "unhealthy", good...)
	h.Fails(fault.Down, "nothing_serves", bad...)
	assert.Empty(t, h.JVMs())
}
