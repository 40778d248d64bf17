package release

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/loader"
)

// A JVM follows every link to its jar, and Spring's ApplicationHome is the directory that it ends in.
// So each application jar has a copy in the home, named by its digest, and each tree a link to that.
const (
	homeJarLink   = "home.jar"
	homeJarPrefix = ".oodrel-"
	homeJarDigits = 12
)

func (a *App) homeJarName(jar File) string {
	return homeJarPrefix + jar.SHA256[:homeJarDigits] + "-" + a.home.Jar
}

// JarPath is the real file that a release's JVM is started from.
func (a *App) JarPath(info Info) string {
	tree := a.TreePath(info)
	if real, err := filepath.EvalSymlinks(tree + "/" + homeJarLink); err == nil {
		return real
	}
	return tree + "/" + AppJar
}

// hasBytes reports a regular file whose digest starts so.
func (a *App) hasBytes(path, digits string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	sum, err := a.store.digests.Sum(path)
	return err == nil && strings.HasPrefix(sum, digits)
}

// InspectHomeJar reports a copy that somebody has changed or removed.
func (a *App) InspectHomeJar(info Info, manifest Manifest) []fault.Finding {
	jar, _ := manifest.at(AppJar)
	target, err := os.Readlink(a.TreePath(info) + "/" + homeJarLink)
	if err != nil || !filepath.IsAbs(target) || a.hasBytes(target, jar.SHA256) { // a tree gets its link when it next goes into service
		return nil
	}
	return []fault.Finding{{
		Code: codes.TreeDamaged, Severity: fault.SeverityError, Path: target,
		Message: "the home's copy of " + a.home.Jar + " in release " + info.ID + " is missing, or has other bytes",
		Hint:    "`oodrel verify --repair` makes it again and keeps the foreign bytes aside; ship changes with `oodrel deploy`",
	}}
}

// PlaceJar makes sure of the home's copy of a release's application jar, and of the tree's link to it.
func (s *Session) PlaceJar(info Info, manifest Manifest) (findings []fault.Finding, err error) {
	jar, _ := manifest.at(AppJar)
	name := s.homeJarName(jar)
	target := filepath.Join(s.home.Dir, name)
	if !s.hasBytes(target, jar.SHA256) {
		if findings, err = s.copyHomeJar(jar, info, name); err != nil {
			return nil, fmt.Errorf("copying %s into %s: %w", s.home.Jar, s.home.Dir, err)
		}
	} else if linked, _ := os.Readlink(s.TreePath(info) + "/" + homeJarLink); linked == target {
		return nil, nil
	}
	if err := s.SyncHome(); err != nil {
		return nil, err
	}
	return findings, s.linkHomeJar(info, target)
}

func (s *Session) copyHomeJar(jar File, info Info, name string) (findings []fault.Finding, err error) {
	source := s.TreePath(info) + "/" + AppJar
	if !s.hasBytes(source, jar.SHA256) {
		return nil, errors.New("the release's own is damaged")
	}
	adopted, err := s.Adopted()
	if err != nil {
		return nil, err
	}
	access := adopted.inTree(AppJar, s.home.Group)
	if access.Mode == treeFile && s.home.Group != nil { // as in a tree, which only that group can enter
		access = Access{Mode: 0o440, UID: unchanged, GID: *s.home.Group}
	}
	root, err := s.openHome()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	home, staged := s.store.fs.Inside(root), homeJarPrefix+"new"
	if err := disk.Discard(home, staged); err != nil {
		return nil, err
	}
	err = disk.Clone(home, source, staged, access.Mode)
	if err == nil {
		err = errors.Join(access.give(home, staged), home.Sync(staged))
	}
	if _, absent := root.Lstat(name); err == nil && absent == nil { // somebody has written through the link, perhaps their only hotfix
		aside := s.home.Jar + NewExchange(false).Suffix
		err = home.Rename(name, aside)
		findings = []fault.Finding{{
			Code: codes.TreeRebuilt, Severity: fault.SeverityWarning, Path: filepath.Join(s.home.Dir, name),
			Message: s.home.Jar + " in release " + info.ID + " " + otherBytes,
			Hint:    "a fresh copy was made; the foreign bytes are in " + filepath.Join(s.home.Dir, aside),
		}}
	}
	if err == nil {
		err = home.Rename(staged, name)
	}
	if err != nil {
		return nil, errors.Join(err, disk.Discard(home, staged))
	}
	return findings, nil
}

func (s *Session) linkHomeJar(info Info, target string) error {
	fsys, next := s.store.fs, s.path(".next")
	if err := disk.Discard(fsys, next); err != nil {
		return err
	}
	if err := fsys.Symlink(target, next); err != nil {
		return err
	}
	return fsys.Rename(next, s.TreePath(info)+"/"+homeJarLink)
}

// UseTreeJar has a release start from its tree, for when the home takes no copy.
func (s *Session) UseTreeJar(info Info) error { return s.linkHomeJar(info, AppJar) }

// SweepHomeJars removes the copies that neither a tree nor a JVM uses, if they still have the bytes that they are named after.
func (s *Session) SweepHomeJars(retention Retention) error {
	root, err := s.openHome()
	if err != nil {
		return err
	}
	defer root.Close()
	unused, err := s.unlinkedHomeJars(root)
	if err != nil || len(unused) == 0 {
		return err
	}
	inUse, err := retention.InUse()
	if err != nil {
		return err
	}
	for _, name := range unused {
		held := slices.ContainsFunc(inUse, func(path string) bool { return filepath.Base(path) == name })
		if !held && s.hasBytes(filepath.Join(s.home.Dir, name), name[len(homeJarPrefix):][:homeJarDigits]) {
			home := s.store.fs.Inside(root)
			if _, absent := root.Lstat(name + loader.ClassesSuffix); absent == nil { // class sharing has made it of the copy
				err = errors.Join(err, home.Remove(name+loader.ClassesSuffix))
			}
			err = errors.Join(err, home.Remove(name))
		}
	}
	return err
}

func (s *Session) unlinkedHomeJars(root *os.Root) (names []string, err error) {
	entries, err := fs.ReadDir(root.FS(), ".")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if rest, ours := strings.CutPrefix(entry.Name(), homeJarPrefix); ours && len(rest) > homeJarDigits && rest[homeJarDigits:] == "-"+s.home.Jar {
			names = append(names, entry.Name())
		}
	}
	trees, err := listDir(s.path("releases"))
	if pointed, _ := s.PointedTree(); pointed == "" { // after an eject, the home needs none
		trees = nil
	}
	for _, tree := range trees {
		target, _ := os.Readlink(s.path("releases", tree, homeJarLink)) // one that was never live has none
		names = slices.DeleteFunc(names, func(name string) bool { return name == filepath.Base(target) })
	}
	return names, err
}
