package builds

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/fixture"
)

func (w *world) tryOpen(caller auth.Caller, dir string) error {
	opened, err := w.Open(caller, dir)
	if err != nil {
		return err
	}
	return opened.Close()
}

func TestWhoMayOpenWhichWorkspace(t *testing.T) {
	w := newWorld(t)
	wages, free := w.mkdir("work/hr/wages"), w.mkdir("work/shop-next")
	w.bind(w.dir, "finance")
	w.bind(wages, "payroll")
	require.NoError(t, os.Symlink(wages, w.dir+"/to-wages"))
	require.NoError(t, os.Symlink(w.mkdir("outside"), w.dir+"/to-outside"))
	ofApp, ofDir := token("a", config.Token{Apps: []string{"finance"}}), token("d", config.Token{Workspaces: []string{w.dir}})
	for name, c := range map[string]struct {
		caller    auth.Caller
		dir, code string
	}{
		"any below a root":                  {operator, wages, ""},
		"a relative path":                   {operator, "work/shop", "no_workspace"},
		"one that is not there":             {operator, w.dir + "/gone", "no_workspace"},
		"one outside the roots":             {operator, w.root + "/outside", "workspace_not_allowed"},
		"a link out of the roots":           {operator, w.dir + "/to-outside", "workspace_not_allowed"},
		"its app's":                         {ofApp, w.dir, ""},
		"an unbound one":                    {ofApp, free, ""},
		"another app's":                     {ofApp, wages, "forbidden"},
		"a part of another app's":           {ofApp, w.mkdir("work/hr/wages/src"), "forbidden"},
		"one that holds another app's":      {ofApp, w.root + "/work/hr", "forbidden"},
		"a link to another app's":           {ofApp, w.dir + "/to-wages", "forbidden"},
		"a part of its directory":           {ofDir, w.mkdir("work/shop/biz"), ""},
		"one that begins with its own name": {ofDir, free, "forbidden"},
	} {
		assert.Equal(t, c.code, codeOf(w.tryOpen(c.caller, c.dir)), name)
	}
}

func TestNoWorkspaceOverlapsWhatTheHostGuards(t *testing.T) {
	w := newWorld(t, func(cfg *config.Config) {
		root := filepath.Dir(cfg.Path)
		cfg.Sandbox.WorkspaceRoots = []string{root}
		cfg.Tokens = []config.Token{{Name: "ci", SecretFile: root + "/link/ci.token"}}
	})
	fixture.WriteFile(t, w.root+"/secrets/ci.token", nil)
	require.NoError(t, os.Symlink("secrets", w.root+"/link"))
	for _, name := range []string{".", "state", "state/below", "finance", "payroll/lib", "secrets"} {
		assert.Equal(t, "workspace_not_allowed", codeOf(w.tryOpen(operator, w.mkdir(name))), name)
	}
	assert.NoError(t, w.tryOpen(operator, w.dir))
}

func TestADamagedBindingKeepsALimitedTokenOut(t *testing.T) {
	w := newWorld(t)
	fixture.WriteFile(t, w.config.StateDir+"/workspaces/0.json", []byte("{"))
	assert.ErrorContains(t, w.tryOpen(token("a", config.Token{Apps: []string{"finance"}}), w.dir), "cannot be read")
}

func TestWhoSeesWhichJob(t *testing.T) {
	w := newWorld(t)
	wages, free, late := w.mkdir("work/wages"), w.mkdir("work/free"), w.mkdir("work/late")
	w.bind(w.dir, "finance")
	w.bind(wages, "payroll")
	ada := token("ada", config.Token{Apps: []string{"finance"}})
	ofFinance := w.finished(operator, w.dir, "").ID
	ofPayroll := w.finished(operator, wages, "").ID
	ofNoApp := w.finished(operator, free, "").ID
	ofAda := w.finished(ada, free, "").ID
	beforeBinding := w.finished(operator, late, "").ID
	w.bind(late, "finance")
	all := []string{ofFinance, ofPayroll, ofNoApp, ofAda, beforeBinding}

	for _, c := range []struct {
		caller auth.Caller
		sees   []string
	}{
		{operator, all},
		{token("unlimited", config.Token{}), all},
		{ada, []string{ofFinance, ofAda, beforeBinding}},
		{token("payroll", config.Token{Apps: []string{"payroll"}}), []string{ofPayroll}},
		{token("directory", config.Token{Workspaces: []string{free}}), []string{ofNoApp, ofAda}},
		{token("both", config.Token{Apps: []string{"finance"}, Workspaces: []string{free}}), []string{ofNoApp, ofAda}},
	} {
		assert.Equal(t, c.sees, w.listed(c.caller), c.caller.Name)
		for _, id := range all {
			visible := slices.Contains(c.sees, id)
			assert.Equal(t, visible, refusal(w.Cancel(c.caller, api.LookupInput{ID: id})) == "", c.caller.Name)
			assert.Equal(t, visible, refusal(w.Logs(c.caller, api.LogsInput{Job: id})) == "", c.caller.Name)
		}
	}
	assert.Equal(t, "no_such_operation", refusal(w.Get(ada, api.LookupInput{ID: ofPayroll})), "another app's job passes for none")
}
