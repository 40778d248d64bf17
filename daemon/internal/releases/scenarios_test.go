package releases

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/disk"
	"oodrel/internal/disk/disktest"
	"oodrel/internal/fixture"
)

// A scenario arranges a world and returns the command whose every write is then put to the test.
type scenario struct {
	arrange func(*world) action
	// damaged is set if the world starts out failing `verify`, which only the command mends.
	damaged bool
}

func twoReleases(w *world) { w.must(deploy("v1", w.tree()...), deploy("v2", w.biz("tax", "2"))) }

func realFiles(w *world) {
	for _, file := range w.tree() {
		fixture.WriteFile(w.t, w.home+"/"+file.name, file.data)
	}
}

func adopt(a *Service) error { return failure(a.Adopt(operator, api.AdoptInput{Release: "v1"})) }

// killedAt runs a command whose process dies at the first call that fits, and returns the recovery.
func killedAt(w *world, act action, fits func(disktest.Call) bool) action {
	d, err := disktest.New(w.root)
	require.NoError(w.t, err)
	dead := false
	d.Before = func(call disktest.Call) error {
		if dead = dead || fits(call); dead {
			return syscall.EIO
		}
		return nil
	}
	require.Error(w.t, w.run(d.FS(), act))
	return plain((*Service).Recover)
}

// after fits the first call that follows one of that name on a path with that ending.
func after(name, ending string) func(disktest.Call) bool {
	seen := false
	return func(call disktest.Call) (fits bool) {
		fits, seen = seen, seen || (call.Name == name && strings.HasSuffix(call.Path, ending))
		return fits
	}
}

func (w *world) overwrite(path string) {
	require.NoError(w.t, os.Chmod(path, 0o644))
	require.NoError(w.t, os.WriteFile(path, []byte("by hand"), 0))
}

var scenarios = map[string]scenario{
	"first deploy": {arrange: func(w *world) action { return deploy("v1", w.tree()...) }},
	"prepare": {arrange: func(w *world) action {
		twoReleases(w)
		return send(api.PrepareInput{Release: "v3"}, w.biz("tax", "3"))
	}},
	"activate": {arrange: func(w *world) action {
		w.must(deploy("v1", w.tree()...), send(api.PrepareInput{Release: "v2"}, w.biz("tax", "2")))
		return activate("v2")
	}},
	"deploy that prunes": {arrange: func(w *world) action { twoReleases(w); return deploy("v3", w.biz("tax", "3")) }},
	"rollback":           {arrange: func(w *world) action { twoReleases(w); return rollback(api.RollbackInput{Release: "v1"}) }},
	"rollback of a jar":  {arrange: func(w *world) action { twoReleases(w); return rollback(api.RollbackInput{Jar: "tax"}) }},
	"rollback to a damaged tree": {damaged: true, arrange: func(w *world) action {
		twoReleases(w)
		w.overwrite(w.appPath("releases/v1/lib/biz/tax-1.jar"))
		return rollback(api.RollbackInput{Release: "v1"})
	}},
	"prune": {arrange: func(w *world) action {
		twoReleases(w)
		for _, version := range []string{"3", "4", "5"} {
			w.must(send(api.PrepareInput{Release: "v" + version}, w.biz("tax", version)))
		}
		return plain((*Service).Prune)
	}},
	"adopt": {arrange: func(w *world) action { realFiles(w); return adopt }},
	"eject": {arrange: func(w *world) action { twoReleases(w); return plain((*Service).Eject) }},
	"repair": {damaged: true, arrange: func(w *world) action {
		twoReleases(w)
		objects, err := os.ReadDir(w.config.StateDir + "/objects")
		require.NoError(w.t, err)
		for _, object := range objects {
			if path := w.config.StateDir + "/objects/" + object.Name(); slices.Equal(fixture.ReadFile(w.t, path), w.biz("tax", "1").data) {
				w.overwrite(path)
			}
		}
		w.overwrite(w.home + "/lib/biz/tax-2.jar")
		require.NoError(w.t, os.Remove(w.home+"/app.jar"))
		fixture.WriteFile(w.t, w.home+"/app.jar", w.tree()[0].data)
		return plain((*Service).Repair)
	}},
	"recovery of a deploy": {arrange: func(w *world) action {
		twoReleases(w)
		return killedAt(w, deploy("v3", w.biz("tax", "3")), after("rename", "/current"))
	}},
	"recovery of a prepare": {arrange: func(w *world) action {
		twoReleases(w)
		return killedAt(w, deploy("v3", w.biz("tax", "3")), after("rename", "/releases/v3"))
	}},
	"recovery of an adoption": {arrange: func(w *world) action { realFiles(w); return killedAt(w, adopt, after("exchange", "/app.jar")) }},
	"recovery of an ejection": {arrange: func(w *world) action {
		twoReleases(w)
		return killedAt(w, plain((*Service).Eject), after("exchange", "/lib"))
	}},
}

