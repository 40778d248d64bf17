package release

import (
	"cmp"
	"crypto/rand"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"oodrel/internal/disk"
)

// Retention says which releases to keep.
type Retention struct {
	// Keep is how many of the most recently used releases stay.
	Keep int
	// Grace protects a release that was prepared but not yet tried.
	Grace time.Duration
	// InUse lists the paths that live JVMs depend on. It is only asked when something could go.
	InUse func() ([]string, error)
}

// Prunable lists the releases that the retention lets go, oldest first. The active release, the
// rollback target, the last one that was seen to work, pinned ones and the tree under the pointer always stay.
func (a *App) Prunable(retention Retention) ([]Info, error) {
	var candidates []Info
	err := a.read(func(l *ledger) error {
		if len(l.kept) <= retention.Keep {
			return nil
		}
		byUse := slices.SortedFunc(maps.Values(l.kept), func(a, b *Info) int { return cmp.Compare(a.lastUsed, b.lastUsed) })
		active, previous := l.active(), l.previous()
		for _, info := range byUse[:len(byUse)-retention.Keep] {
			waiting := info.State == Prepared && time.Since(info.Created) < retention.Grace
			if info.ID != active && info.ID != previous && info.ID != l.proven && !waiting && !info.Pinned {
				candidates = append(candidates, *info)
			}
		}
		return nil
	})
	if err != nil || len(candidates) == 0 {
		return nil, err
	}
	used, err := a.treesInUse(retention)
	if err != nil {
		return nil, err
	}
	// A JVM may run from a tree that was since rebuilt; its release and its log stay too.
	usedReleases := map[string]bool{}
	for tree := range used {
		usedReleases[releaseOf(tree)] = true
	}
	return slices.DeleteFunc(candidates, func(info Info) bool { return usedReleases[info.ID] }), nil
}

func (a *App) treesInUse(retention Retention) (map[string]bool, error) {
	paths, err := retention.InUse()
	if err != nil {
		return nil, err
	}
	pointed, err := a.PointedTree()
	used := map[string]bool{pointed: true}
	for _, path := range paths {
		if tree, inside := a.treeAt(path); inside {
			used[tree] = true
		}
	}
	return used, err
}

func (a *App) treeAt(path string) (tree string, inside bool) {
	below, inside := strings.CutPrefix(path, a.path("releases")+"/")
	tree, _, _ = strings.Cut(below, "/")
	return tree, inside
}

func releaseOf(tree string) string {
	id, _, _ := strings.Cut(tree, generationMark)
	return id
}

// ReleaseAt names the release in whose tree a real path lies.
func (a *App) ReleaseAt(path string) (id string, inside bool) {
	tree, inside := a.treeAt(path)
	return releaseOf(tree), inside
}

// Prune removes releases with their manifests. They are recorded as pruned first, so none is ever
// listed half gone; and before that, whatever somebody put into their trees is kept aside.
func (s *Session) Prune(pruned []Info) error {
	if err := s.Doubt(); err != nil {
		return err
	}
	for _, info := range pruned {
		if err := s.rescueForeign(info); err != nil {
			return err
		}
	}
	err := s.Exclusively(func() error {
		pruned = slices.DeleteFunc(slices.Clone(pruned), s.isPinned) // a pin waits for no operation
		return s.Record(s.pruning(pruned))
	})
	if err != nil {
		return err
	}
	for _, info := range pruned {
		// Unlinking a whole tree takes as long as building one, so it is left to Collect.
		if err := s.store.fs.Rename(s.TreePath(info), s.store.path("tmp", rand.Text())); err != nil && !os.IsNotExist(err) {
			return err
		}
		for _, file := range []string{s.springPath(info.ID), s.manifestPath(info.ID)} {
			if err := disk.Discard(s.store.fs, file); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *App) isPinned(info Info) bool {
	now, _, err := a.Find(info.ID)
	return err != nil || now.Pinned
}

// pruning leaves out the objects of the active release, which are most, and are given up with it.
func (a *App) pruning(pruned []Info) (record Record) {
	status, _ := a.Status()                 // Record reports a failure
	staying, _ := a.Manifest(status.Active) // a damaged one only makes the record longer
	listed := map[string]bool{}
	for _, file := range staying {
		listed[file.SHA256] = true
	}
	for _, info := range pruned {
		record.Pruned = append(record.Pruned, info.ID)
		manifest, _ := a.Manifest(info) // the objects of a damaged one stay
		for _, file := range manifest {
			if !listed[file.SHA256] {
				listed[file.SHA256] = true
				record.Unused = append(record.Unused, file.SHA256)
			}
		}
	}
	return record
}
