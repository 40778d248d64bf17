package builds

import (
	"bytes"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/release"
)

// jarOf holds entries that are given as NAME=TEXT.
func (w *world) jarOf(artifact string, entries ...string) []byte {
	var files []fixture.Entry
	for _, entry := range entries {
		name, text, _ := strings.Cut(entry, "=")
		files = append(files, fixture.Entry{Name: name, Data: []byte(text)})
	}
	return fixture.Jar(w.t, "com.example:"+artifact+":1", files...)
}

// module writes a module's sources, and the jar that the build makes of them. An entry named *.made has no source, like what a compiler adds.
func (w *world) module(dir string, entries ...string) {
	artifact := path.Base(dir)
	w.write(dir+"/pom.xml", "<project><groupId>com.example</groupId><artifactId>"+artifact+"</artifactId></project>\n")
	for _, entry := range entries {
		if name, text, _ := strings.Cut(entry, "="); path.Ext(name) != ".made" {
			w.write(dir+"/src/main/resources/"+name, text+"\n")
		}
	}
	w.write(".gradle/"+dir+"/target/"+artifact+"-1.jar", string(w.jarOf(artifact, entries...)))
}

// teamShips is another team's deploy of one business jar.
func (w *world) teamShips(artifact string, entries ...string) {
	team := auth.Caller{Name: "team"}
	files, err := w.releases.NewUpload(team)
	require.NoError(w.t, err)
	require.NoError(w.t, files.Receive(api.Role(release.Biz), artifact+"-1.jar", bytes.NewReader(w.jarOf(artifact, entries...))))
	_, err = w.releases.Prepare(team, api.PrepareInput{Change: api.Change{AppInput: finance}, Activate: true}, files)
	require.NoError(w.t, err)
}

// ofAllModules has the sources of all that finance serves. oodrel has not seen them yet.
func ofAllModules(t *testing.T) *world {
	w := sandboxed(t)
	w.serve()
	w.teamShips("expenses", "expenses.txt=1", "limits.txt=1")
	w.declare(map[string][]string{"build": {"cp", "-R", ".gradle/.", "."}})
	w.module("commons", "commons.txt=1")
	w.module("contracts", "contracts.txt=1")
	w.module("biz/tax", "tax.txt=1")
	w.module("biz/expenses", "expenses.txt=1", "limits.txt=1")
	return w
}

func (w *world) bindNow() *world {
	w.bind(w.dir, "finance")
	require.NoError(w.t, w.TakeBase(operator, w.dir))
	return w
}

var agent = token("agent", config.Token{})

func (w *world) ship(changes ...func(*api.DeployInput)) (api.Job, error) {
	in := api.DeployInput{BuildInput: w.input(), AppInput: finance}
	for _, change := range changes {
		change(&in)
	}
	return w.Deploy(agent, in)
}

func naming(modules api.Modules) func(*api.DeployInput) {
	return func(in *api.DeployInput) { in.Modules = modules }
}

// ships deploys, and requires that just these artifacts change.
func (w *world) ships(artifacts string, changes ...func(*api.DeployInput)) api.Job {
	w.t.Helper()
	done, err := w.ship(changes...)
	require.NoError(w.t, err)
	var changed []string
	for _, change := range done.Changes {
		changed = append(changed, change.To.Artifact)
	}
	require.Equal(w.t, artifacts, strings.Join(changed, " "), done.Findings)
	return done
}

func (w *world) refuses(code, part string, changes ...func(*api.DeployInput)) {
	w.t.Helper()
	_, err := w.ship(changes...)
	require.Equal(w.t, code, codeOf(err), err)
	assert.Contains(w.t, err.Error()+"\n"+fault.From(err).Hint, part)
}

func messagesOf(job api.Job) (all string) {
	for _, finding := range job.Findings {
		all += finding.Message + "\n"
	}
	return all
}

func TestAnotherTeamsNewerJarStays(t *testing.T) {
	w := ofAllModules(t).bindNow()
	assert.Equal(t, release.OutcomeUnchanged, w.ships("").Outcome)
	w.teamShips("expenses", "expenses.txt=2", "limits.txt=1", "new.txt=1")

	w.module("biz/tax", "tax.txt=2")
	assert.Contains(t, messagesOf(w.ships("tax")), "expenses stays out: it is not changed here, and expenses-1.jar of")
	assert.Equal(t, "", refusal(w.Package(agent, w.input())), "nor does it trip the guardrails")

	w.module("biz/tax", "tax.txt=3")
	w.module("contracts", "contracts.txt=1", "more.txt=1")
	w.ships("tax contracts")
	assert.Contains(t, w.ships("").Message, "nothing to ship")

	w.module("contracts", "contracts.txt=2", "more.txt=1")
	w.refuses("guardrail", "domain-only-grows")
}

func TestWhatAnotherCompilerHasBuiltStays(t *testing.T) {
	w := ofAllModules(t)
	w.module("biz/expenses", "expenses.txt=1", "limits.txt=1", "bridge.made=1")
	w.module("commons", "commons.txt=1", "bridge.made=1")
	w.bindNow()
	w.refuses("unclear_change", "--keep expenses")

	w.module("biz/tax", "tax.txt=2")
	w.write("biz/expenses/src/test/java/ExpensesTest.java", "")
	w.write("biz/expenses/.flattened-pom.xml", "")
	assert.Contains(t, messagesOf(w.ships("tax")), "oodrel has seen no change of its sources")
	w.ships("", naming(api.Modules{Keep: []string{"biz/expenses"}}))
	w.write("pom.xml", "<project/>")
	w.ships("")
}

