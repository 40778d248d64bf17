package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func awaitDrift(f *rig.Fleet, host int, why string) {
	f.T.Helper()
	f.Await("drift: "+why, func(fleet api.FleetOutput) bool {
		return !fleet.OK && !fleet.Hosts[host].Silent && strings.Contains(fmt.Sprint(fleet.Hosts[host].Drift), why)
	})
}

func awaitVersions(f *rig.Fleet, artifact string, versions ...string) {
	f.T.Helper()
	fixture.Eventually(f.T, fmt.Sprint(artifact, " is at ", versions), func() bool { return slices.Equal(f.Versions(artifact), versions) })
}

func TestAHostThatLeaptGoesBackToTheFleetsPreviousRelease(t *testing.T) {
	t.Parallel()
	f := newSwapFleet(t, "", "")
	mend := f.Hosts[1].Flag("fail")
	f.Fails(fault.Failed, "rollout_halted", "fleet", "deploy", "a", "--biz", f.Jar("tax", "2"), "--keep")
	assert.Regexp(t, `h1: a failed here: .*drain`, f.Run("fleet", "status").Stdout)
	mend()
	f.Daemons[0].End(syscall.SIGTERM)
	f.OK("fleet", "abort")
	f.OK("fleet", "deploy", "b", "--biz", f.Jar("tax", "3"))
	f.OK("fleet", "deploy", "c", "--biz", f.Jar("expenses", "2"))
	f.OK("fleet", "deploy", "d", "--remove", "expenses-2.jar")
	assert.Regexp(t, `h0: unreachable since 20`, f.Run("fleet", "status").Stdout)
	f.Hosts[0].Serve()
	f.AwaitOK()
	assert.Equal(t, []string{"v1", "a", "d"}, liveReleases(f.Hosts[0]))

	f.OK("fleet", "rollback", "--idempotency-key", "k")
	assert.Equal(t, []string{"c", "c"}, []string{f.Hosts[0].Status().Active, f.Hosts[1].Status().Active})
	f.OK("fleet", "deploy", "e", "--biz", f.Jar("pay", "1"))
	f.OK("fleet", "rollback", "--idempotency-key", "k")
	assert.Equal(t, []string{"1", "1"}, f.Versions("pay"), "a repeated rollback undoes nothing newer")

	f.OK("fleet", "rollback", "--jar", "tax")
	assert.Equal(t, []string{"1.0", "1.0"}, f.Versions("tax"))
	f.OK("fleet", "rollback")
	assert.Equal(t, []string{"expenses-2.jar", "tax-1.0.jar"}, f.Hosts[0].BizJars())
	f.AwaitOK()
	f.Hosts[0].OK("activate", "a", "--allow", "rolled_back")
	awaitDrift(f, 0, "has made a active on the host itself")
}

func TestTheFleetUndoesNoHostsOwnWorkUnasked(t *testing.T) {
	t.Parallel()
	f := newSwapFleet(t, "", "")
	first, second := f.Hosts[0], f.Hosts[1]
	f.OK("fleet", "deploy", "a", "--biz", f.Jar("tax", "2"))
	second.OK("deploy", "--biz", second.Jar("expenses", "9"))
	awaitDrift(f, 1, "the fleet leaves it so")
	assert.Contains(t, f.Fails(fault.Refused, "rollout_refused", "fleet", "deploy", "--biz", f.Jar("tax", "3")).Message, "they differ in expenses")
	assert.Contains(t, f.Fails(fault.Refused, "rollout_refused", "fleet", "deploy", "--biz", f.Jar("tax", "3"), "--remove", "txa").Message, "no jar")

	letGo := first.Flag("hold")
	command := f.Start("fleet", "deploy", "--biz", f.Jar("expenses", "10"))
	f.AwaitTurn(0)
	second.OK("deploy", "--biz", second.Jar("expenses", "11"))
	letGo()
	assert.Contains(t, command.Wait().Stderr, "active on the host itself")
	assert.Equal(t, []string{"1.0", "11"}, f.Versions("expenses"))

	f.OK("fleet", "deploy", "--allow", "stale_base")
	assert.Equal(t, []string{"1.0", "1.0"}, f.Versions("expenses"))
	f.OK("fleet", "rollback")
	assert.Equal(t, []string{"1.0", "1.0"}, f.Versions("tax"))
}

