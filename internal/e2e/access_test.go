package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

var allScopes = []config.Scope{config.Read, config.Push, config.Operate, config.Build, config.Approve, config.ToFleet}

func scopesKey(scopes ...config.Scope) string {
	return "scopes: " + strings.ReplaceAll(fmt.Sprint(scopes), " ", ", ")
}

// unfit is a call with an input that no operation takes, so that one which is admitted does nothing.
func unfit(h *rig.Host, token string, spec api.Spec) *http.Request {
	if spec.Method == http.MethodGet {
		return h.Request(token, spec.Method, spec.Name+"?no_such_field=1", nil)
	}
	return h.Request(token, spec.Method, spec.Name, strings.NewReader("["))
}

func TestEveryOperationNeedsATokenWithItsScope(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	for _, scope := range allScopes {
		h.AddToken(string(scope), scopesKey(scope))
	}
	for i, spec := range api.Table() {
		require.NotEmpty(t, spec.Scopes, spec.Name)
		require.Subset(t, allScopes, spec.Scopes)
		if others := slices.DeleteFunc(slices.Clone(allScopes), func(scope config.Scope) bool { return slices.Contains(spec.Scopes, scope) }); len(others) > 0 {
			h.AddToken(fmt.Sprint("all-other-", i), scopesKey(others...))
		}
	}
	h.Serve()
	before := h.Snapshot()
	for i, spec := range api.Table() {
		source := fmt.Sprint("127.0.1.", i+1) // one address would soon be limited
		h.Refused(http.StatusUnauthorized, "unauthorized", rig.DoFrom(source, unfit(h, "", spec)))
		h.Refused(http.StatusUnauthorized, "unauthorized", rig.DoFrom(source, unfit(h, "nobody-has-this", spec)))
		for _, scope := range allScopes {
			if answer := rig.Do(unfit(h, string(scope), spec)); slices.Contains(spec.Scopes, scope) {
				h.Refused(http.StatusBadRequest, "bad_request", answer)
			} else {
				h.Refused(http.StatusForbidden, "forbidden", answer)
			}
		}
		if len(spec.Scopes) < len(allScopes) {
			h.Refused(http.StatusForbidden, "forbidden", rig.Do(unfit(h, fmt.Sprint("all-other-", i), spec)))
		}
	}
	h.Refused(http.StatusUnauthorized, "unauthorized", rig.Fetch(h.URL(api.DebugPrefix+"b1/")))
	h.Refused(http.StatusForbidden, "forbidden", rig.Do(h.Request("ci", http.MethodGet, "debug/b1/", nil)))
	h.Refused(http.StatusForbidden, "forbidden", rig.Do(h.Push("pusher", "biz=@"+h.Jar("tax", "2"), "activate=true")))
	h.Fails(fault.Refused, "unauthorized", "--host", h.URL(""), "status")
	assert.Equal(t, before, h.Snapshot())

	h.Env = []string{"OODREL_HOST=" + h.URL(""), "OODREL_TOKEN=" + rig.Secret("pusher")}
	assert.Equal(t, "token:pusher", rig.JSON[api.Operation](h, 0, "prepare", "v2", "--biz", h.Jar("tax", "2")).Actor)
}

