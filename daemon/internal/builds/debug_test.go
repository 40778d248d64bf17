package builds

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/release"
	"oodrel/sandbox"
)

const applicationVerb = "application"

// serveAsApplication stands in for java, on the sandbox's own loopback. It tells what it was given.
func serveAsApplication(args []string) error {
	tree := filepath.Dir(args[len(args)-1])
	jars, _ := filepath.Glob(tree + "/lib/biz/*.jar") // the test sees that there are none
	return http.ListenAndServe(fmt.Sprint("127.0.0.1:", debugPort), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "session=1")
		fmt.Fprintf(w, "%s mock=%s credentials=%s", r.URL.Path, os.Getenv("MOCK"), r.Header.Get("Authorization")+r.Header.Get("Cookie"))
		for _, jar := range jars {
			_, err := os.ReadFile(jar)
			fmt.Fprintf(w, " %s:%v", filepath.Base(jar), err)
		}
	}))
}

func debuggable(t *testing.T, java string) *world {
	w := deployable(t, func(cfg *config.Config) {
		cfg.Apps["finance"].Health = config.Health{Path: "/health", Timeout: time.Minute}
	})
	w.installJDK(java)
	return w
}

func (w *world) runInput() api.RunInput {
	return api.RunInput{Change: api.Change{AppInput: finance}, Workspace: w.dir}
}

func TestADebugRunServesTheBuiltJarsUntilItIsStopped(t *testing.T) {
	w := debuggable(t, "exec "+sandbox.Self+" "+applicationVerb+` "$@"`)
	started, err := w.Start(operator, w.runInput())
	require.NoError(t, err)
	proxy, err := w.Proxy(operator, started.ID)
	require.NoError(t, err)
	request, response := httptest.NewRequest(http.MethodGet, started.Debug.Path+"tax", nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer secret")
	request.Header.Set("Cookie", "secret=1")

	proxy.ServeHTTP(response, request)

	assert.Equal(t, "/tax mock=true credentials= tax-2.jar:<nil>", response.Body.String())
	assert.Empty(t, response.Header().Get("Set-Cookie"))
	assert.True(t, strings.HasPrefix(response.Header().Get("Content-Security-Policy"), "sandbox"))
	assert.FileExists(t, w.root+"/finance/lib/biz/tax-1.jar", "what is in service stays")

	stranger := token("bob", config.Token{Apps: []string{"payroll"}})
	assert.Equal(t, "forbidden", refusal(w.Proxy(stranger, started.ID)))
	assert.Equal(t, "forbidden", refusal(w.Stop(stranger, w.runInput())))

	for _, want := range []release.Outcome{release.OutcomeSucceeded, release.OutcomeUnchanged} {
		stopped, err := w.Stop(operator, w.runInput())
		require.NoError(t, err)
		assert.Equal(t, want, stopped.Outcome)
	}
	assert.Equal(t, "no_such_operation", refusal(w.Proxy(operator, started.ID)))
	assert.NoDirExists(t, w.jobsDir()+"/"+started.ID+"/jars")
}

func TestADebugRunThatExitsLeavesItsLog(t *testing.T) {
	w := debuggable(t, "echo no database; exit 5")

	failed, err := w.Start(operator, w.runInput())

	require.Equal(t, "start_failed", codeOf(err))
	assert.Contains(t, failed.Message, "exited with status 5")
	assert.Contains(t, w.logs(api.LogsInput{Channel: api.ChannelApp, Job: failed.ID}).Text, "no database\n")
}

func TestWhichStartsAreRefused(t *testing.T) {
	w := newWorld(t)
	dry := w.runInput()
	dry.DryRun = true
	only := func(scope config.Scope) config.Token { return config.Token{Scopes: []config.Scope{scope}} }

	assert.Equal(t, "bad_request", refusal(w.Start(operator, dry)))
	assert.Equal(t, "no_daemon", refusal(w.another(false).Start(operator, w.runInput())))
	assert.Equal(t, "no_active_release", refusal(w.Start(operator, w.runInput())))
	assert.Equal(t, "forbidden", refusal(w.Start(token("t", only(config.Operate)), w.runInput())))

	application := api.RunInput{Change: api.Change{AppInput: finance}}
	assert.Equal(t, "forbidden", refusal(w.Start(token("t", only(config.Build)), application)))
	assert.Equal(t, "forbidden", refusal(w.Stop(token("t", only(config.Build)), application)))
}
