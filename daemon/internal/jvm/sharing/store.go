package sharing

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"oodrel/internal/disk"
)

// Store is the directory of an application's slots.
type Store string

// StoreOf takes the application's directory in the state.
func StoreOf(appDir string) Store { return Store(appDir + "/sharing") }

// A slot is the directory for one job's key. The application's user can make no file in it.
//
//	job.json      how to make the archive
//	LAUNCH.list   the classes that one JVM has loaded; all that this user may write
//	lib/          links to the jars, since an archive names them and must outlast a release's tree
//	platform.jsa  the archive
type slot string

func (s Store) slot(key string) slot { return slot(string(s) + "/" + key) }
func (s slot) job() string           { return string(s) + "/job.json" }
func (s slot) archive() string       { return string(s) + "/platform.jsa" }

func (s slot) hasArchive() bool {
	_, err := os.Stat(s.archive())
	return err == nil
}

// options have a JVM use the archive, or else list its classes.
func (s slot) options(job job, launch string) ([]string, error) {
	if s.hasArchive() {
		return []string{useArchive + s.archive(), verify}, os.Chtimes(s.job(), time.Time{}, time.Now())
	}
	fsys, list := disk.Host(), string(s)+"/"+launch+".list"
	described, err := json.Marshal(job)
	if err != nil {
		return nil, err
	}
	err = cmp.Or(
		disk.EnsureDir(fsys, filepath.Dir(string(s)), 0o711),
		disk.EnsureDir(fsys, string(s), 0o710),
		disk.Replace(fsys, s.job(), described, 0o600),
		disk.Write(fsys, list, nil, 0o600),
	)
	if err == nil && job.User != nil {
		err = errors.Join(fsys.Chown(string(s), -1, job.User.GID), fsys.Chown(list, job.User.UID, job.User.GID))
	}
	return []string{listClasses + list}, err
}

// Sweep removes what none of the commands names, but for that many archives, the last used first.
func (s Store) Sweep(commands string, spare int) error {
	entries, err := os.ReadDir(string(s))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return s.slot(b.Name()).used().Compare(s.slot(a.Name()).used()) })
	for _, entry := range entries {
		switch slot := s.slot(entry.Name()); {
		case strings.Contains(commands, string(slot)+"/"):
			err = errors.Join(err, slot.sweepLists(commands))
		case spare > 0 && slot.hasArchive():
			spare--
		default:
			err = errors.Join(err, os.RemoveAll(string(slot)))
		}
	}
	return err
}

func (s slot) used() time.Time {
	info, err := os.Stat(s.job())
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func (s slot) sweepLists(commands string) error {
	entries, err := os.ReadDir(string(s))
	for _, entry := range entries {
		if path := string(s) + "/" + entry.Name(); strings.HasSuffix(path, ".list") && !strings.Contains(commands, path) {
			err = errors.Join(err, disk.Discard(disk.Host(), path))
		}
	}
	return err
}
