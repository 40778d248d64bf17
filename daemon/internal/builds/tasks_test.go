package builds

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/fixture"
)

func TestTestsRunAfterGenerateWithMocksAndNoNetwork(t *testing.T) {
	w := sandboxed(t, atLevel(config.LevelNetwork))
	w.declare(map[string][]string{"generate": shell("echo generated $#"), "test": shell(`echo "$MOCK $_JAVA_OPTIONS $1"`)})
	in := w.input()
	in.Args = []string{"one argument"}

	tested, err := w.Test(operator, in)

	require.NoError(t, err)
	assert.Equal(t, []string{"generate", "test"}, stepsOf(tested))
	assert.Equal(t, "generated 0\ntrue -Dmock=true one argument\n", tested.Output)
	assert.Equal(t, config.LevelWrite, tested.Level)
}

func TestGenerateRunsOnceAndItsFailureStopsTheRest(t *testing.T) {
	w := sandboxed(t)
	w.declare(map[string][]string{"generate": shell("echo generated")})
	generated, err := w.Generate(operator, w.input())
	require.NoError(t, err)
	assert.Equal(t, "generated\n", generated.Output)

	w.declare(map[string][]string{"generate": shell("exit 7"), "test": {"true"}})
	failed, err := w.Test(operator, w.input())
	assert.Equal(t, "build_failed", codeOf(err))
	assert.Equal(t, []string{"generate"}, stepsOf(failed))
	assert.Equal(t, new(7), failed.Status)
}

func TestAPomIsBuiltByMavenOffline(t *testing.T) {
	w := sandboxed(t)
	w.installMaven(`echo "$@"`)
	w.write("pom.xml", "<project/>")
	in := w.input()
	in.Args = []string{"-pl", "tax"}
	for goals, run := range map[string]func(auth.Caller, api.BuildInput) (api.Job, error){
		"test -Dmock=true": w.Test, "generate-sources": w.Generate, "clean package -DskipTests": w.Package,
	} {
		ran, _ := run(operator, in) // it leaves no jar
		assert.Contains(t, ran.Output, " -pl tax "+goals+"\n")
		assert.Regexp(t, ` (-o|--offline) `, ran.Output)
	}
}

func TestWhatAProjectOrTheHostLacks(t *testing.T) {
	w := newWorld(t)
	reading, withArguments := w.input(), w.input()
	reading.Level, withArguments.Args = config.LevelRead, []string{"-g"}

	assert.Equal(t, "bad_project", refusal(w.Test(operator, w.input())))
	assert.Equal(t, "bad_project", refusal(w.Generate(operator, w.input())))
	assert.Equal(t, "bad_request", refusal(w.Compile(operator, withArguments)))

	w.write("pom.xml", "<project/>")
	assert.Equal(t, "level_refused", refusal(w.Test(operator, reading)))
	assert.Equal(t, "no_jdk", refusal(w.Test(operator, w.input())))
	assert.Equal(t, "no_jdk", refusal(w.Compile(operator, w.input())))

	w.installJDK() // a mended host needs no restart
	assert.Equal(t, "no_maven", refusal(w.Test(operator, w.input())))
	assert.Equal(t, "no_maven", refusal(w.Compile(operator, w.input())))

	w.write(config.ProjectFile, "tset: [true]")
	assert.Equal(t, "bad_project", refusal(w.Test(operator, w.input())))
}

func TestTheLevelReadChangesNeitherTheWorkspaceNorItsCache(t *testing.T) {
	w := sandboxed(t)
	_, err := w.RunCommand(operator, w.script(`touch written "$HOME/written"`))
	require.NoError(t, err)
	reading := w.script(`touch "$HOME/read"; rm written`)
	reading.Level = config.LevelRead

	failed, err := w.RunCommand(operator, reading)

	assert.Equal(t, "build_failed", codeOf(err))
	assert.Contains(t, failed.Output, "Read-only")
	assert.FileExists(t, w.dir+"/written")
	assert.FileExists(t, w.home(w.dir)+"/written")
	assert.NoFileExists(t, w.home(w.dir)+"/read")
}

func TestAWorkspaceThatWasMadeAgainGetsANewWorker(t *testing.T) {
	w := sandboxed(t)
	_, err := w.RunCommand(operator, w.script("true"))
	require.NoError(t, err)
	require.NoError(t, os.Rename(w.dir, w.dir+"-old"))
	w.write("new", "")

	listed, err := w.RunCommand(operator, w.script("ls"))

	require.NoError(t, err)
	assert.Equal(t, "new\n", listed.Output)
}

func TestAForkReadsItsOriginsCacheUntilItHasOne(t *testing.T) {
	w := newWorld(t)
	fork := filepath.Join(w.dir, ForksDir, "task")
	cacheAt := func(level config.Level) string {
		writable, cache := w.homes(fork, level)
		assert.NotEqual(t, w.home(w.dir), writable)
		return cache
	}
	assert.Equal(t, w.home(w.dir), cacheAt(config.LevelWrite))
	assert.Empty(t, cacheAt(config.LevelNetwork))

	fixture.WriteFile(t, w.home(fork)+".provisioned", nil)
	assert.Empty(t, cacheAt(config.LevelWrite))
	assert.Equal(t, w.home(fork), cacheAt(config.LevelRead))

	require.NoError(t, w.Forget(fork))
	assert.Equal(t, w.home(w.dir), cacheAt(config.LevelWrite))
}
