package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func auditOf(h *rig.Host, actor string) (lines []string) {
	for _, entry := range auditEntries(h, "--actor", actor) {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(entry.Route, entry.Action, entry.Outcome, entry.Code)), " "))
	}
	return lines
}

func TestAgentTakesTheExampleFromSearchToProductionOverMCP(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure(reload, h.RunSection(""), "health: {timeout: 5m}", h.SandboxSection(h.MirrorKey()))
	h.OK("deploy", "v1", "--dir", fixture.Finance(t).Tree)
	h.Edit(h.Config, "    home:", "    approvals: [{approvers: [lead]}]\n    home:")
	h.AddToken("lead", "scopes: [approve]")
	h.AddToken("agent", "scopes: [read, build, push, operate], layers: [domain, biz], workspaces: [workspaces/finance]")
	h.Serve()
	dir := h.ExampleWorkspace()
	assert.Contains(t, h.Fails(fault.Failed, "dependencies_missing", "build", dir).Hint, "sandbox provision")
	assert.Contains(t, rig.Codes(rig.JSON[api.SandboxOutput](h, 0, "sandbox", "status", dir).Findings), "dependencies_missing")
	h.OK("sandbox", "provision", dir)
	assert.Empty(t, rig.JSON[api.SandboxOutput](h, 0, "sandbox", "status", dir).Findings)
	h.OK("workspace", "bind", dir)

	agent := h.Python("mcp", "mcp_agent.py", h.URL(""), rig.Secret("agent"), rig.Binary(), h.TokenFile("agent"))
	for _, moment := range []string{"it compiles", "held for approval"} {
		fixture.Eventually(t, moment, func() bool {
			require.False(t, agent.Ended(), agent.Output())
			return strings.Contains(agent.Output(), moment)
		})
	}
	assert.Contains(t, h.Get("/finance/tax?amount=100").Body, `"result":19.00`)
	h.OK(h.Remote("lead", "approve", "v2")...)
	require.Zero(t, agent.Wait().Code, agent.Output())
	assert.Contains(t, h.Get("/finance/tax?amount=100").Body, `"result":20.00`)

	assert.ElementsMatch(t, []string{
		"fs/search read succeeded", "fs/read read succeeded", "fs/edit edit succeeded", "compile failed compile_failed", "fs/edit edit succeeded", "compile succeeded",
		"fs/list read succeeded", "fs/edit edit refused guardrail", "fs/list read succeeded", "fs/delete delete refused guardrail",
		"build succeeded", "deploy awaiting_approval", "activate succeeded",
	}, auditOf(h, "agent"))
	h.OK("audit", "--verify")
	source := rig.JSON[api.ShowOutput](h, 0, "show", "v2").Source
	assert.Equal(t, []any{dir, 64}, []any{source.Workspace, len(source.Digest)})
	assert.Regexp(t, `Java \d.*Maven \d`, source.Toolchain)
	assert.Len(t, rig.JSON[api.DiffOutput](h, 0, "diff", "v1", "v2").Changes, 1)

	// A fork builds from its origin's cache, and the whole example passes the guardrails as it is.
	fork := rig.JSON[api.Workspace](h, 0, "workspace", "fork", dir, "task").Path
	assert.GreaterOrEqual(t, len(rig.JSON[api.Job](h, 0, "skill", "run", "codegen:package", fork).Jars), 4)
	h.OK("compile", dir, "--level", "read")
}

