package browser

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// approve presses the button once the card is whole.
func (b *tab) approve(request string) {
	b.t.Helper()
	b.shows(request+" button:not([aria-disabled])", "Approve")
	b.press(request, "Approve")
}

func asks(h *rig.Host, args ...string) {
	h.T.Helper()
	rig.JSON[api.Operation](h, fault.Pending, h.Remote("ci", append([]string{"deploy"}, args...)...)...)
}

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
	b.shows(request, "waiting", "awaits lead")
	b.press(request, "Review v2")
	b.shows(request, markup+".jar")
	b.approve(request)
	b.closeAfter("token:guest", "lead") // it has the scope, so this is the daemon's refusal

	b.switchTo("lead")
	b.shows("main", "lacks the scope read")
	b.shows(request, h.Status().Approvals[0].Changes[0].To.SHA256)
	b.press(request, "Reject")
	b.fill(dialog+" [name=comment]", markup)
	b.confirm("Reject", "succeeded")
	b.shows(request, "rejected", markup)
	h.Fails(fault.Refused, "rejected", "activate", "v2")
	b.approve(request)
	b.confirm("Approve", "succeeded")
	assert.Equal(t, "token:lead", lastOperation(h).Actor)
	assert.Equal(t, "v1", h.Status().Active)

	b.switchTo("ci")
	b.press("nav", "Overview")
	b.press(labelled("Summary"), "Freeze")
	b.fill(dialog+" [name=reason]", markup)
	b.choose(dialog+" [name=hours]", "8")
	b.confirm("Freeze", "succeeded")
	b.shows("main", "Frozen: "+markup, "until")
	b.press(request, "Review v2")
	b.press(request, "Reject")
	b.closeAfter("token:ci lacks the scope approve")
	b.press(request, "Activate v2")
	b.closeAfter("frozen", markup)
	b.press(labelled("Summary"), "Unfreeze")
	b.confirm("Unfreeze", "succeeded")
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
	b.shows(request, "Tests not run 0 passed", "changed outside the file tools", "Source diff")
	b.shows(request+" .unified .new", "+"+markup)
}

func resource(name, text string) fixture.Entry { return fixture.Entry{Name: name, Data: []byte(text)} }

// compiled is a class that may call those of the jars.
func compiled(h *rig.Host, name, body string, classPath ...string) []fixture.Entry {
	source := h.File(name+".java", []byte("package acme."+strings.ToLower(name)+"; public class "+name+" {"+body+"}"))
	return fixture.Entries(h.T, fixture.Compile(h.T, filepath.Dir(source), classPath...))
}

func jarOf(h *rig.Host, artifact, version string, entries ...fixture.Entry) string {
	return h.File(artifact+"-"+version+".jar", fixture.Jar(h.T, "com.example:"+artifact+":"+version, entries...))
}

func TestTheCardShowsAllThatWouldGoLive(t *testing.T) {
	t.Parallel()
	b, h := newTab(t), rig.New(t)
	settings := []string{"strategy: swap", "gate: {jdk: " + fixture.JDKs(t)[0] + "}", "shipped_files: [config/prod.properties]"}
	h.Configure(settings...)
	rates := compiled(h, "Rates", "")
	tree := h.PlainTree()
	taxSettings := func(rate string) fixture.Entry {
		return resource("tax.properties", "name="+markup+"\nrate="+rate+"\nbank.password=hunter"+rate+"\n")
	}
	shipped := func(limit string) string {
		return h.File("prod.properties", []byte("host=unchanged.internal\nlimit="+limit+"\ndb.password=hunter"+limit+"\n"))
	}
	h.OK("deploy", "v0", "--dir", tree)
	h.OK("deploy", "v1", "--domain", jarOf(h, "rates", "1", rates...),
		"--biz", jarOf(h, "tax", "1.5", taxSettings("19")), "--biz", h.Jar("fees", "1"), "--file", shipped("500"))
	h.Configure(append(settings, "approvals: [{layers: [domain], approvers: [lead, dba, cto], needed: 2}]")...)
	h.AddToken("lead", "scopes: [approve]")
	h.AddToken("dba", "scopes: [approve]")
	h.Serve()
	unreleased := jarOf(h, "rates", "3", compiled(h, "Rates", "public static int of() { return 7; }")...)
	tax := append(compiled(h, "Tax", "int rate() { return acme.rates.Rates.of(); }", unreleased),
		taxSettings("21"), resource("db/migration/V2__rates.sql", "DROP TABLE rates;\n"), resource("static/all.js", strings.Repeat("let long;\n", 60_000)),
		resource("META-INF/spring/tax-context.xml", "<bean id='rate'/>\n"))
	var many []fixture.Entry
	for i := range 250 {
		many = append(many, resource(fmt.Sprintf("forms/%03d.txt", i), "form\n"))
	}
	asks(h, "v2", "--domain", jarOf(h, "rates", "2", rates...), "--biz", jarOf(h, "tax", "2", tax...), "--biz", jarOf(h, "forms", "1", many...),
		"--remove", "fees", "--allow", "missing_method", "--reason", markup, "--irreversible")
	h.OK(h.Remote("dba", "approve", "v2", "--comment", "the table is empty")...)
	request := labelled("Request for v2")

	b.do(chromedp.Navigate(h.URL("/")))
	b.signIn("lead")
	b.shows(request, "Irreversible.", "Overridden by token:ci: missing_method Reason: "+markup, "Rates.of(", "[allowed]")
	b.shows(request, "added migration db/migration/V2__rates.sql")
	b.shows(request, "rates-2.jar", "tax-2.jar", "biz · removed − fees-1.jar", "1 of 2 votes", "token:dba", "the table is empty", "awaits cto, lead")
	b.shows(request+" .unified .new", "+DROP TABLE rates;", "+<bean id='rate'/>", "+rate=21 +bank.password=[masked-2]")
	b.shows(request+" .unified .old", "-rate=19")
	b.photograph("approval")
	b.do(chromedp.EmulateViewport(360, 740))
	assert.True(t, eval[bool](b, `() => document.documentElement.scrollWidth <= innerWidth`), "it fits a phone")
	b.photograph("approval-phone")
	b.press(request, "251 files in it")
	b.shows(request, "forms/249.txt", "1 more change in it is not listed")
	b.press(request, "Show all")
	b.shows(request, "static/all.js 60001 lines")

	asks(h, "v3", "--file", shipped("900"))
	b.shows(labelled("Request for v3")+" .unified", "-limit=500", "+limit=900", "+db.password=[masked-2]")
	printed := h.OK(h.Remote("lead", "approvals")...)
	for _, part := range []string{
		"IRREVERSIBLE", "missing_method, by token:ci: " + markup, "Rates.of(", "| +DROP TABLE rates;", "| +rate=21", "| +limit=900", "1 of 2 for domain",
		"fees-1.jar", "forms/249.txt", "--path lib/biz/tax-2.jar",
	} {
		assert.Contains(t, printed, part)
	}
	assert.NotRegexp(t, "hunter|unchanged.internal", printed+b.text("main"))

	assert.NotContains(t, h.OK(h.Remote("reader", "approvals")...), "+rate=21")
	b.switchTo("reader")
	b.press("nav", "Approvals")
	b.shows(labelled("Request for v3"), "changed property limit in config/prod.properties", "needs the scope approve or operate")
	b.switchTo("ci")
	b.press("nav", "Releases")
	b.press(labelled("Release v2"), "Changes from v1")
	b.shows(labelled("Release v2"), "added migration db/migration/V2__rates.sql", "+DROP TABLE rates;", "+rate=21")
}

