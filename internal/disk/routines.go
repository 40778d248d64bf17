package disk

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Space is the room left on a file system.
type Space struct {
	Bytes     uint64
	FewInodes bool
}

// Write makes a new file that holds data. A failure leaves nothing behind.
func Write(fsys FS, path string, data []byte, mode fs.FileMode) error {
	return Fill(fsys, path, mode, func(file File) error {
		_, err := file.Write(data)
		return err
	})
}

// Clone makes a new file with the bytes of source. A failure leaves nothing behind.
func Clone(fsys FS, source, path string, mode fs.FileMode) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	return Fill(fsys, path, mode, func(file File) error { return file.CloneFrom(from) })
}

// Fill makes a new file and has write fill it. A failure leaves nothing behind.
func Fill(fsys FS, path string, mode fs.FileMode, write func(File) error) error {
	file, err := fsys.Create(path, mode)
	if err != nil {
		return err
	}
	if err := errors.Join(write(file), file.Close()); err != nil {
		return errors.Join(err, fsys.Remove(path))
	}
	return nil
}

// Replace puts data at path in one step. A reader sees the old bytes or the new ones, but a power
// cut may leave neither: use it for what a reboot makes worthless anyway.
func Replace(fsys FS, path string, data []byte, mode fs.FileMode) error {
	return replace(fsys, path, data, mode, func(string) error { return nil })
}

// ReplaceDurably is Replace that also holds across a power cut.
func ReplaceDurably(fsys FS, path string, data []byte, mode fs.FileMode) error {
	if err := replace(fsys, path, data, mode, fsys.Sync); err != nil {
		return err
	}
	return fsys.Sync(filepath.Dir(path))
}

const temporaryPrefix = ".new-"

// IsTemporary knows the name of a file that a killed Replace leaves behind.
func IsTemporary(name string) bool { return strings.HasPrefix(name, temporaryPrefix) }

func replace(fsys FS, path string, data []byte, mode fs.FileMode, sync func(string) error) error {
	temporary := filepath.Join(filepath.Dir(path), temporaryPrefix+rand.Text())
	if err := Write(fsys, temporary, data, mode); err != nil {
		return err
	}
	err := sync(temporary)
	if err == nil {
		err = fsys.Rename(temporary, path)
	}
	if err != nil {
		return errors.Join(err, fsys.Remove(temporary))
	}
	return nil
}

// ParallelSyncs is how many syncs run side by side.
const ParallelSyncs = 8

// SyncAll syncs the paths side by side, so that one commit of the file system serves many.
func SyncAll(fsys FS, paths ...string) error {
	var group errgroup.Group
	group.SetLimit(ParallelSyncs)
	for _, path := range paths {
		group.Go(func() error { return fsys.Sync(path) })
	}
	return group.Wait()
}

// EnsureDir makes a directory unless it exists.
func EnsureDir(fsys FS, path string, mode fs.FileMode) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := fsys.Mkdir(path, mode); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// EnsureDirs makes a directory and those above it.
func EnsureDirs(fsys FS, path string, mode fs.FileMode) error {
	err := EnsureDir(fsys, path, mode)
	if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
		err = EnsureDirs(fsys, parent, mode)
		if err == nil {
			err = EnsureDir(fsys, path, mode)
		}
	}
	return err
}

// Discard removes path unless it is gone already.
func Discard(fsys FS, path string) error {
	if err := fsys.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
