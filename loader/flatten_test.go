//go:build linux

package loader

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/digest"
	"oodrel/internal/fixture"
)

const flatManifest = "Main-Class: org.springframework.boot.loader.launch.PropertiesLauncher\nStart-Class: shop.Shop\n"

// flatCase is a release in which the launcher's order is a.jar, biz/tax.jar, m.jar, z.jar.
type flatCase struct {
	// files holds the names in each jar. Any other file is left empty.
	files          map[string]string
	manifests      map[string]string
	options        []string
	loaderProperty string
	// first is a jar that loader.path names before the directories.
	first string
}

func (c flatCase) flatten(t *testing.T) (Flat, Launch, error) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	files := map[string]string{"app.jar": "", "tree/lib/a.jar": "", "tree/lib/biz/tax.jar": "", "tree/lib/m.jar": "", "tree/lib/z.jar": ""}
	for name, members := range c.files {
		files[path.Clean("tree/lib/"+name)] = members
	}
	for name, members := range files {
		manifest := c.manifests[path.Base(name)]
		if name == "app.jar" {
			manifest = flatManifest + manifest
			members += " " + newPackage + "PropertiesLauncher.class " + bootClasses
		}
		entries := []fixture.Entry{{Name: manifestName, Data: []byte(manifest)}}
		for _, member := range strings.Fields(members) {
			entries = append(entries, fixture.Entry{Name: member})
			if IsArchive(member) {
				entries[len(entries)-1].Data = fixture.Zip(t, fixture.Entry{Name: "x"})
			}
		}
		fixture.WriteFile(t, home+"/"+name, fixture.Zip(t, entries...))
	}
	fixture.WriteFile(t, home+"/loader.properties", []byte(c.loaderProperty))
	loaderPath := home + "/tree/lib," + home + "/tree/lib/biz"
	if c.first != "" {
		loaderPath = home + "/tree/lib/" + c.first + "," + loaderPath
	}
	launch := Launch{Dir: home, Args: []string{"java", "-Dloader.path=" + loaderPath}}
	launch.Args = append(append(launch.Args, c.options...), "-jar", home+"/app.jar", "argument")
	flat, err := new(Resolver).Flatten(launch, home+"/tree", func(name string) bool { return !strings.Contains(name, "/biz/") })
	return flat, launch, err
}

func baseNames(paths []string) string {
	var names []string
	for _, name := range paths {
		names = append(names, path.Base(name))
	}
	return strings.Join(names, " ")
}

func TestAFlatStartIsKnownAgain(t *testing.T) {
	flat, launch, err := flatCase{}.flatten(t)
	require.NoError(t, err)
	assert.Equal(t, "app.jar .. a.jar m.jar z.jar lib tax.jar biz app.jar.classes.jar", baseNames(strings.Split(flat.Args[3], ":")))
	assert.Equal(t, []string{"shop.Shop", "argument"}, flat.Args[4:])

	launch.Args = flat.Args
	model, err := new(Resolver).Resolve(launch)
	require.NoError(t, err)
	assert.Equal(t, LauncherFlat, model.Launcher)
	assert.Equal(t, launch.Dir+"/app.jar", model.Application)
	assert.Empty(t, model.Findings)
}

func TestAJarMovesUpOnlyPastThoseThatShareNoName(t *testing.T) {
	const imports = "META-INF/spring/org.springframework.boot.autoconfigure.AutoConfiguration.imports"
	both := func(names string) map[string]string { return map[string]string{"biz/tax.jar": names, "m.jar": names} }
	for name, c := range map[string]struct {
		files map[string]string
		front string
	}{
		"what all jars have":       {both("com/ META-INF/ META-INF/services/ META-INF/LICENSE.txt module-info.class " + imports), "a.jar m.jar z.jar"},
		"a jar that came first":    {map[string]string{"biz/tax.jar": "x/A.class", "a.jar": "x/A.class"}, "a.jar m.jar z.jar"},
		"the platform's own order": {map[string]string{"m.jar": "x/A.class", "z.jar": "x/A.class"}, "a.jar m.jar z.jar"},
		"a class":                  {both("x/A.class"), "a.jar z.jar"},
		"a scanned package":        {both("com/ com/shop/"), "a.jar z.jar"},
		"a service":                {both("META-INF/services/java.sql.Driver"), "a.jar z.jar"},
		"spring.factories":         {both("META-INF/spring.factories"), "a.jar z.jar"},
		"a file and a directory":   {map[string]string{"biz/tax.jar": "db", "m.jar": "db/"}, "a.jar z.jar"},
		"a versioned class":        {map[string]string{"biz/tax.jar": "x/A.class", "m.jar": "META-INF/versions/11/x/A.class"}, "a.jar z.jar"},
		"a loose file":             {map[string]string{"logback.xml": "", "a.jar": "logback.xml"}, "m.jar z.jar"},
		"a root that stays first":  {map[string]string{"notes.txt": "", "a.jar": "META-INF/versions/9/"}, "a.jar m.jar z.jar"},
		"a jar that stayed behind": {map[string]string{"biz/tax.jar": "one", "m.jar": "one two", "z.jar": "two"}, "a.jar"},
	} {
		flat, _, err := flatCase{files: c.files}.flatten(t)
		require.NoError(t, err, name)
		assert.Equal(t, "app.jar "+c.front, baseNames(flat.Front), name)
		assert.Len(t, flat.Behind, 4-len(flat.Front), name)
	}
}

