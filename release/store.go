package release

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
)

// Format is the version of the state on disk that this program writes.
const Format = 1

const (
	privateDir  fs.FileMode = 0o700
	passageDir  fs.FileMode = 0o711 // the application's user passes through to its trees
	treeDir     fs.FileMode = 0o755
	privateFile fs.FileMode = 0o600
	objectFile  fs.FileMode = 0o400
	treeFile    fs.FileMode = 0o444
)

var storeDirs = []struct {
	name string
	mode fs.FileMode
}{{"apps", passageDir}, {"objects", privateDir}, {"reserve", privateDir}, {"run", privateDir}, {"tmp", privateDir}}

// Store is one state directory.
type Store struct {
	dir     string
	fs      disk.FS
	digests *digest.Cache
	apps    map[string]*App
}

// Open opens the state directory, and sets it up if it is new. A newer format is refused untouched.
func Open(dir string, fsys disk.FS, digests *digest.Cache) (*Store, error) {
	store := &Store{dir: dir, fs: fsys, digests: digests, apps: map[string]*App{}}
	err := store.checkFormat()
	if errors.Is(err, fs.ErrNotExist) {
		err = store.create()
	}
	if err != nil {
		return nil, err
	}
	// A JVM reports real paths, so everything that is compared with them must be real too.
	if store.dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	for _, sub := range storeDirs {
		if err := disk.EnsureDir(fsys, store.path(sub.name), sub.mode); err != nil {
			return nil, err
		}
	}
	return store, nil
}

// RunDir holds what lasts for one boot at most: the socket, store-wide locks and the digest cache.
func RunDir(stateDir string) string { return filepath.Join(stateDir, "run") }

func (s *Store) path(parts ...string) string { return s.dir + "/" + strings.Join(parts, "/") }

func (s *Store) checkFormat() error {
	data, err := os.ReadFile(s.path("format"))
	if err != nil {
		return err
	}
	version, err := strconv.Atoi(strings.TrimSpace(string(data)))
	switch {
	case err != nil || version < 1:
		return fault.New(codes.UnknownFormat, "%s holds %.40q, which is not a format version", s.path("format"), data).
			WithHint("check state_dir in the configuration; nothing was changed")
	case version > Format:
		return fault.New(codes.NewerFormat, "%s has format %d, and this oodrel knows formats up to %d", s.dir, version, Format).
			WithHint("install the newer oodrel that wrote it; nothing was changed")
	}
	return nil
}

func (s *Store) create() error {
	for _, sub := range storeDirs {
		// Sweeping would delete from a directory that is somebody else's.
		if _, err := os.Lstat(s.path(sub.name)); err == nil {
			if s.checkFormat() == nil {
				return nil // another process has just set it up
			}
			return fault.New(codes.NotAStateDir, "%s holds %s/ but no format file", s.dir, sub.name).
				WithHint("point state_dir at a directory of its own")
		}
	}
	if err := disk.EnsureDirs(s.fs, s.dir, passageDir); err != nil {
		return err
	}
	info, err := os.Stat(s.dir)
	if err != nil {
		return err
	}
	if info.Mode()&passageDir != passageDir {
		if err := s.fs.Chmod(s.dir, info.Mode()|passageDir); err != nil {
			return err
		}
	}
	return disk.ReplaceDurably(s.fs, s.path("format"), []byte(strconv.Itoa(Format)+"\n"), treeFile)
}

// listDir returns the sorted names in a directory. One that is absent has none.
func listDir(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

// removeFiles removes the chosen entries of a directory, and returns their size.
func (s *Store) removeFiles(dir string, goes func(name string) bool) (freed int64, err error) {
	names, err := listDir(dir)
	if err != nil {
		return 0, err
	}
	for _, name := range names {
		if !goes(name) {
			continue
		}
		info, err := os.Lstat(dir + "/" + name)
		if err == nil {
			err = s.removeEntry(dir+"/"+name, info.Mode())
		}
		if err != nil {
			return freed, err
		}
		freed += info.Size()
	}
	return freed, nil
}

// removeAll removes path and all below it.
func (s *Store) removeAll(path string) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return s.removeEntry(path, info.Mode())
}

func (s *Store) removeEntry(path string, mode fs.FileMode) error {
	if mode.IsRegular() {
		return s.unlink(path)
	}
	if mode.IsDir() {
		entries, err := os.ReadDir(path)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if err := s.removeEntry(path+"/"+entry.Name(), entry.Type()); err != nil {
				return err
			}
		}
	}
	return s.fs.Remove(path)
}

// unlink removes one name of a file, and keeps its digest cached for the names that remain.
func (s *Store) unlink(path string) error {
	file, before, err := digest.OpenRegular(path)
	if err != nil {
		return s.fs.Remove(path) // unreadable, so it has no digest to keep
	}
	defer file.Close()
	if err := s.fs.Remove(path); err != nil {
		return err
	}
	if after, err := file.Stat(); err == nil {
		s.digests.Relinked(before, after)
	}
	return nil
}
