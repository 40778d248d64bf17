package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestReportOutlivesPruning(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t, "keep: 2", "keep_prepared: 0s")
	jar := h.File("tax-2.jar", fixture.Jar(t, "com.example:tax:2", fixture.Entry{Name: "Tax.class", Data: []byte("no class")}))
	code := fault.Errors(h.Fails(fault.Refused, "gate_refused", "deploy", "v2", "--biz", jar).Findings)[0].Code
	h.Fails(fault.Usage, "no_such_release", "report", "v2")
	h.OK("deploy", "v2", "--biz", jar, "--allow", code, "--reason", "<b>never</b> loaded")
	kept := rig.JSON[api.ReportOutput](h, 0, "report", "v2")
	require.Len(t, kept.Changes, 1)
	assert.NotEmpty(t, kept.Changes[0].Classes)
	assert.Contains(t, rig.Codes(kept.Gate), code)
	assert.Equal(t, []string{"not_running"}, rig.Codes(kept.Live.Findings))

	h.OK("deploy", "v3", "--biz", h.Jar("tax", "3"), "--remove", "tax")
	h.OK("deploy", "v4", "--biz", h.Jar("tax", "4"))
	pruned := rig.JSON[api.ReportOutput](h, 0, "report", "v2")
	assert.EqualValues(t, "pruned", pruned.Release.State)
	assert.Nil(t, pruned.Live)
	assert.Equal(t, []any{"v1", kept.Changes[0].To, kept.Gate, kept.Overrides}, []any{pruned.ComparedWith, pruned.Changes[0].To, pruned.Gate, pruned.Overrides})
	markdown := h.OK("report", "v2")
	assert.Contains(t, markdown, "| `"+code+"` | `<b>never</b> loaded` |")
	assert.Regexp(t, "(?s)## What happened.*deploy . `v2` . refused.*deploy . `v2` . succeeded.*deploy . `v3`.*prune . `v2`", markdown)
}

func TestReportTellsWhoseSelfCheckItWasAndWebhooksOfFailures(t *testing.T) {
	t.Parallel()
	const loaderPath = "loader_path: [lib/commons-1.0.jar, lib/domain, lib/biz]" // which leads to no new platform jar
	h := rig.NewRunning(t, loaderPath)
	r, section := newReceiver(h, t)
	h.Configure(loaderPath, h.RunSection(""), section)
	h.Serve()
	extra := h.File("extra-1.jar", fixture.Jar(t, "g:extra:1"))
	h.Fails(fault.RolledBack, "activation_failed", "deploy", "unloaded", "--platform", extra, "--allow", "never_read", "--reason", "to see it fail")
	h.Fails(fault.RolledBack, "activation_failed", "deploy", "crashed", "--biz", h.Jar("tax", "2", "crash"))
	r.hears("activation: deploy unloaded rolled_back", "activation: deploy crashed rolled_back")

	good := rig.JSON[api.ReportOutput](h, 0, "report", "v1")
	require.Len(t, good.SelfChecks, 1)
	assert.True(t, good.SelfChecks[0].OK)
	assert.Equal(t, h.Status().PID, good.Live.PID)
	unloaded := rig.JSON[api.ReportOutput](h, 0, "report", "unloaded").SelfChecks
	require.Len(t, unloaded, 1)
	assert.False(t, unloaded[0].OK)
	assert.Contains(t, rig.Codes(unloaded[0].Findings), "jar_missing")
	assert.Empty(t, rig.JSON[api.ReportOutput](h, 0, "report", "crashed").SelfChecks, "the check that passed was that of v1")

	deploy := startBake(h, "3.0")
	h.Fails(fault.Busy, "busy", "restart")
	h.OK("promote")
	require.Zero(t, deploy.Wait().Code)
	assert.Equal(t, []string{"restart refused busy"}, audited(h, "--action", "restart"))
	assert.Equal(t, []string{"deploy 3.0 succeeded", "promote 3.0 succeeded"}, audited(h, "--release", "3.0"))
	assert.Empty(t, audited(h, "--action", "drift"))
}
