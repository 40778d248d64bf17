package release

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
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

// homeJarName lies beside the link that has the jar's own name.
func (a *App) homeJarName(digits string) string {
	return path.Join(path.Dir(a.home.Jar), homeJarPrefix+digits[:homeJarDigits]+"-"+path.Base(a.home.Jar))
}

// StartedSHA256 is the digest of the file that a JVM runs, which for a shell is the boot jar.
func (f File) StartedSHA256() string { return cmp.Or(f.BootJar, f.SHA256) }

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
	if err != nil || !filepath.IsAbs(target) || a.hasBytes(target, jar.StartedSHA256()) { // a tree gets its link when it next goes into service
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
	switch {
	case s.home.JarInLib() == "":
	case jar.BootJar != "":
		return nil, fault.New(codes.BadConfig, "a boot jar cannot lie in %s/", s.home.Lib).WithHint("set `jar` to a path outside lib_dir")
	default:
		return nil, s.UseTreeJar(info)
	}
	name := s.homeJarName(jar.StartedSHA256())
	target := filepath.Join(s.home.Dir, name)
	if !s.hasBytes(target, jar.StartedSHA256()) {
		if findings, err = s.copyHomeJar(manifest, info, name); err != nil {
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

func (s *Session) copyHomeJar(manifest Manifest, info Info, name string) (findings []fault.Finding, err error) {
	jar, _ := manifest.at(AppJar)
	for _, part := range append(manifest.where(File.Nested), jar) {
		if !s.hasBytes(s.TreePath(info)+"/"+part.Path, part.SHA256) {
			return nil, errors.New("the release's own is damaged")
		}
	}
	adopted, err := s.Adopted()
	if err != nil {
		return nil, err
	}
	access := adopted.inTree(AppJar, s.home.Group)
	if access.Mode == treeFile && s.home.Group != nil { // as in a tree, which only that group can enter
		access = Access{Mode: 0o440, UID: unchanged, GID: *s.home.Group}
	}
	if original := adopted.Entries[AppJar]; original.Mode&0o100 != 0 { // a jar with a launch script is run as a program
		access.Mode |= access.Mode & 0o444 >> 2
		access.UID = original.UID // started by root, the script runs the JVM as the file's owner
	}
	root, err := s.openHome()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	home, staged := s.store.fs.Inside(root), homeJarPrefix+"new"
	if err := cmp.Or(disk.Discard(home, staged), makeParents(root, home, name)); err != nil {
		return nil, err
	}
	err = copyFromTree(home, s.TreePath(info), manifest, jar, staged, access.Mode)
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

// copyFromTree writes a file as the application has it, and so joins a boot jar.
func copyFromTree(home disk.FS, tree string, manifest Manifest, file File, name string, mode fs.FileMode) error {
	if file.BootJar == "" {
		return disk.Clone(home, tree+"/"+file.Path, name, mode)
	}
	return InTree(tree).ReadBootJar(manifest, func(whole *io.SectionReader) error {
		return disk.Fill(home, name, mode, func(to disk.File) error {
			_, err := io.CopyBuffer(struct{ io.Writer }{to}, whole, make([]byte, blockSize))
			return err
		})
	})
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

// UseTreeJar has a release start from its tree, for when the home takes no copy or the jar lies among the libraries.
func (s *Session) UseTreeJar(info Info) error {
	return s.linkHomeJar(info, cmp.Or(s.home.JarInLib(), AppJar))
}

// SweepHomeJars removes the copies that neither a tree nor a JVM uses, if they still have the bytes that they are named after.
// A boot jar is large, so only the tree under the pointer keeps its copy.
func (s *Session) SweepHomeJars(retention Retention) error { return s.sweepHomeJars(retention, true) }

// MakeRoom also removes the boot jar under the pointer, once no JVM runs it. PlaceJar joins it again.
func (s *Session) MakeRoom(retention Retention) error { return s.sweepHomeJars(retention, false) }

func (s *Session) sweepHomeJars(retention Retention, keepPointed bool) error {
	root, err := s.openHome()
	if err != nil {
		return err
	}
	defer root.Close()
	unused, err := s.unlinkedHomeJars(root, keepPointed)
	if err != nil || len(unused) == 0 {
		return err
	}
	inUse, err := retention.InUse()
	if err != nil {
		return err
	}
	for name, digits := range unused {
		held := slices.ContainsFunc(inUse, func(path string) bool { return filepath.Base(path) == filepath.Base(name) })
		if !held && s.hasBytes(filepath.Join(s.home.Dir, name), digits) {
			home := s.store.fs.Inside(root)
			if _, absent := root.Lstat(name + loader.ClassesSuffix); absent == nil { // class sharing has made it of the copy
				err = errors.Join(err, home.Remove(name+loader.ClassesSuffix))
			}
			err = errors.Join(err, home.Remove(name))
		}
	}
	return err
}

// unlinkedHomeJars has the digits of each copy by its name.
func (s *Session) unlinkedHomeJars(root *os.Root, keepPointed bool) (map[string]string, error) {
	dir, unused := path.Dir(s.home.Jar), map[string]string{}
	if s.home.JarInLib() != "" {
		return nil, nil
	}
	entries, err := fs.ReadDir(root.FS(), dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		name, rest := path.Join(dir, entry.Name()), strings.TrimPrefix(entry.Name(), homeJarPrefix)
		if len(rest) > homeJarDigits && name == s.homeJarName(rest) {
			unused[name] = rest[:homeJarDigits]
		}
	}
	trees, err := listDir(s.path("releases"))
	pointed, _ := s.PointedTree()
	if pointed == "" { // after an eject, the home needs none
		trees = nil
	}
	for _, tree := range trees {
		target, _ := os.Readlink(s.path("releases", tree, homeJarLink)) // one that was never live has none
		_, unsplit := os.Lstat(s.path("releases", tree, nestedDir))
		if unsplit != nil || (keepPointed && tree == pointed) {
			delete(unused, path.Join(dir, filepath.Base(target)))
		}
	}
	return unused, err
}
