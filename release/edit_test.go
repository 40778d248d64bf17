package release

import (
	"os"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/loader"
)

// shelf holds the bytes of a test's jars, by digest.
type shelf struct {
	t   *testing.T
	dir string
}

func newShelf(t *testing.T) shelf { return shelf{t, t.TempDir()} }

func (s shelf) open(file File) (*os.File, error) { return os.Open(s.dir + "/" + file.SHA256) }

// jar describes a file as "path", followed by "=group:artifact:version" if it has a pom.properties,
// and by "+entry" for each entry. An entry "@Name" is a manifest with that Start-Class.
func (s shelf) jar(text string) File {
	words := strings.Split(text, "+")
	entries := []fixture.Entry{{Name: "META-INF/described", Data: []byte(text)}}
	for _, name := range words[1:] {
		entry := fixture.Entry{Name: name}
		if class, starts := strings.CutPrefix(name, "@"); starts {
			entry = fixture.Entry{Name: "META-INF/MANIFEST.MF", Data: []byte("Start-Class: " + class + "\n")}
		}
		entries = append(entries, entry)
	}
	data := fixture.Zip(s.t, entries...)
	treePath, coordinates, hasPOM := strings.Cut(words[0], "=")
	file := File{Path: treePath, SHA256: digest.Bytes(data), Size: int64(len(data)), Identity: loader.NameIdentity(path.Base(treePath))}
	if parts := strings.Split(coordinates, ":"); hasPOM {
		file.Identity = loader.Identity{Group: parts[0], Artifact: parts[1], Version: parts[2]}
	}
	fixture.WriteFile(s.t, s.dir+"/"+file.SHA256, data)
	return file
}

func (s shelf) jars(texts string) (files []File) {
	for text := range strings.FieldsSeq(texts) {
		files = append(files, s.jar(text))
	}
	return files
}

func TestApply(t *testing.T) {
	const natives = "lib/epoll-1-linux.jar=n:epoll:1 lib/epoll-1-osx.jar=n:epoll:1"
	for name, c := range map[string]struct{ base, put, remove, want, refusal string }{
		"by name without the version":   {base: "lib/biz/x-1.jar", put: "lib/biz/x-2.jar", want: "lib/biz/x-2.jar"},
		"by pom, whatever the name":     {base: "lib/biz/x-1.jar=g:x:1", put: "lib/biz/build.jar=g:x:2", want: "lib/biz/build.jar"},
		"a pom meets a name":            {base: "lib/biz/x-1.jar", put: "lib/biz/x-2.jar=g:x:2", want: "lib/biz/x-2.jar"},
		"another group is another jar":  {base: "lib/biz/x-1.jar=g:x:1", put: "lib/biz/x-2.jar=h:x:2", want: "lib/biz/x-1.jar, lib/biz/x-2.jar"},
		"a longer name is another jar":  {base: "lib/biz/x-1.jar", put: "lib/biz/x-api-1.jar", want: "lib/biz/x-1.jar, lib/biz/x-api-1.jar"},
		"the same file name":            {base: "lib/biz/x.jar=g:x:1", put: "lib/biz/x.jar=h:y:1", want: "lib/biz/x.jar"},
		"a hotfix suffix":               {base: "lib/biz/x-1.jar=g:x:1+A.class", put: "lib/biz/x-1-hotfix.jar=g:x:1+A.class", want: "lib/biz/x-1-hotfix.jar"},
		"all older versions go":         {base: "lib/biz/x-1.jar lib/biz/x-2.jar", put: "lib/biz/x-3.jar", want: "lib/biz/x-3.jar"},
		"its directory is kept":         {base: "lib/biz/team/x-1.jar", put: "lib/biz/x-2.jar", want: "lib/biz/team/x-2.jar"},
		"one classifier of two":         {base: natives, put: "lib/epoll-2-osx.jar=n:epoll:2", want: "lib/epoll-1-linux.jar, lib/epoll-2-osx.jar"},
		"a new classifier, all sent":    {base: "lib/e-1-a.jar=n:e:1", put: "lib/e-1-b.jar=n:e:1 lib/e-1-a.jar=n:e:1", want: "lib/e-1-a.jar, lib/e-1-b.jar"},
		"moved to another layer":        {base: "lib/biz/x-1.jar", put: "lib/domain/x-2.jar", remove: "x", want: "lib/domain/x-2.jar"},
		"a new classifier":              {base: natives, put: "lib/epoll-2-bsd.jar=n:epoll:2", want: "lib/epoll-1-linux.jar, lib/epoll-1-osx.jar, lib/epoll-2-bsd.jar"},
		"natives beside the code":       {base: "lib/e-1.jar+A.class", put: "lib/e-1-linux.jar+e.so", want: "lib/e-1-linux.jar, lib/e-1.jar"},
		"code beside the natives":       {base: "lib/e-1-linux.jar+e.so", put: "lib/e-1.jar+A.class", want: "lib/e-1-linux.jar, lib/e-1.jar"},
		"other natives":                 {base: "lib/e-1-linux.jar+e.so", put: "lib/e-1-osx.jar+e.dylib", want: "lib/e-1-linux.jar, lib/e-1-osx.jar"},
		"natives of one file name":      {base: "lib/e-1-linux-x86_64.jar+e.so", put: "lib/e-1-linux-aarch_64.jar+e.so", refusal: "ambiguous_jar"},
		"a part of the code":            {base: "lib/x-1.jar+A.class+B.class", put: "lib/x-2-client.jar+A.class", refusal: "ambiguous_jar"},
		"the same code twice":           {base: "lib/x-1.jar+A.class", put: "lib/x-2-all.jar+A.class+B.class lib/x-2.jar+A.class", refusal: "duplicate_jar"},
		"sources under the code's name": {base: "lib/x-1.jar+A.class", put: "lib/x-2.jar+A.java", refusal: "no_code"},
		"no code in the application":    {base: "", put: "app.jar+A.java", refusal: "no_code"},
		"the code is meant to go":       {base: "lib/x-1.jar+A.class", put: "lib/x-2.jar", remove: "x", want: "lib/x-2.jar"},
		"an unclear removal":            {base: natives, remove: "epoll", refusal: "ambiguous_jar"},
		"two jars that bundle the same": {base: "lib/biz/tax-1.jar=g:gson:2", put: "lib/biz/hr-1.jar=g:gson:2", refusal: "ambiguous_jar"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShelf(t)
			base, err := NewManifest(s.jars("app.jar+Main.class " + c.base))
			require.NoError(t, err)
			result, err := base.Apply(Edit{Put: s.jars(c.put), Remove: strings.Fields(c.remove)}, s.open)
			if c.refusal != "" {
				assert.True(t, fault.Is(err, c.refusal), err)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, "app.jar, "+c.want, pathList(result))
		})
	}
}

