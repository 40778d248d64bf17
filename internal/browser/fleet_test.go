package browser

import (
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestTheFleetPageSaysWhyAndSteers(t *testing.T) {
	t.Parallel()
	b, f := newTab(t), rig.NewFleet(t, 1)
	for range 3 {
		f.Join(rig.NewHeld(t), "labels: {env: prod}")
	}
	f.AwaitOK()
	rollout, hosts := labelled("Rollout"), labelled("Hosts")
	b.do(chromedp.Navigate(f.Hosts[0].URL("/#/finance/fleet")))
	b.signIn("roller")

	broken := fixture.Jar(t, "com.example:tax:3", fixture.Entry{Name: "Tax.class", Data: []byte("?")})
	f.Fails(fault.Refused, "rollout_refused", "fleet", "deploy", "bad", "--biz", f.File(markup+".jar", broken))
	b.shows(rollout, "bad was activated nowhere", "malformed_class", markup)
	b.shows(hosts, "failed", "bad failed on h")
	b.fitsAPhone("fleet-refused")

	letGo := f.Hosts[0].Flag("hold")
	f.Run("fleet", "deploy", "v2", "--biz", f.Jar("tax", "2"), "--waves", "1,2", "--detach")
	b.shows(hosts, "env=prod", "it is changing", "it waits for its turn, after h0")
	b.press(rollout, "Pause")
	b.confirm("Pause", "is paused")
	letGo()
	b.shows(rollout, "Wave 1 1 / 1", "Wave 3 0 / 1")
	b.fitsAPhone("fleet")
	letGo = f.Hosts[1].Flag("hold")
	b.press(rollout, "Resume")
	b.confirm("Resume", "v2 is active on 1 of 3 hosts")
	b.press(rollout, "Abort")
	b.confirm("Abort", "is being taken back")
	letGo()
	b.shows(rollout, "v2 is taken back", "token:roller has aborted it")
	assert.Equal(t, []string{"1.0", "1.0", "1.0"}, f.Versions("tax"))

	f.Daemons[2].End(syscall.SIGKILL)
	f.OK("fleet", "deploy", "v3", "--biz", f.Jar("tax", "3"))
	f.Hosts[1].OK("rollback")
	b.shows(hosts, "silent", "unreachable since", "has made v1 active on the host itself", "differs in tax")
	f.Hosts[2].Serve()
	b.shows(hosts, "h2 env=prod 2 no healthy JVM v3")
	b.shows(rollout, "v3 is active on 2 hosts")
	assert.NotContains(t, b.text(rollout), "silent")

	stopped := rig.NewRunning(t)
	stopped.OK("stop")
	f.Join(stopped, "")
	b.shows(hosts, "the application was stopped by "+stopped.Status().LastChange.Actor)
}
