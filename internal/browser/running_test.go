package browser

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestConsoleShowsWhatSpringRunsAndABakeBesideTheOldRelease(t *testing.T) {
	t.Parallel()
	b, shop := newTab(t), rig.NewShop(t, fixture.Boot, fixture.Tomcat)
	shop.Set()
	shop.Use("strategy: reload")
	shop.Serve()
	shop.OK("deploy", "v1", "--dir", shop.Tree())
	shop.Repeat(10_000, 20*time.Millisecond, func() { shop.Way.Ask("GET /biz/tax") })
	b.do(chromedp.Navigate(shop.URL("/#/finance/running")))
	b.signIn("ci")
	jars := labelled("Beans, routes and jobs")
	b.shows(jars, "app.jar platform")
	b.press(jars, "tax-1.0.jar")
	b.shows(jars, "Spring Boot "+fixture.Boot, "/biz/tax", "jobs", "beans")
	b.shows(labelled("Errors"), "new v1 0.0%")
	b.fitsAPhone("running")

	shop.OK(shop.Remote("pusher", "prepare", "v2", "--biz", shop.File("tax-2.0.jar", shop.App.Jar(t, "2.0")))...)
	activation := shop.Start(shop.Remote("ci", "activate", "v2", "--bake", "1h")...)
	b.shows(labelled("Under way")+" "+labelled("Latency, 95%"), "old v1", "new v2")
	b.shows(labelled("Summary"), "activate by token:ci")
	assert.Equal(t, "token:ci", shop.Status().LastChange.Actor)
	b.fitsAPhone("bake")
	b.press(labelled("Under way"), "Promote")
	b.confirm("Promote", "v2")
	assert.Zero(t, activation.Wait().Code)
}
