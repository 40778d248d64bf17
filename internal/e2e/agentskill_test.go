package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// writeAgentSkill writes one as Windows would have saved it.
func writeAgentSkill(h *rig.Host, name string) string {
	dir := h.Dir + "/my skills/" + name
	for file, text := range map[string]string{
		"SKILL.md":           "\uFEFF---\nname: " + name + "\ndescription: Greets.\nlicense: MIT\n---\nSay hello.\n",
		"references/问 候.md":  "你好",
		"references/none.md": "",
		"assets/logo.png":    "\x89PNG\x00",
		"scripts/greet.sh":   "\uFEFFset -e\n\"$SKILL_DIR/scripts/show\" \"$@\" | tee greeted\nif (echo >> \"$0\") 2>/dev/null; then echo writable; fi\n",
		"scripts/show":       "#!/bin/sh\nprintf '[%s]' \"$@\"\n",
		"scripts/rare":       "#!/usr/bin/env no-such-interpreter\n",
	} {
		fixture.WriteFile(h.T, dir+"/"+file, []byte(strings.ReplaceAll(text, "\n", "\r\n")))
	}
	return dir
}

func TestAnAgentSkillInstallsAndItsScriptsRunConfined(t *testing.T) {
	t.Parallel()
	h := newBuilder(t, "")
	h.AddToken("admin", "scopes: [operate]")
	h.Serve()
	dir, skill := h.Workspace("a"), writeAgentSkill(h, "greet")
	fixture.WriteFile(t, skill+"/assets/font.ttf", make([]byte, 5<<20)) // more than another request may carry
	h.OK(h.Remote("admin", "skill", "install", skill)...)
	assert.Regexp(t, `greet .* installed +Greets\.`, h.OK("skill", "list"))
	assert.Contains(t, h.OK("skill", "read", "greet"), "Say hello.")

	ran := rig.JSON[api.Job](h, 0, "skill", "run", "greet", dir, "scripts/greet.sh", "a b; $(touch x) *", "c=d")
	assert.Equal(t, "[a b; $(touch x) *][c=d]", ran.Output)
	h.OK("skill", "run", "greet", dir, "scripts/greet.sh", "--", "--json", "")
	assert.Equal(t, "[--json][]", textOf(t, dir+"/greeted"))
	assert.NoFileExists(t, dir+"/x")
	assert.Contains(t, h.Fails(fault.Refused, "skill_dependency", "skill", "run", "greet", dir, "scripts/rare").Message, "needs no-such-interpreter")

	hosted := writeSkill(h, "hosted", "skill-tax", "1.2", "runtime: {language: java}")
	assert.Contains(t, h.Fails(fault.Refused, "nothing_to_run", "skill", "install", hosted).Hint, "oodrel deploy --biz skill-tax-1.2.jar")
}

func TestOfficialClientsUseAnAgentSkill(t *testing.T) {
	t.Parallel()
	h := newBuilder(t, "")
	h.Serve()
	h.OK("skill", "install", writeAgentSkill(h, "greet"))
	h.OK("skill", "install", writeAgentSkill(h, "问候"))
	agent := h.Python("mcp", "skill_agent.py", h.URL(""), rig.Secret("builder"), rig.Binary(), h.TokenFile("builder"), h.Workspace("a"))
	require.Zero(t, agent.Wait().Code, agent.Output())
}
