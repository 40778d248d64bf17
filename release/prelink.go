package release

import (
	"errors"
	"io/fs"
	"slices"

	"oodrel/internal/disk"
)

// prelinkedPath is private, and holds nothing but further names of synced files.
func (s *Session) prelinkedPath() string { return s.path("run", "next") }

// Prelink links a release's platform and domain into what will probably be the next tree. It is most of the
// work of a business release, done while nobody waits.
func (s *Session) Prelink(info Info, manifest Manifest) error {
	root := s.prelinkedPath()
	if err := errors.Join(s.store.removeAll(root), s.store.fillReserve()); err != nil {
		return err
	}
	lasting := Manifest(manifest.where(func(f File) bool { return f.Layer() != Biz && (f.Layer() == Domain || !f.OwnCode()) }))
	err := s.makeDirs(root, treeDirs(lasting))
	builder := s.newBuilder(info.ID)
	for _, file := range lasting {
		if err == nil {
			_, err = builder.link(file, root+"/"+file.Path)
		}
	}
	if err != nil {
		return errors.Join(err, s.store.removeAll(root))
	}
	return nil
}

// takePrelinked starts staging from the prelinked tree if all of that belongs in it, and returns the files yet to be made.
func (s *Session) takePrelinked(staging string, manifest Manifest) (Manifest, error) {
	if err := s.store.fs.Rename(s.prelinkedPath(), staging); errors.Is(err, fs.ErrNotExist) {
		return manifest, nil
	} else if err != nil {
		return nil, err
	}
	damages := s.inspectTree(s.store.digests, staging, manifest)
	if slices.ContainsFunc(damages, func(d damage) bool { return d.problem != isMissing }) {
		return manifest, s.store.removeAll(staging)
	}
	lacking := make(Manifest, len(damages))
	for i, d := range damages {
		lacking[i], _ = manifest.at(d.path)
	}
	return lacking, nil
}

func (s *Session) makeDirs(root string, dirs []string) error {
	for _, dir := range dirs {
		if err := disk.EnsureDir(s.store.fs, root+"/"+dir, treeDir); err != nil {
			return err
		}
	}
	return nil
}
