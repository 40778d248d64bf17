package jvm

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHandingOverADirectory(t *testing.T) {
	app, jvm := newApp(t), self(t)
	jvm.Spec.Env = []string{tokenVariable + "secret"}
	jvm.Spec.Ports.Reload = serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "PUT /biz Bearer secret", r.Method+" "+r.URL.Path+" "+r.Header.Get("Authorization"))
		directory, _ := io.ReadAll(r.Body)
		switch string(directory) {
		case "/good":
			fmt.Fprint(w, `{"directory": "/good", "draining": 1}`)
		case "/bad":
			http.Error(w, `{"error": "no such bean"}`, http.StatusUnprocessableEntity)
		default:
			http.Error(w, "{}", http.StatusInternalServerError)
		}
	})
	loaders, err := Hand(app, jvm, "/good")
	require.NoError(t, err)
	assert.Equal(t, Loaders{Directory: "/good", Draining: 1}, loaders)
	_, err = Hand(app, jvm, "/bad")
	assert.Equal(t, Declined{"no such bean"}, err)
	_, err = Hand(app, jvm, "/crash")
	assert.ErrorContains(t, err, "answered 500")
	assert.NotErrorAs(t, err, &Declined{}, "only a refusal promises that the old code serves on")
}

func TestTheReloadTokenGoesToNoOtherProcess(t *testing.T) {
	jvm := Process{ID: standIn(t, newApp(t))}
	jvm.Spec.Ports.Reload = serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a stranger was called") })
	_, err := AskLoaders(jvm)
	assert.Equal(t, "no_reload", errorCode(err))
}
