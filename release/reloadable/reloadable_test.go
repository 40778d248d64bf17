package reloadable

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/digest"
	"oodrel/internal/fixture"
	"oodrel/release"
)

// sources has each class by its name, with what follows `public class NAME`.
var sources = map[string]string{
	"org.springframework.boot.SpringApplication":     `{ lib.used.Used used; String optional = "lib.optional.Maybe"; }`,
	"org.springframework.context.ApplicationContext": `{}`,
	"lib.used.Used":                  `{ java.util.List<lib.deep.Deep> deep; public static int limit; String forbidden = "lib.apart.Apart"; }`,
	"lib.used.Holder":                `{ static org.springframework.context.ApplicationContext context; }`,
	"lib.used.Patch":                 `{}`,
	"lib.deep.Deep":                  `{}`,
	"lib.apart.Apart":                `{ static org.springframework.context.ApplicationContext context; lib.used.Used used; }`,
	"lib.driver.Driver":              `{ lib.apart.Apart adapter; }`,
	"org.apache.shiro.SecurityUtils": `{}`,
	"acme.tax.SetsALibrary":          `{ static { lib.used.Used.limit = 1; } }`,
	"lib.optional.Maybe":             `{}`,
	"lib.optional.Unnamed":           `{}`,
	"acme.tax.Plain":                 `{ String zone() { return java.util.TimeZone.getDefault().getID() + System.getProperty("a"); } }`,
	"acme.tax.Pooled":                `{ Object pool = java.util.concurrent.Executors.newCachedThreadPool(task -> new Thread(task, "a")); }`,
	"acme.tax.Looping":               `{ void start() { new Thread(() -> {}).start(); } }`,
	"acme.tax.Timed":                 `{ Object timer = java.util.concurrent.Executors.newSingleThreadScheduledExecutor(); }`,
	"acme.tax.SetsAZone":             `{ static { java.util.TimeZone.setDefault(null); } }`,
	"acme.tax.SetsAProperty":         `{ java.util.function.BiFunction<String, String, String> set = System::setProperty; }`,
	"acme.tax.PutsAProperty":         `{ void set() { System.getProperties().put("a", "b"); } }`,
	"acme.tax.Polls":                 `{ Object later = java.util.concurrent.CompletableFuture.delayedExecutor(2, null); }`,
	"acme.tax.Spools": `{ java.io.File file; void begin() { file.delete(); }
		@jakarta.annotation.PreDestroy void end() { tidy(); } void tidy() { Runnable later = () -> file.delete(); } }`,
	"acme.tax.Closes": `{ java.util.concurrent.ExecutorService pool; java.io.File file; void tidy() { file.delete(); System.getProperties().list(System.out); }
		@jakarta.annotation.PreDestroy void end() { pool.shutdown(); System.out.println("bye " + file.getName()); } }`,
	"acme.tax.Disposed": ` implements org.springframework.beans.factory.DisposableBean { public void destroy() { new Closes().tidy(); } }`,
	"acme.tax.Listens":  `{ void on(org.springframework.context.event.ContextClosedEvent event) { new Closes().tidy(); } }`,
}

// declarations are whole, after their package.
var declarations = map[string]string{
	"jakarta.annotation.PreDestroy":                        `@java.lang.annotation.Retention(java.lang.annotation.RetentionPolicy.RUNTIME) public @interface PreDestroy {}`,
	"org.springframework.beans.factory.DisposableBean":     `public interface DisposableBean { void destroy(); }`,
	"org.springframework.context.event.ContextClosedEvent": `public class ContextClosedEvent {}`,
}

// tree has the entries of each jar: a class by its name, or a resource as NAME=CONTENT. Any other file is its first entry.
type tree map[string][]string

const driversPOM = "<project><dependencies><dependency><artifactId>apart</artifactId><scope>provided</scope></dependency></dependencies></project>"

