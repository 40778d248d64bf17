package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// builtAgain is the jar of a CI job that runs a second time.
func builtAgain(h *rig.Host, jar string) string {
	return h.File(filepath.Base(jar), fixture.Rebuilt(h.T, fixture.ReadFile(h.T, jar)))
}

func TestWithdrawnJarStaysOutOfLaterRollbacks(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"), "--biz", h.Jar("expenses", "2"))
	h.OK("deploy", "v3", "--biz", h.Jar("payroll", "1"))
	h.OK("rollback", "--jar", "tax")
	assert.Equal(t, "v2", h.Status().Previous)
	assert.Contains(t, h.Fails(fault.Refused, "rolled_back", "rollback", "v2").Hint, "--put-back tax")

	assert.Contains(t, rig.Codes(rig.JSON[api.Operation](h, 0, "rollback").Findings), "kept_out")
	assert.Equal(t, []string{"expenses-2.jar", "tax-1.0.jar"}, h.BizJars())
	assert.Equal(t, "v1", rig.JSON[api.Operation](h, 0, "rollback").Active)

	h.Fails(fault.Refused, "rolled_back", "activate", "v2", "--put-back", "tax")
	h.OK("activate", "v2", "--put-back", "tax", "--put-back", "expenses")
	assert.Equal(t, []string{"expenses-2.jar", "tax-2.jar"}, h.BizJars())
}

func TestRollbackWithAKeyActsOnceInABake(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t)
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	deploy := startBake(h, "3")
	for range 2 {
		assert.Equal(t, "v2", rig.JSON[api.Operation](h, 0, "rollback", "--idempotency-key", "undo").Active)
	}
	assert.Equal(t, int(fault.RolledBack), deploy.Wait().Code)

	deploy = startBake(h, "4")
	h.OK("rollback", "--idempotency-key", "undo")
	assert.Equal(t, "4", h.Status().Active, "the repeat has ended a later bake")
	h.OK("promote")
	assert.Zero(t, deploy.Wait().Code)
	h.Fails(fault.Refused, "key_reused", "restart", "--idempotency-key", "undo")
}

func TestStaleTreeOrCopyIsRefusedAndNamesTheShipper(t *testing.T) {
	t.Parallel()
	h, source := rig.NewSwap(t), rig.NewSwap(t)
	h.Serve()
	tree := h.PlainTree()
	h.OK("prepare", "early", "--dir", tree)
	h.OK(h.Remote("tax", "deploy", "--biz", h.Jar("tax", "1.1"))...)
	source.OK("deploy", "s2", "--biz", source.Jar("expenses", "2"))
	copying := []string{"copy", "s2", "--to", h.URL(""), "--to-token-file", h.TokenFile("ci"), "--activate"}
	for _, failure := range []fault.Error{
		h.Fails(fault.Refused, "stale_base", "deploy", "--dir", tree),
		h.Fails(fault.Refused, "stale_base", "prepare", "w", "--dir", tree),
		h.Fails(fault.Refused, "stale_base", "activate", "early"),
		source.Fails(fault.Refused, "stale_base", copying...),
	} {
		assert.Contains(t, failure.Message, "tax-1.1.jar, which token:tax shipped")
	}

	// This version has never been on the host.
	require.NoError(t, os.Remove(tree+"/lib/biz/tax-1.0.jar"))
	fixture.WriteFile(t, tree+"/lib/biz/tax-0.9.jar", fixture.BizJar(t, "tax", "0.9"))
	h.Fails(fault.Refused, "stale_base", "deploy", "--dir", tree)
	assert.Contains(t, h.BizJars(), "tax-1.1.jar")
	source.OK(append(copying, "--put-back", "tax")...)
	assert.Equal(t, []string{"expenses-2.jar", "tax-1.0.jar"}, h.BizJars())
}

