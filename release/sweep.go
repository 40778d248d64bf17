package release

import (
	"errors"
	"os"
	"slices"

	"oodrel/internal/disk"
)

// Sweep removes what the records have given up and a killed operation has left, and trees that were
// rebuilt once no JVM runs from them. What no record speaks of stays.
func (s *Session) Sweep(retention Retention) error {
	if err := s.Doubt(); err != nil {
		return err
	}
	// A prune that is only in the page cache could be taken back by a power cut.
	if err := s.store.fs.Sync(s.path(journalName)); err != nil && !os.IsNotExist(err) {
		return err
	}
	for _, scratch := range []string{s.prelinkedPath(), s.path("releases", stagingName)} {
		if err := s.store.removeAll(scratch); err != nil {
			return err
		}
	}
	if err := s.sweepTrees(retention); err != nil {
		return err
	}
	return errors.Join(s.sweepManifests(), s.SweepHomeJars(retention))
}

func (s *Session) sweepTrees(retention Retention) error {
	trees, err := listDir(s.path("releases"))
	if err != nil {
		return err
	}
	used, err := s.treesInUse(retention)
	if err != nil {
		return err
	}
	var discarded []Info
	err = s.read(func(l *ledger) error {
		for _, tree := range trees {
			if l.discardedTrees[tree] && !used[tree] {
				info := Info{Tree: tree}
				if kept := l.kept[releaseOf(tree)]; kept != nil {
					info.ID, info.Content = kept.ID, kept.Content
				}
				discarded = append(discarded, info)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, info := range discarded {
		if info.ID != "" { // a JVM may have written to it since it was rebuilt
			if err := s.rescueForeign(info); err != nil {
				return err
			}
		}
		if err := s.store.removeAll(s.TreePath(info)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) sweepManifests() error {
	ids, err := s.manifestIDs()
	if err != nil {
		return err
	}
	var discarded []string
	err = s.read(func(l *ledger) error {
		for _, id := range ids {
			if l.discardsManifest(id) {
				discarded = append(discarded, id+".json")
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	goes := func(name string) bool { return disk.IsTemporary(name) || slices.Contains(discarded, name) }
	for _, dir := range []string{springDir, "manifests"} { // only a manifest leads to the other file, so it goes last
		if _, err := s.store.removeFiles(s.path(dir), goes); err != nil {
			return err
		}
	}
	return nil
}
