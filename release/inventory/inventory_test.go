package inventory

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/digest"
	"oodrel/internal/fixture"
	"oodrel/loader"
)

const log4j = "org.apache.logging.log4j:log4j-core:2.14.1"

func entry(name string, data []byte) fixture.Entry { return fixture.Entry{Name: name, Data: data} }

func pom(prefix, coordinates string) fixture.Entry {
	p := strings.Split(coordinates, ":")
	text := fmt.Sprintf("\ufeffversion=%s\r\ngroupId=%s\r\nartifactId=%s\r\n", p[2], p[0], p[1])
	return entry(prefix+recordsDir+p[0]+"/"+p[1]+"/"+recordName, []byte(text))
}

func zipped(t testing.TB, method uint16, entries ...fixture.Entry) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, e := range entries {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: e.Name, Method: method})
		require.NoError(t, err)
		_, err = w.Write(e.Data)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return out.Bytes()
}

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func read(path string, data []byte) Component {
	return Read(section(data), digest.Bytes(data)).At(path)
}

func describe(root Component) (lines, problems []string) {
	for c := range root.All() {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", c.Path, c.String(), c.Version, map[bool]string{true: "shaded"}[c.Shaded])))
		for _, problem := range c.Problems {
			problems = append(problems, c.Path+": "+problem)
		}
	}
	return lines, problems
}

func TestNestedAndShadedCopiesAreFound(t *testing.T) {
	core := fixture.Jar(t, log4j)
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		app := read("app.jar", zipped(t, method,
			pom("", "com.acme:shop:1"), pom("BOOT-INF/classes/", "com.acme:unpacked:3"),
			entry("BOOT-INF/lib/renamed.jar", core),
			entry("BOOT-INF/lib/spring-core-6.1.0.jar", fixture.Zip(t)),
			entry("BOOT-INF/lib/both-2.jar", fixture.Jar(t, "com.acme:both:2", pom("", log4j))),
			entry("BOOT-INF/lib/gradle-1.0.jar", fixture.Zip(t, pom("", log4j))),
			entry("插件 a+b.ZIP", zipped(t, method, entry("x.war", zipped(t, method, entry("WEB-INF/lib/l.jar", core))))),
			entry("directory.jar/", nil), entry("secret.yml", []byte("x")),
		))
		lines, problems := describe(app)
		assert.Empty(t, problems)
		assert.Equal(t, []string{
			"app.jar com.acme:shop 1",
			"app.jar com.acme:unpacked 3 shaded",
			"app.jar!/BOOT-INF/lib/renamed.jar org.apache.logging.log4j:log4j-core 2.14.1",
			"app.jar!/BOOT-INF/lib/spring-core-6.1.0.jar spring-core 6.1.0",
			"app.jar!/BOOT-INF/lib/both-2.jar com.acme:both 2",
			"app.jar!/BOOT-INF/lib/both-2.jar org.apache.logging.log4j:log4j-core 2.14.1 shaded",
			"app.jar!/BOOT-INF/lib/gradle-1.0.jar gradle 1.0",
			"app.jar!/BOOT-INF/lib/gradle-1.0.jar org.apache.logging.log4j:log4j-core 2.14.1 shaded",
			"app.jar!/插件 a+b.ZIP 插件 a+b",
			"app.jar!/插件 a+b.ZIP!/x.war x",
			"app.jar!/插件 a+b.ZIP!/x.war!/WEB-INF/lib/l.jar org.apache.logging.log4j:log4j-core 2.14.1",
		}, lines)
		assert.Equal(t, digest.Bytes(core), app.Parts[1].SHA256)
	}
}

func TestWhatCannotBeReadIsNamedAndHidesNothingElse(t *testing.T) {
	deep := fixture.Jar(t, log4j)
	for range maxDepth {
		deep = fixture.Zip(t, entry("d.jar", deep))
	}
	lines, problems := describe(read("a.jar", zipped(t, zip.Store,
		entry("log4j-api-2.3.jar", []byte("rubbish")), entry("deep.jar", deep), entry(strings.Repeat("n", 600)+".jar", nil),
		entry("big-1.jar", zipped(t, zip.Store, entry(recordsDir+"g/big/"+recordName, make([]byte, maxRecordBytes+1)))),
	)))
	assert.Contains(t, lines, "a.jar!/log4j-api-2.3.jar log4j-api 2.3")
	assert.Contains(t, lines, "a.jar!/big-1.jar g:big 1")
	require.Len(t, problems, 4)
	for i, want := range []string{"longer than 512", "not a zip", "more than 4 deep", "65536 are allowed"} {
		assert.Contains(t, problems[i], want)
	}
}

