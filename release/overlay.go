package release

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"

	"oodrel/internal/disk"
)

// Overlayfs cannot rename a directory of its lower layer. So the directory gets a twin of hard links,
// which can be renamed, and is then emptied. Its name is missing for as long as that takes.

const partSuffix = ".part"

func replaceLowerDir(root *os.Root, home disk.FS, link homeLink, aside string) error {
	if err := disk.Discard(home, aside); err != nil {
		return err
	}
	// Under its own name, the twin is always whole.
	if err := linkMissing(root, home, link.name, aside+partSuffix); err != nil {
		return err
	}
	if err := home.Rename(aside+partSuffix, aside); err != nil {
		return err
	}
	if err := syncBeside(home, aside); err != nil {
		return err
	}
	if err := removeInside(root, home, link.name); err != nil {
		return err
	}
	if err := home.Symlink(link.target, link.name); err != nil {
		return err
	}
	return syncBeside(home, aside)
}

// restoreLowerDir fills a directory again that was being emptied. Its twin stays.
func restoreLowerDir(root *os.Root, home disk.FS, name, aside string) error {
	if info, err := root.Lstat(aside); err != nil || !info.IsDir() {
		return err
	}
	if info, err := root.Lstat(name); err == nil && !info.IsDir() {
		return nil
	}
	return errors.Join(linkMissing(root, home, aside, name), syncBeside(home, aside))
}

// linkMissing gives one directory every entry of another that it lacks.
func linkMissing(root *os.Root, home disk.FS, from, to string) error {
	var dirs []string
	err := fs.WalkDir(root.FS(), from, func(source string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		twin := path.Join(to, strings.TrimPrefix(source, from))
		if _, err := root.Lstat(twin); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if !entry.IsDir() {
			return home.Link(source, twin)
		}
		info, err := entry.Info()
		if err == nil {
			err = home.Mkdir(twin, info.Mode().Perm())
		}
		if err != nil {
			return err
		}
		dirs = append(dirs, twin)
		return accessOf(info).give(home, twin)
	})
	return errors.Join(err, disk.SyncAll(home, dirs...))
}
