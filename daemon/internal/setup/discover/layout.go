package discover

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/loader"
)

// isBootApplication reports a start through one of Spring Boot's launchers, or from a jar whose Class-Path has Spring Boot.
func isBootApplication(model *loader.Model) bool {
	return model.Launcher != loader.LauncherNone || slices.ContainsFunc(model.ClassPath, func(entry loader.Entry) bool {
		return entry.Nested != "" || (entry.From == model.Application && entry.Identity.Artifact == "spring-boot")
	})
}

func hasNestedJars(model *loader.Model) bool {
	return slices.ContainsFunc(model.ClassPath, func(entry loader.Entry) bool {
		return entry.Path == model.Application && entry.Nested != "" && !entry.Dir
	})
}

// loaderPath returns the entries as they are written.
func (in *installation) loaderPath() []string {
	entries := []string{}
	for entry := range strings.SplitSeq(in.model.LoaderPath.Value, ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (in *installation) absolute(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(in.launch.Dir, name)
}

// inHome returns "" for what is not below the home, under its name or its real path.
func (in *installation) inHome(name string) string {
	real, _ := filepath.EvalSymlinks(in.Home) // it has been looked at
	for _, home := range []string{in.Home, real} {
		if rest, below := strings.CutPrefix(in.absolute(name), home+"/"); below {
			return rest
		}
	}
	return ""
}

// libraryDirs counts the jars that the application takes from each directory that it names.
func (in *installation) libraryDirs() map[string]int {
	dirs := map[string]int{}
	for _, entry := range in.loaderPath() {
		dir := in.absolute(strings.TrimSuffix(entry, "*"))
		if loader.IsArchive(dir) || slices.Contains([]string{"biz", "domain"}, filepath.Base(dir)) {
			dir = filepath.Dir(dir)
		}
		dirs[dir] = 0
	}
	for _, entry := range in.model.ClassPath {
		if entry.From == in.model.Application && !entry.Dir {
			dirs[filepath.Dir(entry.Path)] = 0
		}
	}
	for dir := range dirs {
		for _, entry := range in.model.ClassPath {
			if !entry.Dir && entry.Nested == "" && config.Within(entry.Path, dir) {
				dirs[dir]++
			}
		}
	}
	return dirs
}

// homeOfProcess is the directory of the jar, or the one above it if the JVM runs there or has libraries there.
func (in *installation) homeOfProcess() string {
	beside := filepath.Dir(in.model.Application)
	above := filepath.Dir(beside)
	if _, named := in.jarIn(in.launch.Dir); named || (above == in.launch.Dir && above != "/") {
		return in.launch.Dir
	}
	for dir := range in.libraryDirs() {
		if filepath.Dir(dir) == above && above != "/" {
			return above
		}
	}
	return beside
}

// jarIn prefers the name on the command line, which may be a link to a versioned file.
func (in *installation) jarIn(dir string) (name string, found bool) {
	application, _ := os.Stat(in.model.Application) // then nothing is the same file
	for _, arg := range slices.Concat(in.launch.Args[1:], []string{in.model.Application}) {
		if named, err := os.Stat(filepath.Join(dir, filepath.Base(arg))); err == nil && os.SameFile(named, application) {
			return filepath.Base(arg), true
		}
	}
	return "", false
}

func (in *installation) describeLayout() error {
	if info, err := os.Stat(in.model.Application); err != nil || info.IsDir() {
		return cannotDescribe("%s is not a packed application jar", in.model.Application)
	}
	if !isBootApplication(in.model) {
		return cannotDescribe("%s is started by neither JarLauncher nor PropertiesLauncher, and has no Spring Boot on its Class-Path", in.model.Application).
			WithHint("build it as an executable jar, with spring-boot-maven-plugin or Gradle's bootJar")
	}
	jar, found := in.jarIn(in.Home)
	if !found {
		jar = in.inHome(in.model.Application)
	}
	if jar == "" {
		return cannotDescribe("%s does not lie in %s", in.model.Application, in.Home).WithHint("name a directory that holds the jar")
	}
	in.app = app{Home: in.Home, Jar: jar}
	in.describeLibraries()
	in.describeMainClass()
	return nil
}

func (in *installation) describeLibraries() {
	libDir, entries := in.libDir(), in.loaderPath()
	_, noLib := os.Stat(filepath.Join(in.Home, "lib"))
	unsaid := in.model.Launcher != loader.LauncherNone && in.model.LoaderPath.Source == loader.SourceNone
	if unsaid && (!hasNestedJars(in.model) || (in.PID == 0 && noLib == nil)) {
		in.note(fault.SeverityWarning, codes.LoaderPathGuessed, "correct loader_path if the application is started with another",
			"nothing says what loader.path is, so the usual one is assumed")
		libDir, entries = "lib", config.DefaultLoaderPath("lib")
	}
	if libDir != "lib" {
		in.app.LibDir = libDir
	}
	if libDir != config.NoLibDir || len(entries) > 0 {
		in.app.LoaderPath = new(in.fromHome(entries))
	}
}

// fromHome keeps the meaning of relative paths, for a JVM that runs elsewhere.
func (in *installation) fromHome(entries []string) []string {
	for i, entry := range entries {
		if _, err := os.Stat(in.absolute(strings.TrimSuffix(entry, "*"))); err == nil && !filepath.IsAbs(entry) && in.runsElsewhere() {
			entries[i] = in.absolute(entry)
		}
	}
	return entries
}

// libDir is lib/ if the application names that. Else it is the directory in the home that gives the most jars, or is named for them.
func (in *installation) libDir() string {
	counts := in.libraryDirs()
	best, most := config.NoLibDir, 0
	for _, dir := range slices.Sorted(maps.Keys(counts)) {
		name, count := in.inHome(dir), 2*counts[dir]
		if slices.Contains([]string{"libs", "plugins"}, name) {
			count++
		}
		if config.Within(name, "lib") {
			return "lib"
		}
		if name != "" && count > most {
			best, most = name, count
		}
	}
	return best
}

func isClassPathOption(word string) bool {
	return slices.Contains([]string{"-cp", "-classpath", "--class-path"}, word)
}

func isLauncher(word string) bool {
	return strings.HasPrefix(word, "org.springframework.boot.loader.") && strings.HasSuffix(word, "Launcher")
}

func (in *installation) describeMainClass() {
	args := in.launch.Args
	option, main := slices.IndexFunc(args, isClassPathOption), slices.IndexFunc(args, isLauncher)
	if option < 0 || main < option {
		return
	}
	in.app.MainClass = args[main]
	if entries := filepath.SplitList(args[option+1]); len(entries) > 1 {
		in.app.ClassPath = in.fromHome(entries)
	}
}
