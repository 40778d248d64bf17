package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// newSwapFleet has hosts with no JVM. An activation waits while its host has the file hold, and fails while it has the file fail.
func newSwapFleet(t *testing.T, keys ...string) *rig.Fleet {
	f := rig.NewFleet(t, 1)
	for _, own := range keys {
		f.Join(rig.NewHeld(t), own)
	}
	f.AwaitOK()
	return f
}

func TestFleetRollsUnderLoadAndABadJarNeverPassesTheFirstWave(t *testing.T) {
	t.Parallel()
	f := rig.NewFleet(t, 1)
	nginx, upstream := f.NewNginx(), "proxy_next_upstream off;\nupstream finance {\n"
	for range 3 {
		h := rig.NewRunning(t, blueGreen)
		f.Join(h, "labels: {env: prod}")
		upstream += fmt.Sprintf("server 127.0.0.1:%d;\n", h.Port)
	}
	fixture.WriteFile(t, nginx.UpstreamFile, []byte(upstream+"}\n"))
	nginx.Start()
	f.Await("all are healthy", func(fleet api.FleetOutput) bool {
		return fleet.Hosts[0].Healthy && fleet.Hosts[1].Healthy && fleet.Hosts[2].Healthy
	})
	load := f.StartLoad(nginx.Port, false)
	f.Fails(fault.Refused, "min_healthy", "fleet", "deploy", "--biz", f.Jar("tax", "2.0"), "--min-healthy", "3")

	told := f.Run("fleet", "deploy", "v2", "--biz", f.Jar("tax", "2.0"), "--select", "env=prod", "--waves", "1,25%,100%", "--min-healthy", "2", "--bake", "200ms")
	require.Zero(t, told.Code, told)
	assert.NotContains(t, told.Stderr, "h1, h2", "two stay healthy")
	assert.Equal(t, []string{"2.0", "2.0", "2.0"}, f.Versions("tax"))

	failed := f.Fails(fault.RolledBack, "rollout_failed", "fleet", "deploy", "v3", "--biz", f.Jar("tax", "3.0", "crash"))
	assert.Contains(t, failed.Message, "h0: ")
	for i, state := range []string{"failed", "prepared", "prepared"} {
		assert.Equal(t, []string{"v1:superseded", "v2:active", "v3:" + state}, f.Hosts[i].Releases())
	}
	f.OK("fleet", "rollback", "--waves", "100%")
	for _, h := range f.Hosts {
		h.Serves("tax", "1.0")
	}
	load.End(f.Hosts...)
	assert.Len(t, load.Versions(), 2)
	f.AwaitOK()
}

func TestEveryHostPreparesThroughItsOwnChecksBeforeAnyActivates(t *testing.T) {
	t.Parallel()
	f := newSwapFleet(t, "labels: {env: prod}", "labels: {env: prod}", "labels: {env: test}, layers: [biz]")
	first, second, tax := f.Hosts[0], f.Hosts[1], f.Jar("tax", "2")
	second.OK("freeze", "--reason", "year-end")
	assert.Contains(t, f.Fails(fault.Refused, "rollout_refused", "fleet", "deploy", "--biz", tax).Message, "year-end")
	second.OK("unfreeze")
	assert.Contains(t, f.Fails(fault.Refused, "rollout_refused", "fleet", "deploy", "--domain", f.File("rates-1.jar", fixture.Jar(t, "com.example:rates:1"))).Message, "h2: ")
	broken := f.File("tax-3.jar", fixture.Jar(t, "com.example:tax:3", fixture.Entry{Name: "Tax.class", Data: []byte("?")}))
	assert.Contains(t, rig.Codes(f.Fails(fault.Refused, "rollout_refused", "fleet", "deploy", "--biz", broken).Findings), "malformed_class")
	f.Fails(fault.Refused, "no_hosts", "fleet", "deploy", "--biz", tax, "--select", "env=prd")
	f.Fails(fault.Usage, "bad_request", "fleet", "deploy", "--biz", tax, "--waves", "1,half")

	second.Edit(second.Config, "    home:", "    approvals: [{approvers: [lead, roller]}]\n    home:")
	second.AddToken("lead", "scopes: [approve]")
	second.Edit(second.Config, "scopes: [read, fleet]", "scopes: [approve]")
	second.OK("reload")
	first.Fails(fault.Refused, "forbidden", first.Remote("ci", "fleet", "deploy", "--biz", tax)...)
	deploy := first.Remote("roller", "fleet", "deploy", "--biz", tax, "--select", "env=prod", "--idempotency-key", "k")
	held := rig.JSON[api.Rollout](first, fault.Pending, deploy...)
	assert.Equal(t, []string{"h1"}, held.Awaiting)
	f.Fails(fault.Busy, "busy", "fleet", "deploy", "--biz", f.Jar("expenses", "2"))
	assert.Equal(t, []string{"1.0", "1.0", "1.0"}, f.Versions("tax"))
	second.Fails(fault.Refused, "own_change", second.Remote("roller", "approve", held.ID)...)
	second.OK(second.Remote("lead", "approve", held.ID)...)
	f.Await("it has ended", func(fleet api.FleetOutput) bool { return !fleet.Rollout.Open() })
	assert.Equal(t, held.ID, rig.JSON[api.Rollout](first, 0, deploy...).ID, "it acts once")
	assert.Equal(t, []string{"2", "2", "1.0"}, f.Versions("tax"))
	assert.Equal(t, "token:roller", second.Status().LastChange.Meta["by"])

	request := first.Push("roller", "biz=@"+f.Jar("expenses", "2"), "select=name=h2", "waves=1")
	request.URL.Path = api.Prefix + api.FleetDeploy.Name
	assert.Equal(t, api.Succeeded, rig.Decode[api.Rollout](first, http.StatusOK, rig.Do(request)).Phase)
	assert.Equal(t, []string{"1.0", "1.0", "2"}, f.Versions("expenses"))
	request = first.Push("roller", "biz=@"+broken, "select=name=h2")
	request.URL.Path = api.Prefix + api.FleetDeploy.Name
	first.Refused(http.StatusConflict, "rollout_refused", rig.Do(request))
}

