package browser

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestVotesFreezesAndPins(t *testing.T) {
	t.Parallel()
	b, h := newTab(t), rig.NewSwap(t)
	h.Configure("strategy: swap", "approvals: [{approvers: [lead]}]")
	h.AddToken("lead", "scopes: [approve]")
	h.AddToken("guest", "scopes: [read, approve]")
	h.Serve()
	require.EqualValues(t, fault.Pending, h.Run(h.Remote("ci", "deploy", "v2", "--biz", h.File(markup+".jar", fixture.BizJar(t, "tax", "2.0")))...).Code)
	request := labelled("Request for v2")

	b.do(chromedp.Navigate(h.URL("/")))
	b.signIn("guest")
	b.shows(request, "waiting", "awaits lead", markup+".jar")
	b.press(request, "Approve")
	b.closeAfter("token:guest", "lead") // it has the scope, so this is the daemon's refusal

	b.switchTo("lead")
	b.shows("main", "lacks the scope read")
	b.shows(request, h.Status().Approvals[0].Changes[0].To.SHA256)
	b.press(request, "Reject")
	b.fill(dialog+" [name=comment]", markup)
	b.confirm("Reject", "succeeded")
	b.shows(request, "rejected", markup)
	h.Fails(fault.Refused, "rejected", "activate", "v2")
	b.press(request, "Approve")
	b.confirm("Approve", "succeeded")
	assert.Equal(t, "token:lead", lastOperation(h).Actor)
	assert.Equal(t, "v1", h.Status().Active)

	b.switchTo("ci")
	b.press(labelled("Summary"), "Freeze")
	b.fill(dialog+" [name=reason]", markup)
	b.choose(dialog+" [name=hours]", "8")
	b.confirm("Freeze", "succeeded")
	b.shows("main", "Frozen: "+markup, "until")
	b.press(request, "Reject")
	b.closeAfter("token:ci lacks the scope approve")
	b.press(request, "Activate v2")
	b.closeAfter("frozen", markup)
	b.press(labelled("Summary"), "Unfreeze")
	b.confirm("Unfreeze", "succeeded")
	b.press("nav", "Approvals")
	b.press(request, "Activate v2")
	b.confirm("Activate v2", "v2 is active in place of v1")
	b.shows("main", "Nothing waits for approval")

	b.press("nav", "Releases")
	b.press(labelled("Release v1"), "Pin")
	b.confirm("Pin", "succeeded")
	b.shows(labelled("Release v1"), "pinned")
}

func TestAnApproverSeesTheEvidenceAsText(t *testing.T) {
	t.Parallel()
	b, h := newTab(t), rig.NewSwap(t)
	h.Configure("strategy: swap", "approvals: [{approvers: [lead]}]", h.SandboxSection(""))
	h.AddToken("lead", "scopes: [approve]")
	h.Serve()
	dir := h.Workspace("a", ".oodrel.yaml", "{build: [cp, tax.zip, tax-2.jar], jars: [tax-2.jar]}", "tax.zip", string(fixture.BizJar(t, "tax", "2")))
	h.OK("workspace", "bind", dir)
	h.Workspace("a", "Tax.java", markup)
	require.EqualValues(t, fault.Pending, h.Run("build", dir, "--deploy", "--release", "v2").Code)
	request := labelled("Request for v2")

	b.do(chromedp.Navigate(h.URL("/")))
	b.signIn("lead")
	b.shows(request, "tests not run", "changed outside the file tools", "Source diff")
	eval[bool](b, `(selector) => document.querySelector(selector).open = true`, request+" details")
	b.shows(request, "+"+markup)
}
