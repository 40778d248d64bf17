package releases

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/release"
)

var teams = []string{"tax", "expenses", "payroll"}

// history knows nothing of how oodrel decides. It watches what is served, and what each request has named.
type history struct {
	*model
	// now gives each artifact's version.
	now map[string]string
	// gone holds the jars that have left service, and withdrawn those that a rollback took out.
	gone, withdrawn map[string]bool
	// checkouts are trees that somebody has made from what was served.
	checkouts []map[string]string
	pipelines []pipeline
	// shippedBy is the number of the last pipeline that has changed an artifact.
	shippedBy    map[string]int
	fromPipeline map[string]bool
	repeats      []func() (release.Operation, error)
}

type pipeline struct {
	number            int
	artifact, version string
}

// asked is what a request may do.
type asked struct {
	// only is the one artifact that may change, if it is set.
	only string
	// replaced lets jars come back that were replaced. named is the artifact, or "*", that may come back in any case.
	replaced bool
	named    string
	// withdraws is set for a rollback.
	withdraws bool
}

func team(name, key string) auth.Caller {
	return auth.Caller{Name: name, Key: key, Token: &config.Token{Name: name, Scopes: []config.Scope{config.Read, config.Push, config.Operate}}}
}

// step runs one request, and holds what has changed against what was asked.
func (h *history) step(t *rapid.T, may asked, request func() (release.Operation, error)) (changed bool, err error) {
	before := h.now
	_, err = request()
	h.now = h.bizJars(t)
	if err != nil {
		require.Contains(t, []fault.Exit{fault.Refused, fault.Usage}, fault.From(err).Exit, "%v", err)
		require.Equal(t, before, h.now, "a refusal has changed something")
	}
	for _, artifact := range teams {
		was, is := artifact+"-"+before[artifact], artifact+"-"+h.now[artifact]
		if was == is {
			continue
		}
		require.Contains(t, []string{"", artifact}, may.only, "%s has changed unasked", artifact)
		if named := may.named == artifact || may.named == "*"; !named && h.now[artifact] != "" {
			require.False(t, h.withdrawn[is], "%s was withdrawn, and is back", is)
			require.True(t, may.replaced || !h.gone[is], "%s was replaced, and is back", is)
		}
		h.gone[was], h.withdrawn[was], h.withdrawn[is], changed = true, may.withdraws, false, true
	}
	return changed, err
}

func (h *history) newVersion() string {
	h.versions++
	return fmt.Sprint(h.versions)
}

// built makes a jar with the same entries as before, and other bytes.
func (h *history) built(role api.Role, dir, artifact, version string) sent {
	return sent{role, dir + artifact + "-" + version + ".jar", fixture.Rebuilt(h.t, fixture.BizJar(h.t, artifact, version))}
}

func (h *history) sending(caller auth.Caller, input api.PrepareInput, files ...sent) func() (release.Operation, error) {
	return func() (release.Operation, error) { return sendAs(h.service, caller, input, files...) }
}

func (h *history) ShipByHand(t *rapid.T) {
	artifact := rapid.SampledFrom(teams).Draw(t, "artifact")
	jar := h.biz(artifact, h.newVersion())
	changed, err := h.step(t, asked{only: artifact}, h.sending(operator, api.PrepareInput{Activate: true}, jar))
	require.NoError(t, err)
	require.True(t, changed)
}

func (h *history) Commit(t *rapid.T) {
	h.pipelines = append(h.pipelines, pipeline{len(h.pipelines) + 1, rapid.SampledFrom(teams).Draw(t, "artifact"), h.newVersion()})
}

// RunAPipeline covers one that ends late, and one that runs again, with its key or with none.
func (h *history) RunAPipeline(t *rapid.T) {
	if len(h.pipelines) == 0 {
		t.Skip("no commit yet")
	}
	run, key := rapid.SampledFrom(h.pipelines).Draw(t, "pipeline"), ""
	if rapid.IntRange(0, 3).Draw(t, "keyed") > 0 {
		key = fmt.Sprint("gitlab-", run.number)
	}
	jar := h.built(api.RoleBiz, "", run.artifact, run.version)
	// A later pipeline may revert what an earlier one has shipped.
	may := asked{only: run.artifact, replaced: key != "" && h.fromPipeline[run.artifact+"-"+h.now[run.artifact]]}
	changed, err := h.step(t, may, h.sending(team(run.artifact, key), api.PrepareInput{Activate: true}, jar))
	require.False(t, fault.Is(err, "key_reused"))
	if changed && key != "" {
		require.Greater(t, run.number, h.shippedBy[run.artifact], "an earlier pipeline has won")
		h.shippedBy[run.artifact], h.fromPipeline[run.artifact+"-"+run.version] = run.number, true
	}
}

