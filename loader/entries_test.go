package loader_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
	"oodrel/loader"
)

func digestsOf(t *testing.T, jar []byte) [2]string {
	archive, err := loader.OpenArchive(bytes.NewReader(jar), int64(len(jar)))
	require.NoError(t, err)
	quick, err := archive.EntriesDigest()
	require.NoError(t, err)
	thorough, err := archive.BytesDigest()
	require.NoError(t, err)
	return [2]string{quick, thorough}
}

func TestJarsAreTheSameIfTheirEntriesAre(t *testing.T) {
	entry := func(name, text string) fixture.Entry { return fixture.Entry{Name: name, Data: []byte(text)} }
	const pom = "META-INF/maven/g/a/pom.properties"
	class, nested := entry("A.class", "code"), fixture.Zip(t, entry("B.class", "more"))
	jar := fixture.Zip(t, class, entry(pom, "#Monday\nversion=1\n"), entry("lib/b.jar", string(nested)))
	want := digestsOf(t, jar)

	assert.Equal(t, want, digestsOf(t, fixture.Rebuilt(t, jar)))
	assert.Equal(t, want, digestsOf(t, fixture.Zip(t, entry("lib/b.jar", string(fixture.Rebuilt(t, nested))), entry(pom, "#Friday\nversion=1\n"), class)))
	for name, other := range map[string][]byte{
		"other code":      fixture.Zip(t, entry("A.class", "edoc"), entry(pom, "version=1\n"), entry("lib/b.jar", string(nested))),
		"another version": fixture.Zip(t, class, entry(pom, "version=2\n"), entry("lib/b.jar", string(nested))),
		"a directory":     fixture.Zip(t, class, entry(pom, "version=1\n"), entry("lib/b.jar", string(nested)), entry("lib/", "")),
		"a launch script": append([]byte("#!/bin/sh\n"), jar...),
	} {
		got := digestsOf(t, other)
		assert.NotEqual(t, want[0], got[0], name)
		assert.NotEqual(t, want[1], got[1], name)
	}
}

func FuzzEntriesDigest(f *testing.F) {
	f.Add(fixture.Jar(f, "g:a:1", fixture.Entry{Name: "lib/b.jar", Data: fixture.Jar(f, "g:b:1")}))
	f.Fuzz(func(t *testing.T, jar []byte) {
		archive, err := loader.OpenArchive(bytes.NewReader(jar), int64(len(jar)))
		if err != nil {
			return
		}
		if _, err := archive.BytesDigest(); err == nil {
			_, err = archive.EntriesDigest()
			require.NoError(t, err, "the quick digest reads less than the thorough one")
		}
	})
}
