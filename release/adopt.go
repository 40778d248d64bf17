package release

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// Found is what a home holds.
type Found struct {
	Manifest Manifest
	// Adopted has the files' modes, on top of what an earlier adoption noted.
	Adopted Adopted
	// Losses say what a release cannot keep.
	Losses []fault.Finding
}

// ReadHome takes in the real files that stand where the links belong. Where a link is in place,
// the active release's files stand for it.
// With split, an application jar that has libraries in it is taken as a boot jar.
func (a *App) ReadHome(intake *Intake, active Manifest, maxFiles int, split bool) (Found, error) {
	adopted, err := a.Adopted()
	if err != nil {
		return Found{}, err
	}
	var linked []File
	var absent []string
	lost := losses{access: map[string]Access{}}
	reader := homeReader{intake: intake, maxFiles: maxFiles, split: split, jarInLib: a.home.JarInLib(), lost: &lost}
	err = a.eachHomeLink(func(root *os.Root, link homeLink, state linkState) error {
		switch {
		case state == linkForeign:
			return reader.receive(root, link.name, link.treePath)
		case active == nil && !IsShipped(link.treePath):
			absent = append(absent, link.name)
		}
		holdsJar := link.treePath == AppJar || (link.treePath == "lib" && reader.jarInLib != "")
		stays := func(f File) bool { return link.leadsTo(f) || (holdsJar && (f.Path == AppJar || f.Nested())) }
		linked = append(linked, active.where(stays)...)
		for path, access := range adopted.Entries {
			if stays(File{Path: path}) {
				lost.access[path] = access
			}
		}
		return nil
	})
	if err != nil {
		return Found{}, err
	}
	received, err := intake.Files()
	if err != nil {
		return Found{}, err
	}
	manifest, err := NewManifest(append(received, linked...))
	if len(absent) > 0 && manifest.BootJar() == "" { // that needs no lib/
		return Found{}, fault.New(codes.NothingToAdopt, "%s has no real %s", a.home.Dir, absent[len(absent)-1]).
			WithHint("correct `home`, `jar` and `lib_dir` in the configuration, or send the application with `oodrel deploy v1 --boot-jar JAR` or `--dir TREE`")
	}
	if home, err := os.Stat(a.home.Dir); err == nil && isClosed(accessOf(home)) { // it has just been read
		lost.access[closedHome] = accessOf(home)
	}
	adopted.Entries = lost.access
	return Found{manifest, adopted, lost.findings()}, err
}

func (l homeLink) leadsTo(file File) bool {
	return file.Path == l.treePath || strings.HasPrefix(file.Path, l.treePath+"/")
}

// homeReader takes the files of a home into an intake.
type homeReader struct {
	intake   *Intake
	maxFiles int
	split    bool
	jarInLib string
	lost     *losses
}

// receive follows links as the launcher does, but none that leaves the home directory:
// through one, the application's user could have root copy any file into a tree that it can read.
func (r homeReader) receive(root *os.Root, name, treePath string) error {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return cannotAdopt(root, name, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	r.lost.note(root, name, treePath, info)
	switch {
	case len(r.intake.uploads) >= r.maxFiles || strings.Count(treePath, "/") > maxPathDepth:
		return cannotAdopt(root, name, fmt.Errorf("there are more than %d files, or links that form a loop", r.maxFiles))
	case info.Mode().IsRegular():
		return r.receiveFile(file, info.Size(), treePath)
	case !info.IsDir() || treePath == AppJar || IsShipped(treePath):
		return cannotAdopt(root, name, errors.New("it is not a regular file"))
	}
	children, err := file.Readdirnames(-1)
	for _, child := range children {
		if err == nil {
			err = r.receive(root, name+"/"+child, treePath+"/"+child)
		}
	}
	return err
}

func (r homeReader) receiveFile(file *os.File, size int64, treePath string) error {
	if err := CheckPath(treePath); err != nil {
		return err
	}
	if treePath == r.jarInLib {
		r.lost.access[AppJar] = r.lost.access[treePath]
		return r.intake.Receive(AppJar, file)
	}
	if treePath != AppJar || !r.split {
		return r.intake.Receive(treePath, file)
	}
	parts, err := SplitBootJar(file, size, treePath)
	if len(parts) < 2 && (err == nil || fault.Is(err, codes.NotABootJar)) {
		return r.intake.Receive(treePath, file)
	}
	for _, part := range parts {
		if err := r.intake.Receive(part.Path, part); err != nil {
			return err
		}
	}
	return err
}

func cannotAdopt(root *os.Root, name string, cause error) error {
	if pathError, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = pathError.Err
	}
	return fault.New(codes.CannotAdopt, "%s/%s cannot be adopted: %w", root.Name(), name, cause).
		WithHint("a release holds plain files from inside the home directory: replace it with a copy (`cp -L`), or remove it; nothing was changed")
}

// Rehearse lays the manifest out as a tree that lasts until the intake is closed. Files that the
// intake did not bring come from the given tree.
func (a *App) Rehearse(in *Intake, manifest Manifest, adopted Adopted, otherTree string) (string, error) {
	fsys := in.store.fs
	manifest = a.home.laidOut(manifest)
	in.rehearsal = in.store.path("tmp", rand.Text())
	for _, dir := range adopted.treeDirs(manifest) {
		if err := fsys.Mkdir(in.rehearsal+"/"+dir, privateDir); err != nil {
			return "", err
		}
	}
	for _, file := range manifest {
		source, brought := in.staged[file.SHA256]
		if !brought {
			source = otherTree + "/" + file.Path
		}
		if err := fsys.Link(source, in.rehearsal+"/"+file.Path); err != nil {
			return "", err
		}
	}
	return in.rehearsal, nil
}