var base = tree{
	release.AppJar:      {"META-INF/MANIFEST.MF=Manifest-Version: 1.0\n"},
	"lib/spring.jar":    {"org.springframework.boot.SpringApplication", "org.springframework.context.ApplicationContext"},
	"lib/used.jar":      {"lib.used.Used"},
	"lib/deep.jar":      {"lib.deep.Deep"},
	"lib/apart.jar":     {"lib.apart.Apart", "META-INF/services/javax.ws.rs.ext.Providers=lib.apart.Apart"},
	"lib/driver.jar":    {"lib.driver.Driver", "META-INF/services/java.sql.Driver=lib.driver.Driver", "META-INF/maven/lib/driver/pom.xml=" + driversPOM},
	"lib/biz/tax-1.jar": {"acme.tax.Plain", "logback-spring.xml=one"},
}

func (t tree) with(file string, entries ...string) tree {
	next := maps.Clone(t)
	next[file] = entries
	if len(entries) == 0 {
		delete(next, file)
	}
	return next
}

type store struct {
	t            *testing.T
	dir, classes string
}

func newStore(t *testing.T) store {
	dir := t.TempDir()
	all := maps.Clone(declarations)
	for name, body := range sources {
		all[name] = "public class " + path.Ext(name)[1:] + body
	}
	for name, declaration := range all {
		inPackage, class := path.Split(strings.ReplaceAll(name, ".", "/"))
		source := "package " + strings.TrimSuffix(name, "."+class) + "; " + declaration
		fixture.WriteFile(t, filepath.Join(dir, inPackage, class+".java"), []byte(source))
	}
	return store{t, t.TempDir(), fixture.Compile(t, dir)}
}

func (s store) open(file release.File) (*os.File, error) { return os.Open(s.dir + "/" + file.SHA256) }

func (s store) entry(text string) fixture.Entry {
	if name, content, isResource := strings.Cut(text, "="); isResource {
		return fixture.Entry{Name: name, Data: []byte(content)}
	}
	name := strings.ReplaceAll(text, ".", "/") + ".class"
	return fixture.Entry{Name: name, Data: fixture.ReadFile(s.t, s.classes+"/"+name)}
}

func (s store) manifest(files tree) release.Manifest {
	var listed []release.File
	for name, texts := range files {
		data := []byte(texts[0])
		if path.Ext(name) == ".jar" {
			var entries []fixture.Entry
			for _, text := range texts {
				entries = append(entries, s.entry(text))
			}
			data = fixture.Zip(s.t, entries...)
		}
		listed = append(listed, release.File{Path: name, SHA256: digest.Bytes(data), Size: int64(len(data))})
		fixture.WriteFile(s.t, s.dir+"/"+digest.Bytes(data), data)
	}
	manifest, err := release.NewManifest(listed)
	require.NoError(s.t, err)
	return manifest
}

func TestSpringAndAllThatItLeadsToIsShared(t *testing.T) {
	s := newStore(t)
	libraries, err := ReadLibraries(s.manifest(base), s.open)
	require.NoError(t, err)
	shared := []string{"lib.deep", "lib.driver", "lib.used", "org.springframework.boot", "org.springframework.context"}
	assert.Equal(t, shared, slices.Sorted(maps.Keys(libraries.Packages)))
	assert.Equal(t, libraries, Unmarshal(libraries.Marshal()))
	assert.Equal(t, Key(s.manifest(base)), Key(s.manifest(base.with("lib/biz/tax-1.jar"))))
	assert.NotEqual(t, Key(s.manifest(base)), Key(s.manifest(base.with("lib/apart.jar"))))
}

