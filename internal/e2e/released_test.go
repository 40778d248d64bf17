package e2e

import (
	"encoding/json"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// releasedCommit wrote format 1.
const releasedCommit = "d97fbd3"

// fieldsLike leaves out the fields that the objects have gained.
func fieldsLike(then, now any) any {
	switch now := now.(type) {
	case map[string]any:
		old, _ := then.(map[string]any)
		for name, value := range now {
			now[name] = fieldsLike(old[name], value)
			if _, had := old[name]; !had {
				delete(now, name)
			}
		}
	case []any:
		old, _ := then.([]any)
		for i := range min(len(old), len(now)) {
			now[i] = fieldsLike(old[i], now[i])
		}
	}
	return now
}

func TestStateOfTheReleasedVersionOpensWhole(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure("strategy: swap", "keep: 4", "keep_prepared: 0s", "approvals: [{layers: [domain], approvers: [lead]}]")
	h.AddToken("lead", "scopes: [read, approve]")
	h.Program = fixture.Released(t, releasedCommit)
	h.PlainTree()
	require.NoError(t, os.RemoveAll(h.Dir+"/tree/lib/domain"))
	h.OK("deploy", "v1", "--dir", h.Dir+"/tree")
	h.OK("pin", "v1")
	for _, version := range []string{"2", "3", "4"} {
		h.OK("deploy", "v"+version, "--biz", h.Jar("tax", version))
	}
	keyed := []string{"deploy", "v5", "--biz", h.Jar("expenses", "2"), "--idempotency-key", "build-5", "--json"}
	first := h.OK(keyed...)
	bad := h.Jar("tax", "6")
	h.OK("deploy", "v6", "--biz", bad)
	h.OK("rollback")
	awaits(h, "deploy", "v7", "--domain", h.File("contracts-2.jar", fixture.Jar(t, "com.example:contracts:2")))
	h.OK("freeze", "--reason", "月结")
	views := [][]string{{"list", "--all"}, {"history"}, {"approvals"}, {"show", "v5"}, {"status"}, {"audit"}}
	var before []string
	for _, view := range views {
		before = append(before, h.OK(append(view, "--json")...))
	}
	files := h.Snapshot()

	h.Program = ""
	for i, view := range views {
		var then any
		require.NoError(t, json.Unmarshal([]byte(before[i]), &then))
		assert.Equal(t, then, fieldsLike(then, rig.JSON[any](h, 0, view...)), view)
	}
	assert.Contains(t, h.OK("approvals"), "contracts-2.jar", "a request of that version can be reviewed")
	h.OK("verify")
	h.OK("recover")
	for path, sum := range files {
		if path != h.AppPath("journal") {
			assert.Equal(t, sum, h.Snapshot()[path], path)
		}
	}
	assert.JSONEq(t, first, h.OK(keyed...), "a key is still known")
	h.Fails(fault.Refused, "frozen", "deploy", "--biz", h.Jar("tax", "8"))
	h.OK("unfreeze")
	h.Fails(fault.Refused, "rolled_back", "deploy", "--biz", bad)
	h.OK("rollback")
	assert.Equal(t, []string{"expenses-1.0.jar", "tax-4.jar"}, h.BizJars())
	h.OK("verify")
}

func TestUpgradeFromTheReleasedVersionLeavesItsJVMAlone(t *testing.T) {
	t.Parallel()
	for _, strategy := range []string{"strategy: restart", blueGreen} {
		t.Run(strategy, func(t *testing.T) {
			t.Parallel()
			h := rig.New(t)
			h.Configure(strategy, h.RunSection(""))
			h.Program = fixture.Released(t, releasedCommit)
			daemon := h.Serve()
			h.OK("deploy", "v1", "--dir", h.LightTree())
			jvms := h.JVMs()
			require.Zero(t, daemon.End(syscall.SIGTERM).Code)

			h.Program = ""
			h.Serve()
			h.AwaitMetric(`oodrel_selfcheck_ok{app="finance"} 1`)
			assert.Equal(t, jvms, h.JVMs())
			h.OK("verify")
			h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
			h.Serves("tax", "2")
			h.OK("rollback")
			h.Serves("tax", "1.0")
		})
	}
}

func TestJournalThatTheReleasedVersionLostIsRebuiltFromItsManifests(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure("strategy: swap")
	h.Program = fixture.Released(t, releasedCommit)
	h.OK("deploy", "v1", "--dir", h.PlainTree())
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	require.NoError(t, os.Remove(h.AppPath("journal")))

	h.Program = ""
	h.Fails(fault.Failed, "journal_damaged", "recover")
	h.OK("verify", "--repair")
	assert.Equal(t, []string{"v1:superseded", "v2:active"}, h.Releases())
	h.OK("rollback")
	assert.Contains(t, h.BizJars(), "tax-1.0.jar")
}