func TestApplicationJarWithoutAPomIsRecognised(t *testing.T) {
	for _, c := range []struct{ configured, put, want string }{
		{"billing-1.0.jar", "lib/billing-1.1.jar+B.class", "app.jar"},
		{"billing-1.0.jar", "lib/billing-1.1.jar=g:billing:1.1+B.class", "app.jar"},
		{"app.jar", "lib/billing-1.1.jar+B.class+@Billing", "app.jar"},
		{"app.jar", "lib/tool-1.1.jar+B.class+@Tool", "app.jar, lib/tool-1.1.jar"},
		{"billing-1.0.jar", "lib/billing-api-1.1.jar+B.class", "app.jar, lib/billing-api-1.1.jar"},
	} {
		s := newShelf(t)
		result, err := Manifest(s.jars("app.jar+A.class+@Billing")).Apply(Edit{Put: s.jars(c.put), AppName: c.configured}, s.open)
		require.NoError(t, err)
		assert.Equal(t, c.want, pathList(result), c.put)
	}
}

func TestDiffPairsVersionsWithinALayer(t *testing.T) {
	from, err := NewManifest(newShelf(t).jars("app.jar lib/biz/x-1.jar lib/biz/gone-1.jar lib/biz/moved-1.jar"))
	require.NoError(t, err)
	to, err := NewManifest(newShelf(t).jars("app.jar lib/biz/x-2.jar lib/domain/moved-1.jar"))
	require.NoError(t, err)
	var lines []string
	for _, change := range Diff(from, to) {
		lines = append(lines, string(change.Kind)+" "+pathList(change.Files()))
	}
	assert.Equal(t, []string{
		"removed lib/biz/gone-1.jar", "removed lib/biz/moved-1.jar", "replaced lib/biz/x-1.jar, lib/biz/x-2.jar", "added lib/domain/moved-1.jar",
	}, lines)
}

func TestManifestMustFormOneTree(t *testing.T) {
	for files, code := range map[string]string{
		"app.jar lib/a.jar lib/a.jar":     "duplicate_file",
		"app.jar lib/a lib/a.b lib/a/b":   "bad_file_name",
		"app.jar lib/biz":                 "bad_file_name",
		"app.jar config/application.yaml": "bad_file_name",
		"lib/a.jar":                       "no_application_jar",
	} {
		_, err := NewManifest(newShelf(t).jars(files))
		assert.True(t, fault.Is(err, code), "%s: %v", files, err)
	}
}

func FuzzAcceptedNamesStayInTheirTree(f *testing.F) {
	for _, seed := range []string{"lib/biz/报销 1.jar", "lib/../x", "lib//x", "/lib/x", "lib/a\\b", "v1", "..", "v1~2", "a.jar"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if CheckPath(name) == nil {
			assert.Equal(t, "/tree/"+name, path.Join("/tree", name))
		}
		if CheckJarName(name) == nil {
			assert.NoError(t, CheckPath("lib/biz/"+name))
			assert.Equal(t, name, path.Base(name))
		}
		if CheckID(name) == nil {
			assert.Equal(t, "/releases", path.Dir("/releases/"+name))
			assert.Equal(t, name, releaseOf(name))
		}
	})
}
