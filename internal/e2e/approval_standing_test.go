package e2e

import (
	"net/http"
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

func domainJar(h *rig.Host, version string) string {
	return h.File("contracts-"+version+".jar", fixture.Jar(h.T, "com.example:contracts:"+version))
}

func requests(h *rig.Host) []api.Approval {
	return rig.JSON[api.ApprovalsOutput](h, 0, "approvals").Approvals
}

func TestApprovalLapsesWhenAReleaseBringsMoreThanWasShown(t *testing.T) {
	t.Parallel()
	h := withApprovers(t, "[{layers: [domain], approvers: [lead, dba]}]")
	h.Serve()
	deploy := []string{"deploy", "--domain", domainJar(h, "2")}
	awaits(h, deploy...)
	first := requests(h)[0]
	for _, more := range [][]string{{"--biz", h.Jar("tax", "2")}, {"--irreversible"}, {"--allow", "linkage", "--reason", "dead code"}} {
		h.OK(h.Remote("lead", "approve", "--request", first.ID, "--reviewed", requests(h)[0].Review)...)
		deploy = append(deploy, more...)
		asked := awaits(h, deploy...)
		assert.Equal(t, []int{0, 1}, []int{len(asked.Votes), len(asked.Lapsed)}, more)
	}
	h.Fails(fault.Refused, "review_outdated", h.Remote("lead", "approve", "--request", first.ID, "--reviewed", first.Review)...)
	assert.Nil(t, h.Status().Approvals[0].Extent, "the status stays small")

	last := requests(h)[0].Release
	h.OK(h.Remote("dba", "reject", first.Release)...)
	h.OK(h.Remote("lead", "approve", last)...)
	h.Fails(fault.Refused, "rejected", "ship", last)
	h.OK(h.Remote("dba", "approve", last)...)
	h.OK(append(deploy[:3], "--irreversible")...) // less than was shown
}

func TestApprovedChangesShipOnANewBaseAsTheyWereShown(t *testing.T) {
	t.Parallel()
	h := withApprovers(t, "[{layers: [domain], approvers: [lead]}]")
	h.Serve()
	awaits(h, "deploy", "v2", "--domain", domainJar(h, "2"), "--remove", "expenses", "--irreversible", "--allow", "linkage", "--reason", "dead code")
	awaits(h, "deploy", "rival", "--domain", h.File("other-1.jar", fixture.Jar(t, "com.example:other:1")), "--biz", h.Jar("audit", "1"))
	h.OK("deploy", "v3", "--biz", h.Jar("tax", "2"), "--biz", h.Jar("audit", "2"))
	require.Len(t, h.Status().Approvals, 1, "v3 has added another audit jar")
	h.Fails(fault.Refused, "nothing_to_decide", h.Remote("lead", "approve", "rival")...)
	h.Fails(fault.Usage, "no_such_request", "ship", "v3")
	h.Fails(fault.Refused, "not_approved", "ship", "v2")
	review := rig.Decode[api.ReviewOutput](h, http.StatusOK, rig.Do(h.Request("lead", http.MethodGet, "approval/review?request="+requests(h)[0].ID, nil)))
	assert.Equal(t, []any{"v3", 2}, []any{review.Against, len(review.Changes)}, "it undoes nothing of v3")
	assert.Contains(t, h.OK(h.Remote("lead", "approve", "v2")...), "ship v2")
	h.Fails(fault.Refused, "forbidden", h.Remote("pusher", "ship", "v2")...)

	shipped := rig.JSON[api.Operation](h, 0, "ship", "v2")

	assert.Equal(t, []any{"v2-on-v3", []string{"linkage"}, "dead code"}, []any{shipped.Active, shipped.Allowed, shipped.Reason})
	assert.Equal(t, []string{"audit-2.jar", "tax-2.jar"}, h.BizJars())
	h.Fails(fault.Refused, "irreversible", "rollback")
	h.Fails(fault.Refused, "nothing_to_decide", "ship", "v2")
	assert.Contains(t, h.Fails(fault.Refused, "too_late", h.Remote("lead", "reject", "v2")...).Hint, "irreversible")
}

func TestRejectionComesTooLateOnceTheChangesServe(t *testing.T) {
	t.Parallel()
	h := withApprovers(t, "[{layers: [domain], approvers: [lead]}]")
	h.Serve()
	contracts := domainJar(h, "2")
	request := awaits(h, "deploy", "v2", "--domain", contracts)
	rival := awaits(h, "deploy", "rival", "--domain", domainJar(h, "3"))
	h.OK(h.Remote("lead", "approve", "v2")...)
	h.OK("activate", "v2")
	late := h.Refused(http.StatusConflict, "too_late", h.Post("lead", "approval/reject", `{"request": "`+request.ID+`"}`))
	assert.Contains(t, late.Hint, "rollback v1`")

	h.OK("deploy", "v3", "--biz", h.Jar("tax", "2"))
	_, command, _ := strings.Cut(h.Fails(fault.Refused, "too_late", h.Remote("lead", "reject", "v2")...).Hint, "`oodrel ")
	asked := rig.JSON[api.Operation](h, fault.Pending, "operation", rival.Operation)
	assert.Equal(t, []any{release.OutcomeAwaiting, release.Overtaken}, []any{asked.Outcome, asked.Approval.State})
	assert.NotRegexp(t, "waiting|awaits", asked.Message+h.OK("history")+h.OK("status"))
	assert.Equal(t, release.Overtaken, rig.JSON[api.ReportOutput](h, 0, "report", "rival").Approvals[0].State)

	command, _, _ = strings.Cut(command, "`")
	h.OK(strings.Fields(command)...)
	assert.Contains(t, h.BizJars(), "tax-2.jar")
	h.OK(h.Remote("lead", "reject", "--request", request.ID)...)
	h.Fails(fault.Refused, "rejected", "deploy", "--domain", contracts, "--allow", "rolled_back")
}

func TestRejectionDuringABakeOffersTheAbort(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t)
	h.Configure(h.RunSection(""), "approvals: [{approvers: [lead]}]")
	h.AddToken("lead", "scopes: [approve]")
	h.Serve()
	awaits(h, "deploy", "v2", "--biz", h.Jar("tax", "2"))
	h.OK(h.Remote("lead", "approve", "v2")...)
	h.Run("activate", "v2", "--bake", "10m", "--detach")
	fixture.Eventually(t, "v2 bakes", func() bool { return h.Status().Active == "v2" })

	assert.Contains(t, h.Fails(fault.Refused, "too_late", h.Remote("lead", "reject", "v2")...).Hint, "abort")
	h.OK("promote")
}

func TestAnApprovedJarDoesNotShipWithoutItsIrreversibleMark(t *testing.T) {
	t.Parallel()
	h := withApprovers(t, "[{approvers: [lead]}]")
	h.Serve()
	jar := h.Jar("tax", "2")
	awaits(h, "deploy", "v2", "--biz", jar, "--irreversible")
	h.OK(h.Remote("lead", "approve", "v2")...)
	awaits(h, "deploy", "v3", "--biz", jar)
}
