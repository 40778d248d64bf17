package gate

import (
	"cmp"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"oodrel/loader"
	"oodrel/loader/classfile"
	"oodrel/release"
)

// library holds the jars of one check. A jar that both releases have is opened and read once.
type library struct {
	cache *cache
	jars  map[string]*jar
	// shapes counts the parsed classes that the jars hold.
	shapes int
}

// maxShapes bounds memory at about 100 MB. Past it, classes are parsed again.
const maxShapes = 12_000

func (l *library) close() {
	for _, j := range l.jars {
		if j.file != nil {
			j.file.Close()
		}
	}
}

func (l *library) remember(c *class) {
	l.shapes++
	if l.shapes > maxShapes {
		for _, j := range l.jars {
			j.shapes = nil
		}
		l.shapes = 0
	}
	if c.jar.shapes == nil {
		c.jar.shapes = map[string]*class{}
	}
	c.jar.shapes[c.Name] = c
}

// add returns the jar that is known under that place and key, if any is.
func (l *library) add(j *jar) *jar {
	if l.jars == nil {
		l.jars = map[string]*jar{}
	}
	name := j.path + "\x00" + j.key + "\x00" + j.loose
	if l.jars[name] == nil {
		l.jars[name] = j
	}
	return l.jars[name]
}

func (l *library) fromTree(tree Tree, file release.File, loose string) *jar {
	return l.add(&jar{
		path: file.Path, key: file.SHA256, layer: file.Layer(), Identity: file.Identity, loose: loose, ownCode: file.OwnCode(),
		open: func() (*os.File, error) { return tree.Open(file) },
	})
}

// index reads the directories of the jars that the cache does not know.
func (l *library) index(jars []*jar) {
	var unread []*jar
	for _, j := range jars {
		switch {
		case j.index != nil:
		case j.loose != "":
			j.index = &index{}
			if strings.HasSuffix(j.loose, ".class") {
				j.packages = map[string]bool{classfile.PackageOf(j.loose): true}
			}
		default:
			j.index = l.cache.indexes.get(j.key)
			if j.index != nil {
				continue
			}
			j.index = &index{}
			if j.parent != nil {
				_, _ = j.parent.openArchive() // here, so that the workers only read it; openArchive reports a failure
			}
			unread = append(unread, j)
		}
	}
	// The reading begins only now, since two entries of the loader path may list one jar.
	var reading errgroup.Group
	reading.SetLimit(runtime.GOMAXPROCS(0))
	for _, j := range unread {
		reading.Go(func() error { l.read(j); return nil })
	}
	_ = reading.Wait() // each jar keeps its own failure
}

func (l *library) read(j *jar) {
	archive, err := j.openArchive()
	if err != nil {
		return
	}
	found, err := readIndex(archive, j.root)
	j.err = err
	if err != nil {
		return
	}
	for i, nested := range found.nested {
		found.nested[i].identity = loader.NameIdentity(nested.name)
		if inner, err := archive.Nested(nested.member); err == nil { // else it is reported when it is indexed
			found.nested[i].identity, _ = inner.Identity(path.Base(nested.name))
		}
	}
	j.index = found
	l.cache.indexes.put(j.key, found)
}

// classPath lays a release out in the launcher's order.
func (l *library) classPath(tree Tree, in Input, system *system) *classPath {
	c := &classPath{tree: tree, files: l, system: system, packages: map[string][]*jar{}}
	byPath := map[string]release.File{}
	for _, file := range tree.Files {
		byPath[file.Path] = file
	}
	if len(byPath) == 0 {
		return c
	}
	app := l.fromTree(tree, byPath[release.AppJar], "")
	app.liesAt = in.JarInLib
	l.index([]*jar{app})
	launcher := loader.LauncherNew
	if app.classic {
		launcher = loader.LauncherClassic
	}
	listed := []*jar{app}
	c.mainClass = cmp.Or(in.MainClass, strings.TrimSpace(app.attributes[mainClass]))
	for _, entry := range in.LoaderPath {
		if c.readsLoaderPath() {
			listed = append(listed, l.expand(tree, entry, launcher)...)
		}
	}
	l.index(listed)
	seen := map[*jar]bool{}
	var follow func(j *jar)
	follow = func(j *jar) {
		if seen[j] {
			return
		}
		seen[j], c.jars = true, append(c.jars, j)
		for _, name := range classPathOf(j) {
			if file, found := byPath[name]; found && !j.foreign && loader.IsArchive(name) {
				pulled := l.fromTree(tree, file, "")
				l.index([]*jar{pulled})
				follow(pulled)
			}
		}
	}
	for _, j := range listed {
		follow(j)
	}
	c.application, c.jars = app, append(c.jars, l.inside(app, tree, byPath)...)
	for _, j := range c.jars {
		for name := range j.packages {
			c.packages[name] = append(c.packages[name], j)
		}
	}
	return c
}

// expand lists what one entry of loader.path adds: the loose files of a directory, then its archives.
func (l *library) expand(tree Tree, entry PathEntry, launcher loader.Launcher) (jars []*jar) {
	archives := map[string]*jar{}
	var names []string
	take := func(name string, add func(loose string) *jar) {
		switch {
		case name == "":
			jars = append(jars, add(""))
		case loader.IsArchive(name):
			archives[name], names = add(""), append(names, name)
		default:
			jars = append(jars, add(name))
		}
	}
	directory := strings.TrimSuffix(entry.Path, "/*")
	for _, file := range entry.Outside {
		take(file.Name, func(loose string) *jar {
			return l.add(&jar{path: path.Join(directory, file.Name), key: file.Key, layer: release.Platform, foreign: true, loose: loose, open: file.Open})
		})
	}
	for _, file := range tree.Files {
		if name, below := strings.CutPrefix(file.Path, directory); below && (strings.HasPrefix(name, "/") || (name == "" && loader.IsArchive(file.Path))) {
			take(strings.TrimPrefix(name, "/"), func(loose string) *jar { return l.fromTree(tree, file, loose) })
		}
	}
	for _, name := range loader.ScanOrder(names, launcher) {
		jars = append(jars, archives[name])
	}
	return jars
}

// inside lists BOOT-INF/classes and BOOT-INF/lib.
func (l *library) inside(app *jar, tree Tree, byPath map[string]release.File) (jars []*jar) {
	for _, nested := range app.recipe.Libraries {
		jars = append(jars, l.fromTree(tree, byPath[release.NestedPath(nested)], ""))
	}
	part := func(name string) *jar {
		return &jar{path: app.path + "!/" + name, key: app.key + "!/" + name, layer: release.Platform, parent: app}
	}
	for _, nested := range app.nested {
		inner := part(nested.name)
		inner.member, inner.Identity = &nested.member, nested.identity
		jars = append(jars, l.add(inner))
	}
	if app.hasBootClasses {
		classes := part(strings.TrimSuffix(bootClasses, "/"))
		classes.root, classes.ownCode = bootClasses, app.ownCode
		jars = slices.Insert(jars, 0, l.add(classes))
	}
	l.index(jars)
	return jars
}
