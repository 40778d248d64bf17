package e2e

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestNewVersionReplacesTheOldJar(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t)
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	assert.Equal(t, []string{"expenses-1.0.jar", "tax-2.jar"}, h.BizJars())
	h.Serves("tax", "2")

	// The identity is in the jar, so CI may call the file what it likes.
	h.OK("deploy", "v3", "--biz", h.File("报销 build.jar", fixture.BizJar(t, "expenses", "3")))
	assert.Equal(t, []string{"tax-2.jar", "报销 build.jar"}, h.BizJars())
	h.Serves("expenses", "3")
	assert.Equal(t, "tax-2.jar,报销 build.jar", h.Get("/property/ooder.biz.expect").Body)
	assert.Contains(t, h.OK("diff", "v1", "v3"), "lib/biz/tax-1.0.jar -> tax-2.jar")
}

func TestUnchangedFilesAreSharedAndObjectsAreNot(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	jar := h.Jar("tax", "2")
	h.OK("prepare", "v2", "--biz", jar)
	same := func(a, b string) bool {
		first, err := os.Stat(a)
		require.NoError(t, err)
		second, err := os.Stat(b)
		require.NoError(t, err)
		return os.SameFile(first, second)
	}
	assert.True(t, same(h.AppPath("releases/v1/app.jar"), h.AppPath("releases/v2/app.jar")))
	assert.False(t, same(objectOf(h, jar), h.AppPath("releases/v2/lib/biz/tax-2.jar")))
	assert.Equal(t, []string{"v1:active", "v2:prepared"}, h.Releases())
	assert.Equal(t, []string{"expenses-1.0.jar", "tax-1.0.jar"}, h.BizJars())
}

func TestRollbackWalksBackOneGoodReleaseAtATime(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	// Ids that sort the other way round: order comes from the history.
	h.OK("deploy", "u2", "--biz", h.Jar("tax", "2"))
	h.OK("prepare", "never", "--biz", h.Jar("tax", "9"))
	h.OK("deploy", "t3", "--biz", h.Jar("tax", "3"), "--meta", "ticket=财务 12")

	status := h.Status()
	assert.Equal(t, "oodrel rollback", status.Undo)
	assert.Equal(t, map[string]string{"ticket": "财务 12"}, status.LastChange.Meta)
	assert.Regexp(t, `last change +deploy t3 by \S.*ticket=财务 12\n +to undo it +oodrel rollback`, h.OK("status"))
	for _, expected := range []string{"u2", "v1"} {
		assert.Equal(t, expected, h.Status().Previous)
		h.OK("rollback")
		assert.Equal(t, expected, h.Status().Active)
	}
	assert.Equal(t, "oodrel activate u2", h.Status().Undo)
	h.Fails(fault.Refused, "nothing_earlier", "rollback")
	h.Fails(fault.Refused, "never_live", "rollback", "never")

	h.OK("activate", "t3")
	assert.Equal(t, "v1", h.Status().Previous)
	assert.EqualValues(t, "unchanged", rig.JSON[api.Operation](h, 0, "activate", "t3").Outcome)
}

func TestRollbackOfOneJarKeepsTheRest(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.OK("deploy", "--biz", h.Jar("tax", "2"))
	h.OK("deploy", "--biz", h.Jar("tax", "3"))
	h.OK("deploy", "--biz", h.Jar("expenses", "2"), "--biz", h.Jar("payroll", "1"))

	for _, step := range []struct {
		jar  string
		want []string
	}{
		{"tax", []string{"expenses-2.jar", "payroll-1.jar", "tax-2.jar"}},
		{"tax-2.jar", []string{"expenses-2.jar", "payroll-1.jar", "tax-1.0.jar"}},
		{"com.example:payroll", []string{"expenses-2.jar", "tax-1.0.jar"}},
	} {
		h.OK("rollback", "--jar", step.jar)
		assert.Equal(t, step.want, h.BizJars())
	}
	h.Fails(fault.Refused, "nothing_earlier", "rollback", "--jar", "tax")
	h.Fails(fault.Usage, "no_such_jar", "rollback", "--jar", "taxes")

	h.OK("deploy", "--remove", "expenses")
	h.OK("rollback", "--jar", "expenses")
	assert.Equal(t, []string{"expenses-2.jar", "tax-1.0.jar"}, h.BizJars())
}

func TestSecondTeamsStaleReleaseIsRefused(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.OK("prepare", "tax2", "--biz", h.Jar("tax", "2"))
	h.OK("prepare", "expenses2", "--biz", h.Jar("expenses", "2"))
	h.OK("prepare", "tax3", "--from", "tax2", "--biz", h.Jar("tax", "3"))
	h.OK("activate", "tax3")

	failure := h.Fails(fault.Refused, "stale_base", "activate", "expenses2")
	assert.Contains(t, failure.Message, "tax3")
	h.Fails(fault.Refused, "stale_base", "deploy", "--from", "v1", "--biz", h.Jar("expenses", "3"))
	assert.Equal(t, []string{"expenses-1.0.jar", "tax-3.jar"}, h.BizJars())

	allowed := rig.JSON[api.Operation](h, 0, "activate", "expenses2", "--allow", "stale_base")
	assert.Equal(t, []string{"stale_base"}, allowed.Allowed)
	assert.Equal(t, []string{"expenses-2.jar", "tax-1.0.jar"}, h.BizJars())
	h.OK("activate", "tax3") // it was live before
	h.OK("deploy", "whole", "--dir", h.PlainTree(), "--put-back", "tax")
}

