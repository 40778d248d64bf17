package workbench

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/fixture"
	"oodrel/sandbox/files"
)

func TestRead(t *testing.T) {
	w := sandboxed(t)
	w.put("logo.png", "\x00")
	fixture.WriteFile(t, w.root+"/work/beside", nil)
	require.NoError(t, os.Symlink("biz", w.dir+"/link"))
	for name, c := range map[string]struct {
		read       files.Read
		text, code string
	}{
		"all":                       {read: files.Read{Path: bizFile}, text: bizText},
		"some lines":                {read: files.Read{Path: bizFile, From: 2, To: 2}, text: "  int rate() { return 19; }\n"},
		"as a compiler names it":    {read: files.Read{Path: w.dir + "/" + bizFile}, text: bizText},
		"a range that is backwards": {read: files.Read{Path: bizFile, From: 2, To: 1}, code: "bad_request"},
		"a negative line":           {read: files.Read{Path: bizFile, From: -1}, code: "bad_request"},
		"none":                      {read: files.Read{Path: "gone"}, code: "no_such_file"},
		"a binary one":              {read: files.Read{Path: "logo.png"}, code: "not_text"},
		"one above":                 {read: files.Read{Path: "../beside"}, code: "bad_path"},
		"an absolute one outside":   {read: files.Read{Path: w.root + "/work/beside"}, code: "bad_path"},
		"through a link":            {read: files.Read{Path: "link/Tax.java"}, code: "bad_path"},
	} {
		excerpt, err := w.Read(agent, api.FileReadInput{WorkspaceInput: w.in(), Read: c.read})
		assert.Equal(t, c.code, refusal(excerpt, err), name)
		assert.Equal(t, c.text, excerpt.Text, name)
	}
}

func TestList(t *testing.T) {
	w := sandboxed(t)
	w.put("target/Tax.class", "")
	w.mustWrite(bizFile, "class Tax {}") // its backup is never listed
	for name, c := range map[string]struct {
		list files.List
		want []string
	}{
		"the sources":     {files.List{}, []string{bizFile, domainFile, platformFile}},
		"a directory":     {files.List{Selection: files.Selection{Path: w.dir + "/domain/"}}, []string{domainFile}},
		"products too":    {files.List{Selection: files.Selection{Glob: "Tax.*", All: true}}, []string{bizFile, "target/Tax.class"}},
		"after some path": {files.List{After: domainFile}, []string{platformFile}},
	} {
		listing, err := w.List(agent, api.FileListInput{WorkspaceInput: w.in(), List: c.list})
		require.NoError(t, err, name)
		var paths []string
		for _, entry := range listing.Files {
			paths = append(paths, entry.Path)
		}
		assert.Equal(t, c.want, paths, name)
	}
}

func TestSearch(t *testing.T) {
	w := sandboxed(t)
	search := func(s files.Search) (api.Found, error) {
		return w.Search(agent, api.FileSearchInput{WorkspaceInput: w.in(), Search: s})
	}
	found, err := search(files.Search{Pattern: `return \d+`, Limit: 1})
	require.NoError(t, err)
	assert.Equal(t, []files.Match{{Path: bizFile, Line: 2, Text: "  int rate() { return 19; }"}}, found.Matches)
	assert.True(t, found.Cut)

	for s, code := range map[files.Search]string{
		{}:                                   "bad_request",
		{Pattern: strings.Repeat("a", 1001)}: "bad_request",
		{Pattern: "a", Limit: -1}:            "bad_request",
		{Pattern: "("}:                       "bad_pattern",
		{Pattern: "a", Selection: files.Selection{Path: ".."}}: "bad_path",
	} {
		assert.Equal(t, code, refusal(search(s)), s)
	}
}

func TestSendGivesAnyBytesToWhoeverMayOpenTheWorkspace(t *testing.T) {
	w := sandboxed(t)
	content := strings.Repeat("\x00\xff", 50_000)
	w.put("logo.png", content)
	in := w.file("logo.png").WorkspaceFileInput
	var sent bytes.Buffer

	require.Equal(t, "forbidden", refusal(0, w.Send(token("bob", config.Token{Apps: []string{"payroll"}}), in, &sent)))
	require.NoError(t, w.Send(agent, in, &sent))

	assert.Equal(t, sumOf(content), sumOf(sent.String()))
}

func TestOpenGivesAllOfAFileOrRefuses(t *testing.T) {
	w := sandboxed(t)
	open := func(text string) (api.FileText, error) {
		w.put("biz/税.txt", text)
		return w.Open(agent, w.file("biz/税.txt").WorkspaceFileInput)
	}
	for _, text := range []string{"", "\uFEFFa\r\nb\r\n", "a\r\nb\nc\r", strings.Repeat("x", 2<<20)} {
		got, err := open(text)
		require.NoError(t, err)
		assert.Equal(t, api.FileText{Path: "biz/税.txt", SHA256: sumOf(text), Text: text}, got)
	}
	gbk, err := open("\xcb\xb0\xc2\xca")
	require.NoError(t, err)
	assert.True(t, gbk.Lossy)
	assert.Equal(t, "too_large", refusal(open(strings.Repeat("x", 2<<20+1))))
	assert.Equal(t, "not_text", refusal(open("a\x00")))
	assert.Equal(t, "no_such_file", refusal(w.Open(agent, w.file("none").WorkspaceFileInput)))
}