func (h *history) CheckOut(*rapid.T) { h.checkouts = append(h.checkouts, maps.Clone(h.now)) }

// SendATree may only prepare it, and so leave it for Activate to find when more has happened.
func (h *history) SendATree(t *rapid.T) {
	files := h.tree()[:2]
	for artifact, version := range rapid.SampledFrom(h.checkouts).Draw(t, "checkout") {
		files = append(files, h.built(api.RoleTree, "lib/biz/", artifact, version))
	}
	input := api.PrepareInput{Activate: rapid.Bool().Draw(t, "activate"), Remove: teams}
	named := rapid.SampledFrom(append([]string{"", ""}, teams...)).Draw(t, "put back")
	if !input.Activate {
		named = ""
	}
	input.PutBack = []string{named}
	_, _ = h.step(t, asked{named: named}, h.sending(team("platform", ""), input, files...))
}

func (h *history) anyKept(t *rapid.T) release.Info {
	list, err := h.service.List(operator, api.ListInput{})
	require.NoError(t, err)
	return list.Releases[rapid.IntRange(0, len(list.Releases)-1).Draw(t, "release")]
}

// leftWith reports whether each withdrawn jar of a release left service with that very release.
func (h *history) leftWith(t *rapid.T, info release.Info) bool {
	app := h.service.apps.ByName["finance"]
	manifest, err := app.Manifest(info)
	require.NoError(t, err)
	return !slices.ContainsFunc(manifest, func(file release.File) bool {
		past, err := app.PastOf(release.Opener(app.Open).Keys(file))
		require.NoError(t, err)
		return h.withdrawn[file.Artifact+"-"+file.Version] && (past.Withdrawn == nil || past.Withdrawn.Release != info.ID)
	})
}

func (h *history) Activate(t *rapid.T) {
	target := h.anyKept(t)
	may := asked{replaced: target.WentLive}
	if target.WentLive && h.leftWith(t, target) {
		may.named = "*"
	}
	_, _ = h.step(t, may, func() (release.Operation, error) {
		return h.service.Activate(operator, api.ActivateInput{Release: target.ID})
	})
}

func (h *history) Rollback(t *rapid.T) {
	input, may := api.RollbackInput{}, asked{replaced: true, withdraws: true}
	switch rapid.SampledFrom([]string{"step", "jar", "jar", "release"}).Draw(t, "kind") {
	case "jar":
		input.Jar = rapid.SampledFrom(teams).Draw(t, "artifact")
		may.only = input.Jar
	case "release":
		target := h.anyKept(t)
		input.Release = target.ID
		may.withdraws, _ = h.service.apps.ByName["finance"].OnWayBack(target.ID)
		if h.leftWith(t, target) {
			may.named = "*"
		}
	}
	caller := team("night shift", "rollback "+h.newVersion())
	request := func() (release.Operation, error) { return h.service.Rollback(caller, input) }
	if _, err := h.step(t, may, request); err == nil {
		h.repeats = append(h.repeats, request)
	}
}

func (h *history) RepeatARollback(t *rapid.T) {
	if len(h.repeats) == 0 {
		t.Skip("no rollback yet")
	}
	changed, err := h.step(t, asked{}, h.repeats[rapid.IntRange(0, len(h.repeats)-1).Draw(t, "rollback")])
	require.NoError(t, err)
	require.False(t, changed)
}

func TestNobodyUndoesAnothersWorkUnasked(t *testing.T) {
	checkModel(t, 6, func(t *rapid.T, m *model) {
		h := &history{model: m, gone: map[string]bool{}, withdrawn: map[string]bool{}, shippedBy: map[string]int{}, fromPipeline: map[string]bool{}, now: m.bizJars(t)}
		h.CheckOut(t)
		t.Repeat(map[string]func(*rapid.T){
			"ship by hand": h.ShipByHand, "commit": h.Commit, "run a pipeline": h.RunAPipeline, "check out": h.CheckOut, "send a tree": h.SendATree,
			"activate": h.Activate, "rollback": h.Rollback, "repeat a rollback": h.RepeatARollback, "restart the daemon": m.RestartTheDaemon,
		})
	})
}
