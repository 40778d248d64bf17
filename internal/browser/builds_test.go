package browser

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestConsoleShowsDiagnosticsAndChangesOfTheAPI(t *testing.T) {
	t.Parallel()
	fixture.JDKs(t)
	b, h := newTab(t), rig.New(t)
	h.Configure("strategy: swap", h.SandboxSection(""))
	h.AddToken("developer", "scopes: [read, build]")
	h.Serve()
	h.OK("deploy", "v1", "--dir", h.PlainTree())
	for _, version := range [][2]string{{"2.0", "rate"}, {"3.0", "share"}} {
		classes := fixture.Compile(t, h.Workspace(version[0], "tax/Tax.java", "package tax; public class Tax { public int "+version[1]+"() { return 1; } }"))
		h.OK("deploy", "v"+version[0], "--biz", h.File("tax-"+version[0]+".jar", fixture.Jar(t, "com.example:tax:"+version[0], fixture.Entries(t, classes)...)))
	}
	workspace := h.Workspace(markup, "Tax.java", "class Tax {\n  int rate = 税率;\n}")
	compile := rig.JSON[api.Job](h, fault.Failed, "compile", workspace)

	b.do(chromedp.Navigate(h.URL("/#/finance/builds")))
	b.signIn("reader")
	b.press(labelled("Build jobs"), markup)
	b.shows(labelled("Build jobs"), "failed", "Tax.java:2:14", "税率", "compile_failed")
	b.shows(".log", "Tax.java")
	assert.Zero(t, b.count(`.card [href*="/workbench"]`), "the token cannot open the workbench")
	readLongOutput(b, h)

	b.switchTo("developer")
	b.open("#/finance/builds?job=" + compile.ID)
	b.shows(labelled("Job "+compile.ID)+" .findings a", "Tax.java:2:14")
	b.photograph("build-job")
	params := eval[map[string]string](b, `() => Object.fromEntries(new URLSearchParams(document.querySelector(".findings a").hash.split("/workbench")[1]))`)
	assert.Equal(t, map[string]string{"workspace": workspace, "file": "Tax.java", "line": "2"}, params)
	b.open("#/finance/builds?job=b0")
	b.shows(labelled("Job b0"), "there is no job")

	b.switchTo("builder") // which lacks the scope read
	b.open("#/finance/workbench?workspace=" + h.Workspace("noisy"))
	b.press(labelled("Job"), "Test")
	b.press(labelled("Job"), "Output")
	b.fill(".logsearch "+searchField, "DATABASE\r")
	b.press(".matches", "the cause")
	b.bringsInSight("the cause: no database")
	b.switchTo("reader")

	b.press("nav", "Releases")
	b.press(labelled("Release v3.0"), "Changes from v2.0")
	b.shows(labelled("Release v3.0"), "tax-2.0.jar", "changed tax.Tax breaks API", "rate()", "share()")
	b.choose(labelled("Release v3.0")+" select", "v1")
	b.shows(labelled("Release v3.0"), "Changes from v1", "tax-1.0.jar", "added tax.Tax")
}

// readLongOutput watches a build that prints its cause, and then 900 lines.
func readLongOutput(b *tab, h *rig.Host) {
	const script = "printf 'the cause: '; while test ! -e go; do sleep 0.02; done; echo no database; seq -f 'noise %g' 900; exit 1"
	workspace := h.Workspace("noisy", ".oodrel.yaml", "test: [sh, test.sh]", "test.sh", script)
	job := rig.JSON[api.Job](h, fault.Pending, "test", workspace, "--detach").ID
	card := labelled("Job " + job)
	b.open("#/finance/builds?job=" + job)
	b.shows(card, "running", "the cause:", "Following.")
	fixture.WriteFile(b.t, workspace+"/go", nil)
	b.shows(card, "failed", "From the first line.", "The job has ended.")
	b.shows(card+" .logview", "the cause: no database noise 1 noise 2", "noise 900")
	assert.Equal(b.t, 901, b.count(card+" .logview .log > div"))

	b.press(card, "Output on a page of its own")
	b.shows(labelled("Which log"), "Job "+job)
	b.bringsInSight("noise 900")
	assert.Equal(b.t, 901, b.count(".log > div"))
	b.press(".logview", "Beginning")
	b.bringsInSight("the cause: no database")
}
