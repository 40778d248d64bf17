package builds

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/audit"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/upload"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/release"
)

// deployable serves finance, and has a workspace that builds tax 2.
func deployable(t *testing.T) *world {
	w := sandboxed(t)
	w.serve()
	w.produces(map[string][]byte{"tax/target/tax-2.jar": w.jar("tax", "2", "tax.txt")})
	return w
}

func (w *world) deployInput() api.DeployInput {
	return api.DeployInput{BuildInput: w.input(), AppInput: finance, Release: "v2"}
}

// intercepted runs a function in place of the activation.
type intercepted struct {
	Releases
	prepare func(real func() (release.Operation, error)) (release.Operation, error)
}

func (i intercepted) Prepare(caller auth.Caller, in api.PrepareInput, files *upload.Upload) (release.Operation, error) {
	defer files.Close()
	return i.prepare(func() (release.Operation, error) { return i.Releases.Prepare(caller, in, files) })
}

func TestDeployPutsTheBuiltJarIntoService(t *testing.T) {
	w := deployable(t)
	w.bind(w.dir, "finance")
	in := w.deployInput()
	in.App = ""

	done, err := w.Deploy(withKey(operator), in)

	require.NoError(t, err)
	assert.Equal(t, []string{"build", "collect the jars", "check the guardrails", "deploy"}, stepsOf(done))
	assert.Equal(t, []string{"finance", "v1", "v2"}, []string{done.App, done.From, done.Active})
	assert.Equal(t, w.jar("tax", "2", "tax.txt"), fixture.ReadFile(t, w.root+"/finance/lib/biz/tax-2.jar"))
	assert.NoFileExists(t, w.root+"/finance/lib/biz/tax-1.jar")

	again, err := w.Deploy(withKey(operator), in)
	require.NoError(t, err, "a repeat must not be refused because its release exists")
	assert.Equal(t, done.ID, again.ID)

	entries := w.audited.all()
	require.Len(t, entries, 1)
	assert.Equal(t, audit.ActionBuild, entries[0].Action, "the activation has an entry of its own")
	assert.Equal(t, "its jars went to operation "+done.Deployment.ID, entries[0].Message)
}

func TestWhatADeployIsRefusedBeforeItBuilds(t *testing.T) {
	w := newWorld(t)
	w.serve()
	wages := w.mkdir("work/wages")
	w.bind(wages, "payroll")
	scoped := func(scope config.Scope) auth.Caller {
		return token("t", config.Token{Scopes: []config.Scope{config.Build, scope}})
	}
	for name, c := range map[string]struct {
		caller             auth.Caller
		dir, app, id, code string
	}{
		"without operate":       {scoped(config.Push), w.dir, "finance", "v2", "forbidden"},
		"without push":          {scoped(config.Operate), w.dir, "finance", "v2", "forbidden"},
		"another app's token":   {token("t", config.Token{Apps: []string{"payroll"}}), w.dir, "finance", "v2", "forbidden"},
		"another app's sources": {operator, wages, "finance", "v2", "wrong_app"},
		"nothing to build on":   {operator, wages, "", "v2", "no_active_release"},
		"a bad id":              {operator, w.dir, "finance", "a/b", "bad_id"},
	} {
		in := api.DeployInput{BuildInput: inputFor(c.dir), AppInput: api.AppInput{App: c.app}, Release: c.id}
		assert.Equal(t, c.code, refusal(w.Deploy(c.caller, in)), name)
	}
	assert.Empty(t, w.listed(operator))
}

