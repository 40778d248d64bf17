package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
	"oodrel/release"
)

// handshakeProtocol is the last version of MCP in which a client cancels a call by a request of its own.
const handshakeProtocol = "2025-11-25"

// offered returns the tools that are listed, and those that tool_describe names.
func offered(agent *rig.Agent) (names []string) {
	for _, tool := range agent.Tools() {
		_, rest, _ := strings.Cut(tool.Description, "Not listed:")
		names = append(append(names, tool.Name), strings.Fields(rest)...)
	}
	return names
}

func TestMCPOffersWhatTheTokenAndTheHostAllow(t *testing.T) {
	t.Parallel()
	h := newBuilder(t, "")
	h.OK("deploy", "v1", "--dir", h.PlainTree())
	h.AddToken("agent", "scopes: [read, build, push, operate], layers: [domain, biz], workspaces: [workspaces/a]")
	h.Serve()

	agent := h.Agent(h.OverHTTP("agent"), "")
	assert.Subset(t, offered(agent), []string{"deploy", "fs_edit", "release_rollback", "release_report", "run_start", "sandbox_provision"})
	assert.Equal(t, agent.Tools(), h.Agent(h.OverStdio(h.Remote("agent")...), "").Tools())
	for token, lacks := range map[string][]string{
		"agent":   {"release_prune", "run_restart", "config_reload", "skill_install", "audit_verify", "fleet_status", "approval_list", "webhook_list"},
		"tax":     {"run_start", "release_freeze", "deploy", "status"},
		"builder": {"deploy", "sandbox_provision"},
	} {
		names := offered(h.Agent(h.OverHTTP(token), handshakeProtocol))
		for _, tool := range lacks {
			assert.NotContains(t, names, tool, token)
		}
	}
	local := offered(h.Agent(h.OverStdio(), ""))
	assert.Subset(t, local, []string{"release_prune", "run_restart", "config_reload"})
	assert.NotContains(t, local, "workspace_allow")

	// The table's needs are only a forecast, so they are held against what the use cases do.
	names := offered(agent)
	required := map[string]string{"release_freeze": `{"reason": "x"}`, "release_pin": `{"release": "v1"}`, "release_unpin": `{"release": "v1"}`}
	self := rig.Decode[api.WhoamiOutput](h, http.StatusOK, rig.Do(h.Request("agent", http.MethodGet, "whoami", nil)))
	for _, spec := range api.Table() {
		if spec.ForPrograms || !spec.OpenTo(self.Scopes) {
			continue
		}
		tool := strings.ReplaceAll(spec.Name, "/", "_")
		if spec.Needs == api.ToStart {
			continue // this token may only with a workspace
		}
		answer, _ := agent.Ask(tool, cmp.Or(required[tool], "{}"))
		if forbidden := strings.Contains(answer, `"code":"forbidden"`); slices.Contains(names, tool) {
			assert.False(t, forbidden && strings.Contains(answer, "is limited to"), "%s: %s", tool, answer)
		} else if spec.Needs != 0 {
			assert.True(t, forbidden, "%s: %s", tool, answer)
		}
	}

	assert.Contains(t, agent.OK("tool_describe", `{"tool": "deploy"}`), `"canary_time"`)
	authors := agent.OK("tool_call", `{"tool": "release_authors", "arguments": {"release": "v1"}}`)
	assert.Equal(t, agent.OK("release_authors", `{"release": "v1"}`), authors, "a tool that is not listed can be called either way")
	assert.Contains(t, agent.OK("release_show", `{"release": "v1"}`), "full:true")
	assert.JSONEq(t, h.OK("show", "v1", "--json"), agent.OK("release_show", `{"release": "v1", "full": true}`))
	for _, bad := range []string{`{"tool": "approval_approve"}`, `{"tool": "release_prepare"}`, `{}`, `{"tool": "status", "arguments": {"full": 1}}`} {
		answer, failed := agent.Ask("tool_call", bad)
		assert.True(t, failed && strings.Contains(answer, "bad_request"), answer)
	}
}

