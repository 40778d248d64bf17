package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/proc"
	"oodrel/internal/rig"
)

const blueGreen = "strategy: bluegreen"

// hold opens a stream through the port. rest returns what follows, once the file that it waits for exists.
func hold(h *rig.Host, port int, until string) (rest func() (string, error)) {
	conn, err := rig.Dial(port)
	require.NoError(h.T, err)
	h.T.Cleanup(func() { conn.Close() })
	response, err := conn.Send("GET /hold/tax?until=" + until) //nolint:bodyclose // with the connection
	require.NoError(h.T, err)
	_, err = io.ReadFull(response.Body, make([]byte, len("open\n")))
	require.NoError(h.T, err)
	return func() (string, error) {
		body, err := io.ReadAll(response.Body)
		return string(body), err
	}
}

func stepNames(operation api.Operation) (names []string) {
	for _, step := range operation.Steps {
		names = append(names, step.Name)
	}
	return names
}

func TestBlueGreenDropsNoRequest(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t, blueGreen)
	load := h.StartLoad(h.Port, false)
	daemon := h.Serve()
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2.0"))
	h.Serves("tax", "2.0")
	assert.Len(t, h.JVMs(), 1)
	daemon.End(syscall.SIGTERM)

	for _, behaviour := range []string{"crash", "unhealthy"} {
		h.Configure(blueGreen, h.RunSection(""), "health: {timeout: "+map[string]string{"crash": "1h", "unhealthy": "3s"}[behaviour]+"}")
		failure := h.Fails(fault.RolledBack, "activation_failed", "deploy", behaviour, "--biz", h.Jar("tax", "3.0", behaviour))
		assert.Contains(t, failure.Message, "v2 still serves")
	}
	h.Configure(blueGreen, h.RunSection(""))
	before := h.Status().PID
	h.OK("restart")
	assert.NotEqual(t, before, h.Status().PID)
	h.OK("rollback")
	h.Serves("tax", "1.0")
	h.OK("check")
	load.End()
	assert.NotContains(t, load.Versions(), "3.0")
	assert.Len(t, h.JVMs(), 1)

	h.OK("stop")
	assert.Zero(t, h.Get("/pid").Status)
	fixture.Eventually(t, "the keeper has left", func() bool { return len(h.Keepers()) == 0 })
}

func TestFrontGivesTheApplicationWhatAPlainStartGives(t *testing.T) {
	t.Parallel()
	management := fixture.FreePort(t)
	h := rig.NewRunning(t, blueGreen, fmt.Sprintf(`health: {port: %d, warmup: ["/log?bytes=9"], warmup_rounds: 3}`, management))
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2.0"))
	assert.Equal(t, 3, strings.Count(h.OK("logs", "--release", "v2"), "........\n"), "warm-up requests")
	conn, err := rig.Dial(h.Port)
	require.NoError(t, err)
	defer conn.Close()
	assert.Equal(t, "shop.example", conn.Ask("GET /header/Host").Body)
	assert.Equal(t, "203.0.113.7", conn.Ask("GET /header/X-Forwarded-For", "X-Forwarded-For: 203.0.113.7").Body)
	assert.Equal(t, strconv.Itoa(management), conn.Ask("GET /property/management.server.port").Body)
	assert.Equal(t, http.StatusOK, rig.Fetch(fmt.Sprintf("http://127.0.0.1:%d/actuator/health", management)).Status)
	assert.Contains(t, h.Fails(fault.RolledBack, "activation_failed", "deploy", "--remove", "tax", "--config", withHealth(h, management, "warmup: [/biz/tax]")).Message, "warm-up")
}

func withHealth(h *rig.Host, port int, keys string) string {
	h.Configure(blueGreen, h.RunSection(""), fmt.Sprintf("health: {port: %d, %s}", port, keys))
	return h.Config
}

func TestStreamLivesThroughACutOverUntilTheDrainDeadline(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t, blueGreen, "bluegreen: {drain_timeout: 1h}")
	path, open := h.Gate("stream")
	rest := hold(h, h.Port, path)
	deploy := h.Start("deploy", "v2", "--biz", h.Jar("tax", "2.0"))
	fixture.Eventually(t, "v1 drains", func() bool { beside := h.Status().Beside; return beside != nil && beside.Role == "leaving" })
	h.Serves("tax", "2.0")
	assert.False(t, deploy.Ended())
	open()
	version, err := rest()
	require.NoError(t, err)
	assert.Equal(t, "1.0", version)
	require.Zero(t, deploy.Wait().Code)

	h.Configure(blueGreen, h.RunSection(""), "bluegreen: {drain_timeout: 1s}")
	rest = hold(h, h.Port, path+".never")
	h.OK("deploy", "v3", "--biz", h.Jar("tax", "3.0"))
	_, err = rest()
	assert.Error(t, err, "a stream that is cut must not look complete")
	assert.Len(t, h.JVMs(), 1)
}

