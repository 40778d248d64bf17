package skills

import (
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/config"
)

func TestFill(t *testing.T) {
	skill, err := parse(manifest("lint", "1", `command: [lint, "{{ file }}", "--depth={{depth}}"], parameters: [
		{name: file, required: true}, {name: depth, type: integer, default: "2"},
		{name: fix, type: boolean, args: [--fix]}, {name: rule, args: [--rule, "{{rule}}"]}]`), installed)
	require.NoError(t, err)
	type values = map[string]string
	for name, c := range map[string]struct {
		given values
		argv  []string
	}{
		"defaults":              {values{"file": "a"}, []string{"lint", "a", "--depth=2"}},
		"optional ones":         {values{"file": "a", "depth": "-1", "fix": "true", "rule": "r"}, []string{"lint", "a", "--depth=-1", "--fix", "--rule", "r"}},
		"a switch that is off":  {values{"file": "a", "fix": "false"}, []string{"lint", "a", "--depth=2"}},
		"a value stays as is":   {values{"file": "a b $1 {{depth}}"}, []string{"lint", "a b $1 {{depth}}", "--depth=2"}},
		"a missing one":         {given: nil},
		"an empty one":          {given: values{"file": "a", "rule": ""}},
		"an unknown one":        {given: values{"file": "a", config.SkillDir: "x"}},
		"the wrong type":        {given: values{"file": "a", "depth": "two"}},
		"one that is an option": {given: values{"file": "--help"}},
	} {
		call, err := skill.Fill(c.given)
		if c.argv == nil {
			assert.Equal(t, "bad_parameter", refusal(call, err), name)
			continue
		}
		require.NoError(t, err, name)
		assert.Equal(t, c.argv, call.Argv, name)
		assert.Contains(t, call.Env, "SKILL_FILE="+c.given["file"], name)
	}
}

func TestASkillsFilesLieWhereItsCommandLooks(t *testing.T) {
	content := manifest("lint", "1", `command: [sh, "{{skill_dir}}/run.sh"]`)
	content["run.sh"] = []byte("true")
	skill, err := parse(content, installed)
	require.NoError(t, err)

	call, err := skill.Fill(nil)

	require.NoError(t, err)
	assert.True(t, path.IsAbs(call.Argv[1]))
	assert.Equal(t, map[string][]byte{call.Argv[1]: []byte("true")}, call.Files)
}
