//go:build linux

package loader

import (
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fault"
	"oodrel/internal/fixture"
)

// install is an application at /app inside a root of its own. Its launcher is only a name.
type install struct {
	t    testing.TB
	root string
}

const launcherManifest = "Main-Class: org.springframework.boot.loader.launch.PropertiesLauncher"

func newInstall(t testing.TB, extra ...fixture.Entry) install {
	in := install{t, t.TempDir()}
	in.write("/app/app.jar", fixture.Zip(t, append(extra,
		wrappedManifest(launcherManifest, "Loader-Path: from-manifest"), fixture.Entry{Name: newPackage + "PropertiesLauncher.class"})...))
	in.write("/app/lib/tax-1.jar", fixture.Jar(t, "acme:tax:1"))
	return in
}

func (in install) write(name string, data []byte) { fixture.WriteFile(in.t, in.root+name, data) }

func (in install) link(name, target string) {
	require.NoError(in.t, os.MkdirAll(path.Dir(in.root+name), 0o755))
	require.NoError(in.t, os.Symlink(target, in.root+name))
}

func (in install) launch(options ...string) Launch {
	args := append(append([]string{"java", "-Dloader.path=lib"}, options...), "-jar", "app.jar")
	return Launch{Args: args, Env: []string{"LANG=C.UTF-8"}, Dir: "/app", Root: in.root}
}

func resolve(t testing.TB, launch Launch) *Model {
	model, err := new(Resolver).Resolve(launch)
	require.NoError(t, err)
	return model
}

func codesOf(findings []fault.Finding) (all []string) {
	for _, finding := range findings {
		all = append(all, finding.Code)
	}
	return all
}

func TestEverySourceOfLoaderPathIsNamed(t *testing.T) {
	in := newInstall(t)
	in.write("/app/options", []byte("-Dloader.path=${dir}"))
	in.write("/app/loader.properties", []byte("loader.path=from-file\ndir=lib"))
	in.write("/app/META-INF/MANIFEST.MF", []byte("Loader-Path: from-home\n"))
	launch := in.launch("@options")
	launch.Env = []string{"JAVA_TOOL_OPTIONS=-Dloader.path=from-tool", "LOADER_PATH=from-variable"}

	model := resolve(t, launch)
	assert.Equal(t, Setting{"lib", SourceSystemProperty, "/app/options"}, model.LoaderPath)
	assert.Equal(t, []Setting{
		{"lib", SourceSystemProperty, "command line"},
		{"from-tool", SourceSystemProperty, "JAVA_TOOL_OPTIONS"},
		{"from-variable", SourceEnvironment, "LOADER_PATH"},
		{"from-file", SourcePropertiesFile, "/app/loader.properties"},
		{"from-home", SourceManifest, "/app/META-INF/MANIFEST.MF"},
		{"from-manifest", SourceManifest, "/app/app.jar!/META-INF/MANIFEST.MF"},
	}, model.Overridden)
	assert.ElementsMatch(t, []string{"/app/options", "/app/loader.properties", "/app/META-INF/MANIFEST.MF"}, model.Inputs)
	assert.Empty(t, model.Findings)

	in.write("/app/loader.properties", []byte("loader.path=from-file\nloader.system=true"))
	model = resolve(t, launch)
	assert.Equal(t, Setting{"from-file", SourcePropertiesFile, "/app/loader.properties"}, model.LoaderPath)
	assert.Equal(t, Setting{"${dir}", SourceSystemProperty, "/app/options"}, model.Overridden[0])
	assert.Len(t, model.Overridden, 6)
}

func TestEntriesAreDescribedAsTheJVMSeesThem(t *testing.T) {
	in := newInstall(t, fixture.Entry{Name: bootClasses}, fixture.Entry{Name: bootLibraries + "n.jar", Data: fixture.Jar(t, "acme:nested:3")})
	in.write("/store/puller-2.jar", fixture.Zip(t, wrappedManifest("Class-Path: ../ext/e.jar not-shipped.jar")))
	in.write("/app/ext/e.jar", fixture.Zip(t))
	in.link("/app/lib/puller-2.jar", "/store/puller-2.jar")

	model := resolve(t, in.launch())
	assert.Equal(t, []Entry{
		{Path: "/app/app.jar", Real: "/app/app.jar", System: true, Identity: Identity{Artifact: "app"}},
		{Path: "/app/lib", Real: "/app/lib", Dir: true, From: "lib"},
		{Path: "/app/lib/puller-2.jar", Real: "/store/puller-2.jar", From: "lib", Identity: Identity{"", "puller", "2"}},
		{Path: "/app/ext/e.jar", Real: "/app/ext/e.jar", From: "/app/lib/puller-2.jar", Identity: Identity{Artifact: "e"}},
		{Path: "/app/lib/tax-1.jar", Real: "/app/lib/tax-1.jar", From: "lib", Identity: Identity{"acme", "tax", "1"}},
		{Path: "/app/app.jar", Real: "/app/app.jar", Nested: bootClasses, Dir: true},
		{Path: "/app/app.jar", Real: "/app/app.jar", Nested: bootLibraries + "n.jar", Identity: Identity{"acme", "nested", "3"}},
	}, model.ClassPath)
	assert.Equal(t, "/app/app.jar", model.Application)
	assert.Equal(t, "/app", model.Home)
	assert.Empty(t, model.Findings)
}