func TestAMultiReleaseJarPassesNoRootThatCannotStayFirst(t *testing.T) {
	flat, _, err := flatCase{first: "z.jar", files: map[string]string{"m.jar": "META-INF/versions/9/"}}.flatten(t)
	require.NoError(t, err)
	assert.Equal(t, "app.jar z.jar a.jar lib tax.jar m.jar biz app.jar.classes.jar", baseNames(strings.Split(flat.Args[3], ":")))
}

func TestWhatRulesOutAFlatStart(t *testing.T) {
	for reason, c := range map[string]flatCase{
		"loader.main is set":         {options: []string{"-Dloader.main=Other"}},
		"loader.args is set":         {manifests: map[string]string{"app.jar": "Loader-Args: x\n"}},
		"loader.system is set":       {loaderProperty: "loader.system=true"},
		"loader.classLoader wraps":   {loaderProperty: "loader.classLoader=Own"},
		"manifest has add-opens":     {manifests: map[string]string{"app.jar": "Add-Opens: java.base/java.lang\n"}},
		`loader.path has "config"`:   {options: []string{"-Dloader.path=config"}},
		"BOOT-INF/lib/x.jar inside":  {files: map[string]string{"../../app.jar": "BOOT-INF/lib/x.jar"}},
		"DevTools":                   {files: map[string]string{"m.jar": "org/springframework/boot/devtools/restart/Restarter.class"}},
		"FileTypeDetector":           {files: map[string]string{"biz/tax.jar": "META-INF/services/java.nio.file.spi.FileTypeDetector"}},
		"CharsetProvider":            {files: map[string]string{"../../app.jar": bootClasses + "META-INF/services/java.nio.charset.spi.CharsetProvider"}},
		"o.jar is on the class path": {files: map[string]string{"../../o.jar": ""}, manifests: map[string]string{"m.jar": "Class-Path: ../../o.jar\n"}},
		"z.jar would not keep":       {manifests: map[string]string{"m.jar": "Class-Path: biz/tax.jar\n"}},
		"n:o.jar would not keep":     {files: map[string]string{"n:o.jar": ""}},
	} {
		_, _, err := c.flatten(t)
		assert.ErrorContains(t, err, reason)
	}
}

func TestClassesJar(t *testing.T) {
	var application bytes.Buffer
	writer := zip.NewWriter(&application)
	for _, name := range []string{manifestName, "org/Launcher.class", bootClasses, bootClasses + "z/", bootClasses + "z/Z.class", bootClasses + "a.txt"} {
		entry, err := writer.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		require.NoError(t, err)
		if !strings.HasSuffix(name, "/") {
			_, err = entry.Write([]byte(name))
			require.NoError(t, err)
		}
	}
	require.NoError(t, writer.Close())

	jar, err := ClassesJar(bytes.NewReader(application.Bytes()), int64(application.Len()))
	require.NoError(t, err)
	made, err := zip.NewReader(bytes.NewReader(jar), int64(len(jar)))
	require.NoError(t, err)
	var names []string
	for _, file := range made.File {
		names = append(names, file.Name)
	}
	assert.Equal(t, []string{manifestName, "z/", "z/Z.class", "a.txt"}, names)
	content, err := fs.ReadFile(made, "z/Z.class")
	require.NoError(t, err)
	assert.Equal(t, bootClasses+"z/Z.class", string(content))
	assert.Equal(t, "569f55540ac8", digest.Short(digest.Bytes(jar)), "the self-check of a JVM that an earlier version started needs the same bytes")
}
