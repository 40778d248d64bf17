package skills

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/fixture"
)

// agentSkill takes further files as pairs of a path and its text.
func agentSkill(name, body string, files ...string) map[string][]byte {
	content := map[string][]byte{config.InstructionsFile: []byte("---\nname: " + name + "\ndescription: D\n---\n" + body)}
	for i := 0; i < len(files); i += 2 {
		content[files[i]] = []byte(files[i+1])
	}
	return content
}

func TestAnAgentSkillIsDisclosedStepByStep(t *testing.T) {
	cfg, body := newHost(t), strings.Repeat("税", pageBytes/2)
	require.Empty(t, refusal(Install(cfg, agentSkill("tax", body, "references/a.md", "\uFEFFA", "references/old/b.md", "B", "assets/F[a,b].ttf", "\x00"))))
	catalog := Load(cfg)
	read := func(in api.SkillReadInput) api.SkillText {
		page, err := catalog.Read(in)
		require.NoError(t, err)
		return page
	}

	assert.Equal(t, api.SkillText{Skills: []api.SkillSummary{{Name: "tax", Description: "D"}}}, read(api.SkillReadInput{}))
	first := read(api.SkillReadInput{Skill: "tax"})
	assert.Equal(t, []string{"assets/", "references/"}, first.Files)
	assert.Equal(t, api.SkillText{Text: body[len(first.Text):]}, read(api.SkillReadInput{Skill: "tax", Offset: first.Next}))
	assert.Equal(t, []string{"references/a.md", "references/old/"}, read(api.SkillReadInput{Skill: "tax", Path: "references"}).Files)
	assert.Equal(t, "A", read(api.SkillReadInput{Skill: "tax", Path: "./references/a.md"}).Text)
	for in, code := range map[api.SkillReadInput]string{
		{Skill: "tax", Path: "assets/F[a,b].ttf"}: "not_text",
		{Skill: "tax", Path: "../lock"}:           "no_such_file",
		{Skill: "tax", Offset: 1}:                 "bad_request",
		{Skill: "tax", Offset: -1}:                "bad_request",
		{Skill: "codegen:test"}:                   "no_such_file",
	} {
		assert.Equal(t, code, refusal(catalog.Read(in)), in)
	}
}

func TestARefusedAgentSkillLeavesTheInstalledOne(t *testing.T) {
	cfg := newHost(t)
	require.Empty(t, refusal(Install(cfg, agentSkill("tax", "first"))))
	var many []string
	for i := range config.MaxAgentSkillFiles {
		many = append(many, strconv.Itoa(i), "")
	}
	for _, files := range [][]string{{"../a", ""}, {"/a", ""}, {`a\b`, ""}, {"a", "", "a/b", ""}, {"a", strings.Repeat("a", config.MaxAgentSkillBytes)}, many} {
		assert.Equal(t, "bad_skill", refusal(Install(cfg, agentSkill("tax", "second", files...))), files[0])
	}
	assert.Equal(t, "skill_exists", refusal(Install(cfg, manifest("tax", "1", "command: [tax]"))))
	assert.Equal(t, "first", get(t, cfg, "tax").body)

	require.Empty(t, refusal(Uninstall(cfg, "tax")))
	assert.Equal(t, "no_such_skill", refusal(Load(cfg).Get("tax")))
}

func TestAnAgentSkillInADirectoryMayHaveNoLink(t *testing.T) {
	cfg := newHost(t)
	dir := offer(t, cfg, nil)
	for name, data := range agentSkill("tax", "", "scripts/a.py", "", ".git/config", "") {
		fixture.WriteFile(t, dir+"/tax/"+name, data)
	}
	assert.Equal(t, []string{"SKILL.md", "scripts/a.py"}, get(t, cfg, "tax").Files)

	require.NoError(t, os.Symlink("a.py", dir+"/tax/scripts/b.py"))

	findings := Load(cfg).List().Findings
	require.Len(t, findings, 1)
	assert.Contains(t, findings[0].Message, `"scripts/b.py" is a link`)
}

func TestAnAgentSkillMeetsADependencyButIsNoJDK(t *testing.T) {
	cfg := newHost(t)
	require.Empty(t, refusal(Install(cfg, agentSkill("java", ""))))
	require.Empty(t, refusal(Install(cfg, agentSkill("tax", ""))))
	assert.Empty(t, refusal(Install(cfg, manifest("top", "1", needing(`{id: tax}, {id: java, version: ">= 21"}`)))))
	assert.Equal(t, "skill_dependency", refusal(Install(cfg, manifest("top", "1", needing(`{id: tax, version: ">= 1"}`)))))
}

func TestAManifestThatAnEarlierVersionInstalledOpens(t *testing.T) {
	cfg := newHost(t)
	const stored = `{"SKILL.md":"YQ==","skill.yaml":"e2FwaVZlcnNpb246IHNraWxsLm9vZGVyLm5ldC92MSwga2luZDogU2tpbGwsIG1ldGFkYXRhOiB7aWQ6ICdhOmInLC` +
		`BuYW1lOiBOLCB2ZXJzaW9uOiAxLCBkZXNjcmlwdGlvbjogRH0sIHNwZWM6IHtjb21tYW5kOiBbYl19fQ=="}`
	fixture.WriteFile(t, installDir(cfg)+"/a:b.json", []byte(stored))
	assert.Equal(t, []string{"b"}, get(t, cfg, "a:b").Spec.Command)
	assert.Empty(t, refusal(Uninstall(cfg, "a:b")))
}

var firstLines = map[string]string{
	"":                                  "python3",
	"#!\n":                              "python3",
	"\uFEFF#!/usr/bin/env node\r\n":     "node",
	"#! /bin/sh -e\n":                   "/bin/sh -e",
	"#!/usr/bin/env -S uv run --script": "uv run --script",
	"#!/usr/bin/env -S A=b perl":        "/usr/bin/env -S A=b perl",
}

func TestTheFirstLineOrTheExtensionPicksTheInterpreter(t *testing.T) {
	for source, want := range firstLines {
		assert.Equal(t, strings.Fields(want), interpreterOf("a.py", []byte(source)), source)
	}
	assert.Nil(t, interpreterOf("a.md", []byte("# A")))
}

func FuzzInterpreterOf(f *testing.F) {
	for source := range firstLines {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) { assert.NotEmpty(t, interpreterOf("a.py", []byte(source))) })
}

func TestWhatNoScriptRunsWith(t *testing.T) {
	skill, _, err := pack(agentSkill("tax", "", "a.sh", "true"))
	require.NoError(t, err)
	for _, in := range []api.SkillRunInput{
		{Script: "b.sh"}, {Script: "../skill/a.sh"}, {Script: "SKILL.md"}, {Args: []string{"a"}},
		{Script: "a.sh", Args: []string{"\x00"}}, {Script: "a.sh", Parameters: map[string]string{"a": "b"}},
	} {
		assert.Equal(t, "bad_parameter", refusal(skill.Call(in)), in)
	}
	assert.Equal(t, "bad_parameter", refusal(get(t, newHost(t), "codegen:test").Call(api.SkillRunInput{Script: "a.sh"})))
}
