package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func auditEntries(h *rig.Host, args ...string) []api.AuditEntry {
	return rig.JSON[api.AuditOutput](h, 0, append([]string{"audit", "--limit", "0"}, args...)...).Entries
}

// audited gives each entry as "action release outcome code".
func audited(h *rig.Host, args ...string) (lines []string) {
	for _, entry := range auditEntries(h, args...) {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(entry.Action, entry.Release, entry.Outcome, entry.Code)), " "))
	}
	return lines
}

func TestAuditHasEachChangeAndRefusalOnceWithOrWithoutADaemon(t *testing.T) {
	t.Parallel()
	for _, origin := range []string{"command", "socket"} {
		h := rig.NewSwap(t, "keep: 2", "keep_prepared: 0s")
		if origin == "socket" {
			h.Serve()
		}
		tax2 := h.Jar("tax", "2")
		h.OK("deploy", "v2", "--biz", tax2, "--dry-run")
		for range 2 {
			h.OK("deploy", "v2", "--biz", tax2, "--idempotency-key", "once", "--meta", "ticket=FIN-12")
		}
		h.Fails(fault.Refused, "gate_refused", "deploy", "v3", "--biz", h.File("tax-3.jar", fixture.Jar(t, "com.example:tax:3", fixture.Entry{Name: "Tax.class", Data: []byte("no class")})))
		h.Fails(fault.Refused, "bad_jar", "deploy", "v3", "--biz", h.File("tax-3.jar", []byte("no jar")))
		h.Fails(fault.Usage, "no_such_release", "activate", "v9", "--dry-run")
		h.Fails(fault.Refused, "nothing_to_decide", "promote")
		h.OK("deploy", "v4", "--biz", h.Jar("tax", "4"))
		h.OK("list")
		h.OK("rollback")

		assert.Equal(t, []string{
			"deploy v1 succeeded", "deploy v2 succeeded", "deploy v3 refused gate_refused", "deploy v3 refused bad_jar", "activate v9 refused no_such_release",
			"promote refused nothing_to_decide", "deploy v4 succeeded", "prune succeeded", "rollback v2 succeeded",
		}, audited(h, "--app", "finance"))
		entries := auditEntries(h, "--app", "finance")
		require.Len(t, entries, 9)
		assert.Equal(t, "FIN-12", entries[1].Meta["ticket"])
		assert.Equal(t, objectOf(h, tax2), h.State+"/objects/"+entries[1].Changes[0].SHA256)
		assert.Equal(t, origin, entries[3].Origin)
		assert.True(t, entries[4].DryRun)

		assert.Equal(t, []string{"deploy v1 succeeded", "deploy v2 succeeded", "prune succeeded"}, audited(h, "--release", "v1"))
		assert.Len(t, audited(h, "--action", "deploy", "--outcome", "refused", "--actor", entries[0].Actor, "--since", "1h"), 2)
		assert.Equal(t, entries[2:4], auditEntries(h, "--since", entries[2].Time.Format(time.RFC3339Nano), "--until", entries[4].Time.Format(time.RFC3339Nano)))
		assert.Empty(t, audited(h, "--until", "2020-01-31"))
		assert.Regexp(t, `^ENTRY.*\n\d+ .* rollback +v2 +succeeded .*\n$`, h.OK("audit", "-n", "1"))
		h.Fails(fault.Usage, "usage", "audit", "--since", "yesterday")
		h.Fails(fault.Usage, "no_such_app", "audit", "--app", "finanse")
	}
}

func TestEveryOperationIsAuditedWhenItIsDenied(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.Serve()
	var want, got []string
	for _, spec := range api.Table() {
		for _, token := range []string{"reader", "pusher"} {
			if rig.Do(h.Request(token, spec.Method, spec.Name, nil)).Status == http.StatusForbidden {
				want = append(want, spec.Name+" token:"+token+" 127.0.0.1")
			}
		}
	}
	for _, entry := range auditEntries(h) {
		if entry.Code == "forbidden" {
			got = append(got, entry.Route+" "+entry.Actor+" "+entry.Origin)
		}
	}
	require.Greater(t, len(want), len(api.Table())-5)
	assert.Equal(t, want, got)
}

func TestStrangersAreCountedAndNothingOfTheirsIsKept(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	daemon := h.Serve()
	const calls = 150
	for range calls {
		require.Contains(t, []int{http.StatusUnauthorized, http.StatusTooManyRequests}, h.Post("hush", "release/activate?hush", `{"release": "hush"}`).Status)
	}
	daemon.End(syscall.SIGTERM)
	entries, counted := auditEntries(h, "--actor", "anonymous"), 0
	for _, entry := range entries {
		counted += max(entry.Count, 1)
	}
	assert.Equal(t, calls, counted)
	assert.LessOrEqual(t, len(entries), 101)
	assert.Equal(t, []string{"activate", "unauthorized", "127.0.0.1"}, []string{string(entries[0].Action), entries[0].Code, entries[0].Origin})
	assert.NotContains(t, string(fixture.ReadFile(t, h.State+"/audit/log")), "hush")
}

