package unpack

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fault"
)

// item is an entry to pack. A link's text is its target.
type item struct {
	name, text string
	mode       fs.FileMode
}

func file(name string) item         { return item{name: name, text: "content"} }
func link(name, target string) item { return item{name, target, fs.ModeSymlink} }

func zipOf(t testing.TB, items ...item) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, item := range items {
		header := &zip.FileHeader{Name: item.name}
		header.SetMode(item.mode)
		content, err := archive.CreateHeader(header)
		require.NoError(t, err)
		fmt.Fprint(content, item.text)
	}
	require.NoError(t, archive.Close())
	return packed.Bytes()
}

func tarOf(t testing.TB, items ...item) []byte {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	types := map[fs.FileMode]byte{0: tar.TypeReg, fs.ModeDir: tar.TypeDir, fs.ModeSymlink: tar.TypeSymlink, fs.ModeDevice: tar.TypeBlock}
	for _, item := range items {
		header := &tar.Header{Name: item.name, Typeflag: types[item.mode], Size: int64(len(item.text)), Format: tar.FormatGNU}
		if item.mode == fs.ModeSymlink {
			header.Linkname, header.Size, item.text = item.text, 0, ""
		}
		require.NoError(t, archive.WriteHeader(header))
		fmt.Fprint(archive, item.text)
	}
	require.NoError(t, archive.Close())
	return packed.Bytes()
}

func gzipOf(t testing.TB, data []byte) []byte {
	var packed bytes.Buffer
	stream := gzip.NewWriter(&packed)
	_, err := stream.Write(data)
	require.NoError(t, err)
	require.NoError(t, stream.Close())
	return packed.Bytes()
}

func bothFormats(t testing.TB, items ...item) map[string][]byte {
	return map[string][]byte{"tree.ZIP": zipOf(t, items...), "tree.tgz": gzipOf(t, tarOf(t, items...))}
}

// unpacked returns the files below the top directory. Whatever the outcome, nothing lies outside, and no link inside.
func unpacked(t *testing.T, name string, data []byte) (map[string]string, error) {
	outer := t.TempDir()
	archive, dir := filepath.Join(outer, name), filepath.Join(outer, "private")
	require.NoError(t, os.WriteFile(archive, data, 0o600))
	require.NoError(t, os.Mkdir(dir, 0o700))
	failure := Tree(t.Context(), archive, dir)
	beside, err := os.ReadDir(outer)
	require.NoError(t, err)
	require.Len(t, beside, 2)
	top, err := Top(dir)
	require.NoError(t, err)
	files, tree := map[string]string{}, os.DirFS(filepath.Join(dir, top))
	require.NoError(t, fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		require.True(t, entry.Type().IsRegular(), path)
		content, err := fs.ReadFile(tree, path)
		files[path] = string(content)
		return err
	}))
	if failure != nil {
		require.ErrorContains(t, failure, archive)
		require.NotContains(t, failure.Error(), dir)
		require.NotEmpty(t, fault.From(failure).Hint, failure)
	}
	return files, failure
}

func assertRefused(t *testing.T, name string, data []byte, code, says string) {
	t.Helper()
	_, err := unpacked(t, name, data)
	assert.ErrorContains(t, err, says, name)
	assert.True(t, fault.Is(err, code), "%s: %v", name, err)
}

func TestWhatAnArchiveUnpacksTo(t *testing.T) {
	for want, items := range map[string][]item{
		"app.jar lib/a.jar": {{name: "./", mode: fs.ModeDir}, file("./top/app.jar"), file("top/lib/a.jar"), {name: "top/lib/", mode: fs.ModeDir}},
		"lib/biz/a.jar":     {file("lib/biz/a.jar")},
		"app.jar":           {file("app.jar")},
		"a/x b/x":           {file("a/x"), file("b/x")},
		"lib/mac.jar":       {file("top/lib/mac.jar"), file("top/lib/._mac.jar"), file("._top"), file(".DS_Store"), file("__MACOSX/top/x.jar")},
		"lib/中.jar lib/誠":   {file("lib/\xd6\xd0.jar"), file("lib/\xd5\x5c")},
		"a lib/b lib/c":     {link("a", "lib/b"), link("lib/b", "../lib/c"), file("lib/c")},
	} {
		expected := map[string]string{}
		for name := range strings.FieldsSeq(want) {
			expected[name] = "content"
		}
		for name, data := range bothFormats(t, items...) {
			files, err := unpacked(t, name, data)
			require.NoError(t, err)
			assert.Equal(t, expected, files, name)
		}
	}
}

