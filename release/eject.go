package release

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/loader"
)

const ejectedFile = 0o644

// Eject puts real copies of a release's files in the place of the links. Its tree must be intact.
// The links stay beside them, for UndoExchange, until FinishEject.
func (s *Session) Eject(exchange *Exchange, info Info, manifest Manifest) error {
	adopted, err := s.Adopted()
	if err != nil {
		return err
	}
	if err := s.LinkHome(); err != nil {
		return err
	}
	manifest = s.home.laidOut(manifest)
	return s.eachHomeLink(func(root *os.Root, link homeLink, state linkState) error {
		if link.idle() {
			return nil
		}
		if state != linkOurs {
			return fault.New(codes.HomeLinkReplaced, "%s/%s is no longer oodrel's link", root.Name(), link.name).
				WithHint("`oodrel verify --repair` moves it aside and restores the link; `oodrel adopt ID` makes it a release")
		}
		home, staged := s.store.fs.Inside(root), link.name+exchange.Suffix
		owner, err := root.Stat(".")
		if err == nil {
			err = s.copyOut(home, staged, link, s.TreePath(info), manifest, adopted, accessOf(owner))
		}
		if err != nil {
			return err
		}
		return swap(home, staged, link.name)
	})
}

// copyOut gives each file the access that it was adopted with, or else leaves it to the home's owner.
func (s *Session) copyOut(home disk.FS, staged string, link homeLink, tree string, manifest Manifest, adopted Adopted, owner Access) error {
	var made []string // parents first
	accesses := map[string]Access{}
	place := func(treePath string, usual fs.FileMode, lookUp func(string) (Access, bool)) string {
		path := staged + strings.TrimPrefix(treePath, link.treePath)
		access, known := lookUp(treePath)
		if !known {
			access = Access{Mode: usual, UID: owner.UID, GID: owner.GID}
		}
		made, accesses[path] = append(made, path), access
		return path
	}
	for _, dir := range adopted.treeDirs(manifest) {
		if !link.leadsTo(File{Path: dir}) {
			continue
		}
		path := place(dir, treeDir, adopted.ofDir)
		if err := home.Mkdir(path, accesses[path].Mode|privateDir); err != nil {
			return err
		}
	}
	for _, file := range manifest.where(link.leadsTo) {
		path := place(file.Path, ejectedFile, adopted.ofFile)
		_, known := adopted.Entries[file.Path]
		// A shipped file may have gained a secret since it was adopted.
		switch secret := file.Shipped() || (!known && !loader.IsArchive(file.Path)); {
		case secret && s.home.Group != nil && accesses[path].Mode&0o004 != 0:
			accesses[path] = Access{Mode: 0o640, UID: accesses[path].UID, GID: *s.home.Group} // only that group could read it so far
		case !known && file.Shipped():
			accesses[path] = Access{Mode: privateFile, UID: owner.UID, GID: owner.GID}
		}
		if err := copyFromTree(home, tree, manifest, file, path, accesses[path].Mode); err != nil {
			return err
		}
	}
	// The innermost goes first, so that the new owner cannot swap a path that is still to come.
	for _, path := range slices.Backward(made) {
		if err := accesses[path].give(home, path); err != nil {
			return err
		}
	}
	return disk.SyncAll(home, made...)
}

// FinishEject removes the links and the pointer, once the ejection is recorded.
func (s *Session) FinishEject(exchange *Exchange) error {
	err := s.eachHomeLink(func(root *os.Root, link homeLink, _ linkState) error {
		return disk.Discard(s.store.fs.Inside(root), link.name+exchange.Suffix)
	})
	return errors.Join(err, s.Point(Info{}))
}
