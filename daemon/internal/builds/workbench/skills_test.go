package workbench

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/release"
)

func greeting(keys string) api.InstallInput {
	return api.InstallInput{Files: map[string][]byte{
		"greet.sh": []byte(`echo "$1/$SKILL_WHO"; touch greeted`),
		config.SkillFile: []byte(`
apiVersion: skill.ooder.net/v1
kind: Skill
metadata: {id: "team:greet", name: Greet, version: "1", description: Greets.}
spec: {command: [sh, -e, "{{skill_dir}}/greet.sh", "{{who}}"], parameters: [{name: who, default: all}], ` + keys + `}`),
	}}
}

func (w *world) run(skill string, parameters map[string]string) (api.Job, error) {
	return w.Run(agent, api.SkillRunInput{WorkspaceInput: w.in(), Skill: skill, Parameters: parameters})
}

func TestASkillRunsWithItsFilesAndParameters(t *testing.T) {
	w := sandboxed(t, func(cfg *config.Config) { cfg.Sandbox.Policy.Level = config.LevelNetwork })
	require.Empty(t, refusal(w.Install(operator, greeting(""))))

	ran, err := w.run("team:greet", map[string]string{"who": "a $b"})

	require.NoError(t, err)
	assert.Equal(t, "a $b/a $b\n", ran.Output)
	assert.Equal(t, config.LevelWrite, ran.Level, "it gets the network only if it asks")
	assert.FileExists(t, w.dir+"/greeted")
	assert.Equal(t, "bad_parameter", refusal(w.run("team:greet", map[string]string{"whom": "x"})))

	require.Empty(t, refusal(w.Uninstall(operator, api.SkillInput{Skill: "team:greet"})))
	assert.Equal(t, "no_such_skill", refusal(w.run("team:greet", nil)))
}

func TestASkillIsHeldToItsLevelAndTimeout(t *testing.T) {
	w := sandboxed(t)
	for keys, code := range map[string]string{"level: read": "build_failed", "level: network": "level_refused", "timeout: 1ns": "time_limit"} {
		in := greeting(keys)
		if code == "time_limit" {
			in.Files["greet.sh"] = []byte("sleep 30")
		}
		require.Empty(t, refusal(w.Install(operator, in)))
		assert.Equal(t, code, refusal(w.run("team:greet", nil)), keys)
	}
	assert.NoFileExists(t, w.dir+"/greeted")
}

func TestABuiltInSkillIsItsOperation(t *testing.T) {
	w := newWorld(t)
	for skill, action := range map[string]release.Action{
		"codegen:test": release.ActionTest, "codegen:generate": release.ActionGenerate, "codegen:package": release.ActionPackage,
	} {
		ran, err := w.run(skill, nil)
		assert.Equal(t, "bad_project", refusal(ran, err), skill)
		assert.Equal(t, action, ran.Action)
	}
	assert.Equal(t, "forbidden", refusal(w.run("codegen:deploy", nil)), "it needs the scopes of a deploy")
	assert.Equal(t, "skill_dependency", refusal(w.run("codegen:compile", nil)))
	assert.Equal(t, "bad_request", refusal(w.at("").run("codegen:test", nil)))
}

func TestOnlyATokenForTheWholeHostChangesItsSkills(t *testing.T) {
	w := newWorld(t)
	named := api.SkillInput{Skill: "team:greet"}
	require.Empty(t, refusal(w.Install(agent, greeting(""))))
	for _, limits := range []config.Token{{Apps: []string{"finance"}}, {Workspaces: []string{w.dir}}} {
		limited := token("t", limits)
		assert.Equal(t, "forbidden", refusal(w.Install(limited, greeting(""))))
		assert.Equal(t, "forbidden", refusal(w.Uninstall(limited, named)))
		shown, err := w.Skill(limited, named)
		require.NoError(t, err)
		assert.Equal(t, []string{"greet.sh"}, shown.Files)
	}
}
