package jvm

import (
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/config"
	"oodrel/internal/fixture"
	"oodrel/internal/proc"
)

// newService has scripts whose JVM waits for a line on a pipe. The test holds its other end, so none outlives it.
func newService(t *testing.T) (*config.App, Runner) {
	app := newApp(t)
	require.NoError(t, syscall.Mkfifo(app.Home+"/pipe", 0o600))
	pipe, err := os.OpenFile(app.Home+"/pipe", os.O_RDWR, 0)
	require.NoError(t, err)
	t.Cleanup(func() { pipe.Close() })
	app.Service = &config.Service{
		Start: shell("exec 3< pipe; ./java -c 'read line <&3' app.jar &"), Stop: shell("echo > pipe"), Port: app.Port(), Timeout: time.Minute,
	}
	app.Run = nil
	return app, New(app, Account{}, t.TempDir(), "")
}

func TestAServiceIsStartedFoundAndStoppedByItsScripts(t *testing.T) {
	app, runner := newService(t)
	log := app.Home + "/log"
	require.NoError(t, runner.Check(Process{}))
	started, err := runner.Start(Launch{Log: log, Umask: new(0o027)})
	require.NoError(t, err)
	umask, err := proc.Umask(started.PID)
	require.NoError(t, err)
	assert.Equal(t, 0o027, umask)
	found, err := runner.Find()
	require.NoError(t, err)
	assert.Equal(t, started.ID, found.ID)

	_, err = runner.Stop(log)
	require.NoError(t, err)
	assert.False(t, started.Alive())
}

func TestAStartDoesNotTakeABystanderForItsJVM(t *testing.T) {
	app, runner := newService(t)
	standIn(t, app, "app.jar")
	app.Service.Start, app.Health.Timeout = shell("true"), 50*time.Millisecond
	_, err := runner.Start(Launch{Log: app.Home + "/log"})
	assert.ErrorContains(t, err, "no JVM runs app.jar")
}

func TestAStopIsJudgedByTheJVM(t *testing.T) {
	app, runner := newService(t)
	log := app.Home + "/log"
	app.Service.Stop = shell("exit 1")
	_, err := runner.Stop(log)
	assert.NoError(t, err, "there was nothing to stop")

	standIn(t, app, "app.jar")
	_, err = runner.Stop(log)
	assert.ErrorContains(t, err, "exit status 1")
	app.Service.Stop, app.Service.Timeout = shell("true"), 500*time.Millisecond
	_, err = runner.Stop(log)
	assert.ErrorContains(t, err, "still runs")
}

func TestOnlyOneJVMThatRunsTheJarIsTheApplication(t *testing.T) {
	app, runner := newService(t)
	standIn(t, app, "tool.jar")
	found, err := runner.Find()
	require.NoError(t, err)
	assert.Zero(t, found.PID)

	application := standIn(t, app, "app.jar")
	found, err = runner.Find()
	require.NoError(t, err)
	assert.Equal(t, application, found.ID)

	standIn(t, app, "app.jar")
	_, err = runner.Find()
	assert.Equal(t, "several_jvms", errorCode(err))
}

func TestThePIDFile(t *testing.T) {
	app, runner := newService(t)
	app.Service.PIDFile = app.Home + "/pid"
	jvm := standIn(t, app, "app.jar")
	for name, c := range map[string]struct {
		content string
		age     time.Duration
		want    int
		code    string
	}{
		"from Windows":       {content: fmt.Sprintf("\ufeff%d\r\n", jvm.PID), want: jvm.PID},
		"empty":              {},
		"older than the JVM": {content: fmt.Sprint(jvm.PID), age: time.Hour},
		"no JVM":             {content: fmt.Sprint(os.Getpid())},
		"no number":          {content: "running", code: "bad_pid_file"},
	} {
		fixture.WriteFile(t, app.Service.PIDFile, []byte(c.content))
		require.NoError(t, os.Chtimes(app.Service.PIDFile, time.Time{}, time.Now().Add(-c.age)))
		found, err := runner.Find()
		assert.Equal(t, c.code, errorCode(err), name)
		assert.Equal(t, c.want, found.PID, name)
		if c.want == 0 {
			assert.Contains(t, found.Note, "service.pid_file does not name it", name)
		}
	}
}

func TestAnAppWithoutCommandsIsNotManaged(t *testing.T) {
	app, runner := newService(t)
	app.Service = nil
	_, started := runner.Start(Launch{})
	_, stopped := runner.Stop("")
	for _, err := range []error{runner.Check(Process{}), started, stopped} {
		assert.Equal(t, "not_managed", errorCode(err))
	}
}
