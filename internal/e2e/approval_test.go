package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
	"oodrel/release"
)

// withApprovers adds a rule to a host that has v1, and the tokens lead, dba and cto, which may do everything.
func withApprovers(t *testing.T, rules string) *rig.Host {
	h := rig.NewSwap(t)
	h.Configure("strategy: swap", "approvals: "+rules)
	for _, name := range []string{"lead", "dba", "cto"} {
		h.AddToken(name, "scopes: [read, push, operate, approve]")
	}
	return h
}

func awaits(h *rig.Host, args ...string) api.Approval {
	h.T.Helper()
	operation := rig.JSON[api.Operation](h, fault.Pending, args...)
	require.Equal(h.T, release.OutcomeAwaiting, operation.Outcome)
	return *operation.Approval
}

func TestApprovalIsBoundToTheChangedDigests(t *testing.T) {
	t.Parallel()
	h := withApprovers(t, "[{layers: [biz], approvers: [lead, dba], needed: 2}]")
	h.Serve()
	tax := h.Jar("tax", "2")
	deploy := h.Remote("ci", "deploy", "v2", "--biz", tax, "--idempotency-key", "build-1")
	dryRun := func() *api.Approval {
		return rig.JSON[api.Operation](h, 0, "deploy", "--biz", tax, "--dry-run").Approval
	}
	planned := dryRun()
	assert.Equal(t, []any{"", release.Needed, []string{"dba", "lead"}}, []any{planned.ID, planned.State, planned.Awaits})
	request := awaits(h, deploy...)
	assert.Equal(t, request.ID, dryRun().ID)
	assert.Equal(t, []string{"dba", "lead"}, request.Awaits)
	assert.Equal(t, []string{"v1:active", "v2:prepared"}, h.Releases())
	assert.Contains(t, h.OK("status"), "v2: waiting")

	h.Fails(fault.Refused, "forbidden", h.Remote("ci", "approve", "v2")...)
	h.Fails(fault.Refused, "not_approver", h.Remote("cto", "approve", "v2")...)
	h.Fails(fault.Refused, "not_approver", "approve", "v2")
	h.OK(h.Remote("lead", "approve", "v2")...)
	h.OK(h.Remote("lead", "approve", "--request", request.ID)...)
	assert.Equal(t, []string{"dba"}, awaits(h, "activate", "v2").Awaits, "two votes of one approver are one")
	h.OK(h.Remote("dba", "approve", "v2", "--comment", "已核对")...)
	assert.Equal(t, "v1", h.Status().Active, "an approval activates nothing")

	other := h.Push("ci", "biz=@"+h.Jar("tax", "2", "other=bytes"), "activate=true")
	assert.NotEqual(t, request.ID, rig.Decode[api.Operation](h, http.StatusAccepted, rig.Do(other)).Approval.ID)
	assert.NotEqual(t, request.ID, awaits(h, "deploy", "--biz", tax, "--biz", h.Jar("expenses", "2")).ID)

	deployed := rig.JSON[api.Operation](h, 0, deploy...)
	assert.Equal(t, []any{"v2", release.Approved, 2}, []any{deployed.Active, deployed.Approval.State, len(deployed.Approval.Votes)})
	assert.Empty(t, h.Status().Approvals, "the other requests start from a jar that has gone")
	h.OK("rollback")
}

func TestApprovalOutlivesAnotherTeamsDeploy(t *testing.T) {
	t.Parallel()
	h := withApprovers(t, "[{layers: [domain], approvers: [lead]}]")
	h.Serve()
	contracts := h.File("contracts-2.jar", fixture.Jar(t, "com.example:contracts:2"))
	awaits(h, "deploy", "v2", "--domain", contracts)
	h.OK("deploy", "v3", "--biz", h.Jar("tax", "2"))
	h.OK(h.Remote("lead", "approve", "v2")...)
	h.Fails(fault.Refused, "stale_base", "activate", "v2")
	h.OK(h.Remote("lead", "deploy", "v4", "--domain", contracts)...)
	assert.Contains(t, h.BizJars(), "tax-2.jar")
	h.Fails(fault.Refused, "nothing_to_decide", h.Remote("lead", "approve", "v4")...)
}

func TestNoAuthorApproves(t *testing.T) {
	t.Parallel()
	h := withApprovers(t, "[{approvers: [lead, dba, cto]}]")
	h.Serve()
	tax := h.Jar("tax", "2")
	prepared := rig.JSON[api.Operation](h, 0, h.Remote("lead", "prepare", "mine", "--biz", tax)...)
	assert.Contains(t, rig.Codes(prepared.Findings), "approval_needed")
	request := awaits(h, h.Remote("ci", "deploy", "v2", "--biz", tax, "--meta", "author=DBA")...)
	assert.Equal(t, []string{"cto"}, request.Awaits)
	for _, author := range []string{"lead", "dba"} {
		h.Fails(fault.Refused, "own_change", h.Remote(author, "approve", "v2")...)
	}

	h.OK(h.Remote("lead", "prepare", "less", "--remove", "expenses")...)
	h.OK(h.Remote("ci", "prepare", "on-top", "--from", "less", "--biz", h.Jar("audit", "1"))...)
	h.Fails(fault.Refused, "own_change", h.Remote("lead", "approve", "on-top")...)
	h.OK(h.Remote("cto", "approve", "on-top")...)
	h.OK("activate", "on-top")
}

