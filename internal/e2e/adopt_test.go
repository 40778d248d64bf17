package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// startByHand runs a shell line in the home directory as its owner, and waits until the application serves.
func startByHand(h *rig.Host, line string, env ...string) *rig.Process {
	process := spawnAsApp(h, "exec "+line, env...)
	h.AwaitServing("tax", "1.0")
	return process
}

func spawnAsApp(h *rig.Host, script string, env ...string) *rig.Process {
	command := exec.Command("sh", "-c", script)
	command.Dir, command.Env = h.Home, append([]string{"PATH=" + os.Getenv("PATH")}, env...)
	if os.Geteuid() == 0 {
		nobody := rig.Nobody(h.T)
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(nobody.UID), Gid: uint32(nobody.GID)}}
	}
	return h.Spawn(command)
}

func isLink(t testing.TB, path string) bool {
	info, err := os.Lstat(path)
	require.NoError(t, err)
	return info.Mode().Type() == fs.ModeSymlink
}

func TestAdoptAndEjectUnderARunningJVM(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	fixture.LightTree(t, h.Home)
	fixture.WriteFile(t, h.Home+"/lib/domain/税率.csv", []byte("19"))
	require.NoError(t, os.Rename(h.Home+"/app.jar", h.Home+"/finance-1.0.jar"))
	require.NoError(t, os.Symlink("finance-1.0.jar", h.Home+"/app.jar"))
	h.Configure(scriptedService(h, ""))
	startByHand(h, "./start.sh")
	jvms := h.JVMs()

	h.Serve()
	h.AwaitMetric(`oodrel_selfcheck_ok{app="finance"} 1`)
	assert.Equal(t, []string{"not_adopted"}, rig.Codes(rig.JSON[api.Report](h, 0, "check").Findings))
	assert.Equal(t, []string{"not_adopted"}, rig.Codes(h.Status().Findings))
	assert.True(t, h.Status().Healthy)
	h.Fails(fault.Refused, "not_adopted", "deploy", "v1", "--dir", h.LightTree())

	before := h.Snapshot()
	assert.EqualValues(t, "planned", rig.JSON[api.Operation](h, 0, "adopt", "v1", "--dry-run").Outcome)
	for path := range h.Snapshot() {
		assert.True(t, before[path] != "" || strings.Contains(path, "/reserve/"), path)
	}

	adopted := rig.JSON[api.Operation](h, 0, "adopt", "v1")
	assert.Equal(t, []string{"link_not_kept", "would_change", "would_change", "original_kept", "original_kept"}, rig.Codes(adopted.Findings))
	assert.FileExists(t, adopted.Findings[1].Path+"/biz/tax-1.0.jar")
	assert.True(t, isLink(t, h.Home+"/lib"))
	assert.Equal(t, jvms, h.JVMs())
	assert.Empty(t, rig.JSON[api.Report](h, 0, "check").Findings)
	assert.Equal(t, "oodrel eject", h.Status().Undo)
	assert.EqualValues(t, "unchanged", rig.JSON[api.Operation](h, 0, "adopt", "v1").Outcome)

	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	h.OK("eject", "--dry-run")
	require.True(t, isLink(t, h.Home+"/lib"))
	jvms = h.JVMs()
	h.OK("eject")
	assert.Equal(t, jvms, h.JVMs())
	assert.False(t, isLink(t, h.Home+"/lib") || isLink(t, h.Home+"/app.jar"))
	assert.Equal(t, "19", string(fixture.ReadFile(t, h.Home+"/lib/domain/税率.csv")))
	watched := rig.JSON[api.Report](h, 0, "check").Findings
	require.Equal(t, []string{"not_adopted"}, rig.Codes(watched))
	assert.Contains(t, watched[0].Hint, "`oodrel adopt v3`")
	debris, err := filepath.Glob(h.Home + "/*eject*")
	require.NoError(t, err)
	assert.Empty(t, debris)

	// The way out needs nothing of oodrel's.
	h.Reboot()
	require.NoError(t, os.Rename(h.State, h.State+".gone"))
	start := exec.Command("sh", "-c", "exec "+javaLine(h))
	start.Dir = h.Home
	h.Spawn(start)
	h.AwaitServing("tax", "2")

	require.NoError(t, os.Rename(h.State+".gone", h.State))
	h.OK("adopt", "v2")
	assert.Equal(t, "v1", h.Status().Previous)
}