func TestOneFileHasOneBudget(t *testing.T) {
	inner := fixture.Jar(t, log4j)
	outer := zipped(t, zip.Store, entry("a.jar", inner), entry("b.jar", inner), entry("c.jar", inner))
	for want, left := range map[string]budget{"archives and Maven records": {2, maxTotalBytes}, "bytes are nested": {maxItems, int64(2 * len(inner))}} {
		_, problems := describe(left.read(section(outer), "", 0).At("x.jar"))
		require.NotEmpty(t, problems)
		assert.Contains(t, problems[0], want)
	}

	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "b.jar", Method: zip.Deflate, UncompressedSize64: maxInflatedBytes + 1})
	require.NoError(t, errors.Join(err, archive.Close()))
	_, problems := describe(read("x.jar", bomb.Bytes()))
	require.Len(t, problems, 1)
	assert.Contains(t, problems[0], "134217728 are allowed")
}

func TestDirectoryOfClassesIsSearchedForRecords(t *testing.T) {
	dir := t.TempDir()
	assert.Equal(t, Component{Path: "/classes"}, ReadDir(dir, "/classes"))
	fixture.WriteFile(t, dir+"/"+pom("", log4j).Name, pom("", log4j).Data)
	lines, problems := describe(ReadDir(dir, "/classes"))
	assert.Empty(t, problems)
	assert.Equal(t, []string{"/classes", "/classes org.apache.logging.log4j:log4j-core 2.14.1 shaded"}, lines)
	assert.NotEmpty(t, ReadDir(dir+"/absent", "/classes").Problems)
}

func TestCacheOpensEachDigestOnceAndForgetsAFailure(t *testing.T) {
	path, jar := t.TempDir()+"/a.jar", fixture.Jar(t, log4j)
	cache, opened := Cache{}, 0
	open := func() (*os.File, error) {
		opened++
		return os.Open(path)
	}
	_, err := cache.Read(digest.Bytes(jar), open)
	require.Error(t, err)
	fixture.WriteFile(t, path, jar)
	for _, sum := range []string{"", digest.Bytes(jar), digest.Bytes(jar)} {
		contents, err := cache.Read(sum, open)
		require.NoError(t, err)
		assert.Equal(t, "log4j-core", contents.At("a.jar").Artifact)
	}
	assert.Equal(t, 2, opened)
}

func TestQuery(t *testing.T) {
	component := func(group, version string) Component {
		return Component{Identity: loader.Identity{Group: group, Artifact: "log4j-core", Version: version}, Path: "lib/日志 x.jar"}
	}
	core := component("org.apache", "2.14.1")
	shaded := core
	shaded.Shaded = true
	for _, c := range []struct {
		name, versions string
		in             Component
		want           bool
	}{
		{"LOG4J", "", core, true}, {"apache", "", core, true}, {"日志 x", "", core, true}, {"日志", "", shaded, false}, {"logback", "", core, false},
		{"log4j-core-2.14.1.jar", "", shaded, true}, {"log4j-core.jar", "", shaded, true},
		{"org.apache:log4j-core", "", core, true}, {"org.other:log4j-core", "", core, false}, {"org.other:log4j-core", "", component("", "2"), true},
		{"org.apache:log4j-core:2.14.1", "", core, true}, {"org.apache:log4j-core:2.14", "", core, false},
		{"log4j", "<2.17.1", core, true}, {"log4j", ">=2.0-beta9 <2.9", core, false}, {"log4j", " >= 2.0, < 2.15", core, true},
		{"log4j", "<2.17.1", component("g", "2.17.1"), false}, {"log4j", "<1", component("g", ""), true}, {"log4j", "<1", component("g", "${v}"), true},
	} {
		query, err := ParseQuery(c.name, c.versions)
		require.NoError(t, err, c)
		assert.Equal(t, c.want, query.Matches(c.in), c)
	}
	for _, bad := range [][2]string{
		{"", ""}, {" ", ""}, {"g:", ""}, {"a:b:c:d", ""}, {"log4j*", ""}, {"a,b", ""}, {"log4j<2", ""}, {"log4j-core:2.14.1", ""}, {"g:a:1", "<2"},
		{"a", "~2"}, {"a", "[1,2)"}, {"a", "2.x"}, {"log4j 2.14.1", ""},
	} {
		_, err := ParseQuery(bad[0], bad[1])
		assert.Error(t, err, bad)
	}
}

func FuzzParseQuery(f *testing.F) {
	f.Add("g:a", ">=1 <2")
	f.Fuzz(func(t *testing.T, name, versions string) {
		query, err := ParseQuery(name, versions)
		if err == nil {
			assert.False(t, query.Matches(Component{}))
			assert.NotEmpty(t, query.word+query.artifact)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(zipped(f, zip.Store, pom("", log4j), entry("-1.jar", zipped(f, zip.Store, pom("x/", log4j), entry(recordsDir+recordName, nil)))))
	f.Add(zipped(f, zip.Deflate, entry("a.war", fixture.Jar(f, log4j))))
	f.Fuzz(func(t *testing.T, data []byte) {
		for c := range read("a.jar", data).All() {
			assert.NotEmpty(t, c.Artifact)
			assert.True(t, c.SHA256 != "" || len(c.Problems) > 0, c.Path)
		}
	})
}
