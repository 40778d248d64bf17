package loader

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"oodrel/internal/lazy"
)

// maxClassPathBytes stays below what Linux allows one argument.
const maxClassPathBytes = 120 << 10

// Flat is a start without the launcher, from one class path on which each name has the same
// providers in the same order.
type Flat struct {
	Args []string
	// Front is how the class path begins: the application jar, then the stable jars that could move up.
	Front []string
	// Behind says for each of the other stable jars why it could not.
	Behind []string
}

// Flatten turns `java -jar` into a flat start, or says why none is known to be equal. All that
// loader.path leads to must lie in tree, which never changes. The start needs the ClassesJar.
func (r *Resolver) Flatten(l Launch, tree string, stable func(path string) bool) (Flat, error) {
	s, err := r.resolve(l)
	if err != nil {
		return Flat{}, err
	}
	option := slices.Index(l.Args, "-jar")
	if s.model.Launcher == LauncherNone || option < 0 || option+1 == len(l.Args) || l.Args[option+1] != s.model.Application {
		return Flat{}, errors.New("the application is not a jar that PropertiesLauncher starts")
	}
	startClass, err := s.startClass()
	if err != nil {
		return Flat{}, err
	}
	entries, err := s.entriesIn(tree)
	if err != nil {
		return Flat{}, err
	}
	flat, back, err := s.moveUp(entries, stable)
	if err != nil {
		return Flat{}, err
	}
	paths := slices.Concat(flat.Front, back)
	classPath := strings.Join(slices.Concat(paths[:1], rootOf(entries), paths[1:]), ":") + ":" + s.model.Application + ClassesSuffix
	if len(classPath) > maxClassPathBytes {
		return Flat{}, errors.New("the class path is too long for a command line")
	}
	flat.Args = slices.Concat(l.Args[:option], []string{"-cp", classPath, startClass}, l.Args[option+2:])
	l.Args = flat.Args
	return flat, r.confirm(l, paths)
}

// rootOf keeps a directory in front, where getResource("") must find it before a multi-release jar. A JVM takes no
// archive behind a directory, so this is a name that the kernel cannot follow, and that the class loader shortens as text.
func rootOf(entries []Entry) []string {
	if len(entries) == 0 || !entries[0].Dir {
		return nil
	}
	return []string{entries[0].Path + "/.absent/.."}
}

// onlyWithJar are the attributes that a JVM minds only in the jar after -jar.
var onlyWithJar = []string{"add-exports", "add-opens", "enable-native-access", "launcher-agent-class"}

// startClass fails if starting that class is not all that the launcher and -jar do.
func (s *resolution) startClass() (string, error) {
	for _, name := range []string{"loader.main", "loader.args", "loader.system"} {
		if values := s.settings(name); len(values) > 0 {
			return "", fmt.Errorf("%s is set (%s)", name, values[0].Origin)
		}
	}
	for _, name := range onlyWithJar {
		if _, set := s.applicationManifest().attributes[name]; set {
			return "", fmt.Errorf("the application's manifest has %s", name)
		}
	}
	for _, file := range s.manifests {
		if name, set := file.attributes["start-class"]; set {
			return s.fill("Start-Class", name), nil
		}
	}
	return "", errors.New("the application's manifest has no Start-Class")
}

// entriesIn returns what stands between the application jar and its own classes.
func (s *resolution) entriesIn(tree string) (entries []Entry, err error) {
	inTree := func(name string) bool { return strings.HasPrefix(path.Clean(name)+"/", tree+"/") }
	// The launcher would look again at each restart, and may then find something where there is nothing now.
	for _, written := range javaSplit(s.model.LoaderPath.Value) {
		if !inTree(written) {
			return nil, fmt.Errorf("loader.path has %q, which is no part of the release", written)
		}
	}
	for _, finding := range s.model.Findings {
		if finding.Code != deadEntry.code && finding.Code != malformedPom.code {
			return nil, errors.New(finding.Message)
		}
	}
	last := len(s.model.ClassPath) - 1
	for i, entry := range s.model.ClassPath {
		switch {
		case i == last && entry.Nested == bootClasses:
			return entries, nil
		case entry.From == "-javaagent", entry.Path == s.model.Application && (entry.Nested == "" || entry.Nested == bootClasses):
		case entry.Nested != "":
			return nil, fmt.Errorf("only the launcher can read %s inside %s", entry.Nested, path.Base(entry.Path))
		case entry.System || !inTree(entry.Path):
			return nil, fmt.Errorf("%s is on the class path, and is no part of the release", entry.Path)
		default:
			entries = append(entries, entry)
		}
	}
	return nil, errors.New("the application jar has no " + bootClasses)
}

