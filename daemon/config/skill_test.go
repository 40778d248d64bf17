package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const skillHead = "apiVersion: skill.ooder.net/v1\nkind: Skill\nmetadata: {id: 'a:b', name: A, version: 1.10, description: B}\nspec:\n  parameters: [{name: p, required: true}, {name: q}]\n  "

var badSkills = map[string]string{
	`command: [sh, -c, "echo {{p}}"]`:                           "would run a parameter as code",
	`command: [env, /bin/bash, -e, -lc, "{{p}}"]`:               "would run a parameter as code",
	`command: [bash, -c, -o, errexit, --, "{{p}}"]`:             "would run a parameter as code",
	`command: ["{{p}}"]`:                                        "cannot choose the program",
	`command: [echo, "{{q}}"]`:                                  "an optional one",
	`command: [echo, "{{r}}"]`:                                  "names no parameter",
	`comand: [echo]`:                                            `did you mean "command"`,
	"command: [echo]\n  timeout: 5":                             "timeout",
	"command: [echo]\n  level: root":                            "level",
	"command: [echo]\n  dependencies: [{id: x, version: '~1'}]": "dependencies",
}

func TestSkillManifestIsChecked(t *testing.T) {
	skill, err := ParseSkill(strings.ReplaceAll(skillHead+`command: [sh, -c, 'echo "$1"', sh, "{{p}}"]`, "\n", "\r\n"))
	require.NoError(t, err)
	assert.Equal(t, "1.10", skill.Metadata.Version)
	for spec, problem := range badSkills {
		_, err := ParseSkill(skillHead + spec)
		assert.ErrorContains(t, err, problem, spec)
	}
}

func FuzzParseSkill(f *testing.F) {
	for spec := range badSkills {
		f.Add(skillHead + spec)
	}
	for spec := range hostedShapes {
		f.Add(hostedCommand + spec)
	}
	for source := range badManifests {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if skill, err := ParseSkill(source); err == nil {
			assert.NotContains(t, skill.Metadata.ID, "/", "it names a file")
		}
	})
}
