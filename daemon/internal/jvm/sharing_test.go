package jvm

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/fixture"
)

// sharingApp has a JDK whose java passes every trial.
type sharingApp struct {
	t      *testing.T
	kept   *Kept
	launch Launch
}

func newSharingApp(t *testing.T) *sharingApp {
	app := newApp(t)
	app.Run.ClassSharing, app.Run.Java = true, writeProgram(t, app.Home+"/jdk/bin/java", "")
	for _, file := range []string{"jdk/release", "jdk/lib/modules", "app.jar"} {
		fixture.WriteFile(t, app.Home+"/"+file, nil)
	}
	kept := keptOf(t, app)
	tree := filepath.Dir(kept.keeper.Dir) + "/releases/v1"
	return &sharingApp{t, kept, Launch{Tree: tree, Jar: app.Home + "/app.jar", Log: app.Home + "/log", Files: filesAt("lib/a.jar", "lib/biz/tax.jar")}}
}

func (a *sharingApp) nextSpec() keeper.Spec {
	spec, err := a.kept.spec(a.launch, keeper.Ports{}, "")
	require.NoError(a.t, err)
	return a.kept.shared(spec, a.launch, nil)
}

// runOnce plays a JVM that writes its dump, and returns where.
func (a *sharingApp) runOnce(healthy bool) string {
	spec := a.nextSpec()
	dump := optionOf(spec, dumpArchive)
	require.NotEmpty(a.t, dump)
	if healthy {
		Proved(Process{Spec: spec})
	}
	fixture.WriteFile(a.t, dump, []byte("classes"))
	return dump
}

func TestAnArchiveIsUsedOnlyWhileItFits(t *testing.T) {
	for name, c := range map[string]struct {
		change func(a *sharingApp, dump string)
		used   bool
	}{
		"another business jar": {func(a *sharingApp, _ string) { a.launch.Files[1].SHA256 = "new" }, true},
		"another platform jar": {func(a *sharingApp, _ string) { a.launch.Files[0].SHA256 = "new" }, false},
		"another option":       {func(a *sharingApp, _ string) { a.kept.app.Run.JavaOptions = []string{"-Xmx1g"} }, false},
		"switched off":         {func(a *sharingApp, _ string) { a.kept.app.Run.ClassSharing = false }, false},
		"a failed trial":       {func(a *sharingApp, _ string) { writeProgram(t, a.kept.app.Run.Java, "exit 1") }, false},
		"a dump that is a link": {func(a *sharingApp, dump string) {
			require.NoError(t, os.Remove(dump))
			require.NoError(t, os.Symlink(a.launch.Jar, dump))
		}, false},
		"a dump with a second name": {func(_ *sharingApp, dump string) { require.NoError(t, os.Link(dump, dump+"2")) }, false},
		"a damaged archive": {func(a *sharingApp, _ string) {
			archive := optionOf(a.nextSpec(), useArchive)
			require.NoError(t, os.Remove(archive))
			fixture.WriteFile(t, archive, []byte("rot"))
		}, false},
	} {
		a := newSharingApp(t)
		c.change(a, a.runOnce(true))
		assert.Equal(t, c.used, optionOf(a.nextSpec(), useArchive) != "", name)
	}
}

func TestTheDumpOfAJVMThatWasNeverHealthyIsDropped(t *testing.T) {
	a := newSharingApp(t)
	dump := a.runOnce(false)
	assert.Empty(t, optionOf(a.nextSpec(), useArchive))
	assert.NoFileExists(t, dump)
}

func TestAnAgentRulesOutSharing(t *testing.T) {
	a := newSharingApp(t)
	a.kept.app.Run.Env = map[string]string{"JAVA_TOOL_OPTIONS": "-javaagent:apm.jar"}
	assert.Empty(t, optionOf(a.nextSpec(), dumpArchive))
	assert.Contains(t, string(fixture.ReadFile(t, a.launch.Log)), "options have -javaagent")
}
