package workbench

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/fault"
)

func changed(name, before, after string) api.PushedFile {
	file := api.PushedFile{Path: name, Expect: sumOf(before), SHA256: sumOf(after)}
	if after != absent {
		file.Size, file.Data = int64(len(after)), []byte(after)
	}
	return file
}

func piece(file api.PushedFile, from, to int64) api.PushedFile {
	file.Offset, file.Data = from, file.Data[from:to]
	return file
}

func (w *world) pushInput(files ...api.PushedFile) api.PushInput {
	return api.PushInput{WorkspaceInput: w.in(), Files: files}
}

func (w *world) push(files ...api.PushedFile) (api.PushOutput, error) {
	return w.Push(agent, w.pushInput(files...))
}

func TestAPushChangesSeveralFilesUnlessItIsADryRun(t *testing.T) {
	w := sandboxed(t)
	script := changed("run.sh", absent, "true")
	script.Executable = new(true)
	in := w.pushInput(changed(bizFile, bizText, "class Tax {}"), script)
	dry := in
	dry.DryRun = true

	require.Empty(t, refusal(w.Push(agent, dry)))
	assert.Equal(t, bizText, w.text(bizFile))

	out, err := w.Push(agent, in)
	require.NoError(t, err)
	require.Len(t, out.Files, 2)
	assert.Equal(t, []string{"changed", "created"}, []string{out.Files[0].Outcome, out.Files[1].Outcome})
	assert.Equal(t, "class Tax {}", w.text(bizFile))
	info, err := os.Stat(w.dir + "/run.sh")
	require.NoError(t, err)
	assert.NotZero(t, info.Mode()&0o100)
}

func TestOneRefusedFileStopsAWholePush(t *testing.T) {
	w := sandboxed(t)
	sum := sumOf("x")
	for name, c := range map[string]struct {
		file api.PushedFile
		code string
	}{
		"a guardrail":           {changed(platformFile, platformText, "class Boot {}"), "platform-is-read-only"},
		"a changed file":        {changed(bizFile, "stale", "class Tax {}"), "conflict"},
		"an unexpected file":    {changed(bizFile, absent, "class Tax {}"), "conflict"},
		"git's file":            {changed(".git/config", absent, "x"), "bad_path"},
		"a source in pieces":    {piece(changed(bizFile, bizText, "class Tax {}"), 0, 5), "too_large"},
		"a huge file":           {api.PushedFile{Path: "a", SHA256: sum, Size: api.MaxPushedBytes + 1}, "too_large"},
		"more data than size":   {api.PushedFile{Path: "a", SHA256: sum, Size: 1, Data: []byte("xx")}, "bad_request"},
		"a negative offset":     {api.PushedFile{Path: "a", SHA256: sum, Size: 1, Offset: -1, Data: []byte("x")}, "bad_request"},
		"a size with no digest": {api.PushedFile{Path: "a", Size: 1}, "bad_request"},
		"half a digest":         {api.PushedFile{Path: "a", SHA256: sum[:32]}, "bad_request"},
	} {
		assert.Equal(t, c.code, refusal(w.push(changed("first.txt", absent, "x"), c.file)), name)
		require.Equal(t, absent, w.text("first.txt"), name)
	}
	assert.Equal(t, "too_large", refusal(w.push(make([]api.PushedFile, api.MaxPushedFiles+1)...)))

	_, err := w.push(changed(platformFile, platformText, absent), changed(domainFile, domainText, absent))
	require.Error(t, err)
	refused := map[string]bool{}
	for _, finding := range fault.From(err).Findings {
		refused[finding.Path] = true
	}
	assert.Equal(t, map[string]bool{platformFile: true, domainFile: true}, refused, "all are told at once")
}

func TestAFileInPiecesChangesWithItsLast(t *testing.T) {
	w := sandboxed(t)
	file := changed("logo.png", absent, "0123456789")

	out, err := w.push(piece(file, 0, 4))
	require.NoError(t, err)
	assert.Empty(t, out.Files)
	assert.Equal(t, absent, w.text("logo.png"))
	assert.Equal(t, "bad_upload", refusal(w.push(piece(file, 6, 10))))

	out, err = w.push(piece(file, 4, 10))
	require.NoError(t, err)
	assert.Len(t, out.Files, 1)
	assert.Equal(t, "0123456789", w.text("logo.png"))
}

func TestAPushWithADamagedOrRepeatedFileChangesNothing(t *testing.T) {
	w := sandboxed(t)
	file := changed(bizFile, bizText, "class Tax {}")
	file.Data = []byte("class Tax{ }")
	sound := changed("notes.txt", absent, "x")
	assert.Equal(t, "bad_upload", refusal(w.push(sound, file)))
	assert.Equal(t, "bad_request", refusal(w.push(sound, sound)))
	assert.Equal(t, absent, w.text("notes.txt"))
	assert.Equal(t, bizText, w.text(bizFile))
}

func TestAnUnguardedPushNeedsTheScopeApprove(t *testing.T) {
	w := sandboxed(t)
	in := w.pushInput(changed(platformFile, platformText, absent))
	in.Unguarded = true

	assert.Equal(t, "forbidden", refusal(w.Push(agent, in)))
	assert.Empty(t, refusal(w.Push(token("lead", config.Token{Scopes: []config.Scope{config.Approve}}), in)))
	assert.Equal(t, absent, w.text(platformFile))
}

func TestOnlyTheFirstPushMayBringThePlatform(t *testing.T) {
	w := sandboxed(t)
	created, err := w.Create(agent, api.CreateInput{AppInput: finance, Name: "new"})
	require.NoError(t, err)
	w = w.at(created.Path)
	begun := w.pushInput(changed(platformFile, absent, platformText))
	begun.More = true

	assert.Empty(t, refusal(w.Push(agent, begun)))
	assert.Equal(t, "platform-is-read-only", refusal(w.push(changed(platformFile, platformText, "class Boot {}"))), "it only adds")
	assert.Empty(t, refusal(w.push(changed("platform/second.txt", absent, "x"))))
	assert.Equal(t, "platform-is-read-only", refusal(w.push(changed("platform/late.txt", absent, "x"))))
}
