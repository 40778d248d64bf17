package e2e

import (
	"crypto/rand"
	"net/http"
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

func silence(f *rig.Fleet, i int) {
	f.Daemons[i].End(syscall.SIGTERM)
	f.Await("it is silent", func(fleet api.FleetOutput) bool { return fleet.Hosts[i].Silent })
}

func joinEmpty(f *rig.Fleet) *rig.Host {
	h := rig.New(f.T)
	h.Configure("strategy: swap")
	f.Join(h, "")
	f.AwaitOK()
	return h
}

func TestAFreezeHoldsForTheFleetButNotItsWayBack(t *testing.T) {
	t.Parallel()
	f := newSwapFleet(t, "", "")
	deploy := []string{"fleet", "deploy", "a", "--biz", f.Jar("tax", "2"), "--meta", "rollout=FIN-7"}
	f.Hosts[1].OK("freeze", "--reason", "year-end")
	f.Fails(fault.Refused, "rollout_refused", deploy...)
	f.Hosts[1].OK("unfreeze")
	f.OK(deploy...)

	letGo := f.Hosts[0].Flag("hold")
	request := f.Hosts[0].Push("roller", "biz=@"+f.Jar("tax", "3"))
	request.URL.Path = api.Prefix + api.FleetDeploy.Name
	answer := make(chan rig.Answer, 1)
	go func() { answer <- rig.Do(request) }()
	f.AwaitTurn(0)
	f.Hosts[0].OK("freeze", "--reason", "incident")
	letGo()
	f.Refused(http.StatusUnprocessableEntity, "rollout_failed", <-answer)
	assert.Equal(t, []string{"2", "2"}, f.Versions("tax"))

	late := joinEmpty(f)
	late.OK("freeze", "--reason", "year-end")
	assert.Contains(t, f.OK("fleet", "rollback"), "and left so: h2")
	assert.Equal(t, []string{"1.0", "1.0", "2"}, f.Versions("tax"))
	awaitDrift(f, 2, "year-end")
	late.OK("unfreeze")
	awaitVersions(f, "tax", "1.0", "1.0", "1.0")
}

func TestNeitherSilenceNorItsAuthorApprovesARollout(t *testing.T) {
	t.Parallel()
	f := newSwapFleet(t, "", "")
	guarded := f.Hosts[1]
	guarded.Edit(guarded.Config, "    home:", "    approvals: [{approvers: [lead, deputy]}]\n    home:")
	guarded.AddToken("lead", "scopes: [read, approve, fleet]")
	guarded.OK("reload")
	rig.JSON[api.Rollout](guarded, fault.Pending, guarded.Remote("lead", "fleet", "deploy", "a", "--remove", "expenses")...)
	guarded.Fails(fault.Refused, "own_change", guarded.Remote("lead", "approve", "a")...)
	silence(f, 1)
	assert.Contains(t, f.Run("fleet", "status").Stdout, "its approval is awaited until `oodrel fleet forget h1`")
	assert.Equal(t, []string{"1.0", "1.0"}, f.Versions("expenses"))
	f.OK("fleet", "forget", "h1")
	awaitVersions(f, "expenses", "-", "1.0")
}

func TestAFailedRolloutSpreadsNothingAndAPausedOneTakesNoLateHost(t *testing.T) {
	t.Parallel()
	f := newSwapFleet(t, "", "")
	f.OK("fleet", "deploy", "a", "--biz", f.Jar("tax", "2"))
	silence(f, 0)
	f.Hosts[1].OK("deploy", "experiment", "--biz", f.Jar("expenses", "99"))
	mend := f.Hosts[1].Flag("fail")
	f.Fails(fault.RolledBack, "rollout_failed", "fleet", "deploy", "b", "--biz", f.Jar("tax", "3"))
	mend()
	assert.Equal(t, "a", f.Await("any", func(api.FleetOutput) bool { return true }).Hosts[0].Wanted)

	letGo := f.Hosts[1].Flag("hold")
	f.Run("fleet", "deploy", "c", "--biz", f.Jar("tax", "4"), "--allow", "stale_base", "--detach")
	f.AwaitTurn(1)
	f.OK("fleet", "pause")
	f.Hosts[0].Serve()
	f.Await("h0 has prepared", func(fleet api.FleetOutput) bool {
		return fleet.Hosts[0].Rollout == "c" && fleet.Hosts[0].Step == api.StepPrepared
	})
	letGo()
	f.OK("fleet", "resume")
	assert.Equal(t, []string{"4", "4"}, f.Versions("tax"))
}

func TestAFullBucketIsNamedAndLeavesNoHalfObject(t *testing.T) {
	t.Parallel()
	f := rig.NewFleet(t, 1)
	js, settings := f.NATS.Dial(), jetstream.ObjectStoreConfig{Bucket: "oodrel_jars", MaxBytes: 1_000_000}
	_, err := js.CreateObjectStore(t.Context(), settings)
	require.NoError(t, err)
	h, noise := rig.NewSwap(t), make([]byte, 1_300_000)
	_, _ = rand.Read(noise)
	h.OK("deploy", "--biz", h.File("big-1.jar", fixture.Jar(t, "com.example:big:1", fixture.Entry{Name: "noise", Data: noise})))
	f.Join(h, "")
	f.AwaitOK()
	deploy := []string{"fleet", "deploy", "a", "--biz", f.Jar("tax", "2")}
	assert.Contains(t, f.Fails(fault.Refused, "rollout_refused", deploy...).Message, "NATS has no room")
	settings.MaxBytes = -1
	_, err = js.UpdateObjectStore(t.Context(), settings)
	require.NoError(t, err)
	f.OK(deploy...)
	assert.Contains(t, joinEmpty(f).BizJars(), "big-1.jar")
}
