package javac

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

const targetName = "target"

// declaredModules returns the one module of a project that Maven does not describe.
func declaredModules(p Project) ([]module, error) {
	var r run
	m := module{Configs: []string{filepath.Join(p.Dir, lombokConfig)}}
	for _, source := range sourceDirs(p) {
		root := resolve(p.Dir, source)
		files := walk(root, p.foreign)
		r.Roots = append(r.Roots, root)
		r.Sources = append(r.Sources, filter(files, isJava)...)
		m.Configs = append(m.Configs, filter(files, isConfig)...)
	}
	if len(r.Sources) == 0 && !exists(filepath.Join(p.outputRoot(), targetName, "classes")) {
		return nil, fault.New(codes.NoSources, "there is no Java source in %s", strings.Join(r.Roots, ", ")).
			WithHint("name the directory that holds pom.xml or the sources, or correct the project's sources")
	}
	slices.Sort(r.Sources)
	r.Sources = slices.Compact(r.Sources)

	jars, err := classPath(p)
	if err != nil {
		return nil, err
	}
	classes := filepath.Join(p.outputRoot(), targetName, "classes")
	generated := filepath.Join(p.outputRoot(), targetName, "generated-sources", "annotations")
	// The classes lead the path as they do for Maven; an empty path would mean the working directory.
	search := strings.Join(append([]string{classes}, jars...), string(filepath.ListSeparator))
	// Of two options the later wins, so the project may change all but the place of the classes.
	r.Options = slices.Concat([]string{"-encoding", "UTF-8", "-classpath", search, "-s", generated}, p.Options, []string{"-d", classes})
	m.Outputs, m.Runs = []string{classes, generated}, []run{r}
	return []module{m}, nil
}

func sourceDirs(p Project) []string {
	if len(p.Sources) > 0 {
		return p.Sources
	}
	for _, usual := range []string{"src/main/java", "src"} {
		if isDir(filepath.Join(p.Dir, usual)) {
			return []string{usual}
		}
	}
	return []string{"."}
}

func classPath(p Project) (paths []string, err error) {
	globs := p.ClassPath
	if len(globs) == 0 && len(p.Sources) == 0 {
		globs = []string{"lib/**/*.jar"}
	}
	for _, glob := range globs {
		// Split first, so that brackets in the workspace's own name are no pattern.
		base, pattern := doublestar.SplitPattern(filepath.Clean(glob))
		base = resolve(p.Dir, base)
		matches, err := doublestar.Glob(os.DirFS(base), pattern)
		if err != nil {
			return nil, fault.New(codes.BadClassPath, "the class path entry %q: %w", glob, err).
				WithHint("write a path or a pattern such as lib/**/*.jar")
		}
		slices.Sort(matches)
		for _, match := range matches {
			paths = append(paths, filepath.Join(base, match))
		}
	}
	return paths, nil
}

const lombokConfig = "lombok.config"

func isConfig(path string) bool { return filepath.Base(path) == lombokConfig }