// moveUp lets a stable jar pass the entries before it only if it shares no name with them.
func (s *resolution) moveUp(entries []Entry, stable func(string) bool) (flat Flat, back []string, err error) {
	own, err := s.namesIn(Entry{Path: s.model.Application})
	if err := cmp.Or(err, needsLauncher(own, bootClasses)); err != nil {
		return flat, nil, fmt.Errorf("the application jar: %w", err)
	}
	flat.Front = []string{s.model.Application}
	providers := map[string]string{}
	for _, entry := range entries {
		names, err := s.namesIn(entry)
		if err != nil {
			return flat, nil, fmt.Errorf("%s: %w", entry.Path, err)
		}
		if err := needsLauncher(names, ""); err != nil {
			return flat, nil, fmt.Errorf("%s: %w", path.Base(entry.Path), err)
		}
		if !entry.Dir && stable(entry.Path) {
			shared := slices.IndexFunc(names, func(name string) bool { return providers[name] != "" })
			if shared < 0 {
				flat.Front = append(flat.Front, entry.Path)
				continue
			}
			name := names[shared]
			flat.Behind = append(flat.Behind, fmt.Sprintf("%s shares /%s with %s", path.Base(entry.Path), name, path.Base(providers[name])))
		}
		back = append(back, entry.Path)
		for _, name := range names {
			if providers[name] == "" && !orderless().MatchString(name) {
				providers[name] = entry.Path
			}
		}
		if rootOf(entries) != nil {
			delete(providers, "")
		}
	}
	return flat, back, nil
}

// systemService matches the services that the JDK looks up with the system class loader, which sees nothing behind the launcher.
var systemService = lazy.Regexp(`^META-INF/services/java\.(lang|net|nio|time\.zone)\.`)

// needsLauncher fails if a name below root has another effect on the JVM's own class path.
func needsLauncher(names []string, root string) error {
	for _, name := range names {
		name, below := strings.CutPrefix(name, root)
		switch {
		case !below:
		case name == "org/springframework/boot/devtools/restart/Restarter.class":
			return errors.New("DevTools would take a start without the launcher for development")
		case systemService().MatchString(name):
			return fmt.Errorf("the JDK would begin to use its %s", path.Base(name))
		}
	}
	return nil
}

// orderless matches what unrelated jars have in common, and whose order decides nothing.
var orderless = lazy.Regexp(`^(` + strings.Join([]string{
	// What lies in these directories is compared name by name.
	`com|org|net|io|cn|de|dev|META-INF(/(maven|services|spring|versions))?|META-INF/maven/[^/]+`,
	// The application jar's comes first either way.
	`META-INF/MANIFEST\.MF`,
	// Spring Boot reads them all, and sorts the classes that they name.
	`META-INF/spring/org\.springframework\.boot\.autoconfigure\.AutoConfiguration\.imports`,
	// A JVM does not read these from a class path.
	`module-info\.class|META-INF/((?i:license|notice)(\.txt|\.md)?|(additional-)?spring-configuration-metadata\.json)`,
}, "|") + `)$`)

// namesIn lists all that a look-up can find, whichever Java release asks.
func (s *resolution) namesIn(entry Entry) (names []string, err error) {
	if entry.Dir {
		return namesBelow(s.files.host(entry.Real))
	}
	opened, info, err := s.files.open(s.files.stat(entry.Path))
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	archive, err := openZip(opened, info.Size())
	if err != nil {
		return nil, err
	}
	err = archive.each(func(raw []byte, _ zipEntry) {
		name := strings.TrimSuffix(string(raw), "/") // a look-up finds a directory without it too
		if versioned, found := strings.CutPrefix(name, "META-INF/versions/"); found {
			_, name, _ = strings.Cut(versioned, "/")
		}
		names = append(names, name)
	})
	return names, err
}

// namesBelow includes the root, "". A multi-release jar answers to that name too.
func namesBelow(dir string) ([]string, error) {
	names := []string{""}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)
		return err
	})
	return names, err
}

// confirm has the JVM's own rules read the class path: a Class-Path attribute or a colon in a name may make it another.
func (r *Resolver) confirm(l Launch, planned []string) error {
	model, err := r.Resolve(l)
	if err != nil {
		return err
	}
	for i, name := range planned {
		if i >= len(model.ClassPath) || model.ClassPath[i].Path != name {
			return fmt.Errorf("%s would not keep its place on a flat class path, for a manifest's Class-Path or a colon in a path", path.Base(name))
		}
	}
	return nil
}

// isFlat knows a start that Flatten has made by the two ends of its class path.
func (s *resolution) isFlat() bool {
	classPath, _ := s.command.property(classPathProperty)
	application, _, _ := strings.Cut(classPath, ":")
	return strings.HasSuffix(classPath, ":"+application+ClassesSuffix)
}

func (s *resolution) launchFlat() {
	classPath, _ := s.command.property(classPathProperty)
	application, _, _ := strings.Cut(classPath, ":")
	s.model.Launcher, s.model.Home, s.model.Application = LauncherFlat, s.files.dir, s.files.absolute(application)
	s.model.LoaderPath, _ = s.setting("loader.path")
	for i, entry := range s.model.ClassPath {
		if entry.Path == s.model.Application+ClassesSuffix {
			s.model.ClassPath[i].Identity = Identity{} // by its name it would pass for a second application jar
		}
	}
}