func TestFailingJobIsLimitedAndLocksNobodyOutOfARollback(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	fixture.WriteFile(t, h.TokenFile("reader"), []byte("guessable"))
	daemon := h.Serve()
	with := func(secret string) *http.Request {
		request := h.Request("", http.MethodGet, "status", nil)
		request.Header.Set("Authorization", "Bearer "+secret)
		return request
	}
	require.Equal(t, http.StatusOK, rig.Do(with("guessable")).Status)
	for range 10 {
		h.Refused(http.StatusUnauthorized, "unauthorized", rig.Do(with("stale")))
	}
	for i := range 100 {
		request := with("stale")
		request.Header.Set("X-Forwarded-For", fmt.Sprint("127.0.2.", i))
		h.Refused(http.StatusTooManyRequests, "too_many_failures", rig.Do(request))
	}
	response, err := http.DefaultClient.Do(with("stale"))
	require.NoError(t, err)
	response.Body.Close()
	seconds, err := strconv.Atoi(response.Header.Get("Retry-After"))
	require.NoError(t, err)
	assert.True(t, seconds >= 1 && seconds <= 60, seconds)

	assert.Equal(t, rig.Do(with("stale")), rig.Do(with("guessable")), "a guesser must not learn that it is right")
	assert.Equal(t, http.StatusOK, rig.DoFrom("127.0.0.2", with("guessable")).Status)
	h.OK(h.Remote("ci", "rollback")...)
	h.OK("reload")
	h.Fails(fault.Refused, "too_many_failures", "--host", h.URL(""), "status")

	h.AwaitMetric(`oodrel_access_refusals_total{code="too_many_failures"} 104`)
	log := daemon.End(syscall.SIGTERM).Stderr
	assert.Equal(t, 10, strings.Count(log, "code=unauthorized"))
	assert.Equal(t, 1, strings.Count(log, "code=too_many_failures"))
	entries := auditEntries(h, "--actor", "anonymous")
	require.Len(t, entries, 11)
	assert.Equal(t, "unauthorized", entries[9].Code)
	assert.Contains(t, entries[10].Message, "104 of them by the rate limit")
}

func TestCrossSiteRequestsAreRefused(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.AddToken("admin", scopesKey(allScopes...))
	for _, scope := range allScopes {
		h.AddToken(string(scope), scopesKey(scope))
	}
	daemon := h.Serve()
	for _, spec := range api.Table() {
		send := func(header, value string) rig.Answer {
			request := unfit(h, string(spec.Scopes[0]), spec)
			request.Header.Set(header, value)
			return rig.Do(request)
		}
		h.Refused(http.StatusForbidden, "cross_site", send("Sec-Fetch-Site", "cross-site"))
		h.Refused(http.StatusForbidden, "cross_site", send("Sec-Fetch-Site", "same-site"))
		h.Refused(http.StatusForbidden, "cross_site", send("Origin", "http://other.example"))
		h.Refused(http.StatusForbidden, "cross_site", send("Origin", "null"))
		h.Refused(http.StatusBadRequest, "bad_request", send("Sec-Fetch-Site", "same-origin"))
		h.Refused(http.StatusBadRequest, "bad_request", send("Origin", h.URL("")))
	}
	header := http.Header{"Authorization": {"Bearer " + rig.Secret("admin")}, "Origin": {"http://other.example"}}
	_, response, err := websocket.Dial(t.Context(), h.URL(api.Prefix+"run/logs"), &websocket.DialOptions{HTTPHeader: header}) //nolint:bodyclose // the library's
	require.Error(t, err)
	body, _ := io.ReadAll(response.Body)
	h.Refused(http.StatusForbidden, "cross_site", rig.Answer{Status: response.StatusCode, Body: string(body)})

	h.Refused(http.StatusUnauthorized, "unauthorized", rig.Fetch(h.URL(api.Prefix+"status")))
	assert.LessOrEqual(t, strings.Count(daemon.End(syscall.SIGTERM).Stderr, "code=cross_site"), 100, "strangers cannot flood the log")
	assert.Equal(t, "cross_site", auditEntries(h, "--actor", "anonymous")[0].Code)
}

