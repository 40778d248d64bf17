package browser

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// pagesOfAnApp has each page's address, and what shows that its content is there.
var pagesOfAnApp = [][2]string{
	{"overview", ".rows details"}, {"running", ".card .answer"}, {"releases", ".timeline li"}, {"approvals", ".request"},
	{"history", ".rows details"}, {"logs?release=r0001", ".log > div"}, {"builds", ".card .answer"}, {"workbench", ".card .answer"},
}

// BenchmarkConsole loads each page anew, on a large host and on a small one.
func BenchmarkConsole(b *testing.B) {
	large, small := timePages(b, 30, 1000, 100<<20), timePages(b, 2, 2, 1<<10)
	for _, page := range append([][2]string{{"all apps"}}, pagesOfAnApp...) {
		name := page[0]
		fmt.Printf("%-20s %4d ms, %.1f× the small host's; target: 1,000 ms\n", name, large[name].Milliseconds(), float64(large[name])/float64(small[name]))
	}
}

func timePages(b *testing.B, apps, releases, logBytes int) map[string]time.Duration {
	tab, h := newTab(b), rig.NewSwap(b)
	h.Configure("strategy: swap", "keep: 2000", "approvals: [{layers: [domain], approvers: [lead]}]", h.SandboxSection(""))
	h.AddToken("all", "scopes: [read, build]")
	for i := range apps - 1 {
		h.Edit(h.Config, "\napps:\n", fmt.Sprintf("\napps:\n  app%d: {home: %s, strategy: swap}\n", i, b.TempDir()))
		h.OK("deploy", "v1", "--app", fmt.Sprint("app", i), "--dir", h.PlainTree())
	}
	h.Serve()
	for i := range releases {
		h.OK("deploy", fmt.Sprintf("r%04d", i), "--app", "finance", "--biz", h.Jar("tax", fmt.Sprint(i+2)))
	}
	h.Run("deploy", "--app", "finance", "--domain", h.File("rates-1.jar", fixture.Jar(b, "com.example:rates:1")))
	line := []byte("2027-01-01T00:00:00Z  INFO 1 --- [nio-8080-exec-1] com.example.tax.TaxController : one request of many\n")
	fixture.WriteFile(b, h.AppPath("logs", "r0001.log"), bytes.Repeat(line, logBytes/len(line)+1))
	tab.do(chromedp.Navigate(h.URL("/")))
	tab.signIn("all")
	took := map[string]time.Duration{"all apps": tab.timeToShow(h.URL("/#/"), ".app")}
	for _, page := range pagesOfAnApp {
		took[page[0]] = tab.timeToShow(h.URL("/#/finance/"+page[0]), page[1])
	}
	return took
}

// timeToShow is the median of five loads, from the navigation's start to the frame that has the element.
func (b *tab) timeToShow(url, selector string) time.Duration {
	const shown = `s => new Promise(done => {
		const look = () => requestAnimationFrame(() => document.querySelector(s) ? done(performance.now()) : look());
		look();
	})`
	var times []float64
	for range 5 {
		b.do(chromedp.Navigate("about:blank"))
		b.do(chromedp.Navigate(url))
		times = append(times, eval[float64](b, shown, selector))
	}
	return time.Duration(slices.Sorted(slices.Values(times))[2] * float64(time.Millisecond))
}
