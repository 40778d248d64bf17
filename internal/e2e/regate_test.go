package e2e

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestPreparedTreeIsJudgedAgainstWhatWasShippedSince(t *testing.T) {
	t.Parallel()
	b := newBooks(t, "")
	require.NoError(t, os.Remove(b.tree+"/lib/biz/fees-1.0.jar"))
	for _, id := range []string{"w1", "w2", "w3"} {
		b.OK("prepare", id, "--dir", b.tree, "--remove", "fees")
	}
	b.OK("prepare", "w4", "--dir", b.tree, "--allow", "biz_vanishes", "--reason", "retired")
	b.OK("deploy", "v2", "--domain", b.rates2, "--biz", b.Jar("payroll", "1.0"))
	for _, args := range [][]string{{"activate", "w1"}, {"deploy", "w1", "--dir", b.tree}} {
		b.Fails(fault.Refused, "stale_base", args...)
		assert.ElementsMatch(t, []string{"api_removed", "biz_vanishes"}, rig.Codes(b.refused(append(args, "--put-back", "rates")...)))
	}
	assert.Equal(t, []string{"api_removed"}, rig.Codes(b.refused("activate", "w4", "--put-back", "rates")))
	for _, args := range [][]string{
		{"activate", "w1", "--allow", "domain,biz_vanishes", "--reason", "x"},
		{"activate", "w2", "--allow", "stale_base"},
		{"deploy", "w3", "--dir", b.tree, "--remove", "payroll", "--allow", "domain", "--reason", "x"},
		{"activate", "w1"}, // it has been live
		{"deploy", "w1", "--dir", b.tree},
	} {
		b.OK(append(args, "--put-back", "rates")...)
		b.OK("activate", "v2")
	}
}

func TestTreesPreparedBeforeAnyReleaseAreNotCompared(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure("strategy: swap")
	tree := h.PlainTree()
	h.OK("prepare", "small", "--dir", tree)
	fixture.WriteFile(t, tree+"/lib/biz/payroll-1.0.jar", fixture.BizJar(t, "payroll", "1.0"))
	h.OK("prepare", "large", "--dir", tree)
	h.OK("activate", "large")
	h.OK("activate", "small")
}

func TestOverridesOfABaseThatWasNeverLiveAreCarriedOn(t *testing.T) {
	t.Parallel()
	b := newBooks(t, "")
	b.OK("prepare", "a1", "--biz", b.tax2, "--remove", "fees", "--allow", "missing_method", "--reason", "dead code")
	done := rig.JSON[api.Operation](b.Host, 0, "prepare", "a2", "--from", "a1")
	assert.Equal(t, []string{"override_inherited"}, rig.Codes(done.Findings))
	assert.Contains(t, b.OK("show", "a2"), "missing_method: dead code")
	b.refused("prepare", "a3", "--from", "a2", "--biz", classJar(b.Host, "dues", "1.0", "Dues", `int due() { return acme.rates.Rates.of("FR"); }`, b.rates2))
	b.OK("activate", "a2")
	b.OK("prepare", "a4", "--biz", b.Jar("expenses", "2.0"))
	assert.NotContains(t, b.OK("show", "a4"), "dead code")
}