func TestRolloutIsPausedResumedAbortedAndTakenBack(t *testing.T) {
	t.Parallel()
	f := newSwapFleet(t, "", "", "")
	letGo := f.Hosts[0].Flag("hold")
	rig.JSON[api.Rollout](f.Host, fault.Pending, "fleet", "deploy", "a", "--biz", f.Jar("tax", "2"), "--waves", "1,2", "--detach")
	f.AwaitTurn(0)
	f.OK("fleet", "pause")
	letGo()
	f.Await("the first wave has ended", func(fleet api.FleetOutput) bool { return fleet.Rollout.Batch == nil })
	assert.Equal(t, []string{"2", "1.0", "1.0"}, f.Versions("tax"))
	f.OK("fleet", "abort")
	assert.Equal(t, []string{"1.0", "1.0", "1.0"}, f.Versions("tax"))
	f.Fails(fault.Refused, "no_rollout", "fleet", "resume")

	mend := f.Hosts[2].Flag("fail")
	f.Fails(fault.RolledBack, "rollout_failed", "fleet", "deploy", "b", "--biz", f.Jar("tax", "3"), "--waves", "1,2")
	assert.Equal(t, []string{"1.0", "1.0", "1.0"}, f.Versions("tax"))
	f.Fails(fault.Failed, "rollout_halted", "fleet", "deploy", "c", "--biz", f.Jar("tax", "4"), "--biz", f.Jar("pay", "1"), "--waves", "1,2", "--keep")
	assert.Equal(t, []string{"4", "4", "1.0"}, f.Versions("tax"))
	mend()
	f.OK("fleet", "resume")
	f.OK("fleet", "deploy", "d", "--biz", f.Jar("expenses", "2"))

	f.OK("fleet", "rollback", "--jar", "tax")
	assert.Equal(t, []string{"expenses-2.jar", "pay-1.jar", "tax-1.0.jar"}, f.Hosts[1].BizJars())
	f.OK("fleet", "rollback")
	f.OK("fleet", "rollback")
	assert.Equal(t, []string{"expenses-1.0.jar", "tax-1.0.jar"}, f.Hosts[1].BizJars())
	f.Fails(fault.Refused, "nothing_earlier", "fleet", "rollback")
	f.AwaitOK()
}

func TestPlaybookRollsOutWithNoNATS(t *testing.T) {
	t.Parallel()
	hosts := []*rig.Host{rig.NewHeld(t), rig.NewHeld(t), rig.NewHeld(t)}
	for _, h := range hosts {
		h.Serve()
	}
	hosts[1].Flag("fail")
	jar := hosts[0].File("税务 tax-2.jar", fixture.BizJar(t, "tax", "2"))
	result := hosts[0].Spawn(rig.Playbook(hosts, jar, "v2")).Wait()
	assert.Contains(t, result.Stdout, "drain_failed")
	assert.NotZero(t, result.Code)
	assert.Equal(t, []string{"v2", "v1"}, []string{hosts[0].Status().Active, hosts[1].Status().Active}, result.Stdout)
	assert.Equal(t, []string{"v1:active", "v2:prepared"}, hosts[2].Releases())
	assert.Equal(t, fixture.ReadFile(t, jar), fixture.ReadFile(t, hosts[0].Home+"/lib/biz/税务 tax-2.jar"))
}
