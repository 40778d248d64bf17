//go:build linux

package loader

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

func TestBadFilesGiveFindings(t *testing.T) {
	withManifest := func(text string) []byte {
		return fixture.Zip(t, fixture.Entry{Name: manifestName, Data: []byte(text)})
	}
	doubling := "a0=x\n"
	for i := range 60 {
		doubling += fmt.Sprintf("a%d=${a%d}${a%d}\n", i+1, i, i)
	}
	for name, c := range map[string]struct {
		file, link, option string
		data               []byte
		pipe               bool
		code, problem      string
	}{
		"cut jar":               {file: "lib/x.jar", data: []byte("PK\x03\x04"), code: "corrupt_jar", problem: ProblemCorrupt},
		"pipe as jar":           {file: "lib/x.jar", pipe: true, code: "corrupt_jar", problem: ProblemCorrupt},
		"dangling link":         {file: "lib/x.jar", link: "gone", code: "dangling_jar", problem: ProblemDangling},
		"link to itself":        {file: "lib/x.jar", link: "x.jar", code: "dangling_jar", problem: ProblemDangling},
		"directory loop":        {file: "lib/again", link: ".", code: "link_loop"},
		"huge manifest":         {file: "lib/x.jar", data: withManifest(strings.Repeat("\n", maxManifestBytes+1)), code: "malformed_manifest", problem: ProblemCorrupt},
		"malformed manifest":    {file: "lib/x.jar", data: withManifest("no colon\n"), code: "malformed_manifest"},
		"malformed pom":         {file: "lib/x.jar", data: fixture.Zip(t, pom("x", `\u`)), code: "malformed_pom"},
		"home manifest":         {file: manifestName, data: []byte("no colon\n"), code: "malformed_manifest"},
		"pipe as manifest":      {file: manifestName, pipe: true, code: "unreadable"},
		"malformed properties":  {file: "loader.properties", data: []byte(`a=C:\users`), code: "malformed_properties"},
		"pipe as properties":    {file: "loader.properties", pipe: true, code: "unreadable"},
		"huge properties":       {file: "loader.properties", data: make([]byte, maxTextBytes+1), code: "unreadable"},
		"circular placeholder":  {file: "loader.properties", data: []byte("a=${a}"), code: "launch_fails"},
		"doubling placeholders": {file: "loader.properties", data: []byte(doubling), code: "too_large"},
		"pipe as argument file": {file: "options", pipe: true, option: "@options", code: "unreadable"},
		"open quote":            {file: "options", data: []byte(`-Da="b`), option: "-XX:VMOptionsFile=options", code: "malformed_options"},
		"dead entry":            {option: "-Dloader.path=lib,lib/**", code: "loader_path_dead_entry"},
		"absent home":           {option: "-Dloader.home=/absent", code: "launch_fails"},
		"remote configuration":  {option: "-Dloader.config.location=https://config.invalid/a", code: "not_modelled"},
		"custom class loader":   {option: "-Dloader.classLoader=acme.Loader", code: "not_modelled"},
		"unknown property":      {option: "-Dloader.path=${java.version}", code: "not_modelled"},
	} {
		t.Run(name, func(t *testing.T) {
			in := newInstall(t)
			switch file := "/app/" + c.file; {
			case c.pipe:
				in.write(file, nil)
				require.NoError(t, os.Remove(in.root+file))
				require.NoError(t, syscall.Mkfifo(in.root+file, 0o644))
			case c.link != "":
				in.link(file, c.link)
			case c.file != "":
				in.write(file, c.data)
			}
			model := resolve(t, in.launch(strings.Fields(c.option)...))
			require.NotEmpty(t, model.Findings)
			assert.Equal(t, c.code, model.Findings[0].Code, model.Findings[0].Message)
			assert.Equal(t, c.problem, model.ClassPath[len(model.ClassPath)-1].Problem)
		})
	}
}

func TestACompressedNestedJarLoadsOnlyIfUnpacked(t *testing.T) {
	var bundle bytes.Buffer
	archive := zip.NewWriter(&bundle)
	for _, header := range []zip.FileHeader{{Name: "unpacked.jar", Comment: "UNPACK:0"}, {Name: "compressed.jar"}} {
		header.Method = zip.Deflate
		nested, err := archive.CreateHeader(&header)
		require.NoError(t, err)
		_, err = nested.Write(fixture.Zip(t))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	in := newInstall(t)
	in.write("/app/bundle.jar", bundle.Bytes())

	model := resolve(t, in.launch("-Dloader.path=bundle.jar"))
	require.Len(t, model.ClassPath, 3)
	assert.True(t, model.ClassPath[2].Unpacked)
	assert.Empty(t, model.ClassPath[2].Problem)
	require.Len(t, model.Findings, 1)
	assert.Equal(t, "nested_jar_compressed", model.Findings[0].Code)
}

func TestANameOutsideASCIINeedsALocale(t *testing.T) {
	in := newInstall(t)
	in.write("/app/lib/报销-1.0.jar", fixture.Zip(t))
	launch := in.launch()
	assert.Empty(t, resolve(t, launch).Findings)
	launch.Env = nil
	assert.Equal(t, []string{"jar_name_locale"}, codesOf(resolve(t, launch).Findings))
}

func TestEndlessTreesAreCutShort(t *testing.T) {
	t.Run("links that double at each level", func(t *testing.T) {
		in := newInstall(t)
		in.link("/app/lib/next", "/0")
		for level := range 30 {
			in.link(fmt.Sprintf("/%d/a", level), fmt.Sprintf("/%d", level+1))
			in.link(fmt.Sprintf("/%d/b", level), fmt.Sprintf("/%d", level+1))
		}
		assert.Equal(t, []string{"too_large"}, codesOf(resolve(t, in.launch()).Findings))
	})
	t.Run("a jar that pulls itself in under ever new names", func(t *testing.T) {
		in := newInstall(t)
		in.write("/app/ext/x.jar", fixture.Zip(t, wrappedManifest("Class-Path: a/x.jar b/x.jar")))
		in.link("/app/ext/a", ".")
		in.link("/app/ext/b", ".")
		assert.Equal(t, []string{"too_large"}, codesOf(resolve(t, in.launch("-Dloader.path=ext/x.jar")).Findings))
	})
}

// FuzzResolve varies everything that is text. The root keeps it away from the host's files.
func FuzzResolve(f *testing.F) {
	f.Add("-Dloader.path=lib/*,app.jar!/,${x:.}", "JDK_JAVA_OPTIONS=@@x -cp 'lib/*'", "loader.system=true\nloader.path=file://%2F")
	f.Add("@loader.properties", "LOADER_CONFIG_LOCATION=classpath:/a", "--module=m")
	in := newInstall(f)
	f.Fuzz(func(t *testing.T, option, variable, properties string) {
		fixture.WriteFile(t, in.root+"/app/loader.properties", []byte(properties))
		launch := in.launch(option)
		launch.Env = []string{variable}
		model, err := new(Resolver).Resolve(launch)
		require.Equal(t, err == nil, model != nil)
		for i := 0; err == nil && i < len(model.ClassPath); i++ {
			require.True(t, strings.HasPrefix(model.ClassPath[i].Path, "/"))
		}
	})
}
