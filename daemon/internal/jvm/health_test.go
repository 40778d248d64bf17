package jvm

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/fixture"
	"oodrel/loader/runtime"
)

func TestProbeJudgesByTheStatus(t *testing.T) {
	for _, c := range []struct {
		kind    string
		status  int
		failure string
	}{{"http", 200, ""}, {"http", 204, ""}, {"http", 302, "answered 302"}, {"http", 503, "answered 503 db is down"}, {"tcp", 503, ""}} {
		app := newApp(t)
		app.Health.Type = c.kind
		serveApp(t, app, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/health" {
				w.Header().Set("Location", "/login")
				http.Error(w, "db\n  is down", c.status)
			}
		})
		err := Probe(t.Context(), app, self(t))
		if c.failure == "" {
			assert.NoError(t, err, c)
		} else {
			assert.ErrorContains(t, err, c.failure)
		}
	}
}

func TestAnAnswerCountsOnlyFromThatProcess(t *testing.T) {
	app := newApp(t)
	serveApp(t, app, answering(200))
	assert.ErrorContains(t, Probe(t.Context(), app, Process{ID: standIn(t, app)}), "not by pid")
}

func TestAManagementPortDoesNotVouchForThePublicOne(t *testing.T) {
	app := newApp(t)
	app.Health.Port = serve(t, answering(200))
	assert.ErrorContains(t, Probe(t.Context(), app, self(t)), "does not listen on port")
	app.Run.Port = serve(t, answering(404))
	assert.NoError(t, Probe(t.Context(), app, self(t)))
}

func TestAJVMBehindTheFrontIsAskedThereToo(t *testing.T) {
	app, jvm := newApp(t), self(t)
	serveApp(t, app, answering(502))
	private := serve(t, answering(200))
	jvm.Spec.Ports = keeper.Ports{Serve: private, Health: private}
	jvm.Spec.Forwards = []keeper.Forward{{Listen: address("", app.Port()), To: address(loopback, private)}}
	assert.NoError(t, Probe(t.Context(), app, jvm))
	assert.ErrorContains(t, ProbePublic(t.Context(), app, jvm), "answered 502")
}

func TestAwaitHealthAsksUntilTheAnswerIsYes(t *testing.T) {
	app := newApp(t)
	var asked atomic.Int32
	serveApp(t, app, func(w http.ResponseWriter, _ *http.Request) {
		if asked.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	require.NoError(t, AwaitHealth(app, Follow(app, self(t), app.Home+"/log")))
	assert.EqualValues(t, 2, asked.Load())
}

func TestAFailedStartIsToldWithWhatItLogged(t *testing.T) {
	ended := self(t)
	ended.Start++
	for want, jvm := range map[string]Process{"the JVM exited": ended, "not healthy within 50ms": self(t)} {
		app := newApp(t)
		app.Health.Timeout = 50 * time.Millisecond
		serveApp(t, app, answering(503))
		log := app.Home + "/log"
		fixture.WriteFile(t, log, []byte("an earlier run\n"))
		started := Follow(app, jvm, log)
		fixture.WriteFile(t, log, []byte("an earlier run\nno database\n"))
		err := AwaitHealth(app, started)
		require.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "no database")
		assert.NotContains(t, err.Error(), "an earlier run")
	}
}

func TestWarmUpGoesToTheJVMsOwnPortAndStopsAtAFailure(t *testing.T) {
	for second, want := range map[string]string{"/b?q=1": "/a /b?q=1 /a /b?q=1 ", "/broken": "/a /broken "} {
		app, jvm := newApp(t), self(t)
		app.Health.Warmup, app.Health.WarmupRounds = []string{"/a", second}, 2
		asked := make(chan string, 10)
		jvm.Spec.Ports.Serve = serve(t, func(w http.ResponseWriter, r *http.Request) {
			asked <- r.RequestURI
			if r.URL.Path == "/broken" {
				w.WriteHeader(http.StatusInternalServerError)
			}
		})
		err := WarmUp(app, Follow(app, jvm, app.Home+"/log"))
		assert.Equal(t, second == "/broken", err != nil, err)
		got := ""
		for len(asked) > 0 {
			got += <-asked + " "
		}
		assert.Equal(t, want, got)
	}
}

func TestOnlyASpringThatIsReadyAndAtWorkIsHealthy(t *testing.T) {
	app := newApp(t)
	app.Health.AwaitRunners = true
	for says, said := range map[string]runtime.Application{
		"still starting":                         {State: runtime.Starting},
		"has not returned":                       {State: runtime.Started},
		"REFUSING_TRAFFIC":                       {State: runtime.Refusing},
		"closed its Spring context":              {State: runtime.Closed},
		"background work did not start: no room": {State: runtime.Ready, Work: runtime.WorkFailed, Failure: runtime.Failure{Causes: []string{"no room"}}},
	} {
		said.Spring = "3.5.16"
		_, err := springsWord(app, runtime.Facts{Protocol: 1, Application: said})
		assert.ErrorContains(t, err, says)
	}
}
