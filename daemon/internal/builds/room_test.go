package builds

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/config"
	"oodrel/internal/fixture"
)

func withQuota(cfg *config.Config) { cfg.Sandbox.Limits.Disk = 4 << 20 }

func TestAWorkspaceKeepsToItsQuota(t *testing.T) {
	for name, script := range map[string]string{
		"one write":     "dd if=/dev/zero of=product bs=8M count=1",
		"three places":  `for file in product "$HOME/cached" /tmp/temporary; do head -c 1500K /dev/zero >$file; done; sleep 60`,
		"empty files":   "seq 1100 | xargs touch; sleep 60",
		"a quick build": "head -c 3M /dev/zero >/tmp/a; head -c 3M /dev/zero >/tmp/b",
	} {
		t.Run(name, func(t *testing.T) {
			w := sandboxed(t, withQuota)
			assert.Equal(t, "disk_limit", refusal(w.RunCommand(operator, w.script(script))))
		})
	}
}

func TestProvisionEmptiesACacheThatHasOutgrownTheQuota(t *testing.T) {
	w := sandboxed(t, withQuota)
	fixture.WriteFile(t, w.home(w.dir)+"/old", make([]byte, 5<<20))
	w.declare(map[string][]string{"provision": {"true"}, "test": {"touch", "ran"}})
	assert.Equal(t, "disk_limit", refusal(w.Test(operator, w.input())))
	assert.NoFileExists(t, w.dir+"/ran")

	require.Empty(t, refusal(w.submitIn(operator, w.input(), (*job).provision)))

	assert.Empty(t, refusal(w.Test(operator, w.input())))
}

func TestNoBuildStartsBelowTheFloor(t *testing.T) {
	w := sandboxed(t, func(cfg *config.Config) { cfg.Sandbox.KeepFree = 1 << 60 })
	assert.Equal(t, "disk_full", refusal(w.RunCommand(operator, w.script("touch ran"))))
	assert.NoFileExists(t, w.dir+"/ran")
}

func TestCachesAreReclaimed(t *testing.T) {
	w := newWorld(t)
	const month = 31 * 24 * time.Hour
	cache := func(workspace string, unused time.Duration) string {
		fixture.WriteFile(t, w.home(workspace)+"/library.jar", nil)
		require.NoError(t, w.markUsed(workspace))
		require.NoError(t, os.Chtimes(filepath.Join(w.cacheDir(workspace), usedName), time.Time{}, time.Now().Add(-unused)))
		return w.home(workspace)
	}
	origin, busy := w.mkdir("work/origin"), w.mkdir("work/busy")
	gone := []string{cache(w.root+"/work/gone", 2*time.Hour), cache(w.mkdir("work/old"), month)}
	kept := []string{
		cache(w.root+"/work/being-cloned", time.Minute), cache(w.mkdir("work/resting"), 48*time.Hour), cache(busy, month), cache(w.dir, month),
		cache(origin, month), cache(w.mkdir("work/origin/"+ForksDir+"/task"), 0), w.mkdir("state/sandbox/of-an-earlier-version/home"),
	}
	lock := flock.New(filepath.Join(w.cacheDir(busy), lockName))
	require.NoError(t, lock.Lock())
	defer lock.Close()

	w.finished(operator, w.dir, "")

	for _, home := range gone {
		assert.NoDirExists(t, home)
	}
	for _, home := range kept {
		assert.DirExists(t, home)
	}
}
