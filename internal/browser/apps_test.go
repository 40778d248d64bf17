package browser

import (
	"os"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestTheWorstAppComesFirstWithItsRemedies(t *testing.T) {
	t.Parallel()
	b, h := newTab(t), rig.NewRunning(t, "/check_interval: 1s")
	h.Edit(h.Config, "\napps:\n", "\napps:\n  payroll: {home: "+t.TempDir()+", strategy: swap}\n")
	h.Serve()
	finance := labelled("finance")
	b.do(chromedp.Navigate(h.URL("/")))
	b.signIn("ci")
	b.shows(finance, "healthy", "checked just now")
	assert.Equal(t, "payroll finance", b.text(".app h2"))

	require.NoError(t, os.Chmod(h.Home+"/lib/biz", 0o755))
	require.NoError(t, os.Remove(h.Home+"/lib/biz/tax-1.0.jar"))
	fixture.WriteFile(t, h.Home+"/lib/biz/tax-1.0.jar", fixture.BizJar(t, "tax", "6.6"))
	b.shows(finance, "self-check fails", "oodrel verify --repair --app finance", "oodrel restart --app finance")
	assert.Equal(t, "finance payroll", b.text(".app h2"))
	assert.Contains(t, h.OK("status", "--app", "finance"), "FAILED at")
	b.fitsAPhone("apps")
	b.press(labelled("payroll"), "payroll")
	b.shows(labelled("Apps"), "1 other app is in trouble")
	b.press(labelled("Apps"), "All apps")

	b.press(finance, "Repair")
	b.confirm("Repair", "succeeded")
	b.press(finance, "Restart")
	b.confirm("Restart", "succeeded")
	b.shows(finance, "healthy")
	h.Serves("tax", "1.0")
}

func TestAChangeQueuesAsPromisedByKeyboardAndInChinese(t *testing.T) {
	t.Parallel()
	b, h := newTab(t), rig.NewHeld(t)
	h.Serve()
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2.0"))
	b.do(chromedp.Navigate(h.URL("/")))
	b.signIn("ci")
	b.press(".bar", "中文")
	b.shows(labelled("概况"), "回滚到 v1")
	assert.Equal(t, "zh", eval[string](b, `() => document.documentElement.lang`))
	b.fitsAPhone("chinese")

	letGo := h.Flag("hold")
	deploy := h.Start("deploy", "v3", "--biz", h.Jar("expenses", "2.0"))
	b.shows(labelled("进行中"), "v3")
	tabTo := func(label string) {
		fixture.Eventually(t, "Tab leads to "+label, func() bool {
			b.do(chromedp.KeyEvent(kb.Tab))
			return b.text(":focus") == label
		})
	}
	tabTo("回滚到 v1")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.shows(dialog, "排在", "v3", "还会撤销", "expenses-2.0.jar")
	tabTo("回滚到 v1")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.shows(dialog+" .badge", "排队中")
	letGo()
	require.Zero(t, deploy.Wait().Code)
	b.shows(dialog, "v1 is active in place of v3")
}
