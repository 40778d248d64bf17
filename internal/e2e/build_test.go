package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// shellProject declares each step as a line of sh.
func shellProject(h *rig.Host, name string, steps ...string) string {
	var declared string
	files := []string{}
	for i := 0; i < len(steps); i += 2 {
		declared += steps[i] + ": [sh, " + steps[i] + ".sh]\n"
		files = append(files, steps[i]+".sh", steps[i+1])
	}
	return h.Workspace(name, append(files, ".oodrel.yaml", declared)...)
}

func newBuilder(t *testing.T, keys string) *rig.Host {
	h := rig.New(t)
	h.Configure("strategy: swap", h.SandboxSection(keys))
	return h
}

func TestCompileWatchesAndGenerates(t *testing.T) {
	t.Parallel()
	fixture.JDKs(t)
	h := newBuilder(t, "")
	h.Serve()
	dir := shellProject(h, "税务 项目", "generate", `echo "class Rate { static final int VALUE = $(cat rate); }" > src/Rate.java`)
	h.Workspace("税务 项目", "rate", "19", "src/Tax.java", "class Tax {\r\n\tint 税率 = Rate.VALUE;\r\n}\r\n")
	watch := h.Start("compile", dir, "--watch")
	await := func(text string, times int) {
		fixture.Eventually(t, text, func() bool {
			require.False(t, watch.Ended(), watch.Output())
			return strings.Count(watch.Output(), text) >= times
		})
	}
	await("it compiles", 1)
	assert.FileExists(t, dir+"/target/classes/Rate.class")
	h.Edit(dir+"/src/Tax.java", "VALUE", "VALU")
	await("src/Tax.java:2:15: error: ", 1)
	h.Edit(dir+"/src/Tax.java", "VALU", "VALUE")
	await("it compiles", 2)
	assert.Len(t, rig.JSON[api.JobsOutput](h, 0, "job").Jobs, 3, "what the generate step writes sets off no compile")

	answer := h.Post("builder", "compile", `{"workspace": "`+h.Workspace("broken", "A.java", "class A { int }")+`"}`)
	assert.Equal(t, "A.java", rig.Decode[api.JobFailure](h, http.StatusUnprocessableEntity, answer).Diagnostics[0].File)
}

func TestOnlyAllowedWorkspacesAreBuiltAtNoHigherLevel(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	dir := shellProject(h, "a", "test", "touch written")
	h.Fails(fault.Refused, "workspace_not_allowed", "test", dir)
	assert.Contains(t, rig.Codes(rig.JSON[api.SandboxOutput](h, fault.Refused, "sandbox", "status").Findings), "no_workspace_roots")

	h.Configure("strategy: swap", "/sandbox: {workspace_roots: ["+h.Dir+", "+h.Dir+"/new]}")
	h.Fails(fault.Refused, "workspace_not_allowed", "test", h.Dir)
	h.Fails(fault.Refused, "workspace_not_allowed", "test", h.AppPath())
	require.NoError(t, os.Mkdir(h.Home+"/config", 0o755))
	h.Fails(fault.Refused, "workspace_not_allowed", "test", h.Home+"/config")
	h.OK("sandbox", "provision")
	assert.DirExists(t, h.Dir+"/new")

	h.Configure("strategy: swap", h.SandboxSection(""))
	require.NoError(t, os.Symlink(h.Dir+"/tree", dir+"/out"))
	h.Fails(fault.Refused, "workspace_not_allowed", "test", dir+"/out")
	h.Fails(fault.Refused, "level_refused", "test", dir, "--level", "network")
	h.Fails(fault.Failed, "build_failed", "test", dir, "--level", "read")
	assert.NoFileExists(t, dir+"/written")
	h.OK("test", dir)
	assert.FileExists(t, dir+"/written")

	h.Serve()
	h.Fails(fault.Refused, "forbidden", h.Remote("ci", "test", dir)...)
	h.Fails(fault.Refused, "forbidden", h.Remote("builder", "build", dir, "--deploy")...)
	h.Fails(fault.Refused, "forbidden", h.Remote("builder", "sandbox", "provision", dir)...)
	h.Fails(fault.Refused, "forbidden", h.Remote("builder", "stop")...)
	h.Fails(fault.Refused, "forbidden", h.Remote("builder", "logs")...)
	h.Fails(fault.Refused, "forbidden", h.Remote("builder-of-b", "test", dir)...)
	assert.Empty(t, rig.JSON[api.JobsOutput](h, 0, h.Remote("builder-of-b", "job")...).Jobs)
	assert.Contains(t, h.Fails(fault.Usage, "bad_project", "test", h.Workspace("b", ".oodrel.yaml", "\uFEFFtset: [x]\r\n")).Message, `did you mean "test"`)
}