func TestPipelineThatEndsLateUndoesNothing(t *testing.T) {
	t.Parallel()
	for _, series := range []string{"gitlab-", "github-", "finance/main#"} {
		h := rig.NewSwap(t)
		h.Serve()
		run := func(number, jar string) []string {
			return h.Remote("ci", "deploy", "--biz", jar, "--idempotency-key", series+number)
		}
		first := h.Jar("tax", "SNAPSHOT", "commit a")
		h.OK(run("9", first)...)
		h.OK(run("11", h.Jar("tax", "SNAPSHOT", "commit c"))...)
		assert.Contains(t, h.Fails(fault.Refused, "stale_base", run("10", h.Jar("tax", "SNAPSHOT", "commit b"))...).Message, series+"11")
		h.OK(run("8", h.Jar("expenses", "2"))...)
		h.OK(run("12", builtAgain(h, first))...) // a revert

		h.OK("deploy", "--biz", h.Jar("tax", "SNAPSHOT", "hotfix"))
		h.Fails(fault.Refused, "stale_base", run("13", builtAgain(h, first))...)

		h.OK(run("14", h.Jar("tax", "2"))...)
		h.Fails(fault.Refused, "stale_base", h.Remote("ci", "deploy", "--dir", h.PlainTree(), "--idempotency-key", series+"15", "--put-back", "tax")...)
		h.OK(append(run("1", h.Jar("tax", "3")), "--allow", "stale_base")...) // the job was made anew
		h.OK(run("2", h.Jar("tax", "4"))...)
	}
}

func TestJarThatIsBuiltAgainIsTheSameJar(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	jar := h.Jar("tax", "2")
	first := rig.JSON[api.Operation](h, 0, "deploy", "v2", "--biz", jar, "--idempotency-key", "job")
	assert.Equal(t, first.ID, rig.JSON[api.Operation](h, 0, "deploy", "v2", "--biz", builtAgain(h, jar), "--idempotency-key", "job").ID)
	again := rig.JSON[api.Operation](h, 0, "deploy", "--biz", builtAgain(h, jar))
	assert.Equal(t, []string{"unchanged", "same_entries"}, append([]string{string(again.Outcome)}, rig.Codes(again.Findings)...))
	h.Fails(fault.Refused, "key_reused", "deploy", "v2", "--biz", h.Jar("tax", "2", "other"), "--idempotency-key", "job")

	h.OK("rollback")
	h.OK("prepare", "v2", "--biz", builtAgain(h, jar))
	h.Fails(fault.Refused, "rolled_back", "deploy", "--biz", builtAgain(h, jar), "--idempotency-key", "another")
}

func TestJarFromBeforeAnIrreversibleReleaseIsRefused(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	old := h.Jar("tax", "2")
	h.OK("deploy", "--biz", old)
	h.OK("deploy", "migrates", "--biz", h.Jar("tax", "3"), "--irreversible")
	assert.Contains(t, h.Fails(fault.Refused, "irreversible", "deploy", "--biz", builtAgain(h, old)).Message, "tax-2.jar is from before it")
	h.OK("prepare", "later", "--biz", old)
	h.Fails(fault.Refused, "irreversible", "activate", "later")
	h.OK("activate", "later", "--allow", "irreversible")
}

func TestTokenThatBuildsUploadsNothing(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.AddToken("agent", "scopes: [read, build, push, operate]")
	h.Serve()
	h.Refused(http.StatusForbidden, "forbidden", rig.Do(h.Push("agent", "biz=@"+h.Jar("tax", "2"), "activate=true")))
	h.Refused(http.StatusForbidden, "forbidden", rig.Do(h.Request("agent", http.MethodPost, "release/prepare", strings.NewReader(`{"remove": ["tax"]}`))))
	assert.Equal(t, []string{"v1:active"}, h.Releases())
}

func TestTreeDropsNoJarThatSomebodyAdded(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	tree := h.PlainTree()
	h.OK("prepare", "early", "--dir", tree)
	h.OK("deploy", "--platform", h.File("driver-1.jar", fixture.Jar(t, "g:driver:1")))
	for _, args := range [][]string{{"deploy", "--dir", tree}, {"deploy", "--platform-dir", tree}, {"activate", "early"}} {
		assert.Contains(t, h.Fails(fault.Refused, "stale_base", args...).Message, "lib/driver-1.jar")
	}
	h.OK("deploy", "--platform-dir", tree, "--remove", "driver")
	assert.NoFileExists(t, h.Home+"/lib/driver-1.jar")
}
