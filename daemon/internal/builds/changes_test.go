package builds

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
)

func (w *world) changes(path string) []api.ChangedFile {
	w.t.Helper()
	out, err := w.Changes(operator, api.ChangesInput{WorkspaceInput: w.input().WorkspaceInput, Path: path})
	require.NoError(w.t, err)
	return out.Files
}

func (w *world) changedNames() (names []string) {
	w.t.Helper()
	for _, file := range w.changes("") {
		names = append(names, file.Path+" "+file.Outcome)
	}
	return names
}

func TestChangesAreWhatIsNotInService(t *testing.T) {
	w := deployable(t)
	w.write("tax/src/tax.txt", "19\n")
	w.write("other/src/old.txt", "old\n")
	_, err := w.Changes(operator, api.ChangesInput{WorkspaceInput: w.input().WorkspaceInput})
	require.Equal(t, "not_bound", fault.From(err).Code)
	w.bind(w.dir, "finance")
	require.NoError(t, w.TakeBase(operator, w.dir))
	assert.Empty(t, w.changedNames())
	stamps := func() api.StampOutput {
		stamp, err := w.Stamp(operator, api.StampInput{Workspace: w.dir})
		require.NoError(t, err)
		return stamp
	}
	first := stamps()

	w.write("tax/src/tax.txt", "20\n")
	assert.Equal(t, first.Names, stamps().Names)
	w.write("shared.properties", "db.password=hunter2\n")
	require.NoError(t, os.Remove(w.dir+"/other/src/old.txt"))
	all := []string{"other/src/old.txt deleted", "shared.properties created", "tax/src/tax.txt changed"}
	require.Equal(t, all, w.changedNames())
	assert.NotContains(t, w.changes("shared.properties")[0].Patch, "hunter2")
	assert.Contains(t, w.changes("tax/src/tax.txt")[0].Patch, "-19\n+20\n")

	in := w.deployInput()
	in.PrepareOnly = true
	_, err = w.Deploy(operator, in)
	require.NoError(t, err)
	assert.Equal(t, all, w.changedNames(), "a release that does not serve has shipped nothing")

	before := stamps()
	assert.NotEqual(t, first.Names, before.Names)
	in.Release, in.PrepareOnly = "v3", false
	_, err = w.Deploy(operator, in)
	require.NoError(t, err)
	assert.Equal(t, all[:1], w.changedNames(), "the other module has not shipped")
	assert.NotEqual(t, before.Against, stamps().Against)

	w.write("tax/src/tax.txt", "21\n")
	assert.Contains(t, w.changes("tax/src/tax.txt")[0].Patch, "-20\n+21\n")
}

func TestChangesNameWhatTheyDoNotShow(t *testing.T) {
	w := newWorld(t)
	w.bind(w.dir, "finance")
	require.NoError(t, w.TakeBase(operator, w.dir))
	w.write("a.png", "\x00")
	w.write("b.txt", strings.Repeat("long\n", maxPatches/5))
	w.write("c.txt", "short\n")

	files := w.changes("")

	require.Len(t, files, 3)
	assert.Contains(t, files[2].Patch, "+short")
	assert.Contains(t, files[0].NotShown, "binary")
	assert.Equal(t, api.ChangedFile{Path: "b.txt", Outcome: "created", Cut: true}, files[1])
	assert.Equal(t, maxPatches/5, strings.Count(w.changes("b.txt")[0].Patch, "+long\n"))
}

func TestADeployShipsTheSourcesOfItsDryRunOrNothing(t *testing.T) {
	w := deployable(t)
	w.declare(map[string][]string{"build": shell(`cp -R .gradle/. .; echo built >>build.log; [ ! -e .gradle/edit ] || echo more >>tax/src/tax.txt`)})
	w.write("tax/src/tax.txt", "19\n")
	rehearse := func() api.DeployInput {
		in := w.deployInput()
		in.DryRun = true
		plan, err := w.Deploy(operator, in)
		require.NoError(t, err)
		in.DryRun, in.Expect = false, plan.Expect
		return in
	}
	refused := func(in api.DeployInput, why string) {
		_, err := w.Deploy(operator, in)
		require.ErrorContains(t, err, why)
		assert.Equal(t, "conflict", fault.From(err).Code)
		assert.FileExists(t, w.root+"/finance/lib/biz/tax-1.jar")
	}

	in := rehearse()
	w.write("tax/src/tax.txt", "20\n")
	refused(in, "since the dry run")

	in = rehearse()
	w.write(".gradle/edit", "")
	refused(in, "while the build ran: tax/src/tax.txt")
	refused(rehearse(), "since the dry run")

	require.NoError(t, os.Remove(w.dir+"/.gradle/edit"))
	done, err := w.Deploy(operator, rehearse())
	require.NoError(t, err, "the log that each build writes is no edit")
	assert.Equal(t, "v2", done.Active)
}