func TestNoSecretIsKeptOrShownWhereverItIsSent(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	daemon := h.Serve()
	shown := h.OK("token", "create", "made", "--scopes", "read,push,operate")
	made, err := config.ReadSecret(h.TokenFile("made"))
	require.NoError(t, err)
	jar, calls := h.Jar("tax", "2"), 0
	send := func(status int, authorization string, request *http.Request) {
		request.Header.Set("Authorization", authorization)
		calls++
		answer := rig.DoFrom(fmt.Sprint("127.0.1.", calls), request)
		assert.Equal(t, status, answer.Status, "call %d: %s", calls, answer.Body)
		shown += answer.Body
	}
	get := func(path string) *http.Request { return h.Request("", http.MethodGet, path, nil) }
	post := func(path, body string) *http.Request {
		return h.Request("", http.MethodPost, path, strings.NewReader(body))
	}
	basic := func(secret string) string { return base64.StdEncoding.EncodeToString([]byte("ci:" + secret)) }
	misplace := func(status int, authorization, secret string) {
		keyed := post("release/rollback", "")
		keyed.Header.Set(api.KeyHeader, secret)
		for _, request := range []*http.Request{
			get("status?access_token=" + secret), get("status?" + secret), get("status?app=" + secret), get("debug/" + secret + "/"), keyed,
			post("release/rollback?app="+secret, ""), post("release/rollback", `{"app": "`+secret+`"}`), post("release/prune", `{"meta": {"by": "`+secret+`"}}`),
			post("release/activate", `{"release": "`+secret+`"}`), h.Push("", "release="+secret, "biz=@"+jar),
			h.Push("", "biz=@"+jar, "meta=by="+secret), h.Push("", "biz=@"+jar, "reason="+secret),
			post("release/activate", `{"release": "`+secret+`"}`), h.Push("", "release="+secret, "biz=@"+jar),
		} {
			send(status, authorization, request)
		}
		send(http.StatusNotFound, authorization, get(secret))
	}
	for _, secret := range []string{made, rig.Secret("ci")} {
		for _, authorization := range []string{secret, "Token " + secret, "Basic " + basic(secret), "Bearer Bearer " + secret, "Bearer " + secret + "x"} {
			send(http.StatusUnauthorized, authorization, post("release/rollback", ""))
		}
		misplace(http.StatusUnauthorized, "", secret)
		misplace(http.StatusBadRequest, "Bearer "+secret, secret)
	}
	misplace(http.StatusBadRequest, "Bearer "+rig.Secret("ci"), made)

	for _, command := range [][]string{
		{"--host", h.URL(""), "--token-file", made, "status"}, {"--host", h.URL("/?token=" + made), "status"},
		{"--host", strings.Replace(h.URL(""), "//", "//ci:"+made+"@", 1), "status"}, {"prune", "--meta", "by=" + made}, {"activate", made},
	} {
		result := h.Run(command...)
		assert.Equal(t, int(fault.Usage), result.Code, result.Stderr)
		shown += result.Stdout + result.Stderr
	}
	for _, slip := range []string{"secret_file: " + made, "secret_file: made.token\n" + made + ": x"} {
		h.Edit(definitionOf(h, "made"), "secret_file: made.token", slip)
		result := h.Run("reload")
		assert.Equal(t, int(fault.Usage), result.Code, result.Stderr)
		shown += result.Stderr + h.OK(h.Remote("ci", "status")...)
		h.Edit(definitionOf(h, "made"), slip, "secret_file: made.token")
	}
	h.OK(h.Remote("made", "deploy", "v2", "--biz", jar)...)
	shown += h.OK("history", "--json") + h.Scrape("scraper").Body + daemon.End(syscall.SIGTERM).Stderr

	require.NoError(t, filepath.WalkDir(h.State, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			shown += path + string(content)
		}
		return err
	}))
	require.Contains(t, shown, "token:made")
	require.Contains(t, string(fixture.ReadFile(t, h.State+"/audit/log")), "secret_in_request")
	for _, secret := range []string{made, rig.Secret("ci"), basic(made), basic(rig.Secret("ci"))} {
		if at := strings.Index(shown, secret[:30]); at >= 0 {
			t.Errorf("a secret shows: %q", shown[max(0, at-200):at+30])
		}
	}
}

func TestNoWorkspaceMayHoldACredential(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	dir := h.Workspace("a", "conf/held", "x")
	held := dir + "/conf/held"
	for _, line := range []string{
		"/tls: {cert_file: c, key_file: %s}", "/tls: {cert_file: c, key_file: k, client_ca_file: %s}", "signatures: {biz: [%s]}",
		"/webhooks: [{name: chat, url_file: %s}]", "/webhooks: [{name: chat, url_file: u, secret_file: %s}]",
	} {
		h.Configure("strategy: swap", h.SandboxSection(""), fmt.Sprintf(line, held))
		assert.Contains(t, h.Fails(fault.Refused, "workspace_not_allowed", "test", dir).Message, held)
	}
}