func TestGroupsKeepTheirOwnReleasesAndTokensTheirLimits(t *testing.T) {
	t.Parallel()
	f := newSwapFleet(t, "labels: {env: test}", "labels: {env: prod}")
	first, tax := f.Hosts[0], f.Jar("tax", "2")
	first.AddToken("taxes", `scopes: [read, fleet], jars: ["tax*"]`)
	first.OK("reload")
	first.OK(first.Remote("taxes", "fleet", "deploy", "a", "--biz", tax, "--select", "env=test")...)
	first.Fails(fault.Refused, "rollout_refused", first.Remote("taxes", "fleet", "deploy", "--remove", "expenses", "--select", "env=test")...)
	f.Fails(fault.Refused, "rollout_refused", "fleet", "deploy", "--biz", f.Jar("pay", "1"))
	f.OK("fleet", "deploy", "b", "--biz", tax)
	f.OK("fleet", "deploy", "c", "--biz", f.Jar("pay", "1"), "--irreversible")
	f.Fails(fault.Refused, "superseded", "fleet", "rollback", "--select", "env=test")
	f.Fails(fault.Refused, "irreversible", "fleet", "rollback")
	first.Fails(fault.Refused, "forbidden", first.Remote("taxes", "fleet", "rollback", "--allow", "irreversible")...)

	f.Daemons[1].End(syscall.SIGTERM)
	f.OK("fleet", "rollback", "--allow", "irreversible")
	f.OK("fleet", "rollback", "--allow", "irreversible")
	f.Hosts[1].Serve()
	awaitVersions(f, "tax", "2", "1.0")
	f.AwaitOK()
	last := f.Hosts[1].Status().LastChange
	assert.Equal(t, []string{"c", "v1"}, []string{last.From, last.Active})
}

func TestTheFleetTakesWhatOneHostTakesAndAnEmptyHostJoins(t *testing.T) {
	t.Parallel()
	f := rig.NewFleet(t, 1)
	join := func() *rig.Host {
		h := rig.New(t)
		h.Configure("strategy: swap", "shipped_files: [config/rates.properties]")
		f.Join(h, "")
		return h
	}
	first := join()
	f.AwaitOK()
	f.OK("fleet", "deploy", "tree", "--dir", f.LightTree())
	f.OK("fleet", "deploy", "rates", "--file", f.File("rates.properties", []byte("rate=19\n")))
	second := join()
	f.AwaitOK()
	assert.Equal(t, []string{"rates:active"}, second.Releases())
	assert.Equal(t, "rate=19\n", string(fixture.ReadFile(t, second.Home+"/config/rates.properties")))

	platform := f.LightTree()
	fixture.WriteFile(t, platform+"/lib/extra-1.jar", fixture.Jar(t, "com.other:extra:1"))
	f.OK("fleet", "deploy", "platform", "--platform-dir", platform)
	assert.FileExists(t, second.Home+"/lib/extra-1.jar")
	f.OK("fleet", "deploy", "fat", "--boot-jar", f.File("light.jar", fixture.FatLight(t, "2.0")), "--remove", "lib/")
	third := join()
	f.AwaitOK()
	assert.Contains(t, third.OK("show", "fat"), "nested/")
	for _, want := range []string{"platform", "rates", "tree"} {
		f.OK("fleet", "rollback")
		for _, h := range []*rig.Host{first, second, third} {
			assert.Equal(t, want, h.Status().Active)
		}
	}
	f.Fails(fault.Refused, "nothing_earlier", "fleet", "rollback")
}