func TestRejectionStandsUntilItsApproverTakesItBack(t *testing.T) {
	t.Parallel()
	h := withApprovers(t, "[{approvers: [lead, dba]}]")
	h.Serve()
	tax := h.Jar("tax", "2")
	awaits(h, "deploy", "v2", "--biz", tax)
	h.OK(h.Remote("dba", "reject", "v2", "--comment", "the rate is wrong")...)
	h.OK(h.Remote("lead", "approve", "v2")...)
	assert.Contains(t, h.Fails(fault.Refused, "rejected", "activate", "v2").Message, "the rate is wrong")
	h.Fails(fault.Refused, "rejected", "deploy", "v3", "--biz", tax)
	h.Fails(fault.Refused, "never_live", "rollback", "v2")
	h.OK(h.Remote("dba", "approve", "v2")...)
	h.OK("activate", "v2")
}

func TestUnansweredRequestEscalatesAndNeverPasses(t *testing.T) {
	t.Parallel()
	h := withApprovers(t, "[{approvers: [lead], escalate_after: 1h, escalate_to: [cto]}]")
	daemon := h.Serve()
	awaits(h, "deploy", "v2", "--biz", h.Jar("tax", "2"))
	h.Fails(fault.Refused, "not_approver", h.Remote("cto", "approve", "v2")...)
	daemon.End(os.Interrupt)

	h.Edit(h.Config, "1h", "1ms")
	h.Serve()
	fixture.Eventually(t, "the escalation is in the history", func() bool { return strings.Contains(h.OK("history"), "escalate") })
	assert.Contains(t, rig.Codes(h.Status().Findings), "approval_overdue")
	request := awaits(h, "activate", "v2")
	assert.Equal(t, []any{release.Escalated, []string{"cto", "lead"}}, []any{request.State, request.Awaits})
	h.OK(h.Remote("cto", "approve", "v2")...)
	h.OK("activate", "v2")
	assert.Equal(t, 1, strings.Count(h.OK("history"), "escalate"))
}

func TestBuiltJarAwaitsApproval(t *testing.T) {
	t.Parallel()
	h := withApprovers(t, "[{approvers: [lead]}]")
	h.Edit(h.Config, "tokens:\n", h.SandboxSection("")[1:]+"\ntokens:\n")
	project := h.Workspace("a", ".oodrel.yaml", "build: [cp, tax.zip, tax-2.jar]\njars: [tax-2.jar]\n", "tax.zip", string(fixture.BizJar(t, "tax", "2")))
	job := rig.JSON[api.Job](h, fault.Pending, "build", project, "--deploy")
	assert.Equal(t, []any{release.OutcomeAwaiting, "v1"}, []any{job.Outcome, job.Active})
}

func TestRejectedBytesShipInNoCompanyAndByNoRollback(t *testing.T) {
	t.Parallel()
	h := withApprovers(t, "[{approvers: [lead, dba]}]")
	h.Serve()
	tax := h.Jar("tax", "1.1")
	rig.JSON[api.Operation](h, fault.Pending, h.Remote("ci", "deploy", "v2", "--biz", tax)...)
	h.OK(h.Remote("lead", "approve", "v2")...)
	h.OK("activate", "v2")
	h.OK("rollback")
	h.OK(h.Remote("lead", "reject", "v2", "--comment", "outage")...)
	h.Fails(fault.Refused, "rejected", "rollback", "v2")
	assert.Contains(t, h.Fails(fault.Refused, "rejected", "deploy", "--biz", tax, "--biz", h.Jar("expenses", "1.1"), "--allow", "rolled_back").Message, "outage")
}

func TestApprovalShipsOnceAndLaterSendersAreAuthorsToo(t *testing.T) {
	t.Parallel()
	h := withApprovers(t, "[{approvers: [lead, dba, cto]}]")
	h.Serve()
	first, second := h.Jar("tax", "1.1"), h.Jar("tax", "1.2")
	for _, jar := range []string{first, second, first} {
		asked := rig.JSON[api.Operation](h, fault.Pending, h.Remote("ci", "deploy", "--biz", jar, "--put-back", "tax")...)
		h.OK(h.Remote("lead", "approve", asked.Release)...)
		h.OK("activate", asked.Release)
	}
	rig.JSON[api.Operation](h, fault.Pending, h.Remote("ci", "deploy", "again", "--put-back", "tax", "--biz", second)...)
	rig.JSON[api.Operation](h, fault.Pending, h.Remote("dba", "deploy", "again", "--put-back", "tax", "--biz", second, "--meta", "author=lead")...)
	for _, author := range []string{"lead", "dba"} {
		h.Fails(fault.Refused, "own_change", h.Remote(author, "approve", "again")...)
	}
	h.OK(h.Remote("cto", "approve", "again")...)
}

func TestCopyCarriesTheAuthorOfEachJar(t *testing.T) {
	t.Parallel()
	production, staging := withApprovers(t, "[{approvers: [lead, dba]}]"), rig.NewSwap(t)
	production.Serve()
	staging.OK("deploy", "v2", "--biz", staging.Jar("tax", "1.1"), "--meta", "author=lead")
	staging.OK("deploy", "v3", "--biz", staging.Jar("expenses", "1.1"))
	to := []string{"--to", production.URL(""), "--to-token-file", production.TokenFile("ci"), "--activate"}
	rig.JSON[api.Operation](staging, fault.Pending, append([]string{"copy", "v3"}, to...)...)
	production.Fails(fault.Refused, "own_change", production.Remote("lead", "approve", "v3")...)
	production.OK(production.Remote("dba", "approve", "v3")...)
	staging.OK("rollback")
	staging.Fails(fault.Refused, "rolled_back", append([]string{"copy", "v3"}, to...)...)
}
