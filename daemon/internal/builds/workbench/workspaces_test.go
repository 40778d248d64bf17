package workbench

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
)

// listed gives each workspace as NAME=APP.
func (w *world) listed(caller auth.Caller) (names []string) {
	out, err := w.Workspaces(caller, struct{}{})
	require.NoError(w.t, err)
	for _, workspace := range out.Workspaces {
		names = append(names, strings.TrimPrefix(workspace.Path, w.root+"/work/")+"="+workspace.App)
	}
	return names
}

func (w *world) bind(dir string, app api.AppInput) (api.Workspace, error) {
	return w.Bind(operator, api.BindInput{WorkspaceInput: w.at(dir).in(), AppInput: app})
}

func TestCreateMakesABoundDirectory(t *testing.T) {
	w := newWorld(t)
	created, err := w.Create(agent, api.CreateInput{AppInput: finance, Name: "new"})
	require.NoError(t, err)
	assert.DirExists(t, w.root+"/work/new")
	assert.Equal(t, w.config.Apps["finance"].AllGuardrails(), created.Guardrails)

	_, err = w.Create(agent, api.CreateInput{AppInput: payroll, Name: w.mkdir("work/hr") + "/wages"})
	require.NoError(t, err)
	assert.Equal(t, []string{"hr=", "hr/wages=payroll", "new=finance", "shop=finance"}, w.listed(operator))
}

func TestWhatCreateRefuses(t *testing.T) {
	w := newWorld(t)
	w.mkdir("work/free")
	for name, c := range map[string]struct {
		caller    auth.Caller
		app       api.AppInput
		dir, code string
	}{
		"no name":            {agent, finance, "", "no_workspace"},
		"the parent":         {agent, finance, "..", "no_workspace"},
		"a hidden name":      {agent, finance, ".new", "no_workspace"},
		"a relative path":    {agent, finance, "a/b", "no_workspace"},
		"outside the roots":  {agent, finance, w.root + "/new", "workspace_not_allowed"},
		"inside another":     {agent, payroll, w.dir + "/new", "already_bound"},
		"an unbound one":     {agent, finance, "free", "workspace_exists"},
		"a bound one":        {agent, payroll, "shop", "workspace_exists"},
		"another's app":      {token("t", config.Token{Apps: []string{"payroll"}}), finance, "new", "forbidden"},
		"beyond a directory": {token("t", config.Token{Workspaces: []string{w.dir}}), finance, "new", "forbidden"},
	} {
		assert.Equal(t, c.code, refusal(w.Create(c.caller, api.CreateInput{AppInput: c.app, Name: c.dir})), name)
	}
	assert.Equal(t, []string{"free=", "shop=finance"}, w.listed(operator))
}

func TestABindingChangesOnlyThroughUnbind(t *testing.T) {
	w := newWorld(t)
	w.allow(operator, "domain", nil)

	again, err := w.bind(w.dir, finance)
	require.NoError(t, err)
	assert.Len(t, again.Exceptions, 1)
	assert.Equal(t, "already_bound", refusal(w.bind(w.dir, payroll)))
	assert.Equal(t, "already_bound", refusal(w.bind(w.dir+"/platform", finance)))
	assert.Equal(t, "already_bound", refusal(w.bind(w.root+"/work", finance)))
	assert.Equal(t, "not_bound", refusal(w.Unbind(operator, w.at(w.dir+"/platform").in())))

	require.Empty(t, refusal(w.Unbind(operator, w.in())))
	moved, err := w.bind(w.dir, payroll)
	require.NoError(t, err)
	assert.Equal(t, "payroll", moved.App)
	assert.Empty(t, moved.Exceptions)
}

func TestAWorkspaceThatIsGoneCanBeUnboundByItsOwn(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, os.RemoveAll(w.dir))

	assert.Equal(t, "forbidden", refusal(w.Unbind(token("t", config.Token{Apps: []string{"payroll"}}), w.in())))
	assert.Equal(t, "forbidden", refusal(w.Unbind(token("t", config.Token{Workspaces: []string{w.mkdir("work/own")}}), w.in())))
	assert.Empty(t, refusal(w.Unbind(operator, w.in())))
	assert.Equal(t, "not_bound", refusal(w.Unbind(operator, w.in())))
}

func TestACallerListsOnlyItsWorkspaces(t *testing.T) {
	w := newWorld(t)
	w.mkdir("work/free")
	w.mkdir("work/.hidden")
	require.Empty(t, refusal(w.bind(w.mkdir("work/hr/wages"), payroll)))

	assert.Equal(t, []string{"free=", "hr=", "hr/wages=payroll", "shop=finance"}, w.listed(agent))
	assert.Equal(t, []string{"free=", "shop=finance"}, w.listed(token("t", config.Token{Apps: []string{"finance"}})))
	assert.Equal(t, []string{"shop=finance"}, w.listed(token("t", config.Token{Workspaces: []string{w.dir}})))
}

func TestAnExceptionLastsADayAndReplacesTheOneForItsPath(t *testing.T) {
	w := newWorld(t)
	first := w.allow(operator, "domain", nil).Exceptions
	require.Len(t, first, 1)
	assert.WithinDuration(t, time.Now().Add(24*time.Hour), first[0].Until, time.Minute)

	second := w.allow(agent, "domain", new(api.Duration(time.Hour))).Exceptions
	require.Len(t, second, 1)
	assert.Equal(t, agent.Name, second[0].Actor)
	assert.WithinDuration(t, time.Now().Add(time.Hour), second[0].Until, time.Minute)

	for name, in := range map[string]api.AllowInput{
		"no path":       {Reason: "r"},
		"a path above":  {Path: "../x", Reason: "r"},
		"no reason":     {Path: "x"},
		"a long reason": {Path: "x", Reason: strings.Repeat("r", 1025)},
		"the past":      {Path: "x", Reason: "r", For: new(api.Duration(-1))},
		"too long":      {Path: "x", Reason: "r", For: new(api.Duration(721 * time.Hour))},
	} {
		in.WorkspaceInput = w.in()
		assert.Equal(t, "bad_request", refusal(w.Allow(operator, in)), name)
	}
}