func TestRepeatedDeployNeverUndoesALaterOne(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	tax := h.Jar("tax", "2")
	h.OK("deploy", "v2", "--biz", tax)
	h.OK("deploy", "v2", "--biz", tax)
	h.OK("deploy", "v3", "--biz", h.Jar("expenses", "2"))
	assert.EqualValues(t, "unchanged", rig.JSON[api.Operation](h, 0, "deploy", "v2", "--biz", tax).Outcome)
	assert.EqualValues(t, "unchanged", rig.JSON[api.Operation](h, 0, "deploy", "--biz", tax).Outcome)

	h.OK("deploy", "v4", "--biz", h.Jar("tax", "4"))
	h.Fails(fault.Refused, "stale_base", "deploy", "v2", "--biz", tax)
	assert.Equal(t, []string{"expenses-2.jar", "tax-4.jar"}, h.BizJars())
}

func TestConcurrentDeploysAllEndUpLive(t *testing.T) {
	t.Parallel()
	for _, daemon := range []bool{false, true} {
		h := rig.NewSwap(t)
		if daemon {
			h.Serve()
		}
		want := []string{"expenses-1.0.jar", "tax-1.0.jar"}
		var teams sync.WaitGroup
		for team := range 6 {
			jar := h.Jar(fmt.Sprint("team", team), "1.0")
			want = append(want, fmt.Sprintf("team%d-1.0.jar", team))
			teams.Go(func() {
				result := h.Run("deploy", "--biz", jar)
				assert.Zero(t, result.Code, result.Stderr)
			})
		}
		teams.Wait()
		assert.Equal(t, want, h.BizJars())
	}
}

func TestDryRunsChangeNothing(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t, "keep: 1", "keep_prepared: 0s")
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	h.OK("prepare", "v3", "--biz", h.Jar("tax", "3"))
	h.OK("prepare", "v4", "--biz", h.Jar("tax", "4"))
	before, jvms := h.Snapshot(), h.JVMs()
	for _, command := range [][]string{
		{"prepare", "v5", "--biz", h.Jar("tax", "5")}, {"deploy", "--biz", h.Jar("tax", "5")}, {"activate", "v3"},
		{"rollback"}, {"rollback", "--jar", "tax"}, {"stop"}, {"restart"}, {"prune"},
	} {
		planned := rig.JSON[api.Operation](h, 0, append(command, "--dry-run")...)
		assert.EqualValues(t, "planned", planned.Outcome, command)
	}
	for _, command := range [][]string{{"start"}, {"recover"}, {"verify", "--repair"}} {
		assert.EqualValues(t, "unchanged", rig.JSON[api.Operation](h, 0, append(command, "--dry-run")...).Outcome, command)
	}
	assert.Contains(t, h.OK("rollback", "--dry-run"), "lib/biz/tax-2.jar -> tax-1.0.jar")
	assert.Equal(t, before, h.Snapshot())
	assert.Equal(t, jvms, h.JVMs())
}

func TestApplicationJarMayHaveAnyName(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure("strategy: swap", "jar: finance.jar")
	tree := h.PlainTree()
	require.NoError(t, os.Rename(tree+"/app.jar", tree+"/finance.jar"))
	fixture.WriteFile(t, tree+"/tool.jar", fixture.Jar(t, "g:tool:1"))
	fixture.WriteFile(t, tree+"/lib/domain/rates.csv", []byte("a;b"))
	assert.Equal(t, []string{"file_ignored"}, rig.Codes(rig.JSON[api.Operation](h, 0, "deploy", "v1", "--dir", tree).Findings))
	assert.Equal(t, "a;b", string(fixture.ReadFile(t, h.Home+"/lib/domain/rates.csv")))

	for version, name := range map[string]string{"2": "finance.jar", "3": "platform-3.jar"} {
		platform := fixture.Jar(t, "com.example:platform:"+version)
		h.OK("deploy", "--platform", h.File(name, platform))
		assert.Equal(t, platform, fixture.ReadFile(t, h.Home+"/finance.jar"))
	}
}

func TestTwoAppsShareObjectsButNothingElse(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t, "keep: 1")
	require.NoError(t, os.Mkdir(h.Dir+"/hr", 0o755))
	fixture.WriteFile(t, h.Config, append(fixture.ReadFile(t, h.Config), "  hr: {home: hr, strategy: swap}\n"...))
	h.Fails(fault.Usage, "app_required", "list")
	h.Fails(fault.Usage, "no_such_app", "list", "--app", "sales")
	h.OK("deploy", "v1", "--app", "hr", "--dir", h.PlainTree())
	for version := range 3 {
		h.OK("deploy", "--app", "finance", "--biz", h.Jar("tax", fmt.Sprint(version+2)))
	}
	h.OK("prune", "--app", "finance")
	h.OK("verify", "--app", "hr")
	assert.Equal(t, "oodrel rollback --app finance", h.Status().Undo)
	assert.Len(t, rig.JSON[api.StatusOutput](h, 0, "status").Apps, 2)

	h.Serve()
	h.Fails(fault.Refused, "forbidden", h.Remote("tax", "deploy", "--app", "hr", "--biz", h.Jar("tax", "9"))...)
	assert.Equal(t, "finance", rig.JSON[api.Operation](h, 0, h.Remote("tax", "deploy", "--biz", h.Jar("tax", "9"))...).App)
}
