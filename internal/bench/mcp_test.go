package bench

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tiktoken-go/tokenizer"

	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func tokensAtMost(b *testing.B, work, text string, limit int) {
	var counts []int
	for _, encoding := range []tokenizer.Encoding{tokenizer.Cl100kBase, tokenizer.O200kBase} {
		codec, err := tokenizer.Get(encoding)
		require.NoError(b, err)
		count, err := codec.Count(text)
		require.NoError(b, err)
		counts = append(counts, count)
	}
	measured := fmt.Sprintf("%d tokens of cl100k, %d of o200k; %d bytes", counts[0], counts[1], len(text))
	row(work, measured, fmt.Sprint(limit), limit == 0, max(counts[0], counts[1]) <= limit)
}

func BenchmarkMCPTokens(b *testing.B) {
	h := rig.New(b)
	h.Configure(h.RunSection(""), "health: {timeout: 5m}", h.SandboxSection(""))
	h.OK("deploy", "v1", "--dir", fixture.Finance(b).Tree)
	defer h.OK("stop")
	h.Edit(h.Config, "    home:", "    approvals: [{approvers: [lead]}]\n    home:")
	h.AddToken("agent", "scopes: [read, build, push, operate], layers: [domain, biz], workspaces: [workspaces/finance]")
	h.AddToken("lead", "scopes: [read, build, push, operate, approve, fleet]")
	h.Serve()

	list := func(work string, agent *rig.Agent, limit int) {
		tools := agent.Tools()
		listed, err := json.Marshal(tools)
		require.NoError(b, err)
		tokensAtMost(b, fmt.Sprintf("%s: %d tools and the instructions", work, len(tools)), string(listed)+agent.InitializeResult().Instructions, limit)
	}
	agent := h.Agent(h.OverHTTP("agent"), "")
	list("an agent's token", agent, 3500)
	list("every scope and no limit", h.Agent(h.OverHTTP("lead"), ""), 0)
	check := agent.OK("selfcheck", "{}")
	require.Contains(b, check, `"ok":true`)
	tokensAtMost(b, "a passing self-check", check, 300)
	tokensAtMost(b, "the same with `full`", agent.OK("selfcheck", `{"full": true}`), 0)
}
