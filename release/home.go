package release

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
)

// Home is the directory that the application runs in. Its user may own it, so it is only ever
// reached through os.Root.
type Home struct {
	Dir string
	// Jar and Lib are paths in Dir. Lib is "" if releases have no lib/ for the launcher.
	Jar, Lib string
	// Shipped are the paths in Dir of the files that travel with a release.
	Shipped []string
	// Group may read the trees. Without one, everybody may.
	Group *int
}

// homeLink is an entry of the home directory that leads through the pointer.
type homeLink struct{ name, treePath, target string }

func (a *App) homeLinks() (links []homeLink) {
	if a.home.Lib != "" {
		links = append(links, homeLink{a.home.Lib, "lib", a.path("current", "lib")})
	}
	if a.home.JarInLib() == "" {
		links = append(links, homeLink{a.home.Jar, AppJar, a.path("current", homeJarLink)})
	}
	for _, name := range a.home.Shipped {
		links = append(links, homeLink{name, ShippedDir + name, a.path("current", ShippedDir+name)})
	}
	return links
}

// idle reports a shipped file that the release under the pointer does not have.
func (l homeLink) idle() bool {
	_, err := os.Lstat(l.target)
	return IsShipped(l.treePath) && errors.Is(err, fs.ErrNotExist)
}

// JarInLib returns the application jar's path in a tree if it lies among the libraries, or else "".
func (h Home) JarInLib() string {
	if name, inside := strings.CutPrefix(h.Jar, h.Lib+"/"); inside {
		return "lib/" + name
	}
	return ""
}

// laidOut lists the files of a release's tree. That has the application jar a second time if it lies among the libraries.
func (h Home) laidOut(manifest Manifest) Manifest {
	jar, found := manifest.at(AppJar)
	jar.Path = h.JarInLib()
	if _, taken := manifest.at(jar.Path); !found || taken || jar.Path == "" {
		return manifest
	}
	return slices.SortedFunc(slices.Values(append(slices.Clone(manifest), jar)), func(a, b File) int { return strings.Compare(a.Path, b.Path) })
}

type linkState int

const (
	linkAbsent linkState = iota
	linkOurs
	linkForeign
)

// stateOf tells whether the entry of that name is this link.
func (l homeLink) stateOf(root *os.Root, name string) (linkState, error) {
	info, err := root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return linkAbsent, nil
	case err != nil || info.Mode().Type() != fs.ModeSymlink:
		return linkForeign, err
	}
	// Format 1 also has links straight into the tree.
	if target, err := root.Readlink(name); err != nil || (target != l.target && target != filepath.Join(filepath.Dir(l.target), l.treePath)) {
		return linkForeign, err
	}
	return linkOurs, nil
}

func (a *App) openHome() (*os.Root, error) {
	root, err := os.OpenRoot(a.home.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(codes.NoHome, "the home directory %s of %s does not exist", a.home.Dir, a.name).
			WithHint("make it, or correct `home` in the configuration")
	}
	return root, err
}

func (a *App) eachHomeLink(visit func(*os.Root, homeLink, linkState) error) error {
	root, err := a.openHome()
	if err != nil {
		return err
	}
	defer root.Close()
	for _, link := range a.homeLinks() {
		state, err := link.stateOf(root, link.name)
		if err == nil {
			err = visit(root, link, state)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// InspectHome reports the links that something else has taken the place of, and those that are gone.
func (a *App) InspectHome() (replaced, absent []fault.Finding, err error) {
	err = a.eachHomeLink(func(_ *os.Root, link homeLink, state linkState) error {
		finding := fault.Finding{Code: codes.HomeLinkReplaced, Severity: fault.SeverityError, Path: filepath.Join(a.home.Dir, link.name)}
		switch {
		case state == linkForeign && link.idle():
			finding.Message, finding.Hint = finding.Path+" is in shipped_files, and in no release yet", "`oodrel adopt ID` makes a release that has it"
			replaced = append(replaced, finding)
		case state == linkAbsent && !link.idle():
			finding.Message, finding.Hint = "oodrel's link "+finding.Path+" is gone", "`oodrel verify --repair` makes it again"
			absent = append(absent, finding)
		case state == linkForeign:
			finding.Message = finding.Path + " is not oodrel's link, so changing the release would not change it"
			finding.Hint = "`oodrel verify --repair` moves it aside and restores the link; `oodrel adopt ID` makes it a release"
			replaced = append(replaced, finding)
		}
		return nil
	})
	return replaced, absent, err
}

// LinkHome makes the links that are absent, or lead straight into the tree. It leaves whatever else stands in their place.
func (s *Session) LinkHome() error {
	return s.eachHomeLink(func(root *os.Root, link homeLink, state linkState) error {
		home := s.store.fs.Inside(root)
		if state == linkOurs && link.idle() && !s.startsFromTree() { // a link to nothing would fail whoever lists that directory
			return home.Remove(link.name)
		}
		if target, _ := root.Readlink(link.name); state == linkForeign || target == link.target || link.idle() {
			return nil
		}
		if state == linkAbsent {
			if err := makeParents(root, home, link.name); err != nil {
				return err
			}
			if err := home.Symlink(link.target, link.name); err != nil {
				return err
			}
			return syncBeside(home, link.name)
		}
		if s.startsFromTree() { // the home takes no write, and the link that it has will do
			return nil
		}
		const next = homeJarPrefix + "link"
		if err := disk.Discard(home, next); err != nil {
			return err
		}
		if err := home.Symlink(link.target, next); err != nil {
			return err
		}
		return errors.Join(home.Rename(next, link.name), syncBeside(home, link.name))
	})
}

// makeParents leaves the directories that it makes to the owner of the home.
func makeParents(root *os.Root, home disk.FS, name string) error {
	for _, dir := range parentDirs(name) {
		if _, err := root.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		owner, err := root.Stat(".")
		if err != nil {
			return err
		}
		if err := home.Mkdir(dir, treeDir); err != nil {
			return err
		}
		if err := errors.Join(accessOf(owner).give(home, dir), syncBeside(home, dir)); err != nil {
			return err
		}
	}
	return nil
}

// syncBeside syncs the directory that holds the name.
func syncBeside(home disk.FS, name string) error { return home.Sync(path.Dir(name)) }

func (a *App) startsFromTree() bool {
	target, _ := os.Readlink(a.path("current", homeJarLink))
	return !filepath.IsAbs(target)
}

// SyncHome makes links durable that a killed operation may have left unsynced.
func (s *Session) SyncHome() error {
	root, err := s.openHome()
	if err != nil {
		return err
	}
	defer root.Close()
	dirs := []string{"."}
	for _, link := range s.homeLinks() {
		dir := path.Dir(link.name)
		if _, absent := root.Lstat(dir); absent == nil && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return disk.SyncAll(s.store.fs.Inside(root), dirs...)
}