func TestFailuresAreToleratedZoneByZone(t *testing.T) {
	t.Parallel()
	f := newSwapFleet(t, "labels: {zone: b}", "labels: {zone: a}", "labels: {zone: b}")
	mend := f.Hosts[0].Flag("fail")
	done := rig.JSON[api.Rollout](f.Host, 0, "fleet", "deploy", "a", "--biz", f.Jar("tax", "2"), "--waves", "by:zone", "--max-failures", "1")
	assert.Equal(t, []string{"h0"}, done.Failed)
	assert.Equal(t, []string{"1.0", "2", "2"}, f.Versions("tax"))
	awaitDrift(f, 0, "drain")
	mend()
	f.OK("fleet", "deploy", "b", "--biz", f.Jar("pay", "1"))
	assert.Equal(t, []string{"2", "2", "2"}, f.Versions("tax"))
}

func TestAStoppedHostStaysSoAndOneThatRebootsInItsBakeCatchesUp(t *testing.T) {
	t.Parallel()
	f := rig.NewFleet(t, 1)
	baking, stopped := rig.NewRunning(t), rig.NewRunning(t)
	f.Join(baking, "")
	f.Join(stopped, "")
	stopped.OK("stop")
	f.Await("h1 is stopped", func(fleet api.FleetOutput) bool { return fleet.Hosts[1].Stopped })
	stopped.OK("freeze", "--reason", "year-end")
	f.Fails(fault.Refused, "rollout_refused", "fleet", "deploy", "--biz", f.Jar("tax", "2.0"))
	stopped.OK("unfreeze")
	rig.JSON[api.Rollout](f.Host, fault.Pending, "fleet", "deploy", "v2", "--biz", f.Jar("tax", "2.0"), "--bake", "2s", "--detach")
	baking.AwaitServing("tax", "2.0")
	f.Daemons[0].End(syscall.SIGKILL)
	baking.Reboot()
	baking.Serve()
	assert.Contains(t, f.OK("fleet", "follow"), "stopped, and left so: h1")
	baking.Serves("tax", "2.0")
	assert.Empty(t, stopped.JVMs())
	assert.Regexp(t, `h1: the application was stopped by \w+ at`, f.Run("fleet", "status").Stdout)
	stopped.OK("start")
	f.AwaitOK()
	stopped.Serves("tax", "2.0")
}

func TestStoppingDaemonReportsUntilItsActivationEnds(t *testing.T) {
	t.Parallel()
	f := newSwapFleet(t, "")
	letGo := f.Hosts[0].Flag("hold")
	rig.JSON[api.Rollout](f.Host, fault.Pending, "fleet", "deploy", "--biz", f.Jar("tax", "2"), "--detach")
	f.AwaitTurn(0)
	f.Daemons[0].Signal(syscall.SIGTERM)
	later := time.Now().Add(time.Second)
	f.Await("it has reported since", func(fleet api.FleetOutput) bool { return fleet.Hosts[0].Seen.After(later) })
	letGo()
	assert.Zero(t, f.Daemons[0].Wait().Code)
	assert.Equal(t, []string{"2"}, f.Versions("tax"))
}

func TestFleetThatLostItsRecordReusesNoRelease(t *testing.T) {
	t.Parallel()
	f := newSwapFleet(t, "")
	f.Hosts[0].OK("freeze", "--reason", "year-end")
	f.Fails(fault.Refused, "rollout_refused", "fleet", "deploy", "v2", "--biz", f.Jar("tax", "2"))
	f.Hosts[0].OK("unfreeze")
	f.NATS.LoseData()
	f.AwaitOK()
	assert.Contains(t, f.Fails(fault.Refused, "rollout_refused", "fleet", "deploy", "v2", "--biz", f.Jar("tax", "3")).Message, "v2 already names other content")
	assert.Equal(t, []string{"1.0"}, f.Versions("tax"))
}
