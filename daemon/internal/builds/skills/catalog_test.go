package skills

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/config"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
)

// newHost has what passes for Java 21, and no Maven.
func newHost(t *testing.T) *config.Config {
	dir := t.TempDir()
	fixture.WriteFile(t, dir+"/jdk/release", []byte(`JAVA_VERSION="21.0.1"`))
	require.NoError(t, os.Mkdir(dir+"/jdk/bin", 0o755))
	for _, program := range []string{"java", "javac"} {
		require.NoError(t, os.WriteFile(dir+"/jdk/bin/"+program, nil, 0o755))
	}
	return &config.Config{StateDir: dir, Sandbox: config.Sandbox{JDK: dir + "/jdk", Maven: dir + "/maven"}}
}

func manifest(id, version, spec string) map[string][]byte {
	const form = "{apiVersion: skill.ooder.net/v1, kind: Skill, metadata: {id: %q, name: N, version: %q, description: D}, spec: {%s}}"
	return map[string][]byte{config.SkillFile: fmt.Appendf(nil, form, id, version, spec)}
}

func needing(dependency string) string { return "command: [lint], dependencies: [" + dependency + "]" }

func refusal[T any](_ T, err error) string {
	if err == nil {
		return ""
	}
	return fault.From(err).Code
}

func get(t *testing.T, cfg *config.Config, id string) *Skill {
	t.Helper()
	skill, err := Load(cfg).Get(id)
	require.NoError(t, err)
	return skill
}

// offer puts skills into a directory of sandbox.skill_dirs.
func offer(t *testing.T, cfg *config.Config, skills map[string]map[string][]byte) string {
	dir := t.TempDir()
	for name, content := range skills {
		fixture.WriteFile(t, dir+"/"+name+"/"+config.SkillFile, content[config.SkillFile])
	}
	cfg.Sandbox.SkillDirs = append(cfg.Sandbox.SkillDirs, dir)
	return dir
}

func TestTheBuiltInSkillsCanAllRun(t *testing.T) {
	list := Load(newHost(t)).List()
	assert.Empty(t, list.Findings)
	require.Len(t, list.Skills, 6)
	for _, skill := range list.Skills {
		assert.Equal(t, "codegen:"+skill.Spec.Operation, skill.Metadata.ID)
		assert.Empty(t, skill.Findings)
	}
}

func TestABadSkillIsAFindingAndHidesNoOther(t *testing.T) {
	cfg := newHost(t)
	require.Empty(t, refusal(Install(cfg, manifest("lint", "1", "command: [lint]"))))
	fixture.WriteFile(t, installDir(cfg)+"/damaged.json", []byte("{"))
	dir := offer(t, cfg, map[string]map[string][]byte{
		"broken": manifest("broken", "1", ""),
		"good":   manifest("good", "1", "command: [good]"),
		"lint":   manifest("lint", "2", "command: [lint]"),
		"test":   manifest("codegen:test", "2", "command: [test]"),
	})
	cfg.Sandbox.SkillDirs = append(cfg.Sandbox.SkillDirs, dir+"/gone")

	var blamed []string
	for _, finding := range Load(cfg).List().Findings {
		blamed = append(blamed, finding.Path)
	}

	assert.Equal(t, []string{installed, dir + "/broken", dir + "/lint", dir + "/test", dir + "/gone"}, blamed)
	for id, origin := range map[string]string{"codegen:test": builtIn, "lint": installed, "good": dir + "/good"} {
		assert.Equal(t, origin, get(t, cfg, id).Origin)
	}
}

func TestASkillRunsOnlyWithItsDependencies(t *testing.T) {
	for dependency, lack := range map[string]string{
		`{id: java, version: ">= 17"}`: "",
		`{id: java, version: ">= 25"}`: "this host has 21.0.1",
		`{id: maven}`:                  "which this host lacks",
		`{id: base, version: ">= 2"}`:  "",
		`{id: base, version: ">= 3"}`:  "this host has 2",
		`{id: held}`:                   "which cannot run",
	} {
		cfg := newHost(t)
		offer(t, cfg, map[string]map[string][]byte{
			"base": manifest("base", "2", "command: [base]"),
			"held": manifest("held", "1", needing("{id: maven}")),
			"top":  manifest("top", "1", needing(dependency)),
		})

		call, err := get(t, cfg, "top").Fill(nil)

		if lack == "" {
			assert.NoError(t, err, dependency)
			continue
		}
		assert.Equal(t, "skill_dependency", refusal(call, err), dependency)
		assert.ErrorContains(t, err, lack)
	}
}
