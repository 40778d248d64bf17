package builds

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
)

// These leave the trial of the walls out, which is the sandbox's to test, and is slow.

func TestTheSurveyFindsWhatKeepsBuildsFromStarting(t *testing.T) {
	w := newWorld(t)
	builder := []config.Token{{Scopes: []config.Scope{config.Build}}}
	for _, c := range []struct {
		roots  []string
		tokens []config.Token
		want   []string
	}{
		{[]string{w.dir}, builder, nil},
		{[]string{w.dir, w.dir + "/gone"}, builder, []string{"no_workspace"}},
		{nil, []config.Token{{Scopes: []config.Scope{config.Read}}}, []string{"no_workspace_roots", "no_build_token"}},
	} {
		var v survey
		w.config.Sandbox.WorkspaceRoots, w.config.Tokens = c.roots, c.tokens
		w.surveyAccess(&v)
		assert.Equal(t, c.want, codesOf(v.Findings))
	}
}

func TestOnlyAProvisionThatSucceedsFillsTheCache(t *testing.T) {
	w := sandboxed(t)
	lacks := func() []string {
		var v survey
		w.surveyCache(&v, operator, w.dir)
		return codesOf(v.Findings)
	}
	assert.Empty(t, lacks(), "it has no dependencies")

	w.declare(map[string][]string{"provision": {"false"}})
	assert.Equal(t, "build_failed", refusal(w.submitIn(operator, w.input(), (*job).provision)))
	assert.Equal(t, []string{"dependencies_missing"}, lacks())

	w.declare(map[string][]string{"provision": shell(`touch "$HOME/fetched"`)})
	_, err := w.submitIn(operator, w.input(), (*job).provision)
	require.NoError(t, err)
	assert.Empty(t, lacks())
	assert.FileExists(t, w.home(w.dir)+"/fetched")
}

func TestProvisionNeedsOperateWhereBuildsHaveNoNetwork(t *testing.T) {
	w := newWorld(t)
	builder := token("ada", config.Token{Scopes: []config.Scope{config.Build}})
	assert.Equal(t, "forbidden", refusal(w.Provision(builder, api.ProvisionInput{})))
}
