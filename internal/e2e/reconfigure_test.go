package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// hangUp sends SIGHUP, and waits for the daemon's word on it.
func hangUp(h *rig.Host, daemon *rig.Process) {
	before := strings.Count(daemon.Output(), "actor=SIGHUP")
	require.NoError(h.T, daemon.Process.Signal(syscall.SIGHUP))
	fixture.Eventually(h.T, "the daemon has heard SIGHUP", func() bool { return strings.Count(daemon.Output(), "actor=SIGHUP") > before })
}

func TestBadFileKeepsTheOldConfigurationAndSaysSo(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	h.Fails(fault.Usage, "no_daemon", "reload")
	daemon := h.Serve()
	// Each bad file also revokes a token, which must go on working.
	good := strings.Replace(string(fixture.ReadFile(t, h.Config)), "name: reader, secret_file: reader.token", "name: other, secret_file: other.token", 1)
	fixture.WriteFile(t, h.TokenFile("other"), []byte(rig.Secret("other")))
	for _, slip := range []struct{ old, replacement, named string }{
		{"strategy:", "stratgy:", "stratgy"},
		{"apps:\n", "apps: [\n", "line"},
		{"ci.token", "absent.token", "absent.token"},
		{"pusher.token", "ci.token", "same secret"},
		{"strategy: swap", "run: {port: 1, user: no-such-user}", "run.user"},
		{"listen: 127.0.0.1", "listen: 127.0.0.2", "listen needs a restart"},
		{h.State, h.State + "2", "state_dir needs a restart"},
		{"apps:\n", "sandbox: {workers: 7, uid: 7}\napps:\n", "sandbox.uid, sandbox.workers needs a restart"},
	} {
		fixture.WriteFile(t, h.Config, []byte(strings.Replace(good, slip.old, slip.replacement, 1)))
		hangUp(h, daemon)
		assert.Regexp(t, "level=ERROR msg=.not reloaded.*"+slip.named, daemon.Output())
		assert.Regexp(t, "warning config_not_reloaded: .*"+slip.named, h.OK(h.Remote("reader", "status")...))
		assert.Contains(t, h.Run(h.Remote("ci", "reload")...).Stderr, slip.named)
	}
	assert.NoDirExists(t, h.State+"2")
	h.AwaitMetric("oodrel_config_reload_ok 0")

	fixture.WriteFile(t, h.Config, []byte(good+"  - [half typed"))
	assert.Contains(t, h.Fails(fault.Usage, "bad_config", "reload").Message, "line")
	assert.Contains(t, rig.Codes(h.Status().Findings), "config_not_reloaded")
	rollback := h.Run("rollback")
	assert.Zero(t, rollback.Code)
	assert.Contains(t, rollback.Stderr, "warning: the daemon goes on")
	h.Fails(fault.Usage, "bad_config", "status", "--config", h.File("another.yaml", fixture.ReadFile(t, h.Config)))

	fixture.WriteFile(t, h.Config, []byte(good))
	assert.Equal(t, []string{"token reader revoked", "token other added"}, rig.JSON[api.ReloadOutput](h, 0, "reload", "--dry-run").Changes)
	h.OK(h.Remote("reader", "status")...)
	h.Fails(fault.Refused, "forbidden", h.Remote("tax", "reload")...)
	hangUp(h, daemon)
	h.Fails(fault.Refused, "unauthorized", h.Remote("reader", "status")...)
	assert.NotContains(t, h.OK(h.Remote("other", "status")...), "config_not_reloaded")
	h.AwaitMetric("oodrel_config_reload_ok 1")
}

