package release

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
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
func (a *App) ReadHome(intake *Intake, active Manifest, maxFiles int) (Found, error) {
	adopted, err := a.Adopted()
	if err != nil {
		return Found{}, err
	}
	var linked []File
	lost := losses{access: map[string]Access{}}
	err = a.eachHomeLink(func(root *os.Root, link homeLink, state linkState) error {
		switch {
		case state == linkForeign:
			return receiveFromHome(root, link.name, link.treePath, intake, maxFiles, &lost)
		case active == nil:
			return fault.New(codes.NothingToAdopt, "%s has no real %s", a.home.Dir, link.name).
				WithHint("correct `home` and `jar` in the configuration, or send a whole tree with `oodrel deploy v1 --dir TREE`")
		}
		linked = append(linked, active.where(link.leadsTo)...)
		for path, access := range adopted.Entries {
			if link.leadsTo(File{Path: path}) {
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
	if home, err := os.Stat(a.home.Dir); err == nil && isClosed(accessOf(home)) { // it has just been read
		lost.access[closedHome] = accessOf(home)
	}
	adopted.Entries = lost.access
	return Found{manifest, adopted, lost.findings()}, err
}

func (l homeLink) leadsTo(file File) bool {
	return file.Path == l.treePath || strings.HasPrefix(file.Path, l.treePath+"/")
}

// receiveFromHome follows links as the launcher does, but none that leaves the home directory:
// through one, the application's user could have root copy any file into a tree that it can read.
func receiveFromHome(root *os.Root, name, treePath string, intake *Intake, maxFiles int, lost *losses) error {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return cannotAdopt(root, name, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	lost.note(root, name, treePath, info)
	switch {
	case len(intake.uploads) >= maxFiles || strings.Count(treePath, "/") > maxPathDepth:
		return cannotAdopt(root, name, fmt.Errorf("there are more than %d files, or links that form a loop", maxFiles))
	case info.Mode().IsRegular():
		if err := CheckPath(treePath); err != nil {
			return err
		}
		return intake.Receive(treePath, file)
	case !info.IsDir() || treePath == AppJar:
		return cannotAdopt(root, name, errors.New("it is not a regular file"))
	}
	children, err := file.Readdirnames(-1)
	if len(children) == 0 && !slices.Contains(treeDirs(nil), treePath) {
		lost.emptyDirs = append(lost.emptyDirs, name)
	}
	for _, child := range children {
		if err == nil {
			err = receiveFromHome(root, name+"/"+child, treePath+"/"+child, intake, maxFiles, lost)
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
func (in *Intake) Rehearse(manifest Manifest, otherTree string) (string, error) {
	fsys := in.store.fs
	in.rehearsal = in.store.path("tmp", rand.Text())
	for _, dir := range treeDirs(manifest) {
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