func TestAModuleThatBothHaveChangedIsAConflict(t *testing.T) {
	w := ofAllModules(t).bindNow()
	w.teamShips("expenses", "expenses.txt=2", "limits.txt=1")
	w.module("biz/expenses", "expenses.txt=1", "limits.txt=2")
	w.refuses("stale_base", "by team")
	w.refuses("bad_request", "tax", naming(api.Modules{Ship: []string{"expneses"}}))

	w.module("biz/expenses", "expenses.txt=2", "limits.txt=1")
	w.ships("")
	w.teamShips("expenses", "expenses.txt=3", "limits.txt=1")
	w.module("biz/expenses", "expenses.txt=3", "limits.txt=2")
	w.refuses("stale_base", "--ship expenses")
	assert.Contains(t, w.ships("expenses", naming(api.Modules{Ship: []string{"expenses"}})).Source.Notes[1], "was shipped by name")
}

func TestACheckoutThatWasStaleFromTheStartUndoesNothing(t *testing.T) {
	w := ofAllModules(t)
	w.teamShips("expenses", "expenses.txt=2", "limits.txt=1")
	w.bindNow()
	assert.Contains(t, messagesOf(w.ships("")), "is as it was in")
	w.module("biz/expenses", "expenses.txt=1", "limits.txt=2")
	w.refuses("stale_base", "is changed from what it was in")
}

func TestAJarThatComesWhileADeployWaitsIsNotReplaced(t *testing.T) {
	w := ofAllModules(t).bindNow()
	other := *w
	w.Service = w.Reloaded(w.config, intercepted{w.releases, func(real func() (release.Operation, error)) (release.Operation, error) {
		other.teamShips("tax", "tax.txt=theirs")
		return real()
	}}, w.audited)
	w.module("biz/tax", "tax.txt=2")
	w.refuses("stale_base", "while this was being built")
}

func TestChangesThatOodrelHasNotSeenShipOnlyByName(t *testing.T) {
	for name, bound := range map[string]bool{"never bound": false, "edited before it was bound": true} {
		t.Run(name, func(t *testing.T) {
			w := ofAllModules(t)
			w.teamShips("expenses", "expenses.txt=2", "limits.txt=1")
			w.module("biz/tax", "tax.txt=2")
			if bound {
				w.bindNow()
			}
			w.refuses("unclear_change", "--ship tax")
			assert.Contains(t, w.ships("tax", naming(api.Modules{Ship: []string{"tax"}})).Source.Notes[0], "diff")
			w.module("biz/tax", "tax.txt=3")
			w.ships("tax")
		})
	}
}

func TestNewAndDeletedModules(t *testing.T) {
	w := ofAllModules(t).bindNow()
	w.module("biz/rebates", "rebates.txt=1")
	w.module("domain/rates", "rates.txt=1")
	w.module("test-support", "sample.txt=1")
	w.module("all")
	w.module("platform/extras", "extras.txt=1")
	require.NoError(t, os.RemoveAll(w.dir+"/biz/expenses"))
	require.NoError(t, os.RemoveAll(w.dir+"/.gradle/biz/expenses"))

	said := messagesOf(w.ships("rebates rates"))

	assert.FileExists(t, w.root+"/finance/lib/domain/rates-1.jar")
	for _, part := range []string{
		"test-support stays out: it is named like a helper", "all stays out: it is empty", "extras stays out: it is changed, but is part of the platform",
		"biz/expenses is deleted here, and expenses-1.jar stays in service",
	} {
		assert.Contains(t, said, part)
	}
}

func TestWhatHasNotStayedInServiceIsStillAChange(t *testing.T) {
	w := ofAllModules(t).bindNow()
	changer := w.releases.(interface {
		Rollback(auth.Caller, api.RollbackInput) (release.Operation, error)
		Show(auth.Caller, api.ShowInput) (api.ShowOutput, error)
	})
	w.module("biz/tax", "tax.txt=2")
	assert.Equal(t, release.OutcomePlanned, w.ships("tax", func(in *api.DeployInput) { in.DryRun = true }).Outcome)
	prepared := w.ships("tax", func(in *api.DeployInput) { in.PrepareOnly = true })
	assert.NotEqual(t, prepared.Release, prepared.Active)
	w.ships("tax")

	_, err := changer.Rollback(operator, api.RollbackInput{Change: api.Change{AppInput: finance}})
	require.NoError(t, err)
	w.refuses("rolled_back", "--put-back")
	w.module("biz/tax", "tax.txt=3")
	shown, err := changer.Show(operator, api.ShowInput{AppInput: finance, Release: w.ships("tax").Release})
	require.NoError(t, err)
	assert.Contains(t, shown.Evidence[0].Diff, "\n-1\n+3\n", "the diff starts from what is in service")

	w.module("biz/tax", "tax.txt=4")
	w.ships("tax", func(in *api.DeployInput) { in.PrepareOnly = true })
	w.teamShips("tax", "tax.txt=theirs")
	w.refuses("stale_base", "by team")
}

func TestAForkShipsWhatItsOriginWould(t *testing.T) {
	w := ofAllModules(t).bindNow()
	w.module("biz/tax", "tax.txt=2")
	fork := *w
	fork.dir = w.root + "/work/fork"
	require.NoError(t, os.CopyFS(fork.dir, os.DirFS(w.dir)))
	require.NoError(t, w.workspaces().Inherit(w.dir, fork.dir))
	fork.ships("tax")
	w.ships("")
}
