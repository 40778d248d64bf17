package release

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"oodrel/internal/disk"
	"oodrel/internal/fault"
)

// stagingName is no release id, since an id starts with a letter or a digit.
const stagingName = ".staging"

// Build stores a release whole and synced. It counts once the returned Info is recorded as
// Prepared; until then it is abandoned. The intake may be nil if all objects are stored already.
func (s *Session) Build(info Info, manifest Manifest, intake *Intake) (Info, error) {
	if err := s.store.admitRelease(); err != nil {
		return info, err
	}
	var err error
	info.State, info.Content = Prepared, manifest.Content()
	if info.Tree, err = s.freeTreeName(info.ID); err != nil {
		return info, err
	}
	storing := &Storing{Tree: info.Tree}
	for _, file := range manifest {
		if intake.Brings(file.SHA256) {
			storing.Objects = append(storing.Objects, file.SHA256)
		}
	}
	if err := s.Record(Record{Storing: storing}); err != nil {
		return info, err
	}
	builder := s.newBuilder(info.Base)
	builder.intake = intake
	err = s.writeManifest(info, manifest)
	if err == nil {
		err = builder.build(info.Tree, manifest, s.manifestPath(info.ID), s.path("manifests"))
	}
	if err != nil {
		return info, errors.Join(err, disk.Discard(s.store.fs, s.manifestPath(info.ID)))
	}
	s.cacheManifest(info, manifest)
	return info, nil
}

// Mend stores the received files of a release that exists already, in place of damaged objects.
// The findings say what was mended.
func (s *Session) Mend(info Info, manifest Manifest, intake *Intake) (findings []fault.Finding, err error) {
	admitted, err := intake.admit(manifest)
	if err != nil {
		return nil, err
	}
	for _, file := range manifest.where(func(f File) bool { return slices.Contains(admitted, f.SHA256) }) {
		findings = append(findings, objectRestored(file, "the file that was sent"))
	}
	if _, damaged := s.readManifest(info); damaged != nil {
		findings, err = append(findings, s.manifestRestored(info, damaged, "the request")), s.restoreManifest(info, manifest)
	}
	return findings, errors.Join(err, s.store.fs.Sync(s.store.path("objects")))
}

func encodeManifest(info Info, manifest Manifest) ([]byte, error) {
	return json.Marshal(manifestFile{ID: info.ID, Release: &info, Files: manifest})
}

// writeManifest writes in place, which is safe because no record keeps the file yet.
func (s *Session) writeManifest(info Info, manifest Manifest) error {
	data, err := encodeManifest(info, manifest)
	if err != nil {
		return err
	}
	if err := disk.Discard(s.store.fs, s.manifestPath(info.ID)); err != nil {
		return err
	}
	return disk.Write(s.store.fs, s.manifestPath(info.ID), data, privateFile)
}

func (s *Session) restoreManifest(info Info, manifest Manifest) error {
	data, err := encodeManifest(info, manifest)
	if err != nil {
		return err
	}
	return disk.ReplaceDurably(s.store.fs, s.manifestPath(info.ID), data, privateFile)
}

// builder makes one tree: it hard-links what an earlier tree has intact, and clones the rest.
type builder struct {
	*Session
	donors map[string][]string // digest to paths in earlier trees
	// intake, if there is one, has files that become objects along the way.
	intake  *Intake
	adopted Adopted
	// unreadable is why the adopted modes are unknown. Then no file is made.
	unreadable error
}

// newBuilder takes its donors from the given release, the active one and the newest one.
func (s *Session) newBuilder(base string) *builder {
	var donors []Info
	// Donors only save space, so a release that cannot be read is simply not one.
	_ = s.read(func(l *ledger) error {
		for _, id := range []string{base, l.active(), l.newest} {
			if info := l.kept[id]; info != nil && !slices.ContainsFunc(donors, func(d Info) bool { return d.ID == id }) {
				donors = append(donors, *info)
			}
		}
		return nil
	})
	b := &builder{Session: s, donors: map[string][]string{}}
	b.adopted, b.unreadable = s.Adopted()
	for _, info := range donors {
		manifest, _ := s.Manifest(info)
		tree := s.TreePath(info)
		for _, file := range s.home.laidOut(manifest) {
			b.donors[file.SHA256] = append(b.donors[file.SHA256], tree+"/"+file.Path)
		}
	}
	return b
}

