package releases

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"oodrel/daemon/api"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/release"
)

const modelKeep = 3

// evenWithdrawn leaves the question of withdrawn jars to the model with several actors.
var evenWithdrawn = api.Override{Allow: []string{api.AllowRolledBack}}

// model is the release state machine as the manual tells it, with a release as its jars' versions.
type model struct {
	*world
	service *Service

	jars     map[string]map[string]string
	base     map[string]string
	wentLive map[string]bool
	// kept holds the releases that are not pruned, the least recently used first.
	kept, wayBack []string
	versions      int
}

func (m *model) active() string { return m.wayBack[len(m.wayBack)-1] }

func (m *model) previous() string {
	for _, id := range slices.Backward(m.wayBack) {
		if id != m.active() && slices.Contains(m.kept, id) {
			return id
		}
	}
	return ""
}

func (m *model) use(id string) {
	m.kept = append(slices.DeleteFunc(m.kept, func(other string) bool { return other == id }), id)
}

func (m *model) prune() {
	recent, active, previous := slices.Clone(m.kept[max(0, len(m.kept)-modelKeep):]), m.active(), m.previous()
	m.kept = slices.DeleteFunc(m.kept, func(id string) bool { return id != active && id != previous && !slices.Contains(recent, id) })
}

func (m *model) goLive(id string) {
	m.wayBack, m.wentLive[id] = append(m.wayBack, id), true
	m.use(id)
}

// draft makes up a release in which one team's jar is new.
func (m *model) draft(t *rapid.T, base string) (id string, jar sent) {
	m.versions++
	id = fmt.Sprint("r", m.versions)
	artifact := rapid.SampledFrom([]string{"tax", "expenses", "payroll"}).Draw(t, "artifact")
	m.jars[id], m.base[id] = maps.Clone(m.jars[base]), base
	m.jars[id][artifact] = fmt.Sprint(m.versions)
	m.use(id)
	return id, m.biz(artifact, fmt.Sprint(m.versions))
}

func (m *model) anyRelease(t *rapid.T) string {
	return rapid.SampledFrom(slices.Sorted(maps.Keys(m.jars))).Draw(t, "release")
}

func (m *model) expect(t *rapid.T, refusal string, act action) {
	err := act(m.service)
	if refusal == "" {
		require.NoError(t, err)
	} else {
		require.True(t, fault.Is(err, refusal), "expected %s, got %v", refusal, err)
	}
}

func (m *model) Prepare(t *rapid.T) {
	base := rapid.SampledFrom(slices.Clone(m.kept)).Draw(t, "base")
	id, jar := m.draft(t, base)
	m.expect(t, "", send(api.PrepareInput{Release: id, From: base}, jar))
}

func (m *model) Deploy(t *rapid.T) {
	id, jar := m.draft(t, m.active())
	m.expect(t, "", deploy(id, jar))
	m.goLive(id)
	m.prune()
}

func (m *model) ReuseAnID(t *rapid.T) {
	m.expect(t, "id_reused", send(api.PrepareInput{Release: m.anyRelease(t)}, m.biz("tax", "never-sent")))
}

func (m *model) Activate(t *rapid.T) {
	id, descends := m.anyRelease(t), false
	for ancestor := id; ancestor != ""; ancestor = m.base[ancestor] {
		if descends = ancestor == m.active(); m.wentLive[ancestor] {
			break
		}
	}
	switch {
	case !slices.Contains(m.kept, id):
		m.expect(t, "release_pruned", activate(id))
	case !descends && !m.wentLive[id]:
		m.expect(t, "stale_base", activate(id))
	case id == m.active():
		m.expect(t, "", activate(id))
	default:
		require.NoError(t, failure(m.service.Activate(operator, api.ActivateInput{Release: id, Override: evenWithdrawn})))
		m.goLive(id)
		m.prune()
	}
}

func (m *model) goBackTo(id string) {
	for i, other := range slices.Backward(m.wayBack) {
		if other == id {
			m.wayBack = m.wayBack[:i]
			break
		}
	}
	m.goLive(id)
}

func (m *model) Rollback(t *rapid.T) {
	if m.previous() == "" {
		m.expect(t, "nothing_earlier", rollback(api.RollbackInput{}))
		return
	}
	m.expect(t, "", rollback(api.RollbackInput{Override: evenWithdrawn}))
	m.goBackTo(m.previous())
}

func (m *model) RollbackToARelease(t *rapid.T) {
	id := m.anyRelease(t)
	act := rollback(api.RollbackInput{Release: id, Override: evenWithdrawn})
	switch {
	case !slices.Contains(m.kept, id):
		m.expect(t, "release_pruned", act)
	case !m.wentLive[id]:
		m.expect(t, "never_live", act)
	default:
		if m.expect(t, "", act); id != m.active() {
			m.goBackTo(id)
		}
	}
}

func (m *model) Prune(t *rapid.T) {
	m.expect(t, "", plain((*Service).Prune))
	m.prune()
	require.NoError(t, m.tidy(m.service))
}

func (m *model) RestartTheDaemon(t *rapid.T) {
	if m.service != nil {
		m.service.Close()
	}
	var err error
	m.service, err = m.open(disk.Host())
	require.NoError(t, err)
}

func (m *model) Check(t *rapid.T) {
	status, err := m.service.apps.ByName["finance"].Status()
	require.NoError(t, err)
	require.Equal(t, []string{m.active(), m.previous()}, []string{status.Active.ID, status.Previous.ID})
	list, err := m.service.List(operator, api.ListInput{})
	require.NoError(t, err)
	require.ElementsMatch(t, m.kept, ids(list.Releases))
	for _, info := range list.Releases {
		require.Equal(t, info.ID == m.active(), info.State == release.Active)
	}
	require.Equal(t, m.jars[m.active()], m.bizJars(t))
	require.NoError(t, verified(m.service))
}

// bizJars gives the version of each business jar that a JVM would load.
func (m *model) bizJars(t *rapid.T) map[string]string {
	served := map[string]string{}
	entries, err := os.ReadDir(m.home + "/lib/biz")
	if !os.IsNotExist(err) {
		require.NoError(t, err)
	}
	for _, entry := range entries {
		artifact, version, _ := strings.Cut(strings.TrimSuffix(entry.Name(), ".jar"), "-")
		served[artifact] += version
	}
	return served
}

func (m *model) commands() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"": m.Check, "prepare": m.Prepare, "deploy": m.Deploy, "reuse an id": m.ReuseAnID, "activate": m.Activate, "rollback": m.Rollback,
		"rollback ID": m.RollbackToARelease, "prune": m.Prune, "restart the daemon": m.RestartTheDaemon,
	}
}

func TestReleaseStateMachine(t *testing.T) {
	checkModel(t, modelKeep, func(t *rapid.T, m *model) { t.Repeat(m.commands()) })
}

// checkModel runs random histories, each from a first release.
func checkModel(t *testing.T, keep int, run func(*rapid.T, *model)) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
	}
	w := newWorld(t, fmt.Sprintf("strategy: swap, keep: %d, keep_prepared: 0s", keep))
	rapid.Check(t, func(t *rapid.T) {
		require.NoError(t, os.RemoveAll(w.root))
		require.NoError(t, os.MkdirAll(w.home, 0o755))
		m := &model{world: w, jars: map[string]map[string]string{"r1": {"tax": "1"}}, base: map[string]string{}, wentLive: map[string]bool{}, versions: 1}
		m.RestartTheDaemon(t)
		defer func() { m.service.Close() }()
		m.expect(t, "", deploy("r1", w.tree()...))
		m.goLive("r1")
		run(t, m)
	})
}