func TestAdoptionRefusesAnotherClassPath(t *testing.T) {
	t.Parallel()
	manifest := func(classPath string) fixture.Entry {
		return fixture.Entry{Name: "META-INF/MANIFEST.MF", Data: []byte("Manifest-Version: 1.0\r\nClass-Path: " + classPath + "\r\n\r\n")}
	}
	for name, c := range map[string]struct {
		arrange      func(*rig.Host)
		code, detail string
	}{
		"the configuration has another loader.path than the JVM": {func(h *rig.Host) {
			fixture.WriteFile(h.T, h.Home+"/ext/driver-1.jar", fixture.Jar(h.T, "g:driver:1"))
			startByHand(h, strings.Replace(javaLine(h), "lib/biz", "lib/biz,ext", 1))
		}, "class_path_differs", "ext/driver-1.jar would leave"},
		"a jar pulls in one from outside lib": {func(h *rig.Host) {
			fixture.WriteFile(h.T, h.Home+"/ext/driver-1.jar", fixture.Jar(h.T, "g:driver:1"))
			fixture.WriteFile(h.T, h.Home+"/lib/puller-1.jar", fixture.Jar(h.T, "g:puller:1", manifest("../ext/driver-1.jar")))
		}, "class_path_differs", "ext/driver-1.jar would leave"},
		"the whole home is on the class path": {func(h *rig.Host) {
			h.Configure(scriptedService(h, ""), "loader_path: [lib, .]")
		}, "class_path_differs", "would be live code too"},
		"a link leads out of the home": {func(h *rig.Host) {
			require.NoError(h.T, os.Symlink(h.TokenFile("ci"), h.Home+"/lib/stolen.txt"))
		}, "cannot_adopt", "stolen.txt"},
		"a link forms a loop": {func(h *rig.Host) { require.NoError(h.T, os.Symlink(".", h.Home+"/lib/again")) }, "cannot_adopt", "again"},
		"a jar is corrupt":    {func(h *rig.Host) { fixture.WriteFile(h.T, h.Home+"/lib/cut.jar", []byte("PK")) }, "bad_jar", "lib/cut.jar"},
		"there is no lib":     {func(h *rig.Host) { require.NoError(h.T, os.RemoveAll(h.Home+"/lib")) }, "nothing_to_adopt", "lib"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := rig.New(t)
			fixture.LightTree(t, h.Home)
			c.arrange(h)
			for _, command := range [][]string{{"adopt", "v1", "--dry-run"}, {"adopt", "v1"}} {
				assert.Contains(t, fmt.Sprintf("%#v", h.Fails(fault.Refused, c.code, command...)), c.detail)
			}
			assert.False(t, isLink(t, h.Home+"/app.jar"))
			assert.Empty(t, h.Releases())
		})
	}
}

func TestManifestsClassPathStillLeadsToTheHome(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	fixture.LightTree(t, h.Home)
	fixture.WriteFile(t, h.Home+"/app.jar", withClassPath(t, fixture.AppJar(t), "ext/driver-1.jar"))
	fixture.WriteFile(t, h.Home+"/ext/driver-1.jar", fixture.Jar(t, "g:driver:1"))
	fixture.WriteFile(t, h.Home+"/options", []byte(strings.TrimPrefix(javaLine(h), "java ")))
	h.Configure(scriptedService(h, ""))
	startByHand(h, "java @options")
	h.OK("adopt", "v1")
	assert.Contains(t, h.OK("check", "--all"), "driver-1.jar")
}

func TestManifestsClassPathIntoLibTakesTheRestartPath(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t, blueGreen)
	h.OK("deploy", "--platform", h.File("app.jar", withClassPath(t, fixture.AppJar(t), "lib/commons-1.0.jar")))
	assert.Contains(t, rig.Codes(rig.JSON[api.Operation](h, 0, "deploy", "--biz", h.Jar("tax", "2")).Findings), "other_strategy")
	h.Serves("tax", "2")
	h.OK("check")
}

func TestFilesThatReplacedTheLinksCanBeAdopted(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t)
	require.NoError(t, os.Remove(h.Home+"/lib"))
	fixture.CopyTree(t, h.LightTree()+"/lib", h.Home+"/lib")
	require.NoError(t, os.Rename(h.Jar("tax", "2"), h.Home+"/lib/biz/tax-1.0.jar"))
	assert.Contains(t, rig.Codes(rig.JSON[api.Operation](h, 0, "adopt", "untarred").Findings), "restart_due")
	h.OK("restart")
	h.Serves("tax", "2")

	assert.Contains(t, rig.Codes(rig.JSON[api.Operation](h, 0, "eject").Findings), "still_kept")
	h.OK("stop")
	assert.Empty(t, h.JVMs())
}

func TestTrackedFilesAreReportedButNeverShown(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure(h.RunSection(""), "tracked_files: [config/*.yml, "+h.Dir+"/etc/**/*.conf]")
	for _, path := range []string{"home/config/application.yml", "home/config/old.yml", "etc/db/db.conf"} {
		fixture.WriteFile(t, h.Dir+"/"+path, []byte("password: first-secret"))
	}
	h.OK("deploy", "v1", "--dir", h.LightTree())
	assert.Empty(t, rig.JSON[api.Report](h, 0, "check").Findings)

	for _, path := range []string{"home/config/application.yml", "home/config/新.yml", "home/config/untracked.txt", "etc/db/db.conf"} {
		fixture.WriteFile(t, h.Dir+"/"+path, []byte("password: second-secret"))
	}
	require.NoError(t, os.Remove(h.Home+"/config/old.yml"))
	drift := h.OK("check")
	for _, line := range []string{"config/application.yml has changed", "config/old.yml is gone", "config/新.yml is new", "db.conf has changed"} {
		assert.Contains(t, drift, "warning config_changed: ")
		assert.Contains(t, drift, line+" since v1")
	}
	assert.NotContains(t, drift, "untracked")

	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	assert.Empty(t, rig.JSON[api.Report](h, 0, "check").Findings)
	rollback := h.OK("rollback")
	assert.Contains(t, rollback, "config/application.yml has changed since v1")
	assert.NotContains(t, drift+rollback+h.OK("history", "--json")+string(fixture.ReadFile(t, h.AppPath("journal"))), "-secret")

	require.NoError(t, os.Symlink(h.TokenFile("ci"), h.Home+"/config/link.yml"))
	assert.Contains(t, rig.Codes(rig.JSON[api.Report](h, 0, "check").Findings), "config_unreadable")
}
