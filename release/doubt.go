package release

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// Doubt fails with journal_damaged if the journal may not be the whole truth. Then nothing may be
// deleted, and no JVM stopped, on its word.
func (a *App) Doubt() error {
	for {
		version, err := a.doubt()
		if err == nil {
			return nil
		}
		// The files are looked at without a lock, so an operation may have come between.
		if status, statusErr := a.Status(); statusErr != nil || status.Version == version {
			return err
		}
	}
}

func (a *App) doubt() (version int, err error) {
	manifests, err := a.manifestIDs()
	if err != nil {
		return 0, err
	}
	marked := a.markedRecords()
	err = a.read(func(l *ledger) error {
		version = l.records
		if len(a.journal.damaged) > 0 {
			return a.inDoubt("line %d is damaged", a.journal.damaged[0])
		}
		if lost := a.journal.lacks(&a.copy); lost > 0 {
			return a.inDoubt("it has lost %d of its records", lost)
		}
		if l.records > 0 && l.records < marked {
			return a.inDoubt("it is from before the last change of release")
		}
		return a.compareWithFiles(l, manifests)
	})
	return version, err
}

func (a *App) compareWithFiles(l *ledger, manifests []string) error {
	for _, id := range manifests {
		if l.releases[id] == nil && !l.unfinished[id] && a.isRestorable(id) {
			return a.inDoubt("it does not know the stored release %s", id)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(l.kept)) {
		if !slices.Contains(manifests, id) && a.isGone(*l.kept[id]) {
			return a.inDoubt("it names the release %s, whose manifest and tree are gone", id)
		}
	}
	if tree, _ := a.PointedTree(); l.records == 0 && tree != "" { // InspectPointer reports a failure
		return a.inDoubt("it is empty or absent, though the pointer leads to %s", tree)
	}
	return nil
}

func (a *App) isRestorable(id string) bool {
	_, _, restorable := a.storedRelease(id)
	return restorable
}

func (a *App) isGone(info Info) bool {
	return isAbsent(a.manifestPath(info.ID)) && isAbsent(a.TreePath(info))
}

func isAbsent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func (a *App) inDoubt(format string, args ...any) error {
	return fault.New(codes.JournalDamaged, "%s cannot be trusted: %s", a.path(journalName), fmt.Sprintf(format, args...)).
		WithHint("`oodrel verify --repair --app %s` rebuilds it; until then the JVM is left alone, and nothing is changed or deleted", a.name)
}
