package apps

import (
	"errors"
	"os"
	"path/filepath"

	"oodrel/internal/disk"
	"oodrel/internal/proc"
	"oodrel/release"
)

func (s *Set) digestsPath() string {
	return filepath.Join(release.RunDir(s.Config.StateDir), "digests")
}

func (s *Set) loadDigests() error {
	boot, err := proc.BootID()
	if err != nil {
		return err
	}
	saved, err := os.ReadFile(s.digestsPath())
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	s.Digests.Import(boot, saved)
	return err
}

// Tidy does what can wait and may fail without harm: it only costs space or time later.
func (s *Set) Tidy() {
	if s.Untidy.Swap(false) {
		_, done, err := s.Store.Collect()
		if err != nil {
			s.Log.Warn("unused objects were not removed", "error", err)
		} else if !done {
			s.Untidy.Store(true)
		}
	}
	boot, _ := proc.BootID() // Open has read it
	if saved := s.Digests.Export(boot); saved != nil {
		if err := disk.Replace(s.FS, s.digestsPath(), saved, 0o600); err != nil {
			s.Log.Debug("the digest cache was not saved", "error", err)
		}
	}
}
