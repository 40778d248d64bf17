package release

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"oodrel/internal/disk"
)

// Exchange is a swap between real files and oodrel's links in the home directory. Each entry changes
// places in one step with a neighbour whose name has the suffix, so neither is ever missing.
type Exchange struct {
	Suffix string `json:"suffix"`
	// Eject is set if the links leave, and not the real files.
	Eject bool `json:"eject,omitempty"`
}

// NewExchange picks a suffix that no earlier exchange has used. It does not end in .jar, so no launcher takes it.
func NewExchange(eject bool) *Exchange {
	label := ".before-oodrel-"
	if eject {
		label = ".oodrel-eject-"
	}
	return &Exchange{Suffix: label + time.Now().UTC().Format("20060102T150405.000000"), Eject: eject}
}

// TakeHome puts the links in the place of whatever stands there, and returns where the originals now are.
func (s *Session) TakeHome(exchange *Exchange) (kept []string, err error) {
	err = s.eachHomeLink(func(root *os.Root, link homeLink, state linkState) error {
		if state != linkForeign || link.idle() {
			return nil
		}
		home, aside := s.store.fs.Inside(root), link.name+exchange.Suffix
		if err := home.Symlink(link.target, aside); err != nil {
			return err
		}
		kept = append(kept, filepath.Join(s.home.Dir, aside))
		err := swap(home, aside, link.name)
		if errors.Is(err, syscall.EXDEV) {
			return replaceLowerDir(root, home, link, aside)
		}
		return err
	})
	return kept, err
}

func swap(home disk.FS, a, b string) error {
	if err := syncBeside(home, a); err != nil {
		return err
	}
	if err := home.Exchange(a, b); err != nil {
		return err
	}
	return syncBeside(home, a)
}

// UndoExchange puts back what an exchange found, wherever it stopped, and removes what it made.
func (s *Session) UndoExchange(exchange *Exchange) error {
	return s.eachHomeLink(func(root *os.Root, link homeLink, state linkState) error {
		home, aside := s.store.fs.Inside(root), link.name+exchange.Suffix
		if err := removeInside(root, home, aside+partSuffix); err != nil {
			return err
		}
		asideState, err := link.stateOf(root, aside)
		if err != nil || asideState == linkAbsent {
			return err
		}
		original, made := linkForeign, linkOurs
		if exchange.Eject {
			original, made = made, original
		}
		switch {
		case state == made && asideState == original:
			if err := swap(home, aside, link.name); err != nil {
				return err
			}
		case !exchange.Eject && asideState == original:
			return restoreLowerDir(root, home, link.name, aside)
		case asideState != made:
			return nil // somebody has been here since, and nothing of theirs is removed
		}
		// An earlier undo may have been killed between its exchange and its sync.
		if err := syncBeside(home, aside); err != nil {
			return err
		}
		return errors.Join(removeInside(root, home, aside), syncBeside(home, aside))
	})
}

func removeInside(root *os.Root, home disk.FS, name string) error {
	paths := []string{name}
	if info, err := root.Lstat(name); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil && info.IsDir() {
		paths = nil
		err := fs.WalkDir(root.FS(), name, func(path string, _ fs.DirEntry, err error) error {
			paths = append(paths, path)
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, path := range slices.Backward(paths) {
		if err := disk.Discard(home, path); err != nil {
			return err
		}
	}
	return nil
}