func TestReloadAddsChangesAndRemovesAppsAndDropsNoRequest(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	daemon := h.Serve()
	var done atomic.Bool
	var callers sync.WaitGroup
	finish := func() { done.Store(true); callers.Wait() }
	defer finish()
	for team := range 2 {
		push := make([]*http.Request, 15)
		for i := range push {
			push[i] = h.Push("ci", "app=finance", "activate=true", "biz=@"+h.Jar(fmt.Sprint("team", team), fmt.Sprint(i)))
		}
		callers.Go(func() {
			for _, request := range push {
				answer := rig.Do(request)
				assert.Equal(t, http.StatusOK, answer.Status, answer.Body)
			}
		})
	}
	callers.Go(func() {
		for i := 0; i < 500 && !done.Load(); i++ {
			answer := rig.Do(h.Request("reader", http.MethodGet, "status", nil))
			assert.Equal(t, http.StatusOK, answer.Status, answer.Body)
		}
	})
	for keep := range 10 {
		h.Configure("strategy: swap", fmt.Sprint("keep: ", keep+1))
		assert.Equal(t, []string{"app finance changed: keep"}, rig.JSON[api.ReloadOutput](h, 0, "reload").Changes)
	}
	finish()
	assert.Subset(t, h.BizJars(), []string{"team0-14.jar", "team1-14.jar"})
	h.OK("verify")

	hr := "apps:\n  hr: {home: hr, strategy: swap}\n"
	require.NoError(t, os.Mkdir(h.Dir+"/hr", 0o755))
	h.Edit(h.Config, "apps:\n", hr)
	hangUp(h, daemon)
	h.OK("deploy", "h1", "--app", "hr", "--dir", h.PlainTree())
	h.AwaitMetric(`oodrel_release_info{app="hr",release="h1"} 1`)
	h.Edit(h.Config, hr, "apps:\n")
	assert.Contains(t, h.OK("reload"), "app hr removed")
	h.Fails(fault.Usage, "no_such_app", "status", "--app", "hr")
	assert.NotContains(t, h.Scrape("scraper").Body, `app="hr"`)
	h.OK("prune")
	h.Edit(h.Config, "apps:\n", hr)
	h.OK("reload")
	h.OK("verify", "--app", "hr")
}

func TestCanaryAndBakeOutlastReloads(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t, blueGreen)
	daemon := h.Serve()
	push := func(fields ...string) api.Operation {
		return rig.Decode[api.Operation](h, http.StatusAccepted, rig.Do(h.Push("ci", append(fields, "detach=true")...)))
	}
	deploy := push("biz=@"+h.Jar("tax", "2.0"), "release=v2", "activate=true", "canary=50", "canary_time=1h", "bake=1h")
	fixture.Eventually(t, "the canary has traffic", func() bool { return h.Get("/biz/tax").Body == "2.0" })
	queued := push("biz=@"+h.Jar("tax", "3.0"), "release=v3")
	h.Configure(blueGreen, h.RunSection(""), "keep: 9")
	hangUp(h, daemon)
	later := push("biz=@"+h.Jar("tax", "4.0"), "release=v4", "from=v3")
	assert.EqualValues(t, "queued", rig.JSON[api.Operation](h, fault.Pending, "operation", queued.ID).Outcome)
	h.OK("promote")
	hangUp(h, daemon)
	assert.Equal(t, deploy.ID, h.Status().InProgress.ID, "it bakes")
	h.OK("promote")
	for _, operation := range []api.Operation{deploy, queued, later} {
		h.OK("operation", operation.ID, "--follow")
	}
	h.Serves("tax", "2.0")
	h.AwaitMetric(`oodrel_selfcheck_ok{app="finance"} 1`)
}

func TestBuildOutlastsAReload(t *testing.T) {
	t.Parallel()
	h := newBuilder(t, "")
	daemon := h.Serve()
	dir := shellProject(h, "a", "test", "echo begun; "+waitForGo)
	id := detach(h, dir)
	fixture.Eventually(t, "the build runs", func() bool { return h.OK("logs", "--job", id) != "" })
	h.Configure("strategy: swap", h.SandboxSection("policy: {level: read}"))
	hangUp(h, daemon)
	next := detach(h, dir)
	assert.EqualValues(t, "cancelled", rig.Decode[api.Job](h, http.StatusOK, h.Post("builder", "job/cancel", `{"id": "`+next+`"}`)).Outcome)
	fixture.WriteFile(t, dir+"/go", nil)
	h.OK("operation", id, "--follow")
	assert.EqualValues(t, "read", rig.JSON[api.Job](h, 0, "test", dir).Level)
}

