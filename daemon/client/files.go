package client

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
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
	// Layout is asked about a tree that is not a jar and lib/.
	Layout func() (api.LayoutOutput, error)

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
	// whole is the size of the file, and part is what this stands for if that is less.
	whole int64
	part  io.ReaderAt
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
	return f.Add(role, name, path)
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

// Add opens one file under that name.
func (f *Files) Add(role api.Role, name, path string) error {
	opened, info, err := digest.OpenRegular(path)
	if err != nil {
		return unreadable(err)
	}
	f.all = append(f.all, &file{role: role, name: name, size: info.Size(), whole: info.Size(), modified: info.ModTime(), File: opened})
	return nil
}

// checkUnchanged fails if a build has written to the file since it was opened.
func (f *file) checkUnchanged() error {
	if info, err := f.Stat(); err != nil || info.Size() != f.whole || !info.ModTime().Equal(f.modified) {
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

// addTreeDir opens the jars where the application jar belongs, and everything below the libraries' directory. Like the
// launcher, it follows links.
func (f *Files) addTreeDir(role api.Role, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return unreadable(err)
	}
	layout := api.LayoutOutput{Jar: release.AppJar, LibDir: "lib"}
	if f.Layout != nil && len(entries) > 0 && (!exists(filepath.Join(dir, "lib")) || !slices.ContainsFunc(entries, isApplication)) {
		if layout, err = f.Layout(); err != nil {
			return err
		}
	}
	before := len(f.all)
	if err := f.addLevel(role, dir, "", layout); err != nil {
		return err
	}
	added := f.all[before:]
	if len(added) == 1 && layout.LibDir == config.NoLibDir && added[0].isBootJar() {
		added[0].role = api.RoleBootJar // it is all that such a home has
	}
	if len(added) > 0 {
		return nil
	}
	if layout.LibDir == config.NoLibDir {
		return fault.New(codes.BadFile, "%s holds no application jar", dir).WithHint("a tree is laid out like the application's home, with %s", layout.Jar)
	}
	return fault.New(codes.BadFile, "%s holds neither an application jar nor %s/", dir, layout.LibDir).
		WithHint("a tree is laid out like the application's home, with %s and %s/", layout.Jar, layout.LibDir)
}

func partsOf(layout api.LayoutOutput) string {
	if layout.LibDir == config.NoLibDir {
		return "the application jar"
	}
	return "the application jar and " + layout.LibDir + "/"
}

func isApplication(entry fs.DirEntry) bool {
	return strings.HasSuffix(entry.Name(), ".jar") || strings.HasSuffix(entry.Name(), ".war")
}

// addLevel goes through one directory of a tree. The prefix is "" or ends in a slash.
func (f *Files) addLevel(role api.Role, top, prefix string, layout api.LayoutOutput) error {
	entries, err := os.ReadDir(filepath.Join(top, prefix))
	if err != nil {
		return unreadable(err)
	}
	jarPrefix, _ := path.Split(layout.Jar)
	for _, entry := range entries {
		name := prefix + entry.Name()
		switch local := filepath.Join(top, name); {
		case name == layout.LibDir:
			err = f.addDir(role, local, "lib", nil)
		case strings.HasPrefix(layout.Jar, name+"/") || strings.HasPrefix(layout.LibDir, name+"/"):
			err = f.addLevel(role, top, name+"/", layout)
		case prefix == jarPrefix && isApplication(entry):
			err = f.addSigned(role, entry.Name(), local)
		case !isSignature(local):
			f.leftOut = append(f.leftOut, fault.Finding{
				Code: codes.FileIgnored, Severity: fault.SeverityWarning, Path: name,
				Message: name + " is left out: a tree gives only " + partsOf(layout),
				Hint:    "if the application needs it, put it into its home, or ship it with --file",
			})
		}
		if err != nil {
			return err
		}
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
