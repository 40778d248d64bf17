package builds

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"oodrel/internal/digest"
	"oodrel/internal/disk"
)

const (
	// usedName is a file beside a workspace's homes. It names the workspace, and its time is that of the last job.
	usedName = "workspace"
	lockName = "home.lock"
	// goneFor spares the cache of a checkout that is removed and made again.
	goneFor      = time.Hour
	reclaimEvery = time.Hour
)

func (s *Service) cachesDir() string { return filepath.Join(s.config.StateDir, "sandbox") }

// cacheDir holds all that is kept for a workspace's builds.
func (s *Service) cacheDir(workspace string) string {
	return filepath.Join(s.cachesDir(), digest.Bytes([]byte(workspace))[:24])
}

// markUsed keeps a workspace's cache from being reclaimed, and its origin's, which a fork reads.
func (s *Service) markUsed(workspace string) error {
	if origin, _, isFork := strings.Cut(workspace, "/"+ForksDir+"/"); isFork {
		_ = os.Chtimes(filepath.Join(s.cacheDir(origin), usedName), time.Time{}, time.Now()) // it may have none
	}
	return disk.Replace(disk.Host(), filepath.Join(s.cacheDir(workspace), usedName), []byte(workspace), 0o600)
}

// reclaimOnAndOn serves a daemon that gets no more jobs.
func (s *shared) reclaimOnAndOn() {
	for ticks := time.Tick(reclaimEvery); ; {
		select {
		case <-s.open.Done():
			return
		case <-ticks:
			s.newest.Load().reclaim()
		}
	}
}

// reclaim removes the caches of workspaces that are gone or long unused.
func (s *Service) reclaim() {
	entries, _ := os.ReadDir(s.cachesDir()) // before the first job there is none
	for _, entry := range entries {
		dir := filepath.Join(s.cachesDir(), entry.Name())
		if !s.isStale(dir) {
			continue
		}
		if err := s.reclaimOne(dir); err != nil {
			s.log.Warn("a cache cannot be reclaimed", "dir", dir, "error", err)
		}
	}
}

func (s *Service) isStale(dir string) bool {
	file := filepath.Join(dir, usedName)
	info, err := os.Stat(file)
	if err != nil {
		// An earlier version kept no such file, so its time starts now.
		if _, err := os.Stat(filepath.Join(dir, "home")); err == nil {
			_ = os.WriteFile(file, nil, 0o600) // the next look tries again
		}
		return false
	}
	unused := time.Since(info.ModTime())
	if unused <= goneFor || unused > s.config.Sandbox.CacheTime {
		return unused > s.config.Sandbox.CacheTime
	}
	workspace, _ := os.ReadFile(file)
	_, err = os.Stat(string(workspace))
	return len(workspace) > 0 && errors.Is(err, fs.ErrNotExist)
}

func (s *Service) reclaimOne(dir string) error {
	lock := flock.New(filepath.Join(dir, lockName))
	defer lock.Close()
	// A job has it, or has had it since the look.
	if locked, err := lock.TryLock(); !locked || !s.isStale(dir) {
		return err
	}
	s.log.Info("a cache is reclaimed", "dir", dir)
	if err := emptyCache(dir); err != nil {
		return err
	}
	return os.Remove(filepath.Join(dir, usedName))
}

// emptyCache leaves the lock, for which another job may wait.
func emptyCache(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// Some tools close their directories to writing. What stays closed shows below.
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(name, 0o700)
		}
		return nil
	})
	// The mark goes first, so that half a cache does not pass for a whole one.
	return errors.Join(root.RemoveAll("home.provisioned"), root.RemoveAll("home"), root.RemoveAll("home-of-read"))
}