func TestRevokingATokenEndsItsStreamsAndUploads(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.AddToken("narrowed", "scopes: [read]")
	h.Serve()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	streams := map[string]*websocket.Conn{}
	for _, token := range []string{"ci", "reader", "narrowed"} {
		options := &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + rig.Secret(token)}}}
		conn, _, err := websocket.Dial(ctx, h.URL(api.Prefix+"run/logs?channel=agent"), options) //nolint:bodyclose // the library's
		require.NoError(t, err)
		defer conn.CloseNow() //nolint:errcheck // it may be closed
		streams[token] = conn
	}
	// halfSent returns once the daemon has admitted the upload.
	halfSent := func(token, release string) (finish func() rig.Answer) {
		contentType, body := h.Form("release="+release, "biz=@"+h.Jar("tax", release))
		rest, send := io.Pipe()
		request := h.Request(token, http.MethodPost, api.Prepare.Name, io.MultiReader(bytes.NewReader(body[:300]), rest))
		request.Header.Set("Content-Type", contentType)
		uploads := func() int { entries, _ := os.ReadDir(h.State + "/tmp"); return len(entries) }
		before, answered := uploads(), make(chan rig.Answer)
		go func() { answered <- rig.Do(request) }()
		fixture.Eventually(t, "the upload has begun", func() bool { return uploads() > before })
		return func() rig.Answer {
			_, _ = send.Write(body[300:]) // the answer tells
			send.Close()
			return <-answered
		}
	}
	ofCI, ofPusher := halfSent("ci", "2"), halfSent("pusher", "3")

	fixture.WriteFile(t, h.TokenFile("reader"), []byte(rig.Secret("rotated")))
	h.Edit(h.Config, "narrowed.token, scopes: [read]", "narrowed.token, scopes: [push]")
	h.Edit(h.Config, "  - {name: pusher", "# - {name: pusher")
	h.OK("reload")

	h.Refused(http.StatusUnauthorized, "unauthorized", ofPusher())
	rig.Decode[api.Operation](h, http.StatusOK, ofCI())
	assert.Equal(t, []string{"v1:active", "2:prepared"}, h.Releases())
	for token, conn := range streams {
		var piece []byte
		var err error
		for err == nil && !bytes.Contains(piece, []byte("action=prepare")) {
			_, piece, err = conn.Read(ctx)
		}
		if token == "ci" {
			assert.NoError(t, err)
		} else {
			assert.Equal(t, websocket.StatusPolicyViolation, websocket.CloseStatus(err), token)
		}
	}
}

func TestSystemdHearsOfReloadsAndTheStop(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	manager, err := net.ListenPacket("unixgram", h.Dir+"/notify")
	require.NoError(t, err)
	defer manager.Close()
	require.NoError(t, manager.SetDeadline(time.Now().Add(time.Minute)))
	hears := func(pattern string) {
		message := make([]byte, 200)
		n, _, err := manager.ReadFrom(message)
		require.NoError(t, err)
		assert.Regexp(t, pattern, string(message[:n]))
	}
	h.Env = []string{"NOTIFY_SOCKET=" + h.Dir + "/notify"}
	daemon := h.Serve()
	hears("^READY=1")
	for range 2 {
		hangUp(h, daemon)
		hears(`^RELOADING=1\nMONOTONIC_USEC=\d+`)
		hears("^READY=1")
		fixture.WriteFile(t, h.Config, []byte("["))
	}
	assert.Zero(t, daemon.End(syscall.SIGTERM).Code)
	hears("^STOPPING=1")
}