func TestHostPathStaysInsideTheRoot(t *testing.T) {
	in := newInstall(t)
	in.link("/app/absolute", "/app/lib")
	in.link("/app/climbing", "../../../../app/lib")
	in.link("/app/outside", t.TempDir())
	for _, name := range []string{"absolute/tax-1.jar", "/app/climbing/tax-1.jar", "/../app/absolute/../lib/./tax-1.jar"} {
		host, err := in.launch().HostPath(name)
		require.NoError(t, err)
		assert.Equal(t, in.root+"/app/lib/tax-1.jar", host)
	}
	_, err := in.launch().HostPath("outside")
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestAnotherMainClassIgnoresLoaderPath(t *testing.T) {
	in := newInstall(t)
	in.write("/app/app.jar", fixture.Zip(t, wrappedManifest("Main-Class: acme.Main"), fixture.Entry{Name: "acme/Main.class", Data: []byte("x")}))
	model := resolve(t, in.launch())
	assert.Equal(t, LauncherNone, model.Launcher)
	assert.Equal(t, SourceNone, model.LoaderPath.Source)
	assert.Len(t, model.ClassPath, 1)
	assert.Equal(t, []string{"loader_path_ignored"}, codesOf(model.Findings))
}

func TestClassicLauncherUnderTheNewName(t *testing.T) {
	in := newInstall(t, fixture.Entry{Name: classicPackage + "PropertiesLauncher.class"})
	assert.Equal(t, LauncherClassic, resolve(t, in.launch()).Launcher)
}

func TestResolveFailsWithoutAnApplication(t *testing.T) {
	in := newInstall(t)
	in.write("/app/cut.jar", []byte("PK\x03\x04"))
	for args, code := range map[string]string{
		"":                        "invalid_launch",
		"java -version":           "no_main_class",
		"java @absent":            "no_main_class",
		"java -jar lib/tax-1.jar": "no_main_class",
		"java -jar absent.jar":    "application_unreadable",
		"java -jar cut.jar":       "application_unreadable",
		"java org.springframework.boot.loader.PropertiesLauncher": "application_unreadable",
	} {
		_, err := new(Resolver).Resolve(Launch{Args: strings.Fields(args), Dir: "/app", Root: in.root})
		assert.True(t, fault.Is(err, code), "%s: %v", args, err)
	}
}

func TestOneResolverServesManyAndNoticesChange(t *testing.T) {
	in := newInstall(t)
	var resolver Resolver
	for _, version := range []string{"1", "22", "333"} {
		in.write("/app/lib/tax-1.jar", fixture.Jar(t, "acme:tax:"+version))
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				if model, err := resolver.Resolve(in.launch()); assert.NoError(t, err) {
					assert.Equal(t, version, model.ClassPath[2].Identity.Version)
				}
			})
		}
		group.Wait()
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	info, err := os.Stat(".")
	require.NoError(t, err)
	var c cache
	megabyte := make(content, 1<<20)
	for i := range 100 {
		c.put(info, "resource", strconv.Itoa(i), megabyte)
		_, kept := c.get(info, "resource", "0")
		require.True(t, kept, "what is in use stays")
	}
	assert.LessOrEqual(t, len(c.young)+len(c.old), 2*generationBytes>>20)
}

// BenchmarkResolve uses 150 jars of 1,000 entries, about 250 MB in all.
func BenchmarkResolve(b *testing.B) {
	in := newInstall(b)
	entries := []fixture.Entry{{Name: "stored.jar", Data: make([]byte, 1500<<10)}}
	for i := range 1000 {
		entries = append(entries, fixture.Entry{Name: "com/example/library/internal/Class" + strconv.Itoa(i) + ".class"})
	}
	jar := fixture.Jar(b, "acme:library:1", entries...)
	for i := range 149 {
		in.write("/app/lib/"+[]string{"", "", "", "domain/", "biz/"}[i%5]+"library"+strconv.Itoa(i)+"-1.jar", jar)
	}
	launch, warm := in.launch("-Dloader.path=lib/,lib/domain,lib/biz"), new(Resolver)
	for name, resolver := range map[string]func() *Resolver{"cold": func() *Resolver { return new(Resolver) }, "repeated": func() *Resolver { return warm }} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				model, err := resolver().Resolve(launch)
				require.NoError(b, err)
				require.Len(b, model.ClassPath, 154)
			}
		})
	}
}