func TestOnlyTheLevelNetworkReachesAllowedHostsAndTestsNever(t *testing.T) {
	t.Parallel()
	fixture.Tool(t, "curl")
	reached := func() (url string, hits *atomic.Int32) {
		hits = new(atomic.Int32)
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hits.Add(1) }))
		t.Cleanup(server.Close)
		return server.URL, hits
	}
	allowed, allowedHits := reached()
	other, otherHits := reached()
	h := newBuilder(t, `policy: {level: network, allow_hosts: ["`+strings.TrimPrefix(allowed, "http://")+`"]}`)
	h.Env = []string{"DEPLOY_SECRET=hunter2"}
	h.Serve()
	fetch := "env; for url in " + allowed + " " + other + "; do curl -s --noproxy '' -x 127.0.0.1:3128 $url; curl -s --noproxy '*' $url; done; true"
	dir := shellProject(h, "a", "test", fetch, "generate", "true", "build", fetch)
	tested := rig.JSON[api.Job](h, 0, "test", dir)
	assert.Contains(t, tested.Output, "mock=true")
	assert.NotContains(t, tested.Output, "hunter2")
	h.Fails(fault.Failed, "no_jars", "build", dir, "--level", "write")
	assert.Zero(t, allowedHits.Load())

	h.Fails(fault.Failed, "no_jars", "build", dir)
	h.OK("test", dir)
	h.OK("sandbox", "run", "--workspace", dir, "--", "sh", "build.sh")
	assert.Equal(t, []int32{2, 0}, []int32{allowedHits.Load(), otherHits.Load()})
	log := h.OK("logs", "--channel", "agent")
	for _, url := range []string{allowed, other} {
		assert.Contains(t, log, url[strings.LastIndex(url, ":")+1:])
	}
}

func TestCollectingJarsFollowsNoLinkAndTheGateStillJudges(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.Configure("strategy: swap", h.SandboxSection(""))
	secret := h.Jar("tax", "6.6")
	for name, plant := range map[string]string{"file": "mkdir target; ln -s " + secret + " target/", "pipe": "mkdir target; mkfifo target/tax.jar"} {
		h.Fails(fault.Refused, "bad_jar", "build", shellProject(h, name, "build", plant), "--deploy")
	}
	assert.NotZero(t, h.Run("build", shellProject(h, "directory", "build", "ln -s "+filepath.Dir(secret)+" target"), "--deploy").Code)

	dir := shellProject(h, "honest", "build", "mkdir -p target; cp tax-2.0.jar target/")
	fixture.WriteFile(t, dir+"/tax-2.0.jar", fixture.Jar(t, "com.example:tax:2.0", fixture.Entry{Name: "Tax.class", Data: []byte("no class")}))
	h.Fails(fault.Refused, "gate_refused", "build", dir, "--deploy")
	assert.Equal(t, []string{"v1:active"}, h.Releases())
	fixture.WriteFile(t, dir+"/tax-2.0.jar", fixture.BizJar(t, "tax", "2.0"))
	first := rig.JSON[api.Job](h, 0, "build", dir, "--deploy", "--idempotency-key", "once")
	assert.Contains(t, h.BizJars(), "tax-2.0.jar")
	assert.Equal(t, first.ID, rig.JSON[api.Job](h, 0, "build", dir, "--deploy", "--idempotency-key", "once").ID)
	assert.Equal(t, first.Source.Digest, rig.JSON[api.Job](h, 0, "build", dir).Source.Digest, "products are no sources")
}

func TestWhatABuildLeavesCannotHoldTheDaemon(t *testing.T) {
	t.Parallel()
	h := newBuilder(t, "")
	h.Fails(fault.Failed, "no_jars", "build", h.Workspace("pipe", ".oodrel.yaml", "{build: [mkfifo, out], jars: [out/*.jar]}"))
	h.Fails(fault.Usage, "bad_project", "build", h.Workspace("braces", ".oodrel.yaml", "{build: [true], jars: ['"+strings.Repeat("{a,b}", 30)+"']}"))
	h.Fails(fault.Refused, "too_large", "build", shellProject(h, "deep", "build", "mkdir -p "+strings.Repeat("d/", 70)))
}

