package jvm

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/fixture"
	"oodrel/internal/proc"
)

// runningAs is a JVM that was started as the configuration now says.
func runningAs(t *testing.T, kept *Kept) Process {
	launch := Launch{Release: "v1", Tree: "/v1"}
	ports, err := pickPorts(kept.app)
	require.NoError(t, err)
	spec, err := kept.spec(launch, ports)
	require.NoError(t, err)
	spec.Runtime, spec.Moves = kept.runtime, kept.moves()
	return processOf(keeper.Kept{Spec: spec, JVM: self(t).ID})
}

func TestFindReadsTheKeepersRecord(t *testing.T) {
	alive, v1 := self(t).ID, keeper.Spec{Release: "v1", Tree: "/v1"}
	ended := proc.ID{PID: alive.PID, Start: alive.Start + 1}
	boot, err := proc.BootID()
	require.NoError(t, err)
	for name, c := range map[string]struct {
		jvm           keeper.Kept
		pid           int
		release, note string
	}{
		"running":              {keeper.Kept{Spec: v1, JVM: alive}, alive.PID, "v1", ""},
		"reloaded a newer one": {keeper.Kept{Spec: v1, JVM: alive, Next: &keeper.Spec{Release: "v2", Tree: "/v2"}}, alive.PID, "v2", ""},
		"to be restarted":      {keeper.Kept{Spec: v1, JVM: ended, Supervised: true}, 0, "v1", "the JVM ended and the keeper will start it again"},
		"never healthy":        {keeper.Kept{Spec: v1, JVM: ended, LastExit: "exit status 1"}, 0, "", "the JVM ended before it was healthy (exit status 1)"},
	} {
		kept := keptOf(t, newApp(t))
		record, err := json.Marshal(keeper.Record{Kept: c.jvm})
		require.NoError(t, err)
		fixture.WriteFile(t, kept.keeper.Dir+"/jvm-"+boot+".json", record)
		found, err := kept.Find()
		require.NoError(t, err)
		assert.Equal(t, []any{c.pid, c.release, c.note}, []any{found.PID, found.Release, found.Note}, name)
	}
}

func TestAChangedConfigurationOutdatesOrMovesAJVM(t *testing.T) {
	for name, c := range map[string]struct {
		change                      func(*config.App)
		outdated, moved, goesBackTo bool
	}{
		"what no JVM sees": {func(app *config.App) { app.Keep = 9 }, false, false, false},
		"an option":        {func(app *config.App) { app.Run.JavaOptions = []string{"-Xmx2g"} }, true, false, true},
		"a variable":       {func(app *config.App) { app.Run.Env = map[string]string{"A": "b"} }, true, false, true},
		"the env file":     {func(app *config.App) { fixture.WriteFile(t, app.Run.EnvFile, []byte("A=b\n")) }, true, false, true},
		"the port":         {func(app *config.App) { app.Run.Port++ }, true, true, false},
		"the health port":  {func(app *config.App) { app.Health.Port++ }, false, true, false},
		"the strategy":     {func(app *config.App) { app.Strategy = config.BlueGreen }, false, true, false},
	} {
		app := newApp(t)
		app.Run.EnvFile, app.Run.Runtime = app.Home+"/env", true
		fixture.WriteFile(t, app.Run.EnvFile, nil)
		kept := keptOf(t, app)
		jvm := runningAs(t, kept)
		c.change(app)
		assert.Equal(t, c.outdated, kept.Outdated(jvm), name)
		assert.Equal(t, c.moved, kept.Moved(jvm), name)
		assert.Equal(t, c.goesBackTo, kept.LastWorked(jvm) != nil, name)
	}
}

func TestAnAdoptedJVMLastWorkedAsItWasReallyStarted(t *testing.T) {
	app := newApp(t)
	kept := keptOf(t, app)
	jvm := runningAs(t, kept)
	jvm.ID, jvm.Adopted = standIn(t, app, "-jar", "by-hand.jar"), true
	spec := kept.LastWorked(jvm)
	require.NotNil(t, spec)
	assert.Equal(t, []string{"-jar", "by-hand.jar"}, spec.Argv[3:])
	assert.Equal(t, app.Home, spec.Dir)
}

