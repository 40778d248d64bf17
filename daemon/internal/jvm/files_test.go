package jvm

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

func TestNoLinkLeadsOutOfTheHome(t *testing.T) {
	app, outside := newApp(t), t.TempDir()
	home := app.Home + "/"
	fixture.WriteFile(t, home+"logs/app.log", nil)
	fixture.WriteFile(t, outside+"/private", nil)
	require.NoError(t, syscall.Mkfifo(home+"pipe", 0o600))
	for link, target := range map[string]string{"inner": "logs/app.log", "file": outside + "/private", "dir": outside} {
		require.NoError(t, os.Symlink(target, home+link))
	}
	for path, opens := range map[string]bool{
		home + "logs/app.log": true, home + "inner": true, outside + "/private": true,
		home + "file": false, home + "dir/private": false, home + "pipe": false, home + "logs": false,
	} {
		file, err := OpenAppFile(app, path)
		assert.Equal(t, opens, err == nil, "%s: %v", path, err)
		file.Close()
	}
}

func TestAnExcerptKeepsWhatExplains(t *testing.T) {
	frames := func(count int) string { return strings.Repeat("\tat a.B\n", count) }
	for log, want := range map[string]string{
		"Error\n" + frames(90) + "Caused by: x\n" + frames(1): "Error\n" + frames(3) + "\t…\nCaused by: x\n\tat a.B",
		"old\n" + strings.Repeat("new\r\n\r\n", 25):           strings.Repeat("new\n", 24) + "new",
		strings.Repeat("税", 200):                              strings.Repeat("税", 133) + "…",
	} {
		assert.Equal(t, want, excerpt(log))
	}
}
