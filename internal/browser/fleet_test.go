package browser

import (
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestConsoleShowsWhichHostsHaveDriftedOrAreSilent(t *testing.T) {
	t.Parallel()
	b, f := newTab(t), rig.NewFleet(t, 1)
	for range 3 {
		f.Join(rig.NewSwap(t), "labels: {env: prod}")
	}
	f.AwaitOK()
	f.OK("fleet", "deploy", "v2", "--biz", f.File("<b>tax-2.jar", fixture.BizJar(t, "tax", "2")))
	f.Hosts[1].OK("rollback")
	f.Daemons[2].End(syscall.SIGKILL)
	b.do(chromedp.Navigate(f.Hosts[0].URL("/#/finance/fleet")))
	b.signIn("reader")
	b.shows(labelled("Rollout"), "v2 is active on 3 hosts")
	b.shows(labelled("Hosts"), "env=prod", "differs", "has made v1 active on the host itself", "h2: unreachable since", "silent")
}
