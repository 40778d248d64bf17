package e2e

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func liveReleases(h *rig.Host) (ids []string) {
	for _, release := range rig.JSON[api.ListOutput](h, 0, "list").Releases {
		if id, _, _ := strings.Cut(release.ID, "+"); release.WentLive {
			ids = append(ids, id)
		}
	}
	return ids
}

func TestRolloutOutlivesItsCommandAndAnyHost(t *testing.T) {
	t.Parallel()
	f := newSwapFleet(t, "", "", "")
	letGo := f.Hosts[0].Flag("hold")
	command := f.Hosts[0].Start("fleet", "deploy", "v2", "--biz", f.Jar("tax", "2"))
	f.AwaitTurn(0)
	command.End(syscall.SIGKILL)
	// One of these conducts. The first dies in its activation, and stays dead.
	for _, daemon := range f.Daemons {
		daemon.End(syscall.SIGKILL)
	}
	f.Hosts[1].Serve()
	f.Hosts[2].Serve()
	assert.Equal(t, []string{"h0"}, rig.JSON[api.Rollout](f.Host, 0, "fleet", "follow").Away)
	assert.Equal(t, []string{"1.0", "2", "2"}, f.Versions("tax"))
	assert.Regexp(t, `h0 +SILENT`, f.Run("fleet", "status").Stdout)
	letGo()
	f.Hosts[0].Serve()
	f.AwaitOK()
	assert.Equal(t, []string{"2", "2", "2"}, f.Versions("tax"))
	assert.Equal(t, []string{"v1", "v2"}, liveReleases(f.Hosts[1]))
}

func TestNobodyWaitsForEverWhenAllHostsAreSilent(t *testing.T) {
	t.Parallel()
	f := newSwapFleet(t, "")
	f.Edit(f.Config, "fleet:", fmt.Sprintf("listen: 127.0.0.1:%d\ntokens:\nfleet:", f.APIPort))
	f.AddToken("roller", "scopes: [read, fleet]")
	f.Serve()
	letGo := f.Hosts[0].Flag("hold")
	request := f.Push("roller", "biz=@"+f.Jar("tax", "2"), "release=v2")
	request.URL.Path = api.Prefix + api.FleetDeploy.Name
	answer := make(chan rig.Answer, 1)
	go func() { answer <- rig.Do(request) }()
	f.AwaitTurn(0)
	f.Daemons[0].End(syscall.SIGKILL)

	const why = "v2 stands still until a host reports (silent, and to catch up: h0)"
	assert.Equal(t, why, f.Fails(fault.Pending, "left_running", "fleet", "follow").Message)
	assert.Equal(t, why, rig.Decode[api.Rollout](f.Host, http.StatusAccepted, <-answer).Message)
	letGo()
	f.Hosts[0].Serve()
	f.Await("it has ended", func(fleet api.FleetOutput) bool { return !fleet.Rollout.Open() })
}

func TestHostThatWasAwayCatchesUpAndPassesNoAbandonedRelease(t *testing.T) {
	t.Parallel()
	f := newSwapFleet(t, "", "", "")
	stalled, gone := f.Daemons[1], f.Hosts[2]
	letGo := f.Hosts[0].Flag("hold")
	rig.JSON[api.Rollout](f.Host, fault.Pending, "fleet", "deploy", "abandoned", "--biz", f.Jar("tax", "2"), "--detach")
	f.AwaitTurn(0)
	// The word to activate reaches this host's socket, and is read only when it has long been taken back.
	stalled.Signal(syscall.SIGSTOP)
	holdOn := gone.Flag("hold")
	letGo()
	f.AwaitTurn(2)
	f.OK("fleet", "pause")
	holdOn()
	fixture.Eventually(t, "h2 has it", func() bool { return gone.Status().InProgress == nil })
	f.Daemons[2].End(syscall.SIGTERM)
	f.OK("fleet", "abort")
	assert.Equal(t, []string{"1.0", "1.0", "2"}, f.Versions("tax"))
	for _, version := range []string{"2", "3"} {
		f.OK("fleet", "deploy", "e"+version, "--biz", f.Jar("expenses", version))
	}
	f.OK("fleet", "deploy", "pay", "--biz", f.Jar("pay", "1"))

	stalled.Signal(syscall.SIGCONT)
	gone.Serve()
	fixture.Eventually(t, "both have caught up", func() bool {
		return assert.ObjectsAreEqual([]string{"1", "1", "1", "1.0", "1.0", "1.0"}, append(f.Versions("pay"), f.Versions("tax")...))
	})
	assert.Equal(t, []string{"3", "3", "3"}, f.Versions("expenses"))
	assert.Equal(t, []string{"v1", "pay"}, liveReleases(f.Hosts[1]), "in one release")
	f.AwaitOK()
}