func TestWhatTheFilesShowTakesANewJVM(t *testing.T) {
	const added, tax = "lib/biz/new.jar", "lib/biz/tax-1.jar"
	holding, looping := base.with("lib/used.jar", "lib.used.Used", "lib.used.Holder"), base.with(added, "acme.tax.Looping")
	tied, bare := base.with("lib/apart.jar", "META-INF/MANIFEST.MF=Class-Path: biz/tax-1.jar\n"), base.with("lib/spring.jar")
	keeping := base.with("lib/used.jar", "lib.used.Used", "org.apache.shiro.SecurityUtils")
	spooling, polling := base.with(added, "acme.tax.Spools"), base.with(added, "acme.tax.Polls")
	s := newStore(t)
	for _, c := range []struct {
		from, to tree
		why      string
	}{
		{base, base.with(added, "acme.tax.Pooled", "lib.optional.Unnamed", "META-INF/services/acme.tax.Plain=acme.tax.Pooled"), ""},
		{base, base.with(tax).with("lib/domain/moved.jar", "logback-spring.xml=one"), ""},
		{looping, looping.with("lib/biz/other.jar", "acme.tax.Pooled"), ""},
		{base, base.with("lib/apart.jar"), "the platform layer changes (lib/apart.jar)"},
		{base, looping, "acme.tax.Looping, in new.jar, has a thread or a port of its own (java.lang.Thread.<init>)"},
		{looping, base, "acme.tax.Looping, in new.jar, has a thread"},
		{base, base.with(added, "acme.tax.Timed"), "acme.tax.Timed, in new.jar, has a thread"},
		{base, base.with(added, "acme.tax.SetsAZone"), "changes the whole JVM (java.util.TimeZone.setDefault)"},
		{base, base.with(added, "acme.tax.SetsAProperty"), "changes the whole JVM (java.lang.System.setProperty)"},
		{base, base.with(added, "acme.tax.PutsAProperty"), "changes the whole JVM (java.lang.System.getProperties)"},
		{base, base.with(added, "acme.tax.Closes"), ""},
		{spooling, spooling.with("lib/biz/other.jar", "acme.tax.Pooled"), "acme.tax.Spools, in new.jar, does work at its end that would come after the new code's start (java.io.File.delete)"},
		{spooling, base, "acme.tax.Spools, in new.jar, does work at its end"},
		{base, base.with(added, "acme.tax.Disposed"), "does work at its end that would come after the new code's start (acme.tax.Closes.tidy)"},
		{base, base.with(added, "acme.tax.Listens"), "acme.tax.Listens, in new.jar, does work at its end"},
		{polling, polling.with("lib/biz/other.jar", "acme.tax.Pooled"), "acme.tax.Polls, in new.jar, delays a task"},
		{base, base.with(added, "lib.used.Patch"), "lib.used.Patch, in new.jar, lies in a package of the libraries"},
		{base, base.with(added, "lib.optional.Maybe"), "refer to lib.optional.Maybe, in new.jar"},
		{base, base.with(tax, "acme.tax.Plain", "logback-spring.xml=two"), "logback-spring.xml changes"},
		{base, base.with("lib/biz/log4j2.xml", "loose"), "log4j2.xml changes"},
		{base, base.with(added, "META-INF/services/lib.used.Used=acme.tax.Plain"), "META-INF/services/lib.used.Used changes"},
		{holding, holding.with(tax), "lib.used.Holder, in used.jar, keeps Spring's context in a static field"},
		{keeping, keeping.with(tax), "org.apache.shiro.SecurityUtils, in used.jar, keeps the application's classes"},
		{base, base.with(added, "acme.tax.SetsALibrary"), "changes a library that all generations share (lib.used.Used.limit)"},
		{tied, tied.with(tax), "the manifest of apart.jar has biz/tax-1.jar on its Class-Path"},
		{bare, bare.with(tax), "does not have Spring Boot"},
	} {
		from := s.manifest(c.from)
		findings := Judge(from, s.manifest(c.to), s.open, func() (Libraries, error) { return ReadLibraries(from, s.open) })
		if c.why == "" {
			assert.Empty(t, findings, c.to)
		} else if assert.Len(t, findings, 1, c.why) {
			assert.Contains(t, findings[0].Message, c.why)
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	f.Add([]byte("org.springframework.boot\n?lib/optional/Maybe\n!an obstacle"))
	f.Fuzz(func(t *testing.T, data []byte) {
		written := Unmarshal(Unmarshal(data).Marshal())
		require.Equal(t, written, Unmarshal(written.Marshal()))
	})
}

func FuzzNoteNames(f *testing.F) {
	for _, text := range []string{"(ILa/B;[La/C$D;)La/E<+La/F;>;", "a.b.C", "a/", "L.", "汉/字"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s := scan{named: map[string]bool{}}
		s.noteNames(text)
		for class := range s.named {
			require.Contains(t, dotted(text), dotted(class))
		}
	})
}