func TestMCPRehearsesAndAnswersBriefly(t *testing.T) {
	t.Parallel()
	h := newBuilder(t, "")
	h.OK("deploy", "v1", "--dir", h.PlainTree())
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	h.AddToken("agent", "scopes: [read, build, push, operate]")
	h.Serve()
	dir := shellProject(h, "a", "test", "seq 5000; echo 税 '<failed>'; exit 1")
	h.Workspace("a", "notes.txt", strings.Repeat("line\n", 50))
	h.OK("workspace", "bind", dir)
	agent := h.Agent(h.OverHTTP("agent"), "")
	in := func(fields string) string { return fmt.Sprintf(`{"workspace": %q%s}`, dir, fields) }

	assert.Contains(t, agent.OK("release_rollback", `{"dry_run": true}`), `"outcome":"planned"`)
	assert.Equal(t, "v2", h.Status().Active)
	assert.Contains(t, agent.OK("fs_write", in(`, "path": "new.txt", "text": "x", "dry_run": true`)), `"outcome":"created"`)
	assert.Contains(t, h.Feed("x", "fs", "write", dir, "new.txt", "--dry-run").Stdout, "would be created")
	assert.NoFileExists(t, dir+"/new.txt")
	refused, _ := agent.Ask("fs_delete", in(`, "path": "notes.txt", "dry_run": true`))
	assert.Contains(t, refused, `"code":"guardrail"`)
	assert.Contains(t, auditOf(h, "agent"), "fs/write write planned")

	agent.OK("release_rollback", "{}")
	fixture.Eventually(t, "the steps of a release are reported", func() bool { return len(agent.Progress()) > 0 })

	found := agent.OK("fs_search", in(`, "pattern": "^line"`))
	assert.Contains(t, found, `"cut":true,"left_out":"20 of 50 matches`)
	assert.NotContains(t, agent.OK("fs_search", in(`, "pattern": "^line", "limit": 60`)), "left_out")

	answer, failed := agent.Ask("test", in(""))
	var job api.JobFailure
	require.NoError(t, json.Unmarshal([]byte(answer), &job))
	assert.True(t, failed && job.Code == "build_failed" && job.Hint != "" && job.Message != "", answer)
	assert.Contains(t, answer, "税 <failed>")
	assert.Contains(t, answer, "bytes of output")
	assert.Less(t, len(answer), 7000)
	assert.Contains(t, agent.OK("job_get", `{"full": true, "id": "`+job.ID+`"}`), `1\n2\n3\n`)
}

func TestMCPReportsProgressAndCancelsABuild(t *testing.T) {
	t.Parallel()
	h := newBuilder(t, "")
	h.Serve()
	dir := shellProject(h, "a", "test", "sleep 600")
	for way, agent := range map[string]*rig.Agent{
		"HTTP":             h.Agent(h.OverHTTP("builder"), ""),
		"HTTP, by request": h.Agent(h.OverHTTP("builder"), handshakeProtocol),
		"stdio":            h.Agent(h.OverStdio(h.Remote("builder")...), ""),
	} {
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() {
			_, err := agent.Try(ctx, "test", fmt.Sprintf(`{"workspace": %q}`, dir))
			ended <- err
		}()
		fixture.Eventually(t, "a step is reported over "+way, func() bool { return slices.Contains(agent.Progress(), "test") })
		cancel()
		require.ErrorIs(t, <-ended, context.Canceled)
		fixture.Eventually(t, "the job is cancelled over "+way, func() bool {
			jobs := rig.JSON[api.JobsOutput](h, 0, "job").Jobs
			return jobs[len(jobs)-1].Outcome == release.OutcomeCancelled
		})
	}
}

func TestMCPFollowsADeployFromItsBuildIntoItsActivation(t *testing.T) {
	t.Parallel()
	h := newBuilder(t, "")
	h.OK("deploy", "v1", "--dir", h.PlainTree())
	dir := shellProject(h, "a", "build", "seq 5000; mkdir -p target; cp tax-2.0.jar target/")
	fixture.WriteFile(t, dir+"/tax-2.0.jar", fixture.BizJar(t, "tax", "2.0"))
	agent := h.Agent(h.OverStdio(), "") // with no daemon

	answer := agent.OK("deploy", fmt.Sprintf(`{"workspace": %q, "release": "v2"}`, dir))
	assert.Equal(t, "v2", h.Status().Active)
	assert.Less(t, len(answer), 1500, answer)
	var brief, whole api.Job
	require.NoError(t, json.Unmarshal([]byte(answer), &brief))
	require.NoError(t, json.Unmarshal([]byte(agent.OK("job_get", `{"full": true, "id": "`+brief.ID+`"}`)), &whole))
	var steps []string
	for _, step := range slices.Concat(whole.Steps, whole.Deployment.Steps) {
		steps = append(steps, step.Name)
	}
	require.NotEmpty(t, whole.Deployment.Steps)
	fixture.Eventually(t, "each step is reported", func() bool { return len(agent.Progress()) >= len(steps) })
	assert.Subset(t, agent.Progress(), steps)
}
