package builds

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
)

func (w *world) runInput() api.RunInput {
	return api.RunInput{Change: api.Change{AppInput: finance}, Workspace: w.dir}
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
