package client

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/internal/tempdir"
	"oodrel/internal/text"
	"oodrel/release"
)

// Files are the open files of one prepare. The client reads them with its own user's rights.
type Files struct {
	// MavenSettings names a settings.xml in place of the user's own.
	MavenSettings string

	all        []*file
	signatures []api.Signature
	leftOut    []fault.Finding
	resolved   []fault.Finding
	temporary  []string
}

type file struct {
	role     api.Role
	name     string
	size     int64
	modified time.Time
	*os.File
}

// Source is where one file lies, and what it is to a release.
type Source struct {
	Role       api.Role
	Name, Path string
}

// All lists the files.
func (f *Files) All() (sources []Source) {
	for _, file := range f.all {
		sources = append(sources, Source{file.role, file.name, file.Name()})
	}
	return sources
}

// Findings say what coordinates were resolved to, and what lies at the top of a tree and is not sent.
func (f *Files) Findings() []fault.Finding { return slices.Concat(f.resolved, f.leftOut) }

// Close closes the files, and removes those that were unpacked or downloaded.
func (f *Files) Close() {
	for _, file := range f.all {
		file.Close()
	}
	for _, dir := range f.temporary {
		tempdir.Remove(dir)
	}
}

// AddJar opens a jar for one layer, or those that a pattern matches if the shell has not expanded it. See also Locate.
func (f *Files) AddJar(role api.Role, jar string) error {
	pattern, err := f.Locate(jar)
	if err != nil {
		return err
	}
	paths, _ := filepath.Glob(pattern) // what is no pattern is a name
	if len(paths) == 0 || exists(pattern) {
		paths = []string{pattern}
	}
	for _, path := range paths {
		if err := f.addSigned(role, filepath.Base(path), path); err != nil {
			return err
		}
		if err := release.CheckJarName(filepath.Base(path)); err != nil {
			return err
		}
	}
	return nil
}

// addSigned also takes the signature that lies beside the file, if there is one.
func (f *Files) addSigned(role api.Role, name, path string) error {
	if exists(path + release.SignatureSuffix) {
		signature, err := text.ReadFile(path + release.SignatureSuffix)
		if err != nil {
			return unreadable(err)
		}
		f.signatures = append(f.signatures, api.Signature{Name: name, Text: signature})
	}
	return f.add(role, name, path)
}

// isSignature reports a file that travels with the one that it signs.
func isSignature(path string) bool {
	signed, suffixed := strings.CutSuffix(path, release.SignatureSuffix)
	return suffixed && exists(signed)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (f *Files) add(role api.Role, name, path string) error {
	opened, info, err := digest.OpenRegular(path)
	if err != nil {
		return unreadable(err)
	}
	f.all = append(f.all, &file{role: role, name: name, size: info.Size(), modified: info.ModTime(), File: opened})
	return nil
}

// checkUnchanged fails if a build has written to the file since it was opened.
func (f *file) checkUnchanged() error {
	if info, err := f.Stat(); err != nil || info.Size() != f.size || !info.ModTime().Equal(f.modified) {
		return f.changed()
	}
	return nil
}

func (f *file) changed() error {
	return fault.New(codes.FileChanged, "%s changed while it was being sent", f.Name()).WithHint("wait for the build to end, then send it again")
}

func unreadable(err error) error {
	return fault.New(codes.BadFile, "%w", err).WithHint("check the path; nothing was changed")
}

// addTreeDir opens the jars at the top of a directory, and everything below its lib/. Like the
// launcher, it follows links.
func (f *Files) addTreeDir(role api.Role, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return unreadable(err)
	}
	before := len(f.all)
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case entry.Name() == "lib":
			err = f.addDir(role, path, "lib", nil)
		case strings.HasSuffix(entry.Name(), ".jar") || strings.HasSuffix(entry.Name(), ".war"):
			err = f.addSigned(role, entry.Name(), path)
		case !isSignature(path):
			f.leftOut = append(f.leftOut, fault.Finding{
				Code: codes.FileIgnored, Severity: fault.SeverityWarning, Path: entry.Name(),
				Message: entry.Name() + " is left out: a release holds only the application jar and lib/",
				Hint:    "if the application needs it, put it into its home; below lib/ it is shipped, and on the class path",
			})
		}
		if err != nil {
			return err
		}
	}
	if len(f.all) == before {
		return fault.New(codes.BadFile, "%s holds neither an application jar nor lib/", dir).WithHint("a tree is app.jar, lib/, lib/domain/ and lib/biz/")
	}
	return nil
}

func (f *Files) addDir(role api.Role, dir, name string, above []fs.FileInfo) error {
	info, err := os.Stat(dir)
	if err != nil {
		return unreadable(err)
	}
	if slices.ContainsFunc(above, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }) {
		return unreadable(errors.New(dir + " is a link to a directory above it"))
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return unreadable(err)
	}
	for _, entry := range entries {
		path, treePath := filepath.Join(dir, entry.Name()), name+"/"+entry.Name()
		if target, statErr := os.Stat(path); statErr == nil && target.IsDir() {
			err = f.addDir(role, path, treePath, append(above, info))
		} else if isSignature(path) {
			continue
		} else if err = release.CheckPath(treePath); err == nil {
			err = f.addSigned(role, treePath, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
