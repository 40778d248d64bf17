package release

import (
	"crypto/rand"
	"path/filepath"
	"slices"
	"strings"

	"oodrel/internal/disk"
)

// NewBizPath makes a path to a release's business jars that no JVM has seen. A JVM caches open jars
// by path, so closing an old class loader would break a new one on the same path. A reboot makes
// these links worthless, so they are not synced.
func (s *Session) NewBizPath(info Info) (string, error) {
	if err := disk.EnsureDir(s.store.fs, s.path("handed"), passageDir); err != nil {
		return "", err
	}
	path := s.path("handed", info.ID+"."+strings.ToLower(rand.Text()[:8]))
	return path, s.store.fs.Symlink("../releases/"+info.Tree+"/"+Biz.Dir(), path)
}

// DropBizPaths removes all such paths but those in use.
func (s *Session) DropBizPaths(inUse ...string) error {
	_, err := s.store.removeFiles(s.path("handed"), func(name string) bool { return !slices.Contains(inUse, s.path("handed", name)) })
	return err
}

// LeadsToBiz reports whether a path that a JVM names is the business directory of that release.
func (a *App) LeadsToBiz(path string, info Info) bool {
	real, err := filepath.EvalSymlinks(path)
	return err == nil && real == a.TreePath(info)+"/"+Biz.Dir()
}
