package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fixture"
	"oodrel/internal/proc"
	"oodrel/internal/rig"
)

func TestFilesAreNeverEasierToReadThanTheyWere(t *testing.T) {
	t.Parallel()
	h := installed(t)
	h.Configure("strategy: swap")
	shellInHome(h, `mkdir -m 700 lib/keys lib/spool; echo k > lib/keys/a.pem; echo p > lib/db.password; echo : > lib/tool.sh
		chmod 600 lib/db.password; chmod 640 app.jar lib/biz/tax-1.0.jar; chmod 750 lib/tool.sh`)
	before := map[string]fs.FileMode{}
	for _, name := range []string{"app.jar", "lib/keys", "lib/spool", "lib/keys/a.pem", "lib/db.password", "lib/tool.sh", "lib/commons-1.0.jar"} {
		before[name] = modeOf(t, h.Home+"/"+name)
	}
	h.OK("adopt", "v1")
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	for name, want := range map[string]fs.FileMode{"app.jar": 0o440, "lib/keys/a.pem": 0o400, "lib/db.password": 0o400, "lib/tool.sh": 0o550, "lib/biz/tax-2.jar": 0o440} {
		assert.Equal(t, want, modeOf(t, h.Home+"/"+name), name)
	}
	h.OK("verify")
	h.OK("eject")
	before["lib/biz/tax-2.jar"] = 0o640
	for name, want := range before {
		assert.Equal(t, want, modeOf(t, h.Home+"/"+name), name)
	}
}

func TestEveryStrategyStartsTheJarInTheHomeUnderTheAdoptedUmask(t *testing.T) {
	t.Parallel()
	for _, strategy := range []string{blueGreen, reload} {
		t.Run(strategy, func(t *testing.T) {
			t.Parallel()
			h := installed(t)
			h.Configure(strategy, h.RunSection(""))
			spawnAsApp(h, "umask 027; exec "+javaLine(h))
			h.AwaitServing("tax", "1.0")
			h.OK("adopt", "v1")
			for _, version := range []string{"2", "3"} {
				h.OK("deploy", "--biz", h.Jar("tax", version))
				assert.Equal(t, h.Home, filepath.Dir(h.Get("/property/java.class.path").Body))
				umask, err := proc.Umask(h.Status().PID)
				require.NoError(t, err)
				assert.Equal(t, 0o027, umask)
			}
		})
	}
}

func TestHomesCopyOfTheJarComesBack(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t)
	h.Serve()
	copied := h.Get("/property/java.class.path").Body
	require.NoError(t, os.Remove(copied))
	assert.Contains(t, h.Run("verify").Stdout, "tree_damaged")
	h.Kill(h.JVMs()...)
	h.AwaitServing("tax", "1.0")

	shellInHome(h, "chmod u+w app.jar; echo hotfix >> app.jar")
	assert.Contains(t, rig.Codes(rig.JSON[api.Operation](h, 0, "restart").Findings), "tree_rebuilt")
	kept, err := filepath.Glob(h.Home + "/app.jar.before-oodrel-*")
	require.NoError(t, err)
	require.Len(t, kept, 1)
	assert.True(t, strings.HasSuffix(string(fixture.ReadFile(t, kept[0])), "hotfix\n"))
	h.OK("check")
}

func TestAdoptionOnOverlayfs(t *testing.T) {
	t.Parallel()
	rig.WithPrivateMounts(t, func() {
		h := rig.New(t)
		layers := h.Dir + "/layers"
		require.NoError(t, os.Mkdir(layers, 0o755))
		require.NoError(t, syscall.Mount("tmpfs", layers, "tmpfs", 0, "mode=755"))
		t.Cleanup(func() { _ = syscall.Unmount(layers, syscall.MNT_DETACH) })
		fixture.LightTree(t, layers+"/lower")
		require.NoError(t, os.Mkdir(layers+"/upper", 0o755))
		require.NoError(t, os.Mkdir(layers+"/work", 0o755))
		if err := syscall.Mount("overlay", h.Home, "overlay", 0, fmt.Sprintf("lowerdir=%[1]s/lower,upperdir=%[1]s/upper,workdir=%[1]s/work,redirect_dir=off", layers)); err != nil {
			t.Skip("this kernel mounts no overlay here:", err)
		}
		t.Cleanup(func() { _ = syscall.Unmount(h.Home, syscall.MNT_DETACH) })
		startByHand(h, javaLine(h))
		h.OK("adopt", "v1")
		h.Serves("tax", "1.0")
		h.OK("check")
		originals, err := filepath.Glob(h.Home + "/lib.before-oodrel-*/biz/*.jar")
		require.NoError(t, err)
		assert.Len(t, originals, 2)
		h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
		h.Serves("tax", "2")
		h.OK("eject")
		assert.False(t, isLink(t, h.Home+"/lib"))
	})
}

func TestClosedHomeKeepsItsFilesFromItsGroup(t *testing.T) {
	t.Parallel()
	rig.Nobody(t) // whose group is shared
	h := installed(t)
	require.NoError(t, os.Chmod(h.Home, 0o700))
	h.OK("adopt", "v1")
	assert.Equal(t, fs.FileMode(0o400), modeOf(t, h.Home+"/lib/commons-1.0.jar"))

	fixture.WriteFile(t, h.LightTree()+"/lib/new.key", nil)
	h.OK("deploy", "--dir", h.Dir+"/tree")
	h.Serves("tax", "1.0")
	h.OK("eject")
	assert.Equal(t, fs.FileMode(0o644), modeOf(t, h.Home+"/lib/commons-1.0.jar"))
	assert.Equal(t, fs.FileMode(0o640), modeOf(t, h.Home+"/lib/new.key"))
}
