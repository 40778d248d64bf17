package loader

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/digest"
	"oodrel/internal/fixture"
)

func sampleBootJar(t testing.TB) []byte {
	return fixture.Zip(t,
		fixture.Entry{Name: manifestName, Data: []byte("Main-Class: L\r\nStart-Class: com.acme.shop.Main\r\n\r\n")},
		fixture.Nested("z 库.jar", fixture.Zip(t, fixture.Entry{Name: "com/acme/tax/Tax.class"})),
		fixture.Entry{Name: "BOOT-INF/classes/a.txt", Data: []byte("between")},
		fixture.Nested("broken.jar", []byte("no zip")),
		fixture.Nested("a.jar", fixture.Zip(t, fixture.Entry{Name: "org/other/A.class"})),
		fixture.Entry{Name: "BOOT-INF/classpath.idx", Data: []byte("after")},
	)
}

// splitAndJoin requires that the parts give the same bytes again, by the recipe that the shell has.
func splitAndJoin(t *testing.T, whole []byte) (shell []byte, recipe Recipe, err error) {
	parted, _, err := SplitBootJar(io.NewSectionReader(bytes.NewReader(whole), 0, int64(len(whole))), func(name string) bool { return strings.HasSuffix(name, ".jar") })
	if err != nil {
		return nil, recipe, err
	}
	shell, err = io.ReadAll(parted)
	require.NoError(t, err)
	archive, err := OpenArchive(bytes.NewReader(shell), int64(len(shell)))
	if err == nil {
		recipe, err = archive.Recipe()
	}
	if err != nil {
		return nil, recipe, err
	}
	joined, err := recipe.Join(bytes.NewReader(shell), func(library Library) (io.ReaderAt, error) {
		return bytes.NewReader(whole[library.At:][:library.Size]), nil
	})
	require.NoError(t, err)
	again, err := io.ReadAll(joined)
	require.NoError(t, err)
	require.True(t, bytes.Equal(whole, again))
	require.Equal(t, digest.Bytes(whole), recipe.SHA256)
	return shell, recipe, nil
}

func TestAShellReadsAsAJarAndJoinsToTheSameBytes(t *testing.T) {
	for _, script := range []string{"", "#!/bin/sh\nexec java -jar $0\n"} {
		shell, recipe, err := splitAndJoin(t, append([]byte(script), sampleBootJar(t)...))
		require.NoError(t, err)
		require.Len(t, recipe.Libraries, 2)
		first, second := recipe.Libraries[0], recipe.Libraries[1]
		assert.Equal(t, []any{"z 库.jar", true, "a.jar", false}, []any{first.Name, first.Own, second.Name, second.Own})

		reader, err := zip.NewReader(bytes.NewReader(shell), int64(len(shell)))
		require.NoError(t, err)
		contents := map[string]string{}
		for _, file := range reader.File[2:] {
			opened, err := file.Open()
			require.NoError(t, err)
			data, err := io.ReadAll(opened)
			require.NoError(t, err)
			contents[file.Name] = string(data)
		}
		assert.Equal(t, map[string]string{"BOOT-INF/classes/a.txt": "between", "BOOT-INF/lib/broken.jar": "no zip", "BOOT-INF/classpath.idx": "after"}, contents)

		_, _, err = splitAndJoin(t, shell)
		assert.ErrorIs(t, err, ErrNoBootJar)
	}
}

func FuzzSplitBootJar(f *testing.F) {
	f.Add(sampleBootJar(f))
	f.Fuzz(func(t *testing.T, whole []byte) { _, _, _ = splitAndJoin(t, whole) }) // it asserts what it can split
}

func FuzzJoin(f *testing.F) {
	f.Add(int64(10), int64(2), int64(3), int64(5), int64(1))
	f.Fuzz(func(t *testing.T, size, at, length, otherAt, otherLength int64) {
		recipe := Recipe{Size: size % 1000, Libraries: []Library{{At: at, Size: length}, {At: otherAt, Size: otherLength}}}
		zeros := bytes.NewReader(make([]byte, 1000))
		if joined, err := recipe.Join(zeros, func(Library) (io.ReaderAt, error) { return zeros, nil }); err == nil {
			data, err := io.ReadAll(joined)
			require.NoError(t, err)
			assert.Len(t, data, int(recipe.Size))
		}
	})
}
