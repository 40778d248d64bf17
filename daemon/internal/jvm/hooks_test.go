package jvm

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/config"
	"oodrel/internal/fixture"
	"oodrel/internal/proc"
)

func TestHooksRunInTheHomeAndKnowTheRelease(t *testing.T) {
	t.Setenv("OODREL_TOKEN", "secret")
	app, jvm := newApp(t), self(t)
	tell := func(hook string) []string {
		return shell(`echo "` + hook + ` $OODREL_RELEASE $OODREL_PORT $OODREL_PID$OODREL_TOKEN" >> told`)
	}
	app.Health.Smoke = tell("smoke")
	app.Balancer = &config.Balancer{Drain: tell("drain"), Undrain: tell("undrain"), Timeout: time.Minute}
	jvm.Spec.Ports.Serve = 7
	hooks, launch := Hooks{App: app}, Launch{Release: "v2", Log: app.Home + "/log"}
	require.NoError(t, hooks.Check())
	require.NoError(t, hooks.Drain(launch))
	require.NoError(t, hooks.Smoke(launch, jvm))
	require.NoError(t, hooks.Undrain(launch))
	want := fmt.Sprintf("drain v2 %[1]d \nsmoke v2 7 %[2]d\nundrain v2 %[1]d \n", app.Port(), jvm.PID)
	assert.Equal(t, want, string(fixture.ReadFile(t, app.Home+"/told")))
}

func TestAFailedHookIsToldWithItsOutput(t *testing.T) {
	app := newApp(t)
	app.Health.Smoke = shell("echo total is $((1+1)) >&2; exit 3")
	err := Hooks{App: app}.Smoke(Launch{Log: app.Home + "/log"}, Process{})
	assert.ErrorContains(t, err, "exit status 3")
	assert.ErrorContains(t, err, "total is 2")
}

func TestAHookThatHangsIsEndedWithItsChildren(t *testing.T) {
	app := newApp(t)
	app.Health.Smoke, app.Health.SmokeTimeout = shell("sleep 30 & echo $! > child; wait"), 500*time.Millisecond
	assert.ErrorContains(t, Hooks{App: app}.Smoke(Launch{Log: app.Home + "/log"}, Process{}), "did not return within 500ms")
	pid, err := strconv.Atoi(strings.TrimSpace(string(fixture.ReadFile(t, app.Home+"/child"))))
	require.NoError(t, err)
	child, _ := proc.Identify(pid) // it fails for one that is gone, which then counts as ended
	assert.True(t, child.AwaitEnd(10*time.Second))
}

func TestAHookThatCannotRunIsRefusedBeforehand(t *testing.T) {
	app := newApp(t)
	fixture.WriteFile(t, app.Home+"/plain.sh", nil)
	writeProgram(t, app.Home+"/good.sh", "")
	for program, code := range map[string]string{"./good.sh": "", "./plain.sh": "bad_command", "./absent.sh": "bad_command", "sh -c true": "bad_command"} {
		app.Balancer = &config.Balancer{Drain: shell("true"), Undrain: []string{program}}
		assert.Equal(t, code, errorCode(Hooks{App: app}.Check()), program)
	}
}

func TestRootRunsNothingThatOthersCanWrite(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the rule is for root")
	}
	app := newApp(t)
	require.NoError(t, os.Chmod(writeProgram(t, app.Home+"/open.sh", ""), 0o775))
	require.NoError(t, os.Chown(filepath.Dir(writeProgram(t, app.Home+"/bin/systemctl", "")), 4711, -1))
	require.NoError(t, os.Symlink("bin/systemctl", app.Home+"/link.sh"))
	for _, c := range [][3]string{
		{"", "./open.sh", "bad_command"}, {"", "/bin/sh open.sh", "bad_command"}, {"", "./link.sh", "bad_command"},
		{"nobody", "./open.sh", ""}, {"nobody", "./bin/systemctl", "bad_command"},
	} {
		app.Run.User, app.Health.Smoke = c[0], strings.Fields(c[1])
		assert.Equal(t, c[2], errorCode(Hooks{App: app}.Check()), c)
	}
}

func TestRootRunsAHookAsTheApplicationsUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user")
	}
	app := newApp(t)
	app.Home, app.Run.User, app.Health.Smoke = fixture.PublicDir(t), "nobody", shell("echo user=$(id -un)")
	account, err := LookupAccount("finance", app)
	require.NoError(t, err)
	require.NoError(t, Hooks{app, account}.Smoke(Launch{Log: app.Home + "/log"}, Process{}))
	assert.Contains(t, string(fixture.ReadFile(t, app.Home+"/log")), "user=nobody")
}