func TestRollbackToAStandbyStartsNoJVM(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t, blueGreen, "bluegreen: {standby: 1h}", "keep: 1")
	first := h.Status().PID
	load := h.StartLoad(h.Port, false)
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2.0"))
	beside := h.Status().Beside
	require.NotNil(t, beside)
	assert.Equal(t, []any{"v1", "standby", first}, []any{beside.Release, beside.Role, beside.PID})
	h.OK("rollback")
	assert.Equal(t, strconv.Itoa(first), h.Get("/pid").Body)
	fixture.Eventually(t, "the JVM that was rolled back has gone", func() bool { return len(h.JVMs()) == 1 })
	load.End()

	h.OK("deploy", "v3", "--biz", h.Jar("tax", "3.0"))
	h.OK("deploy", "v4", "--biz", h.Jar("tax", "4.0"))
	require.Len(t, h.JVMs(), 2)
	standby, err := proc.Identify(h.Status().Beside.PID)
	require.NoError(t, err)
	h.Kill(standby)
	h.OK("rollback")
	h.Serves("tax", "3.0")

	h.OK("deploy", "v5", "--biz", h.Jar("tax", "5.0"))
	h.Configure(blueGreen, h.RunSection("", "-Dx=new"), "bluegreen: {standby: 1s}")
	h.OK("activate", "v3")
	assert.Equal(t, "new", h.Get("/property/x").Body, "only a rollback takes a standby with outdated options")
	fixture.Eventually(t, "the standby ends with no daemon", func() bool { return len(h.JVMs()) == 1 })
}

func TestDaemonKilledAtEachStepOfACutOverFailsNoRequest(t *testing.T) {
	t.Parallel()
	t.Run(blueGreen, func(t *testing.T) {
		t.Parallel()
		h := rig.NewRunning(t, blueGreen)
		load := h.StartLoad(h.Port, false)
		killDaemonAtEachStep(h, func(version string) string { return h.Jar("tax", version) }, func(version string) { h.Serves("tax", version) })
		load.End()
	})
	t.Run(reload, func(t *testing.T) {
		t.Parallel()
		shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat)
		shop.Set()
		shop.Use(reload)
		shop.OK("deploy", "v1", "--dir", shop.Tree())
		pid, load := shop.Status().PID, shop.Load(shop.Way)
		killDaemonAtEachStep(shop.Host, func(version string) string { return shop.Tax(version) }, shop.Serves)
		load.End()
		assert.Equal(t, pid, shop.Status().PID)
	})
}

// killDaemonAtEachStep lets each deploy go one step further than the last, until one succeeds.
func killDaemonAtEachStep(h *rig.Host, jar func(version string) string, serves func(version string)) {
	daemon, tax := h.Serve(), "1.0"
	for steps, done := 2, false; !done; steps++ {
		id := fmt.Sprint(steps, ".0")
		deploy := h.Start("deploy", id, "--biz", jar(id))
		h.AwaitSteps(deploy, steps)
		daemon.End(syscall.SIGKILL)
		done, daemon = deploy.Wait().Code == 0, h.Serve()
		var status api.AppStatus
		fixture.Eventually(h.T, "recovery has ended", func() bool { status = h.Status(); return status.InProgress == nil && len(h.JVMs()) == 1 })
		if status.Active == id {
			tax = id
		}
		serves(tax)
		h.OK("check")
	}
}

func TestFrontComesBackAfterItsKeeperIsKilledAndAfterAReboot(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t, blueGreen)
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2.0"))
	pid := h.Status().PID
	h.Kill(h.Keepers()...)
	assert.Contains(t, h.Status().Problem, "front is down")
	h.Serve()
	h.AwaitServing("tax", "2.0")
	assert.Equal(t, pid, h.Status().PID)

	h.Get("/exit")
	fixture.Eventually(t, "the JVM is restarted behind the front", func() bool {
		answer := h.Get("/pid")
		return answer.Status == http.StatusOK && answer.Body != strconv.Itoa(pid)
	})
	h.Reboot()
	h.Serve()
	h.AwaitServing("tax", "2.0")
}

func TestChangeOfStrategyTakesTheRestartPathOnceAndSaysSo(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t)
	for i, strategy := range []string{blueGreen, reload, blueGreen} {
		h.Configure(strategy, h.RunSection(""))
		version := fmt.Sprint(i+2, ".0")
		assert.Equal(t, []string{"other_strategy"}, rig.Codes(rig.JSON[api.Operation](h, 0, "deploy", "--biz", h.Jar("tax", version)).Findings))
		h.Serves("tax", version)
	}
	irreversible := rig.JSON[api.Operation](h, 0, "deploy", "--biz", h.Jar("tax", "9.0"), "--irreversible")
	assert.Contains(t, stepNames(irreversible), "stop")
}