func TestTokenSeesOnlyTheEntriesOfItsApps(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.Edit(h.Config, "scopes: [read]}", "scopes: [read], apps: [billing]}")
	h.Edit(h.Config, "\napps:\n", "\napps:\n  billing: {home: "+t.TempDir()+", strategy: swap}\n")
	h.Serve()
	h.OK("deploy", "b1", "--app", "billing", "--dir", h.PlainTree())
	h.Refused(http.StatusUnauthorized, "unauthorized", h.Post("", "release/rollback", ""))
	h.Refused(http.StatusForbidden, "forbidden", h.Post("tax", "release/rollback", `{"app": "billing"}`))
	assert.Equal(t, []string{"deploy b1 succeeded", "rollback refused forbidden"}, audited(h, h.Remote("reader")...))
	assert.Len(t, audited(h, h.Remote("ci")...), 5)
	h.Fails(fault.Refused, "forbidden", h.Remote("reader", "audit", "--app", "finance")...)
	h.Fails(fault.Refused, "forbidden", h.Remote("reader", "audit", "--verify")...)
	h.Fails(fault.Refused, "forbidden", h.Remote("reader", "report", "v1", "--app", "finance")...)
}

func TestAuditVerifyFindsAnEditAndWithAHeadACut(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	h.Fails(fault.Refused, "nothing_to_decide", "abort")
	path, kept := h.State+"/audit/log", rig.JSON[api.AuditVerifyOutput](h, 0, "audit", "--verify")
	byHand, err := exec.Command("sh", "-c", `sed -n 3p "$0" | cut -c76- | sha256sum`, path).Output()
	require.NoError(t, err)
	assert.Equal(t, "3:"+string(byHand[:64]), kept.Head)
	h.OK("rollback")
	h.OK("audit", "--verify", "--head", kept.Head)
	h.Fails(fault.Usage, "bad_head", "audit", "--verify", "--head", kept.Head[:20])

	whole := slices.Collect(strings.Lines(string(fixture.ReadFile(t, path))))
	h.Edit(path, `"release":"v2"`, `"release":"v7"`)
	assert.EqualValues(t, 2, rig.JSON[api.AuditVerifyOutput](h, fault.Refused, "audit", "--verify").BadEntry)
	assert.Contains(t, h.OK("audit"), "audit_damaged")
	require.NoError(t, os.WriteFile(path, []byte(whole[0]), 0))
	assert.Equal(t, []string{"audit_cut"}, rig.Codes(rig.JSON[api.AuditVerifyOutput](h, fault.Refused, "audit", "--verify", "--head", kept.Head).Findings))
	assert.Equal(t, []string{"deploy v1 succeeded", "deploy v2 succeeded", "rollback v1 succeeded"}, audited(h), "changes come back from the journal")
}

func TestRollbackGoesOnWhileTheAuditLogCannotBeWritten(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	lock := flock.New(h.State + "/audit/lock")
	require.NoError(t, lock.Lock())
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	daemon := h.Serve()
	h.OK("rollback")
	daemon.End(syscall.SIGKILL)
	require.NotContains(t, string(fixture.ReadFile(t, h.State+"/audit/log")), "v2")
	require.NoError(t, lock.Close())
	assert.Equal(t, []string{"deploy v1 succeeded", "deploy v2 succeeded", "rollback v1 succeeded"}, audited(h))
}

func TestDaemonKeepsRefusalsUntilTheDiskHasRoom(t *testing.T) {
	t.Parallel()
	rig.WithPrivateMounts(t, func() {
		h := rig.New(t)
		disk := h.MountSmallDisk()
		h.Configure("strategy: swap")
		h.Serve()
		h.OK("deploy", "v1", "--dir", h.PlainTree())
		h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
		disk.LeaveBlocks(0)
		for range 12 { // more than the log's last block can take
			h.Fails(fault.Refused, "nothing_to_decide", "abort")
		}
		h.OK("rollback")
		assert.Contains(t, h.OK("audit"), "audit_behind")
		disk.LeaveBlocks(1000)
		assert.Len(t, audited(h, "--action", "abort"), 12)
		assert.Len(t, audited(h, "--action", "rollback"), 1)
		h.OK("audit", "--verify")
	})
}

func TestBuildJobsAreAuditedOnce(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.Configure("strategy: swap", h.SandboxSection(""))
	h.Serve()
	dir := shellProject(h, "a", "build", "mkdir -p target; cp tax-2.0.jar target/")
	fixture.WriteFile(t, dir+"/tax-2.0.jar", fixture.BizJar(t, "tax", "2.0"))
	for range 2 {
		h.OK("build", dir, "--deploy", "--release", "v2", "--idempotency-key", "once")
	}
	h.OK("cancel", detach(h, shellProject(h, "a", "test", waitForGo)))
	assert.Equal(t, []string{"deploy v1 succeeded", "config/start succeeded", "deploy v2 succeeded", "build v2 succeeded", "test cancelled cancelled", "cancel succeeded"}, audited(h))
	assert.Equal(t, dir, auditEntries(h, "--action", "test")[0].Workspace)
}
