package config

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"oodrel/release"
)

// NoLibDir is the lib_dir of an application that has only its jar.
const NoLibDir = "none"

// DefaultLoaderPath has the three layers.
func DefaultLoaderPath(libDir string) []string {
	if libDir == NoLibDir {
		return []string{}
	}
	return []string{libDir + "/", libDir + "/domain", libDir + "/biz"}
}

// Layout says what a release stands for in the home.
func (a *App) Layout() release.Home {
	home := release.Home{Dir: a.Home, Jar: a.Jar, Shipped: a.ShippedFiles}
	if a.LibDir != NoLibDir {
		home.Lib = cmp.Or(a.LibDir, "lib")
	}
	return home
}

// InRelease tells whether a loader.path entry leads into the release, and to which path in its tree.
func (a *App) InRelease(entry string) (treePath string, managed bool) {
	inHome, lib := a.inHome(entry), a.Layout().Lib
	if lib == "" || !Within(inHome, lib) {
		return inHome, false
	}
	return "lib" + inHome[len(lib):], true
}

func (a *App) inHome(name string) string {
	return strings.TrimPrefix(path.Clean(strings.TrimSpace(name)), a.Home+"/")
}

// Ships reports a file that travels with the releases. The name is absolute, or starts at the home.
func (a *App) Ships(name string) bool { return slices.Contains(a.ShippedFiles, a.inHome(name)) }

// IsJar reports an entry of class_path that is the application jar.
func (a *App) IsJar(entry string) bool { return a.inHome(entry) == a.Jar }

func isPathInHome(name string) bool {
	return fs.ValidPath(name) && release.CheckPath(release.ShippedDir+name) == nil
}

func (a *App) checkLayout(check checks) {
	lib := a.Layout().Lib
	check.require(isPathInHome(a.Jar) && (lib == "" || !Within(lib, a.Jar)), "jar", "must be a file's path in home, such as app.jar or target/app.jar, not %q", a.Jar)
	check.require(isPathInHome(a.LibDir), "lib_dir", "must be a directory's path in home, such as libs, or %s; not %q", NoLibDir, a.LibDir)
	manages := func(entry string) bool { _, managed := a.InRelease(entry); return managed }
	check.require(lib == "" || len(a.LoaderPath) == 0 || slices.ContainsFunc(a.LoaderPath, manages),
		"loader_path", "needs an entry at or below %s/, or no release would be loaded; for a jar that has its libraries in it, set lib_dir to %s", lib, NoLibDir)
	for _, entry := range a.LoaderPath {
		check.require(strings.TrimSpace(entry) != "" && !strings.Contains(entry, ","), "loader_path", "write each entry as an item of its own, not %q", entry)
	}
	check.require(!strings.HasPrefix(a.MainClass, "-") && !strings.ContainsAny(a.MainClass, " /@"), "main_class", "must be a class's name, not %q", a.MainClass)
	if a.ClassPath != nil {
		check.require(a.MainClass != "", "class_path", "needs main_class")
		check.require(slices.ContainsFunc(a.ClassPath, a.IsJar), "class_path", "must have %s", a.Jar)
	}
	for _, entry := range a.ClassPath {
		check.require(a.IsJar(entry) || (!manages(entry) && !strings.Contains(entry, ":")), "class_path", "%q has a colon, or belongs in loader_path", entry)
	}
	for i, name := range a.ShippedFiles {
		overlaps := func(other string) bool { return other != "" && (Within(name, other) || Within(other, name)) }
		check.require(isPathInHome(name), "shipped_files", "%q must be a file's path in home, such as config/application-prod.yml", name)
		check.require(!slices.ContainsFunc(append([]string{a.Jar, lib}, a.ShippedFiles[:i]...), overlaps), "shipped_files", "%q is part of a release already", name)
	}
	check.require(a.Run == nil || !a.Ships(a.Run.EnvFile), "shipped_files", "cannot have run.env_file, which belongs to the host")
}

// OwnOption names an option of the JVM that oodrel sets itself, and what from. It returns "" for any other.
func OwnOption(option string) (name, from string) {
	name = release.OptionName(option)
	from = map[string]string{
		"-Dloader.path": "loader_path", "-Dloader.home": "home", "-Dserver.port": "run.port", "-Dooder.biz.expect": "the release", "-jar": "jar",
	}[name]
	if from == "" {
		return "", ""
	}
	return name, from
}
