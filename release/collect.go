package release

import (
	"maps"
	"os"
)

// Collect removes abandoned uploads, pruned trees, and the objects that a record has given up and no
// kept release of any app names. It returns the bytes freed. While an upload is under way it does
// nothing and reports done as false.
func (s *Store) Collect() (freed int64, done bool, err error) {
	lock := s.objectsLock()
	if locked, err := lock.TryLock(); !locked {
		return 0, false, err
	}
	defer lock.Close()
	freed, err = s.removeFiles(s.path("tmp"), func(string) bool { return true })
	if err != nil {
		return freed, false, err
	}
	isUnused, err := s.unusedObjects()
	if err != nil {
		return freed, false, err
	}
	more, err := s.removeFiles(s.path("objects"), isUnused)
	for _, beside := range []string{"signatures", diffsDir} {
		if err == nil {
			_, err = s.removeFiles(s.path(beside), isUnused)
		}
	}
	return freed + more, err == nil, err
}

// unusedObjects reads the apps on disk, not the configured ones: an app that is taken out of the
// configuration for a while keeps its releases.
func (s *Store) unusedObjects() (isUnused func(sum string) bool, err error) {
	names, err := listDir(s.path("apps"))
	if err != nil {
		return nil, err
	}
	givenUp, needed := map[[16]byte]bool{}, map[string]bool{}
	for _, name := range names {
		app := s.apps[name]
		if app == nil {
			app = s.newApp(name, Home{})
		}
		if err := app.listObjects(givenUp, needed); err != nil {
			return nil, err
		}
	}
	return func(sum string) bool { return !needed[sum] && givenUp[lookupKey("", sum)] }, nil
}

func (a *App) listObjects(givenUp map[[16]byte]bool, needed map[string]bool) error {
	if err := a.Doubt(); err != nil {
		return err
	}
	var kept []Info
	err := a.read(func(l *ledger) error {
		maps.Copy(givenUp, l.unused)
		for _, info := range l.kept {
			kept = append(kept, *info)
		}
		return nil
	})
	if err != nil {
		return err
	}
	// What was just read may only be in the page cache. If a power cut took back a prune,
	// the release must still have its objects.
	if err := a.store.fs.Sync(a.path(journalName)); err != nil && !os.IsNotExist(err) {
		return err
	}
	for _, info := range kept {
		manifest, err := a.readManifest(info)
		if err != nil {
			return err
		}
		for _, file := range manifest {
			needed[file.SHA256] = true
		}
	}
	return nil
}
