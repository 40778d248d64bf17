package jvm

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"oodrel/daemon/config"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/proc"
	"oodrel/release"
)

// newApp has a home with a `java` that is a shell: by its name, /proc shows it as a JVM.
func newApp(t *testing.T) *config.App {
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.Chmod(home, 0o755))
	require.NoError(t, os.Symlink("/bin/sh", home+"/java"))
	port := fixture.FreePort(t)
	return &config.App{
		Home: home, Jar: "app.jar", LoaderPath: []string{"lib/", "lib/domain", "lib/biz"}, Strategy: config.Restart,
		Run:    &config.Run{Port: port, Java: home + "/java"},
		Health: config.Health{Type: "http", Host: loopback, Port: port, Path: "/health", Timeout: time.Minute, WarmupRounds: 1, SmokeTimeout: time.Minute},
	}
}

func keptOf(t *testing.T, app *config.App) *Kept {
	return New(app, Account{}, t.TempDir(), t.TempDir()+"/run").(*Kept)
}

// standIn starts what passes for a JVM in the home. It ends with its input, so it cannot outlive the test.
func standIn(t *testing.T, app *config.App, args ...string) proc.ID {
	java := exec.Command(app.Home+"/java", append([]string{"-c", "echo; read line"}, args...)...)
	java.Dir = app.Home
	input, err := java.StdinPipe()
	require.NoError(t, err)
	output, err := java.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, java.Start())
	t.Cleanup(func() {
		input.Close()
		_ = java.Wait() // read fails at the end of its input
	})
	_, err = output.Read(make([]byte, 1))
	require.NoError(t, err)
	id, err := proc.Identify(java.Process.Pid)
	require.NoError(t, err)
	return id
}

// self is the test's own process, which holds the ports of its servers.
func self(t *testing.T) Process {
	id, err := proc.Identify(os.Getpid())
	require.NoError(t, err)
	return Process{ID: id}
}

func serve(t *testing.T, handler http.HandlerFunc) (port int) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().(*net.TCPAddr).Port
}

// serveApp answers on the application's port.
func serveApp(t *testing.T, app *config.App, handler http.HandlerFunc) {
	app.Run.Port = serve(t, handler)
	app.Health.Port = app.Run.Port
}

func answering(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

func shell(line string) []string { return []string{"/bin/sh", "-c", line} }

func writeProgram(t *testing.T, path, body string) string {
	fixture.WriteFile(t, path, []byte("#!/bin/sh\n"+body+"\n"))
	require.NoError(t, os.Chmod(path, 0o755))
	return path
}

func filesAt(paths ...string) (files release.Manifest) {
	for _, path := range paths {
		files = append(files, release.File{Path: path})
	}
	return files
}

func errorCode(err error) string {
	if err == nil {
		return ""
	}
	return fault.From(err).Code
}
