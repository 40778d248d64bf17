package sharing

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/fixture"
)

func TestSweepKeepsWhatIsInUseAndTheLastArchive(t *testing.T) {
	store := StoreOf(t.TempDir())
	for _, name := range []string{"used/a.list", "used/b.list", "last/platform.jsa", "last/job.json", "old/platform.jsa", "old/job.json", "unmade/job.json"} {
		fixture.WriteFile(t, string(store)+"/"+name, nil)
	}
	require.NoError(t, os.Chtimes(store.slot("old").job(), time.Time{}, time.Now().Add(-time.Hour)))
	require.NoError(t, store.Sweep("java "+listClasses+string(store)+"/used/a.list", 1))
	left, err := filepath.Glob(string(store) + "/*/*")
	require.NoError(t, err)
	assert.Equal(t, []string{store.slot("last").job(), store.slot("last").archive(), string(store) + "/used/a.list"}, left)
}

func TestAnotherAgentRulesOutSharing(t *testing.T) {
	spec := keeper.Spec{Argv: []string{"java"}, Env: []string{"JAVA_TOOL_OPTIONS=-javaagent:apm.jar"}}
	argv, err := StoreOf(t.TempDir()).Command(spec, nil, nil)
	assert.ErrorContains(t, err, "options have -javaagent")
	assert.Equal(t, spec.Argv, argv)
}