// build leaves a synced tree under name, or nothing. It syncs the other paths in the same breath.
func (b *builder) build(name string, manifest Manifest, otherPaths ...string) error {
	staging, tree := b.path("releases", stagingName), b.path("releases", name)
	if err := b.store.removeAll(staging); err != nil {
		return err
	}
	var syncs errgroup.Group
	syncs.SetLimit(disk.ParallelSyncs)
	sync := func(path string) { syncs.Go(func() error { return b.store.fs.Sync(path) }) }
	for _, path := range otherPaths {
		sync(path)
	}
	manifest = b.home.laidOut(manifest)
	dirs := b.adopted.treeDirs(manifest)
	err := b.fill(staging, dirs, manifest, sync)
	if err == nil && b.intake != nil {
		_, err = b.intake.admit(manifest)
	}
	err = errors.Join(err, syncs.Wait())
	if err == nil {
		err = b.store.fs.Rename(staging, tree)
	}
	if err != nil {
		return errors.Join(err, b.store.removeAll(staging))
	}
	for i, dir := range dirs {
		dirs[i] = tree + "/" + dir
	}
	if err := disk.SyncAll(b.store.fs, append(dirs, b.path("releases"), b.store.path("objects"))...); err != nil {
		return errors.Join(err, b.store.removeAll(tree))
	}
	return nil
}

// fill hands each clone to sync at once, so that the disk works while the rest is linked.
func (b *builder) fill(root string, dirs []string, manifest Manifest, sync func(path string)) error {
	manifest, err := b.takePrelinked(root, manifest)
	if err == nil {
		err = b.makeDirs(root, dirs)
	}
	if err != nil {
		return err
	}
	var failure atomic.Pointer[error]
	eachInParallel(len(manifest), func(i int) {
		if failure.Load() != nil {
			return
		}
		path := root + "/" + manifest[i].Path
		linked, err := b.link(manifest[i], path)
		if err == nil && !linked {
			err = b.clone(manifest[i], path)
			if err == nil {
				sync(path)
			}
		}
		if err != nil {
			failure.CompareAndSwap(nil, &err)
		}
	})
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

// treeDirs lists a tree's directories, parents first, starting with its root as "".
func treeDirs(manifest Manifest) []string {
	dirs := map[string]bool{"": true}
	for _, layer := range Layers() {
		dirs[layer.Dir()] = true
	}
	for _, file := range manifest {
		for _, dir := range parentDirs(file.Path) {
			dirs[dir] = true
		}
	}
	return slices.Sorted(maps.Keys(dirs))
}

func (b *builder) link(file File, path string) (linked bool, err error) {
	if b.unreadable != nil {
		return false, b.unreadable
	}
	access := b.adopted.inTree(file.Path, b.home.Group)
	for _, donor := range b.donors[file.SHA256] {
		before, problem := examineFile(b.store.digests, donor, file, access.Mode)
		if problem != "" || !access.owns(before) {
			continue
		}
		if err := b.store.fs.Link(donor, path); err != nil {
			return false, err
		}
		after, err := os.Lstat(path)
		if err == nil {
			b.store.digests.Relinked(before, after)
		}
		return true, err
	}
	return false, nil
}

func (b *builder) clone(file File, path string) error {
	object := b.store.objectPath(file.SHA256)
	if b.intake.Brings(file.SHA256) {
		object = b.intake.staged[file.SHA256] // it has just been hashed, and need not be synced to be copied
	} else if actual, err := b.store.digests.Rehash(object); err != nil || actual != file.SHA256 {
		// The copy is trusted without being read, so its source is read now.
		return fault.Refusal([]fault.Finding{objectDamaged(file)})
	}
	access := b.adopted.inTree(file.Path, b.home.Group)
	if err := disk.Clone(b.store.fs, object, path, access.Mode); err != nil {
		return err
	}
	if err := access.give(b.store.fs, path); err != nil {
		return err
	}
	return b.store.remember(path, file.SHA256)
}
