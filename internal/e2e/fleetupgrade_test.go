package e2e

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestTheReleasedVersionsFleetOpensWhole(t *testing.T) {
	t.Parallel()
	f, released := rig.NewFleet(t, 1), fixture.Released(t, releasedCommit)
	present := f.Program
	f.Program = released
	for _, env := range []string{"test", "prod", "prod"} {
		h := rig.New(t)
		h.Program = released
		h.Configure("strategy: swap")
		h.OK("deploy", "v1", "--dir", h.PlainTree())
		f.Join(h, "labels: {env: "+env+"}")
	}
	f.AwaitOK()
	f.OK("fleet", "deploy", "a", "--biz", f.Jar("tax", "2"), "--biz", f.Jar("pay", "1"))
	f.OK("fleet", "deploy", "b", "--biz", f.Jar("rates", "1"), "--select", "env=test")
	f.OK("fleet", "rollback", "--jar", "pay")
	f.Daemons[2].End(syscall.SIGTERM)
	last := []string{"fleet", "deploy", "c", "--biz", f.Jar("expenses", "2")}
	f.OK(last...)

	f.Program = present
	f.Fails(fault.Usage, "newer_format", "fleet", "deploy", "--biz", f.Jar("tax", "3"))
	before := f.Hosts[0].History()
	for i, h := range f.Hosts {
		if i < 2 {
			f.Daemons[i].End(syscall.SIGTERM)
		}
		h.Program = present
		h.Serve()
	}
	f.Await("each has its release", func(fleet api.FleetOutput) bool {
		return fleet.OK && fleet.Hosts[0].Release == "c" && fleet.Hosts[1].Release == "c" && fleet.Hosts[2].Release == "c"
	})
	assert.Len(t, f.Hosts[0].History(), len(before), "the upgrade changes nothing")
	assert.Equal(t, []string{"2", "2", "2"}, f.Versions("expenses"))
	assert.Equal(t, []string{"1", "-", "-"}, f.Versions("rates"))
	f.OK(last...)

	f.OK("fleet", "rollback")
	assert.Equal(t, []string{"1.0", "1.0", "1.0"}, f.Versions("expenses"))
	f.OK("fleet", "rollback")
	assert.Equal(t, []string{"expenses-1.0.jar", "tax-2.jar"}, f.Hosts[0].BizJars())
	f.OK("fleet", "rollback")
	assert.Equal(t, []string{"1.0", "1.0", "1.0"}, f.Versions("tax"))
	f.Fails(fault.Refused, "nothing_earlier", "fleet", "rollback")
}
