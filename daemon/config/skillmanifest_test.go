package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fault"
)

const (
	hostedHead = `apiVersion: skill.ooder.net/v1
kind: SkillPackage
metadata: {id: skill-tax, name: 税务, version: "3.0.1", description: D, author: A}
spec:
  runtime: {language: java, javaVersion: "8"}
  `
	hostedCommand = hostedHead + "command: [tax]\n  "
	otherDocument = "\n---\napiVersion: skill.ooder.net/v1\nkind: ApiList\n"
)

var hostedShapes = map[string]SkillSpec{
	"capabilities: [{id: a, autoBind: true}, {name: b}, c]": {Capabilities: []string{"a", "b", "c"}},
	"capabilities: {a: {category: x}}":                      {Capabilities: []string{"a"}},
	"dependencies: [a, {skillId: b, version: '>=1.0.0', required: true, autoInstall: false}, {id: c, required: false}]": {
		Dependencies: []SkillDependency{{ID: "a"}, {ID: "b", Version: ">=1.0.0"}},
	},
	"dependencies: {required: [{artifactId: a}], optional: [{artifactId: b}]}": {Dependencies: []SkillDependency{{ID: "a"}}},
	"dependencies: {a: '>= 2'}": {Dependencies: []SkillDependency{{ID: "a", Version: ">= 2"}}},
	"parameters: {taxRate: {type: number, defaultValue: 0.19, unit: x}}": {
		Parameters: []SkillParameter{{Name: "taxRate", Type: "string", Default: "0.19", Pattern: `-?\d+(\.\d+)?`}},
	},
	"parameters: {type: object, required: [a], properties: {a: {enum: [x, z]}}}": {
		Parameters: []SkillParameter{{Name: "a", Required: true, Choices: []string{"x", "z"}}},
	},
	"<<: {level: read}":           {Level: LevelRead},
	"timeout: 1m" + otherDocument: {Timeout: "1m"},
}

var badManifests = map[string]string{
	hostedHead + "comand: [tax]":                           `line 6: unknown key "comand"; did you mean "command"`,
	hostedCommand + "lewel: read":                          `line 7: unknown key "lewel"; did you mean "level"`,
	hostedCommand + "parameters: [{name: a, patern: x}]":   `did you mean "pattern"`,
	hostedCommand + "parameters: [{name: ab}, {name: aB}]": "used twice",
	hostedHead + "command: tax --all":                      "line 6: found the text",
	hostedHead + "name: 税?  version: 1":                    "line 6: a second `: `",
	hostedHead + "a:\n    - b: 1\n      c: 2\n     d: 3\n": "line 9: this does not fit",
	hostedHead + "a: \"税?\n  b: 1\n  c: \"x\"\n  d: 1\n":   "line 6: a quote opens here",
	hostedHead + "a: \xb0\xa1":                             "line 6 is not UTF-8",
	hostedCommand + "\n---\n" + hostedCommand:              "line 9: a second skill",
	otherDocument:                                           `its kind is "ApiList"`,
	skillHead + "command: [a]\n  limit: 5m":                 `line 7: unknown key "limit"`,
	skillHead + "command: [a]\n  limit: 5m" + otherDocument: `line 7: unknown key "limit"`,
}

func TestAHostedManifestWithACommandIsReadInEachShape(t *testing.T) {
	for written, want := range hostedShapes {
		skill, err := ParseSkill(hostedCommand + written)
		require.NoError(t, err, written)
		want.Command = []string{"tax"}
		assert.Equal(t, want, skill.Spec, written)
		assert.Subset(t, skill.Ignored, []string{"metadata.author", "spec.runtime"})
	}
}

func TestAMalformedManifestGetsItsLineAndCause(t *testing.T) {
	for source, problem := range badManifests {
		_, err := ParseSkill(source)
		assert.ErrorContains(t, err, problem, source)
	}
}

func TestAManifestWithNothingToRunNamesItsDeploy(t *testing.T) {
	const pom = "<project><parent><groupId>net.acme</groupId><version>7</version></parent><artifactId>tax</artifactId></project>"
	for _, c := range []struct{ file, spec, pom, jar string }{
		{"skill.yml", "dependencies: {groupId: a, artifactId: b}", "", "skill-tax-3.0.1.jar"},
		{"skill.yaml", "distribution: {groupId: a, artifactId: b}", pom, "a:b:3.0.1"},
		{"skill-manifest.yaml", "maven: a:b:1", "", "a:b:1"},
		{"skill.yaml", "maven: a:b:1;reboot", "", "skill-tax-3.0.1.jar"},
		{"src/main/resources/skill.yaml", "", pom, "net.acme:tax:7"},
		{"skill.yaml", "", strings.Replace(pom, "7", "${revision}", 1), "skill-tax-3.0.1.jar"},
		{"skill.yaml", "maven: a:b:1\n---\n" + hostedHead + "maven: a:c:1", pom, "a:b:1 --biz a:c:1"},
	} {
		dir := t.TempDir()
		require.NoError(t, os.MkdirAll(filepath.Dir(dir+"/"+c.file), 0o755))
		require.NoError(t, os.WriteFile(dir+"/"+c.file, []byte(hostedHead+c.spec), 0o644))
		require.NoError(t, os.WriteFile(dir+"/pom.xml", []byte(c.pom), 0o644))

		_, err := ReadSkill(dir)

		require.Error(t, err)
		assert.Equal(t, "nothing_to_run", fault.From(err).Code, c)
		assert.Contains(t, fault.From(err).Hint, "`oodrel deploy --biz "+c.jar+"`")
	}
}

func TestAManifestMayHaveAnyName(t *testing.T) {
	file := t.TempDir() + "/tax-v2.yaml"
	require.NoError(t, os.WriteFile(file, []byte(hostedCommand), 0o644))
	content, err := ReadSkill(file)
	require.NoError(t, err)
	assert.Equal(t, map[string][]byte{SkillFile: []byte(hostedCommand)}, content)
}