func TestMCPShowsATokenOnlyItsOwnTools(t *testing.T) {
	t.Parallel()
	h := newBuilder(t, "")
	h.Serve()
	send := func(token, method, params string) rig.Answer {
		request, err := http.NewRequest(http.MethodPost, h.URL("/mcp"), strings.NewReader(`{"jsonrpc": "2.0", "id": 1, "method": "`+method+`", "params": `+params+`}`))
		require.NoError(t, err)
		request.Header = http.Header{"Authorization": {"Bearer " + rig.Secret(token)}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		return rig.Do(request)
	}
	h.Refused(http.StatusUnauthorized, "unauthorized", send("nobody", "tools/list", "{}"))
	for token, own := range map[string][]string{"reader": {"status"}, "builder": {"fs_edit"}, "ci": {"status", "release_rollback"}} {
		listed := send(token, "tools/list", "{}").Body
		for _, tool := range []string{"status", "fs_edit", "release_rollback", "deploy", "release_file"} {
			assert.Equal(t, slices.Contains(own, tool), strings.Contains(listed, `"name":"`+tool+`"`), "%s, %s", token, tool)
		}
	}
	assert.Contains(t, send("reader", "tools/call", `{"name": "release_rollback", "arguments": {}}`).Body, "unknown tool")
	assert.Contains(t, send("reader", "tools/call", `{"name": "status", "arguments": {"ap": "x"}}`).Body, `"isError":true`)
}

func TestA2AClientRunsSkills(t *testing.T) {
	t.Parallel()
	fixture.JDKs(t)
	h := newBuilder(t, "")
	h.Serve()
	h.OK("skill", "install", fixture.ModuleRoot(t)+"/examples/skills/npm")
	dir := shellProject(h, "a", "test", "echo testing; sleep 600", "build", "mkdir -p target; cp made.zip target/tax-2.jar")
	h.Workspace("a", "src/Tax.java", "class Tax { }", "made.zip", string(fixture.Jar(t, "com.example:tax:2")))
	agent := h.Python("a2a", "a2a_agent.py", h.URL(""), rig.Secret("builder"), rig.Secret("builder-of-b"), dir)
	require.Zero(t, agent.Wait().Code, agent.Output())
	assert.Subset(t, auditOf(h, "builder"), []string{"compile succeeded", "package succeeded", "test cancelled cancelled", "skill/run run refused forbidden"})
}

func TestBudgetsStopAnAgentInALoop(t *testing.T) {
	t.Parallel()
	h := newBuilder(t, "")
	h.AddToken("chatty", "scopes: [build], budget: {calls_per_minute: 3}")
	h.AddToken("busy", "scopes: [build], budget: {jobs: 1}")
	h.AddToken("slow", "scopes: [build], budget: {build_time_per_day: 1s}")
	daemon := h.Serve()
	dir := shellProject(h, "a", "test", "sleep 600")

	for range 3 {
		h.OK(h.Remote("chatty", "skill", "list")...)
	}
	for range 3 {
		assert.Contains(t, h.Fails(fault.Busy, "budget_calls", h.Remote("chatty", "skill", "list")...).Message, "3 calls within a minute")
	}
	h.Refused(http.StatusTooManyRequests, "budget_calls", h.Post("chatty", "compile", "{}"))
	assert.Equal(t, []string{"skill/list read refused budget_calls"}, auditOf(h, "chatty"), "the rest are only counted")
	h.OK(h.Remote("builder", "skill", "list")...)

	first := rig.JSON[api.Job](h, fault.Pending, h.Remote("busy", "test", dir, "--detach")...)
	h.Fails(fault.Busy, "budget_jobs", h.Remote("busy", "test", dir)...)
	h.OK(h.Remote("busy", "cancel", first.ID)...)
	second := rig.JSON[api.Job](h, fault.Pending, h.Remote("busy", "test", dir, "--detach")...)
	h.OK("cancel", second.ID)

	ended := rig.JSON[api.JobFailure](h, fault.Busy, h.Remote("slow", "test", dir)...)
	assert.Equal(t, []any{"budget_time", "test"}, []any{ended.Code, ended.Steps[0].Name}, "it is ended as it runs")
	daemon.End(syscall.SIGTERM)
	h.Serve()
	h.Fails(fault.Busy, "budget_time", h.Remote("slow", "test", dir, "--detach")...)
}
