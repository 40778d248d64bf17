package release

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
)

// generationMark joins a release's id and a number in the name of a rebuilt tree. No id holds it.
const generationMark = "~"

// freeTreeName finds a name for a new tree. A name that is taken stays so: a JVM may run from it.
func (s *Session) freeTreeName(id string) (string, error) {
	known, wasRecorded, err := s.Find(id)
	if err != nil {
		return "", err
	}
	abandoned := false
	err = s.read(func(l *ledger) error {
		abandoned = !wasRecorded && l.discardedTrees[id]
		return nil
	})
	if err != nil {
		return "", err
	}
	if abandoned { // no record has kept it, so nothing ran from it
		return id, s.store.removeAll(s.path("releases", id))
	}
	for generation, name := 2, id; ; generation++ {
		_, err := os.Lstat(s.path("releases", name))
		if errors.Is(err, fs.ErrNotExist) && (name != known.Tree || known.State == Pruned) {
			return name, nil
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		name = id + generationMark + strconv.Itoa(generation)
	}
}

// EnsureTree returns a release whose tree is intact. A damaged tree is never mended in place: its
// foreign bytes are kept aside and a fresh one is built. The findings say what was done.
func (s *Session) EnsureTree(info Info, manifest Manifest) (Info, []fault.Finding, error) {
	damages := s.inspectTree(s.store.digests, s.TreePath(info), manifest)
	if len(damages) == 0 {
		return info, nil, nil
	}
	aside, err := s.keepAside(info, damages)
	if err != nil {
		return info, nil, err
	}
	findings := s.damageFindings(info, damages)
	for i := range findings {
		findings[i].Code, findings[i].Severity, findings[i].Hint = codes.TreeRebuilt, fault.SeverityWarning, "a fresh tree was built from the stored copies"
		if damages[i].foreign {
			findings[i].Hint += "; the foreign bytes are in " + aside + "/" + damages[i].path
		}
	}
	fresh := info
	if fresh.Tree, err = s.freeTreeName(info.ID); err != nil {
		return info, nil, err
	}
	if err := s.Record(Record{Storing: &Storing{Tree: fresh.Tree}}); err != nil {
		return info, nil, err
	}
	if err := s.newBuilder(info.ID).build(fresh.Tree, manifest); err != nil {
		return info, nil, err
	}
	return fresh, findings, s.Record(Record{Rebuilt: &Tree{Release: info.ID, Name: fresh.Tree}})
}

func (s *Session) rescueForeign(info Info) error {
	manifest, err := s.Manifest(info)
	if err != nil {
		manifest = nil // then every file may be foreign
	}
	damages := s.inspectTree(s.store.digests, s.TreePath(info), manifest)
	_, err = s.keepAside(info, slices.DeleteFunc(damages, func(d damage) bool { return s.isAside(info, d.path) }))
	return err
}

// isAside reports whether a file of a tree has been kept aside as it is now.
func (s *Session) isAside(info Info, path string) bool {
	sum, err := s.store.digests.Sum(s.TreePath(info) + "/" + path)
	dirs, _ := listDir(s.path("aside")) // then it is kept once more
	return err == nil && slices.ContainsFunc(dirs, func(dir string) bool {
		if !strings.HasSuffix(dir, "-"+info.Tree) {
			return false
		}
		kept, err := s.store.digests.Sum(s.path("aside", dir, path))
		return err == nil && kept == sum && s.store.fs.Sync(s.path("aside", dir, path)) == nil
	})
}

func (a *App) asidePath(name string) string {
	return a.path("aside", time.Now().UTC().Format("20060102T150405.000000")+"-"+name)
}

// keepAside copies foreign files into aside/, which nothing ever prunes: they may be somebody's only hotfix.
func (s *Session) keepAside(info Info, damages []damage) (string, error) {
	aside := s.asidePath(info.Tree)
	var toSync []string
	for _, d := range damages {
		if !d.foreign {
			continue
		}
		kept := aside + "/" + d.path
		if err := disk.EnsureDirs(s.store.fs, filepath.Dir(kept), privateDir); err != nil {
			return "", err
		}
		// A copy, because the kernel lets only a file's owner link to it, and root may have put it there.
		if err := disk.Clone(s.store.fs, s.TreePath(info)+"/"+d.path, kept, privateFile); err != nil {
			return "", err
		}
		for path := kept; path != filepath.Dir(s.path()); path = filepath.Dir(path) {
			toSync = append(toSync, path)
		}
	}
	return aside, disk.SyncAll(s.store.fs, toSync...)
}