func TestJobLeavesNothingToOneWithMoreRights(t *testing.T) {
	t.Parallel()
	fixture.JDKs(t)
	h := newBuilder(t, "")
	h.Serve()
	dir := shellProject(h, "a", "provision", "echo fetched > $HOME/cached", "test", "touch $HOME/planted")
	h.OK("sandbox", "provision", dir)
	h.OK("test", dir, "--level", "read")
	h.OK("compile", h.Workspace("a", "A.java", "class A {}"))
	shellProject(h, "a", "test", `! grep -qx java /proc/[0-9]*/comm && test ! -e $HOME/planted && test -e $HOME/cached && printf '\304\343\272\303\n'`)
	assert.Contains(t, h.OK("test", dir), "\xc4\xe3\xba\xc3\n", "GBK output is passed on as it is")
}

func TestSandboxRunPassesItsCommandsCodeThrough(t *testing.T) {
	t.Parallel()
	h := newBuilder(t, "limits: {time: 3s, output: 1KB}")
	run := []string{"sandbox", "run", "--workspace", h.Workspace("a"), "--", "sh", "-c"}
	assert.Equal(t, rig.Result{Code: 42, Stdout: "out\n", Stderr: "err\n"}, h.Run(append(run, "echo out; echo err >&2; exit 42", "")...))
	assert.NotZero(t, h.Run(append(run, "cat "+h.TokenFile("ci"))...).Code)
	assert.Contains(t, h.Run(append(run, "yes")...).Stderr, "output_limit")
	assert.Contains(t, h.Run(append(run, "sleep 600")...).Stderr, "time_limit")
}

func TestDebugRunIsReachedOnlyThroughTheDaemon(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure(h.RunSection("env: {PASSWORD: hunter2}"), h.SandboxSection(""))
	h.OK("deploy", "v1", "--dir", h.LightTree())
	dir := shellProject(h, "a", "build", "mkdir -p target; cp tax-2.0.jar target/")
	fixture.WriteFile(t, dir+"/tax-2.0.jar", fixture.BizJar(t, "tax", "2.0"))
	h.Fails(fault.Usage, "no_daemon", "start", "--workspace", dir)
	h.Serve()
	run := rig.Decode[api.Job](h, http.StatusOK, h.Post("builder", "run/start", `{"workspace": "`+dir+`"}`))
	ask := func(token, path string) rig.Answer {
		return rig.Do(h.Request(token, http.MethodGet, strings.TrimPrefix(run.Debug.Path, api.Prefix)+path, nil))
	}
	assert.Equal(t, "2.0", ask("builder", "biz/tax").Body)
	assert.Equal(t, "1.0", ask("builder", "biz/expenses").Body)
	assert.Equal(t, "true", ask("builder", "property/mock").Body)
	for _, hidden := range []string{"env/PASSWORD", "header/Authorization"} {
		assert.Equal(t, http.StatusNotFound, ask("builder", hidden).Status)
	}
	page, err := http.DefaultClient.Do(h.Request("builder", http.MethodGet, strings.TrimPrefix(run.Debug.Path, api.Prefix)+"biz/tax", nil))
	require.NoError(t, err)
	page.Body.Close()
	assert.Equal(t, "sandbox allow-scripts allow-forms", page.Header.Get("Content-Security-Policy"))
	h.Fails(fault.Refused, "forbidden", h.Remote("builder-of-b", "stop", "--workspace", dir)...)
	h.Refused(http.StatusUnauthorized, "unauthorized", ask("", "biz/tax"))
	h.Refused(http.StatusForbidden, "forbidden", ask("ci", "biz/tax"))
	h.Refused(http.StatusForbidden, "forbidden", ask("builder-of-b", "biz/tax"))
	assert.Contains(t, h.OK("logs", "--channel", "app", "--workspace", dir), "light app listening")
	h.Serves("tax", "1.0")
	h.OK("check")

	h.OK("stop", "--workspace", dir)
	h.Refused(http.StatusNotFound, "no_such_operation", ask("builder", "biz/tax"))
	h.Serves("tax", "1.0")
	fixture.WriteFile(t, dir+"/tax-2.0.jar", fixture.BizJar(t, "tax", "2.0", "crash"))
	h.Fails(fault.Failed, "start_failed", "start", "--workspace", dir)
	assert.Contains(t, h.OK("logs", "--channel", "app", "--workspace", dir), "light app starting")
}
