package release

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strconv"

	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
)

// PointedTree returns the name of the tree that the pointer leads to, or "" if there is no pointer.
func (a *App) PointedTree() (string, error) {
	target, err := os.Readlink(a.path("current"))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return path.Base(target), nil
}

// Point flips the pointer to a release's tree, durably. With no release it takes the pointer away.
func (s *Session) Point(info Info) error {
	fsys, current, next := s.store.fs, s.path("current"), s.path(".next")
	if info.ID == "" {
		return errors.Join(disk.Discard(fsys, current), fsys.Sync(s.path()))
	}
	if _, err := os.Lstat(s.TreePath(info) + "/" + homeJarLink); errors.Is(err, fs.ErrNotExist) {
		if err := s.UseTreeJar(info); err != nil {
			return err
		}
	}
	if err := fsys.Sync(s.TreePath(info)); err != nil {
		return err
	}
	if err := disk.Discard(fsys, next); err != nil {
		return err
	}
	if err := fsys.Symlink("releases/"+info.Tree, next); err != nil {
		return err
	}
	if err := fsys.Rename(next, current); err != nil {
		return err
	}
	s.markRecords()
	return fsys.Sync(s.path())
}

// markRecords notes how many records the journal had at a flip, so that an earlier journal shows as such.
// It is only further evidence, so a failure does not stop the flip.
func (s *Session) markRecords() {
	status, err := s.Status()
	if errors.Join(err, disk.Discard(s.store.fs, s.markPath())) == nil {
		_ = s.store.fs.Symlink(strconv.Itoa(status.Version), s.markPath())
	}
}

func (a *App) markPath() string { return a.path("run", "records") }

// markedRecords is 0 if there is no mark.
func (a *App) markedRecords() int {
	mark, _ := os.Readlink(a.markPath())
	records, _ := strconv.Atoi(mark)
	return records
}

// InspectPointer reports a pointer that somebody moved by hand.
func (a *App) InspectPointer(active Info) []fault.Finding {
	tree, err := a.PointedTree()
	if err == nil && tree == active.Tree {
		return nil
	}
	message := "the pointer leads to " + tree + ", but the active release is " + active.ID
	if err != nil {
		message = "the pointer cannot be read: " + err.Error()
	} else if tree == "" {
		message = "the pointer to the active release " + active.ID + " is gone"
	}
	return []fault.Finding{{
		Code: codes.PointerMoved, Severity: fault.SeverityError, Path: a.path("current"), Message: message,
		Hint: "`oodrel verify --repair` puts it back; `oodrel activate ID` changes the release",
	}}
}