// trial is a scenario with the two states that its command may leave.
type trial struct {
	*world
	scenario
	act   action
	start disktest.Image
	// old is what recovery makes of the start, and new what the command makes of it.
	old, new view
	// bootable lists what a JVM may find in the home directory before any recovery.
	bootable []string
	// rehearsed lists the calls of a run without faults.
	rehearsed []disktest.Call
}

func newTrial(t *testing.T, s scenario) *trial {
	tr := &trial{world: newWorld(t, "strategy: swap, keep: 2, keep_prepared: 0s"), scenario: s}
	tr.act = s.arrange(tr.world)
	d, err := disktest.New(tr.root)
	require.NoError(t, err)
	tr.start, tr.bootable = d.PowerCut(disktest.All), []string{tr.served()}
	look := func(into *view) action { return func(a *Service) (err error) { *into, err = tr.view(a); return err } }
	tr.must(plain((*Service).Recover), look(&tr.old))

	d = tr.reset()
	d.After = func(call disktest.Call) { tr.rehearsed = append(tr.rehearsed, call) }
	require.NoError(t, tr.run(d.FS(), tr.act))
	tr.must(look(&tr.new))
	tr.bootable = append(tr.bootable, tr.old.served, tr.new.served)
	return tr
}

func (tr *trial) reset() *disktest.Disk {
	require.NoError(tr.t, tr.start.Restore())
	d, err := disktest.New(tr.root)
	require.NoError(tr.t, err)
	return d
}

// judge runs the real recovery on what is on disk, and returns the promise that is broken, if any.
func (tr *trial) judge(fsys disk.FS, acknowledged bool) error {
	// Before the first release there is nothing that could be started.
	if served := tr.served(); !slices.Contains(tr.bootable, served) && tr.old.served != "" {
		return fmt.Errorf("before recovery, the home directory is neither old nor new: %s", served)
	}
	if served := tr.served(); acknowledged && served != tr.new.served {
		return fmt.Errorf("before recovery, the home directory lacks acknowledged work: %s", served)
	}
	return tr.run(fsys, func(a *Service) error {
		if err := plain((*Service).Recover)(a); err != nil {
			return fmt.Errorf("recovery fails: %w", err)
		}
		now, err := tr.view(a)
		if err != nil {
			return err
		}
		same := func(other view) bool { return now.active == other.active && now.served == other.served }
		for _, id := range strings.Fields(tr.new.releases) {
			if (acknowledged || strings.Contains(tr.old.releases, id)) && !strings.Contains(now.releases, id) {
				return fmt.Errorf("release %s is lost: %+v", id, now)
			}
		}
		switch {
		case acknowledged && (!same(tr.new) || now.previous != tr.new.previous):
			return fmt.Errorf("acknowledged work is lost: %+v, not %+v", now, tr.new)
		case tr.damaged && now.active == tr.old.active && now.served == tr.new.served:
		case !same(tr.new) && (!same(tr.old) || now.previous != tr.old.previous):
			return fmt.Errorf("it is neither old nor new: %+v", now)
		}
		if tr.damaged && !acknowledged {
			return nil // running the command again must mend it
		}
		return cmp.Or(verified(a), tr.tidy(a))
	})
}

func eachScenario(t *testing.T, test func(*testing.T, *trial)) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newTrial(t, s))
		})
	}
}
