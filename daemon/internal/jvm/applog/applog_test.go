package applog

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func logWith(t *testing.T, content string) *os.File {
	path := t.TempDir() + "/v1.log"
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	file, err := os.Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { file.Close() })
	return file
}

func TestTail(t *testing.T) {
	for _, c := range []struct {
		content string
		lines   int
		want    string
	}{{"a\nb\nc\n", 2, "b\nc\n"}, {"a\nb\nc", 2, "b\nc"}, {"a\n", 5, "a\n"}, {"a\nb\n", 0, ""}, {"a", 0, ""}, {"", 3, ""}} {
		text, end, err := Tail(logWith(t, c.content), c.lines)
		require.NoError(t, err)
		assert.Equal(t, c.want, text)
		assert.EqualValues(t, len(c.content), end)
	}
}

func TestNoteBeginsALineOfItsOwn(t *testing.T) {
	for before, want := range map[string]string{"": `^\S+ oodrel: ok\n$`, "whole\n": `^whole\n\S+ oodrel: ok\n$`, "half": `^half\n\S+ oodrel: ok\n$`} {
		path := logWith(t, before).Name()
		Note(path, "ok")
		after, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Regexp(t, want, string(after))
	}
}
