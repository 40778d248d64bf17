package browser

import (
	"fmt"
	"os"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestConsoleFollowsARunningApplication(t *testing.T) {
	t.Parallel()
	b, h := newTab(t), rig.New(t)
	h.Configure("strategy: bluegreen", h.RunSection(""), "canary: {time: 1h}")
	tree := h.LightTree()
	for i := range 150 {
		fixture.WriteFile(t, fmt.Sprintf("%s/lib/library%d-1.0.jar", tree, i), fixture.Jar(t, fmt.Sprintf("com.example:library%d:1.0", i)))
	}
	h.Serve()
	h.OK("deploy", "v1", "--dir", tree)
	b.do(chromedp.Navigate(h.URL("/")))
	b.signIn("ci")
	b.shows(labelled("Summary"), "healthy", "loaded as declared")
	b.shows(labelled("Business"), "2 declared, 2 loaded", "tax-1.0.jar")
	b.shows(labelled("Platform"), "152 declared")
	assert.Zero(t, b.count(labelled("Platform")+" tr"))

	followCanaries(b, h)
	followLog(b, h)

	h.Fails(fault.RolledBack, "activation_failed", "deploy", "v4", "--biz", h.Jar("tax", "4.0", "crash"))
	b.shows("main", "Last attempt deploy v4 rolled back")
	b.shows(".cause", "tax 4.0 crashed at start")
	b.press("main", "Last attempt")
	b.shows(".excerpt", "tax 4.0 crashed at start")

	b.press("nav", "Overview")
	require.NoError(t, os.Chmod(h.Home+"/lib", 0o755))
	require.NoError(t, os.Remove(h.Home+"/lib/library77-1.0.jar"))
	fixture.WriteFile(t, h.Home+"/lib/"+markup+".jar", fixture.Jar(t, "com.example:hotfix:1.0"))
	b.shows(labelled("Summary"), "self-check fails")
	b.shows(labelled("Findings"), "jar_added", markup+".jar", "jar_deleted", "oodrel ")
	b.shows(labelled("Platform"), "2 differ", "library77-1.0.jar", "deleted", markup+".jar", "added", "151 other files")

	b.do(chromedp.EmulateViewport(360, 700))
	for _, page := range []string{"Overview", "What runs", "Releases", "History", "Logs"} {
		b.press("nav.tabs", page)
		b.shows("[aria-current=page]", page)
		fixture.Eventually(t, "the page has loaded", func() bool { return b.count(".card .answer") > 0 })
		assert.True(t, eval[bool](b, `() => document.documentElement.scrollWidth <= innerWidth`), "%s fits a phone", page)
	}
}

func followCanaries(b *tab, h *rig.Host) {
	gate, open := h.Gate("start")
	deploy := h.Start("deploy", "v2", "--biz", h.Jar("tax", "2.0", "wait-for="+gate), "--canary", "50", "--meta", "ticket="+markup)
	b.shows(labelled("Under way"), "deploy of v2", "tax-2.0.jar", markup)
	b.shows(labelled("Under way")+" [aria-current=step]", "now")
	assert.NotContains(b.t, b.text(labelled("Under way")), "Promote")
	open()
	b.shows(labelled("Under way"), "Canary with 50% of the requests")
	answers := map[string]int{}
	for range 40 {
		answers[h.Get("/biz/tax").Body]++
	}
	b.shows(".canary", fmt.Sprintf("old v1 %d 0 (0.0%%)", answers["1.0"]), fmt.Sprintf("new v2 %d 0 (0.0%%)", answers["2.0"]))
	b.shows(labelled("Errors"), "old v1 0.0%", "new v2 0.0%")
	assert.Equal(b.t, 4, b.count(".chart path"))
	b.fitsAPhone("canary")
	b.press(labelled("Under way"), "Abort")
	b.confirm("Abort", "the canary of v2 is aborted")
	assert.Contains(b.t, deploy.Wait().Stderr, "token:ci aborted the canary")
	b.shows("main", "Last attempt")
	h.Serves("tax", "1.0")
	b.press("main", "Last attempt")
	b.press("main", "Log of v2")
	b.shows(".log", "release v2")

	h.OK("prepare", "v3", "--biz", h.Jar("tax", "3.0"))
	b.press("nav", "Releases")
	b.press(labelled("Release v3"), "Activate")
	b.choose(dialog+" [name=canary]", "1") // picks 10%
	b.confirm("Activate v3", "Canary with 10%")
	b.press(labelled("Under way"), "Promote")
	b.confirm("Promote", "v3 is promoted")
	h.Serves("tax", "3.0")
}
