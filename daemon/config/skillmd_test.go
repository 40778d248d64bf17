package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const writtenInstructions = `---
name: 税务-forms
description: >
  Fills forms:
  use it for tax.
compatibility: Needs git
allowed-tools: [Read]
metadata: {version: 1.10, nested: {a: b}}
---

# Forms
---
End
`

var badInstructions = map[string]string{
	"# Forms\n":                                       "no front matter",
	"---\nname: a\ndescription: b\n":                  "not closed",
	"---\n---\nbody":                                  "the name",
	"---\nname: ../a\ndescription: b\n---":            "the name",
	"---\nname: a\n---\n":                             "the description",
	"---\nname: a\ndescription: Use when: tax\n---\n": "line 3: a second `: `",
	"---\nname: a\ndescription: [b]\n---\n":           "line 3: found a list",
	"---\nname: a\ndescription: b\n---\n\xb0\xa1":     "line 5 is not UTF-8",
}

func TestInstructionsAreReadAsPeopleSaveThem(t *testing.T) {
	for _, source := range []string{writtenInstructions, "\uFEFF" + strings.ReplaceAll(writtenInstructions, "\n", "\r\n")} {
		read, err := ParseInstructions([]byte(source))
		require.NoError(t, err)
		assert.Equal(t, SkillMetadata{ID: "税务-forms", Name: "税务-forms", Version: "1.10", Description: "Fills forms: use it for tax."}, read.Metadata)
		assert.Equal(t, "Needs git", read.Compatibility)
		assert.Equal(t, "# Forms\n---\nEnd\n", read.Body)
	}
	for source, problem := range badInstructions {
		_, err := ParseInstructions([]byte(source))
		assert.ErrorContains(t, err, problem, source)
	}
	_, err := ParseInstructions([]byte(writtenInstructions + strings.Repeat("a", MaxSkillBytes)))
	assert.ErrorContains(t, err, "256 KiB")
}

func FuzzParseInstructions(f *testing.F) {
	f.Add(writtenInstructions)
	for source := range badInstructions {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if read, err := ParseInstructions([]byte(source)); err == nil {
			assert.False(t, strings.ContainsAny(read.Metadata.ID, `/\:`) || read.Metadata.ID[0] == '.', "it names a file")
		}
	})
}