func TestEntriesThatAreRefused(t *testing.T) {
	for says, items := range map[string][]item{
		`"lib/../../x" has .. in its path`: {file("lib/../../x")},
		`"/x" has an absolute path`:        {file("/x")},
		`"C:/x" has an absolute path`:      {file("C:/x")},
		"has a backslash":                  {file(`lib\a.jar`)},
		"neither UTF-8 nor GBK":            {file("caf\xe9.jar")},
		"more than 1024 bytes":             {file(strings.Repeat("a/", 512) + "a")},
		"too long for this file system":    {file(strings.Repeat("a", 300))},
		`"a" is there twice`:               {file("a"), file("./a")},
		"is a device":                      {{name: "disk", mode: fs.ModeDevice}},
		`"../../x", outside`:               {link("lib/a", "../../x")},
		`"/x", outside`:                    {link("a", "/x")},
		"both a directory and a file":      {link("a", "."), file("a/x")},
		`"lib", which is no file`:          {file("lib/x"), link("a", "lib")},
		`"gone", which is no file`:         {link("a", "gone")},
		`"loop", which is no file`:         {link("loop", "loop")},
	} {
		for name, data := range bothFormats(t, items...) {
			assertRefused(t, name, data, "bad_archive", says)
		}
	}
}

func TestDamageIsRefused(t *testing.T) {
	for name, data := range bothFormats(t, file("app.jar")) {
		for length := range len(data) {
			assertRefused(t, name, data[:length], "bad_archive", "cut short")
		}
	}
	assertRefused(t, "a.zip", bytes.Replace(zipOf(t, file("a")), []byte("content"), []byte("CONTENT"), 1), "bad_archive", "checksum")
	data := gzipOf(t, tarOf(t, file("a")))
	data[len(data)-8]++
	assertRefused(t, "a.tgz", data, "bad_archive", "checksum")
}

// claiming is a zip of one entry without content.
func claiming(t *testing.T, header zip.FileHeader) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	header.Name = cmp.Or(header.Name, "a")
	_, err := archive.CreateRaw(&header)
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	return packed.Bytes()
}

func TestANameThatIsValidInUTF8AndInGBK(t *testing.T) {
	const unix, markedUTF8 = 3 << 8, 0x800
	for want, header := range map[string]zip.FileHeader{
		"税":     {Name: "\xcb\xb0"},
		"税务":    {Name: "税务"},
		"café":  {Name: "café", CreatorVersion: unix},
		"crème": {Name: "crème", Flags: markedUTF8},
	} {
		files, err := unpacked(t, "a.zip", claiming(t, header))
		require.NoError(t, err)
		assert.Contains(t, files, want)
	}
}

func TestZipsThatCannotBeReadSayWhy(t *testing.T) {
	assertRefused(t, "a.zip", claiming(t, zip.FileHeader{Flags: zipEncrypted}), "bad_archive", "is encrypted")
	assertRefused(t, "a.zip", claiming(t, zip.FileHeader{Method: 9}), "bad_archive", "method 9")
}

func TestLimits(t *testing.T) {
	for name, data := range bothFormats(t, slices.Repeat([]item{file("._a")}, maxEntries+1)...) {
		assertRefused(t, name, data, "too_large", "more than 20000 entries")
	}
	for _, size := range []uint64{anyRatioBytes + 1, 1 << 63} {
		assertRefused(t, "a.zip", claiming(t, zip.FileHeader{UncompressedSize64: size}), "too_large", "100 times its size")
	}
	padded := append(make([]byte, maxBytes/maxRatio), claiming(t, zip.FileHeader{UncompressedSize64: maxBytes + 1})...)
	assertRefused(t, "a.zip", padded, "too_large", "more than 2 GiB")

	var header bytes.Buffer
	require.NoError(t, tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "a", Size: anyRatioBytes + 1}))
	assertRefused(t, "a.tgz", gzipOf(t, header.Bytes()), "too_large", "100 times its size")
	endlessPadding := bytes.Repeat(gzipOf(t, make([]byte, 1<<20)), 200)
	assertRefused(t, "a.tgz", endlessPadding, "too_large", "100 times its size")
}

func FuzzTree(f *testing.F) {
	items := []item{file("top/lib/a.jar"), link("top/b", "lib/a.jar"), file("top/\xcb\xb0")}
	f.Add(zipOf(f, items...), "../a", "b")
	f.Add(tarOf(f, items...), "a/b", "../c")
	f.Fuzz(func(t *testing.T, data []byte, name, target string) {
		_, _ = unpacked(t, "a.zip", data) // which asserts what holds for any input
		_, _ = unpacked(t, "a.tgz", gzipOf(t, data))
		if len(name) < 1<<15 {
			_, _ = unpacked(t, "a.zip", zipOf(t, link(name, target), file("c")))
		}
	})
}