func TestARequestIsShownAsItStandsNow(t *testing.T) {
	t.Parallel()
	b, h := newTab(t), rig.NewSwap(t)
	h.Configure("strategy: swap", "approvals: [{layers: [domain], approvers: [lead]}]")
	h.AddToken("lead", "scopes: [read, operate, approve]")
	h.Serve()
	contracts := jarOf(h, "contracts", "2")
	asks(h, "v2", "--domain", contracts)
	asks(h, "rival", "--domain", jarOf(h, "contracts", "3"))
	asks(h, "wrong", "--domain", jarOf(h, "other", "1"))
	h.OK(h.Remote("lead", "reject", "wrong")...)
	request := labelled("Request for v3")

	b.do(chromedp.Navigate(h.URL("/")))
	b.signIn("lead")
	b.press("nav", "Approvals")
	b.approve(labelled("Request for v2"))
	b.shows(dialog, "would approve")
	asks(h, "v3", "--domain", contracts, "--biz", h.Jar("tax", "2"))
	b.confirm("Approve", "review_outdated")
	b.shows(request, "tax-2.jar", "has changed since you opened it")
	b.press(request, "I have read it")
	b.approve(request)
	b.confirm("Approve", "succeeded")

	h.OK("deploy", "v4", "--biz", h.Jar("expenses", "2"))
	b.shows(request, "The base of v3 has moved: v4 is active now")
	b.photograph("approval-moved")
	b.shows(request, "Ship on v4")
	b.press("nav", "Releases")
	b.shows(labelled("Release v3"), "approved", "its base has moved")
	b.press(labelled("Release v3"), "Ship on v4")
	b.confirm("Ship on v4", "v3-on-v4 is active")
	b.press("nav", "Approvals")
	assert.Subset(t, h.BizJars(), []string{"tax-2.jar", "expenses-2.jar"})

	b.press("main", "Earlier requests")
	b.shows(labelled("Request for rival"), "Overtaken: v3-on-v4 is active")
	assert.NotRegexp(t, "waiting|await", b.text("main"))
	b.press("nav", "History")
	b.shows("main", "deploy v2 overtaken", "deploy rival overtaken", "deploy wrong rejected", "deploy v3 approved")
	assert.NotRegexp(t, "waiting|await", b.text("main")+h.OK("status")+h.OK("history")+h.OK("approvals", "--all"))

	asks(h, "v5", "--domain", jarOf(h, "contracts", "5"))
	h.OK(h.Remote("lead", "approve", "v5")...)
	b.press("nav", "Approvals")
	b.press(labelled("Request for v5"), "Reject")
	b.shows(dialog, "would reject")
	h.OK("activate", "v5")
	b.press(dialog+" footer", "Reject")
	b.shows(dialog, "too late to reject v5", "Roll back to v3-on-v4")
	b.photograph("approval-late")
	b.press(dialog, "Roll back to v3-on-v4")
	b.confirm("Roll back to v3-on-v4", "succeeded")
	assert.Equal(t, "v3-on-v4", h.Status().Active)
}
