package console

import (
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const literal = `"((?:[^"\\]|\\.)*)"`

var (
	usedText    = regexp.MustCompile(`\b(?:t|sentence|badge)\(\s*` + literal + `|\bcount\([^"]*"[^"]*",\s*` + literal)
	translation = regexp.MustCompile(literal + `:\s*` + literal)
	placeholder = regexp.MustCompile(`\{\d\}`)
)

func placeholdersOf(text string) []string {
	return slices.Sorted(slices.Values(placeholder.FindAllString(text, -1)))
}

func TestEachTextHasItsChineseAndNoneIsLeftOver(t *testing.T) {
	used, chinese := map[string]bool{}, map[string]string{}
	require.NoError(t, fs.WalkDir(files, "web", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".js") || strings.HasPrefix(path, "web/editor/") {
			return err
		}
		source, err := files.ReadFile(path)
		for _, match := range usedText.FindAllStringSubmatch(string(source), -1) {
			used[match[1]+match[2]] = true
		}
		return err
	}))
	source, err := files.ReadFile("web/core/chinese.js")
	require.NoError(t, err)
	texts, words, _ := strings.Cut(string(source), "// The API's words")
	for _, match := range translation.FindAllStringSubmatch(texts, -1) {
		assert.True(t, used[match[1]], "nothing says %q", match[1])
	}
	for _, match := range translation.FindAllStringSubmatch(texts+words, -1) {
		chinese[match[1]] = match[2]
		assert.Equal(t, placeholdersOf(match[1]), placeholdersOf(match[2]), match[1])
	}
	lacking := slices.DeleteFunc(slices.Sorted(maps.Keys(used)), func(text string) bool { return chinese[strings.ReplaceAll(text, "_", " ")]+chinese[text] != "" })
	assert.Empty(t, strings.Join(lacking, "\n"))
}
