package workbench

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/sandbox/files"
)

func TestEachChangeCanBeUndone(t *testing.T) {
	w := sandboxed(t, withoutApps)
	const name = "notes/todo.txt"
	restore := func() (api.FileResult, error) { return w.Restore(agent, w.file(name)) }
	for i, step := range []struct {
		change        func() (api.FileResult, error)
		outcome, text string
	}{
		{func() (api.FileResult, error) { return w.write(name, "one\r\n") }, "created", "one\r\n"},
		{restore, "deleted", absent},
		{restore, "created", "one\r\n"},
		{func() (api.FileResult, error) { return w.edit(name, "one", "one\ntwo") }, "changed", "one\r\ntwo\r\n"},
		{func() (api.FileResult, error) { return w.write(name, "one\ntwo\n") }, "unchanged", "one\r\ntwo\r\n"},
		{restore, "changed", "one\r\n"},
		{func() (api.FileResult, error) { return w.Delete(agent, w.file(name)) }, "deleted", absent},
		{restore, "created", "one\r\n"},
	} {
		result, err := step.change()
		require.NoError(t, err, i)
		assert.Equal(t, step.outcome, result.Outcome, i)
		assert.Equal(t, sumOf(step.text), result.SHA256, i)
		assert.Equal(t, step.outcome != "unchanged", result.Backup != "", i)
		require.Equal(t, step.text, w.text(name), i)
	}
}

func TestAChangeCanExpectAState(t *testing.T) {
	w := sandboxed(t)
	for _, c := range []struct{ name, expect, code string }{
		{bizFile, "19", "bad_request"},
		{bizFile, sumOf("something else"), "conflict"},
		{bizFile, api.Absent, "conflict"},
		{bizFile, sumOf(bizText), ""},
		{"new.txt", sumOf(""), "conflict"},
		{"new.txt", api.Absent, ""},
	} {
		in := api.FileWriteInput{FileInput: w.file(c.name), Text: new("class Tax {}")}
		in.Expect = c.expect
		assert.Equal(t, c.code, refusal(w.Write(agent, in)), c)
		assert.Equal(t, c.code == "", w.text(c.name) == *in.Text, c)
	}
}

func TestChangesThatCannotBeMade(t *testing.T) {
	w := sandboxed(t)
	large := strings.Repeat("a", files.MaxLoaded+1)
	w.put("large.txt", large)

	assert.Equal(t, "bad_request", refusal(w.Write(agent, api.FileWriteInput{FileInput: w.file(bizFile)})))
	assert.Equal(t, "bad_request", refusal(w.Edit(agent, api.FileEditInput{FileInput: w.file(bizFile), Old: "19"})))
	assert.Equal(t, "bad_request", refusal(w.edit(bizFile, "", "x")))
	assert.Equal(t, "no_match", refusal(w.edit(bizFile, "21", "x")))
	assert.Equal(t, "several_matches", refusal(w.edit(bizFile, "{", "x")))
	assert.Equal(t, "no_such_file", refusal(w.edit("gone", "a", "b")))
	assert.Equal(t, "no_such_file", refusal(w.Delete(agent, w.file("gone"))))
	assert.Equal(t, "no_backup", refusal(w.Restore(agent, w.file(bizFile))))
	assert.Equal(t, "too_large", refusal(w.write(bizFile, large)))
	assert.Equal(t, "too_large", refusal(w.edit("large.txt", "a", "b")))
	for _, name := range []string{"../beside", ".git/config", "biz/.GIT/config", ".oodrel/sources", "Tax.java.oodbak", ".", "biz"} {
		assert.Equal(t, "bad_path", refusal(w.write(name, "x")), name)
	}
	assert.Equal(t, bizText, w.text(bizFile))
}