func TestLocalRollbackWorksWithNATSDownAndIsLeftAlone(t *testing.T) {
	t.Parallel()
	f := newSwapFleet(t, "metrics: true", "")
	watcher, local, tax := f.Hosts[0], f.Hosts[1], f.Jar("tax", "2")
	f.OK("fleet", "deploy", "--biz", tax)
	f.NATS.Servers[0].End(syscall.SIGKILL)
	local.AwaitMetric(`oodrel_fleet_connected{app="finance"} 0`)
	f.Fails(fault.Busy, "fleet_unreachable", "fleet", "status")
	local.OK("rollback")
	f.NATS.Servers[0].Start()

	awaitDrift(f, 1, "has made v1 active on the host itself")
	f.Await("h0 reports", func(fleet api.FleetOutput) bool { return !fleet.Hosts[0].Silent })
	assert.Regexp(t, `h1 +DRIFT +v1 .* \w{8} !`, f.Run("fleet", "status").Stdout)
	watcher.AwaitMetric(`oodrel_fleet_host_drift{app="finance",host="h1"} 1`)
	assert.Contains(t, f.Fails(fault.Refused, "rollout_refused", "fleet", "deploy", "--biz", tax).Message, "rolled back")
	assert.Equal(t, []string{"2", "1.0"}, f.Versions("tax"))
	f.OK("fleet", "deploy", "--biz", tax, "--allow", "rolled_back")
	f.AwaitOK()

	f.Fails(fault.Refused, "not_silent", "fleet", "forget", "h1")
	f.Daemons[1].End(syscall.SIGTERM)
	watcher.AwaitMetric(`oodrel_fleet_host_silent{app="finance",host="h1"} 1`)
	assert.Len(t, rig.JSON[api.FleetOutput](f.Host, 0, "fleet", "forget", "h1").Hosts, 1)
	require.NoError(t, os.Remove(f.NATS.CredsFile))
	assert.Contains(t, f.Fails(fault.Busy, "fleet_unreachable", "fleet", "status").Message, "fleet.creds")
}

func TestRolloutOutlivesTheLeaderOfNATS(t *testing.T) {
	t.Parallel()
	f := rig.NewFleet(t, 3)
	js := f.NATS.Dial()
	_, err := js.CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "oodrel_leases", Replicas: 3})
	require.NoError(t, err)
	// The host that makes the buckets has one URL for all three.
	allServers := f.NATS.Keys
	f.NATS.Keys = regexp.MustCompile(`, "tls://[^]]*`).ReplaceAllString(allServers, "")
	f.Join(rig.NewHeld(t), "")
	fixture.Eventually(t, "the leases expire, and the record has three replicas", func() bool {
		leases, err := js.Stream(t.Context(), "KV_oodrel_leases")
		record, recordErr := js.Stream(t.Context(), "KV_oodrel_state")
		return err == nil && recordErr == nil && leases.CachedInfo().Config.MaxAge > 0 && record.CachedInfo().Config.Replicas == 3
	})
	if len(js.Conn().Servers()) == 1 {
		assert.Contains(t, f.Daemons[0].Output(), "list every server in fleet.nats.servers")
	}
	f.AwaitOK()
	f.Leave()
	f.NATS.Keys = allServers
	for range 3 {
		f.Join(rig.NewHeld(t), "")
	}
	f.AwaitOK()
	letGo := f.Hosts[1].Flag("hold")
	command := f.Start("fleet", "deploy", "v2", "--biz", f.Jar("tax", "2"), "--waves", "1,2")
	f.AwaitTurn(1)
	leader := f.NATS.Leader("KV_oodrel_state")
	leader.End(syscall.SIGKILL)
	command.Signal(syscall.SIGPIPE) // as the kernel does, if a write meets the broken connection
	letGo()
	require.Zero(t, command.Wait().Code, command.Output())
	f.AwaitOK()
	for _, h := range f.Hosts {
		assert.Equal(t, []string{"v1", "v2"}, liveReleases(h))
	}

	f.NATS.Servers[(slices.Index(f.NATS.Servers, leader)+1)%3].End(syscall.SIGKILL)
	f.Fails(fault.Busy, "fleet_unreachable", "fleet", "rollback")
	assert.Equal(t, []string{"2", "2", "2"}, f.Versions("tax"), "nothing acts without a quorum")
}
