package workbench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/fixture"
)

func (w *world) tryFork(name string) (api.Workspace, error) {
	return w.Fork(agent, api.ForkInput{WorkspaceInput: w.in(), Name: name})
}

func (w *world) forked() *world {
	fixture.Tool(w.t, "git")
	fork, err := w.tryFork("task")
	require.NoError(w.t, err)
	return w.at(fork.Path)
}

func TestAForkIsACopyUnderTheSameRulesWhoseDiffApplies(t *testing.T) {
	w := sandboxed(t)
	w.put("target/Tax.class", "")
	fork := w.forked()
	assert.Equal(t, bizText, fork.text(bizFile))
	assert.Equal(t, absent, fork.text("target/Tax.class"))
	assert.Equal(t, "platform-is-read-only", refusal(fork.write(platformFile, "class Boot {}")))

	fork.mustWrite(bizFile, "class Tax {}\n")
	fork.put("gbk.txt", "\xb7\xa2\n")
	w.put("later.txt", "x")
	assert.Equal(t, bizText, w.text(bizFile))

	diff, err := w.Diff(agent, fork.in())
	require.NoError(t, err)
	assert.False(t, diff.Cut)
	assert.Equal(t, w.text(diff.Path), string(diff.Raw))
	assert.NotContains(t, diff.Patch, "later.txt")

	apply := exec.Command("git", "apply", diff.Path)
	apply.Dir = w.dir
	output, err := apply.CombinedOutput()
	require.NoError(t, err, string(output))
	assert.Equal(t, "class Tax {}\n", w.text(bizFile))
	assert.Equal(t, "\xb7\xa2\n", w.text("gbk.txt"))
}

func TestALongDiffIsCut(t *testing.T) {
	t.Parallel()
	var kept patchStart
	for range 3 {
		n, err := kept.Write(make([]byte, maxPatch/2))
		require.NoError(t, err)
		require.Equal(t, maxPatch/2, n, "a short write would end the worker")
	}
	assert.Equal(t, maxPatch+1, len(kept), "the one byte more tells that it is cut")
}

func TestDropLeavesNothingAndFreesTheName(t *testing.T) {
	w := sandboxed(t)
	fork := w.forked()
	fork.put("draft.txt", "x")
	assert.Equal(t, "workspace_exists", refusal(w.tryFork("task")))
	assert.Equal(t, "bad_request", refusal(fork.tryFork("deeper")))
	assert.Equal(t, "bad_request", refusal(w.Unbind(operator, fork.in())))
	assert.Equal(t, "bad_request", refusal(w.Drop(agent, fork.at(fork.dir+"/biz").in())))
	assert.Equal(t, "forbidden", refusal(w.Drop(token("bob", config.Token{Apps: []string{"payroll"}}), fork.in())))

	require.Empty(t, refusal(w.Drop(agent, fork.in())))

	assert.NoDirExists(t, fork.dir)
	records, err := w.records.All()
	require.NoError(t, err)
	assert.Len(t, records, 1)
	assert.Equal(t, absent, w.forked().text("draft.txt"))
}

func TestAFailureOfGitLeavesNoFork(t *testing.T) {
	w := sandboxed(t)
	w.put(".oodrel/git", "a file in the repository's place")
	assert.Equal(t, "git_failed", refusal(w.tryFork("task")))
	records, err := w.records.All()
	require.NoError(t, err)
	assert.Len(t, records, 1)
}

func TestWhatIsRefusedBeforeGitRuns(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"", "-f", "..", "a/b", "a b", strings.Repeat("a", 65)} {
		assert.Equal(t, "bad_request", refusal(w.tryFork(name)), name)
	}
	assert.Equal(t, "not_bound", refusal(w.at(w.mkdir("work/free")).tryFork("task")))
	assert.Equal(t, "not_bound", refusal(w.at(w.dir+"/biz").tryFork("task")))
	assert.Equal(t, "bad_request", refusal(w.Diff(agent, w.in())))
	assert.Equal(t, "bad_request", refusal(w.Drop(agent, w.in())))

	for i := range maxForks {
		w.mkdir(fmt.Sprint("work/shop/.oodrel/forks/", i))
	}
	assert.Equal(t, "too_large", refusal(w.tryFork("task")))
}
