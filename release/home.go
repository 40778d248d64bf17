package release

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
)

// Home is the directory that the application runs in. Its user may own it, so it is only ever
// reached through os.Root.
type Home struct {
	Dir string
	// Jar is the application jar's name in Dir.
	Jar string
	// Group may read the trees. Without one, everybody may.
	Group *int
}

// homeLink is an entry of the home directory that leads through the pointer.
type homeLink struct{ name, treePath, target string }

func (a *App) homeLinks() []homeLink {
	return []homeLink{{"lib", "lib", a.path("current", "lib")}, {a.home.Jar, AppJar, a.path("current", homeJarLink)}}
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
		switch state {
		case linkAbsent:
			finding.Message, finding.Hint = "oodrel's link "+finding.Path+" is gone", "`oodrel verify --repair` makes it again"
			absent = append(absent, finding)
		case linkForeign:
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
		if target, _ := root.Readlink(link.name); state == linkForeign || target == link.target {
			return nil
		}
		home := s.store.fs.Inside(root)
		if state == linkAbsent {
			if err := home.Symlink(link.target, link.name); err != nil {
				return err
			}
			return home.Sync(".")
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
		return errors.Join(home.Rename(next, link.name), home.Sync("."))
	})
}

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
	return s.store.fs.Inside(root).Sync(".")
}