func TestADeployEndsAsItsActivationDoes(t *testing.T) {
	w := deployable(t)
	changer := w.releases
	for outcome, failure := range map[release.Outcome]error{
		release.OutcomeAwaiting:   nil,
		release.OutcomeRolledBack: &fault.Error{Exit: fault.RolledBack},
		release.OutcomeDown:       &fault.Error{Exit: fault.Down},
		release.OutcomeRefused:    &fault.Error{Exit: fault.Refused},
	} {
		w.Service = w.Reloaded(w.config, intercepted{changer, func(func() (release.Operation, error)) (release.Operation, error) {
			return release.Operation{ID: "o1", Outcome: outcome}, failure
		}}, w.audited)

		ended, err := w.Deploy(operator, w.deployInput())

		assert.Equal(t, failure != nil, err != nil, outcome)
		assert.Equal(t, outcome, ended.Outcome)
		entries := w.audited.all()
		assert.Equal(t, release.OutcomeSucceeded, entries[len(entries)-1].Outcome, "the build itself went well")
	}
}

func TestAnActivationHoldsUpNoBuildAndOutlastsClose(t *testing.T) {
	w := deployable(t)
	w.Service = w.Reloaded(w.config, intercepted{w.releases, func(real func() (release.Operation, error)) (release.Operation, error) {
		<-w.open.Done()
		return real()
	}}, w.audited)
	in := w.deployInput()
	in.Detach = true
	started, err := w.Deploy(operator, in)
	require.NoError(t, err)
	next, _ := w.held(operator, w.dir)
	w.await(next, release.OutcomeRunning)
	fixture.Eventually(t, "it has begun to deploy", func() bool { return len(w.job(started.ID).Steps) == 3 })

	w.Close()

	assert.Equal(t, release.OutcomeSucceeded, w.job(started.ID).Outcome)
	assert.FileExists(t, w.root+"/finance/lib/biz/tax-2.jar")
}

func TestBuiltJarsAreHeldToTheGuardrails(t *testing.T) {
	w := deployable(t)
	ada := token("ada", config.Token{})
	lifted := func(by string) []api.Exception {
		return []api.Exception{{Path: "m/src/main/resources/commons.txt", Actor: by, Until: time.Now().Add(time.Hour)}}
	}
	for name, c := range map[string]struct {
		jar        []byte
		exceptions []api.Exception
		rule       string
	}{
		"the platform as it is":        {jar: w.jar("commons", "1", "commons.txt")},
		"a changed platform":           {jar: w.jar("commons", "2", "commons.txt"), rule: "platform-is-read-only"},
		"with an exception":            {jar: w.jar("commons", "2", "commons.txt"), exceptions: lifted("operator")},
		"with an exception of its own": {jar: w.jar("commons", "2", "commons.txt"), exceptions: lifted(ada.Name), rule: "platform-is-read-only"},
		"a domain that grows":          {jar: w.jar("contracts", "1", "contracts.txt", "more.txt")},
		"a changed domain":             {jar: w.jar("contracts", "2", "contracts.txt"), rule: "domain-only-grows"},
		"a biz jar that loses a file":  {jar: w.jar("tax", "2"), rule: "biz-keeps-its-files"},
	} {
		w.bind(w.dir, "finance", c.exceptions...)
		w.produces(map[string][]byte{"m/target/m.jar": c.jar})

		_, err := w.Package(ada, w.input())

		if c.rule == "" {
			assert.NoError(t, err, name)
			continue
		}
		require.Equal(t, "guardrail", codeOf(err), name)
		assert.Equal(t, c.rule, fault.From(err).Findings[0].Rule, name)
	}
}

func TestAnUnboundWorkspaceFreesOnlyAnOperatorOfTheGuardrails(t *testing.T) {
	w := deployable(t)
	w.produces(map[string][]byte{"target/commons-2.jar": w.jar("commons", "2", "commons.txt")})

	assert.Equal(t, "guardrail", refusal(w.Deploy(token("ada", config.Token{}), w.deployInput())))
	assert.FileExists(t, w.root+"/finance/lib/commons-1.jar")

	_, err := w.Deploy(operator, w.deployInput())
	require.NoError(t, err)
	assert.FileExists(t, w.root+"/finance/lib/commons-2.jar")
}