func TestCheckRefusesAStartThatIsBoundToFail(t *testing.T) {
	options := func(option string) func(*config.App, *Process) {
		return func(app *config.App, _ *Process) { app.Run.JavaOptions = []string{option} }
	}
	for name, c := range map[string]struct {
		change func(*config.App, *Process)
		code   string
	}{
		"a good option":            {options("-Xmx1g"), ""},
		"a bad option":             {options("-Xbad"), "bad_java_options"},
		"an absent agent":          {options("-javaagent:absent.jar=x"), "bad_java_options"},
		"one that is not tried":    {options("-Dname=bad"), ""},
		"memory that the old uses": {options("-Xhuge"), ""},
		"a bad variable":           {func(app *config.App, _ *Process) { app.Run.Env = map[string]string{"JAVA_TOOL_OPTIONS": "-Xbad"} }, "bad_java_options"},
		"no java":                  {func(app *config.App, _ *Process) { app.Run.Java += "-absent" }, "no_java"},
		"a foreign JVM":            {func(_ *config.App, jvm *Process) { jvm.Foreign = true }, "foreign_jvm"},
		"a stranger on the port":   {func(_ *config.App, jvm *Process) { *jvm = Process{} }, "port_in_use"},
		"the keeper on the port":   {func(_ *config.App, jvm *Process) { *jvm = Process{Keeper: jvm.ID} }, ""},
	} {
		app := newApp(t)
		app.Run.Java = writeProgram(t, app.Home+"/bin/java", `case "$*" in *bad*) exit 1;; *huge*) echo Could not reserve; exit 1;; esac`)
		serveApp(t, app, answering(200))
		kept := keptOf(t, app)
		jvm := runningAs(t, kept)
		c.change(app, &jvm)
		assert.Equal(t, c.code, errorCode(kept.Check(jvm)), name)
	}
}

func TestPrivatePortsArePickedForWhatNeedsThem(t *testing.T) {
	for name, c := range map[string]struct {
		strategy          config.Strategy
		nginx, management bool
		picked            int
	}{
		"restart":           {strategy: config.Restart},
		"bluegreen":         {strategy: config.BlueGreen},
		"nginx":             {strategy: config.BlueGreen, nginx: true, picked: 1},
		"a management port": {strategy: config.BlueGreen, nginx: true, management: true, picked: 2},
		"reload":            {strategy: config.Reload},
	} {
		app := newApp(t)
		app.Strategy = c.strategy
		if c.nginx {
			app.BlueGreen.Nginx = &config.Nginx{}
		}
		if c.management {
			app.Health.Port = fixture.FreePort(t)
		}
		ports, err := pickPorts(app)
		require.NoError(t, err)
		distinct := map[int]bool{ports.Serve: true, ports.Health: true}
		delete(distinct, 0)
		assert.Len(t, distinct, c.picked, name)
		assert.Equal(t, ports.Serve == 0, ports.Health == 0, name)
	}
}

func TestFindJDKReadsWhatJavaSays(t *testing.T) {
	for says, want := range map[string]int{`java version "1.8.0_402"`: 8, "Picked up X\nopenjdk version \"21.0.2\" LTS": 21, `openjdk version "26-ea"`: 26, "usage": 0} {
		app := newApp(t)
		app.Run.Java = writeProgram(t, app.Home+"/bin/java", "echo '"+says+"' >&2")
		jdk, err := FindJDK(app, Account{}, 0)
		assert.Equal(t, want, jdk.Release, says)
		assert.Equal(t, want == 0, errorCode(err) == "no_java", says)
	}
}

func TestAProcessUsesTheTreesOfBothItsJVMs(t *testing.T) {
	jvm := Process{Tree: "/v2", Spec: keeper.Spec{Tree: "/v1", Jar: "/copy.jar"}, Second: &Second{Process: Process{Tree: "/v3"}}}
	paths, err := jvm.Uses()
	require.NoError(t, err)
	assert.Subset(t, paths, []string{"/v1", "/v2", "/v3", "/copy.jar"})
}

func TestTheRuntimeIsLeftOutWhereTheJVMCouldNotOpenIt(t *testing.T) {
	assert.NoError(t, takesAgents("java", nil, "/state dir/runtime.jar"))
	assert.NoError(t, takesAgents("java", []string{"LC_ALL=", "LANG=zh_CN.utf8"}, "/状态/runtime.jar"))
	assert.ErrorContains(t, takesAgents("java", []string{"LANG=C.UTF-8", "LC_ALL=C"}, "/状态/runtime.jar"), "locale")
	assert.ErrorContains(t, takesAgents("java", nil, "/a=b/runtime.jar"), "=")
}
