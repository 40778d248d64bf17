package fleet

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// TestRolloutKeepsItsPromisesWhateverHostsDo has hosts act, fail and fall silent in any order.
func TestRolloutKeepsItsPromisesWhateverHostsDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := &api.Rollout{Shipment: api.Shipment{ID: "r"}, Phase: api.Preparing}
		r.Waves = rapid.SampledFrom([]string{defaultWaves, "1,2", "1,50%", "1,by:zone"}).Draw(t, "waves")
		tolerated := rapid.IntRange(0, 2).Draw(t, "tolerated")
		s, has := &state{Rollout: r}, map[string]bool{}
		var reports []api.FleetHost
		for i := range rapid.IntRange(1, 9).Draw(t, "hosts") {
			reports = append(reports, api.FleetHost{Name: fmt.Sprint("h", i), Healthy: true, Labels: map[string]string{"zone": fmt.Sprint(i % 3)}})
		}
		r.MinHealthy, r.MaxFailures = rapid.IntRange(0, len(reports)-1).Draw(t, "min healthy"), fmt.Sprint(tolerated)
		act := func(host *api.FleetHost, fails bool) {
			turn := placeOf(r, labelsOf(host.Name, host.Labels)) <= r.Through
			if host.Silent || (host.Step == api.StepFailed && host.Attempt == r.Attempt) {
				return
			}
			host.Rollout, host.Attempt = r.ID, r.Attempt
			host.Prepared = api.Prepared{Content: "new", Base: "old", BaseRelease: "v1", Published: r.Publisher == host.Name}
			switch {
			case r.Phase == api.TakingBack && (turn || !has[host.Name]):
				host.Step, has[host.Name] = api.StepTakenBack, false
			case r.Phase == api.TakingBack:
				host.Step = api.StepPrepared
			case has[host.Name]:
				host.Step = api.StepActivated
			case fails && (turn || r.Phase == api.Preparing):
				host.Step, host.Error = api.StepFailed, fault.New(codes.ActivationFailed, "no")
			case turn:
				host.Step, has[host.Name] = api.StepActivated, true
			default:
				host.Step = api.StepPrepared
			}
		}
		decide := func() {
			before := r.Through
			advance(s, reports, config.Canary{}, time.Unix(1, 0))
			once := s.clone()
			advance(s, reports, config.Canary{}, time.Unix(1, 0))
			require.Equal(t, once, s.clone(), "a report that comes twice changes nothing")
			now := newRound(r, reports)
			if r.Phase != api.Activating || r.Through == before {
				return
			}
			batch := now.batch()
			assert.Empty(t, now.live.at(""), "all prepare first")
			assert.True(t, len(batch) == 1 || len(now.live.at(api.StepActivated)) > 0, "one host goes first")
			assert.GreaterOrEqual(t, len(now.live)-len(batch), r.MinHealthy)
			assert.LessOrEqual(t, len(now.live.at(api.StepFailed)), tolerated)
			assert.True(t, r.Waves != "1,by:zone" || batch[0].labels["zone"] == batch[len(batch)-1].labels["zone"], "one zone at a time")
		}
		for _, event := range rapid.SliceOfN(rapid.IntRange(0, 399), 0, 60).Draw(t, "events") {
			if host := &reports[event%len(reports)]; r.Open() && event >= 380 {
				host.Silent = true
			} else if r.Open() {
				act(host, event >= 350)
			}
			decide()
		}
		for round := 0; r.Open(); round++ {
			require.Less(t, round, 100, "it ends")
			for i := range reports {
				act(&reports[i], false)
			}
			decide()
		}
		for _, host := range newRound(r, reports).live {
			assert.Equal(t, r.Phase == api.Succeeded && host.Step != api.StepFailed, has[host.Name], host.Name)
		}
		assert.Equal(t, r.Phase == api.Succeeded, s.Releases.wanted(nil).Content == "new")
	})
}

func TestTheRecordStopsGrowingAndKeepsWhatAHostWants(t *testing.T) {
	s := state{Releases: releases{{ID: "everywhere", Content: "c"}}}
	sizeAfter := func(rollouts int) int {
		for i := range rollouts {
			s.Rollout = &api.Rollout{Shipment: api.Shipment{ID: fmt.Sprintf("t%04d", i), Select: "env=test"}, Content: "c"}
			s.Releases = s.Releases.with(releaseOf(s.Rollout))
			s.finish(api.Succeeded, time.Unix(1, 0))
		}
		data, err := json.Marshal(s)
		require.NoError(t, err)
		return len(data)
	}
	assert.Equal(t, sizeAfter(100), sizeAfter(1000))
	assert.Equal(t, "everywhere", s.Releases.wanted(map[string]string{"env": "prod"}).ID)
	assert.Equal(t, "t0999", s.Releases.wanted(map[string]string{"env": "test"}).ID)
	assert.Equal(t, fleetRelease{ID: "t0969", Select: "env=test", Content: "c", First: true}, s.Releases[1], "no rollback leaps to the one for all")

	for _, id := range []string{"p1", "p2"} {
		s.Releases = s.Releases.with(fleetRelease{ID: id, Select: "env=prod", Content: id})
	}
	sizeAfter(100)
	assert.Equal(t, "p1", s.Releases.below(slices.IndexFunc(s.Releases, func(r fleetRelease) bool { return r.ID == "p2" }))[0].ID)
}

func TestARolloutToAllCountsAlsoForGroupsThatHaveNoHostYet(t *testing.T) {
	all := releases{{Content: "old"}, {Select: "zone=a", Content: "new"}, {Select: "zone=b", Content: "new"}}
	assert.False(t, all.gives(fleetRelease{Content: "new"}))
	assert.True(t, all.gives(fleetRelease{Select: "env=prod,zone=a", Content: "new"}))
}

func FuzzRecord(f *testing.F) {
	f.Add(`{"format":1,"rollout":{"id":"a","phase":"activating","undoes":"b"},"shipped":[{"id":"b"}],"undone":[{"id":"c"}]}`)
	f.Add(`{"format":2,"releases":[{"id":"a"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := decodeState(1, []byte(text))
		assert.True(t, err != nil || text == "" || s.Format == stateFormat)
	})
}

func FuzzWavesAndSelectors(f *testing.F) {
	for _, seed := range []string{defaultWaves, " 2 , 7%", "0", "101%", "", "zone=a, env=prod", "a=b=c", "1,by:zone"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if sizes, _, err := waveSizes(text, 7); err == nil {
			assert.Equal(t, []int{7, 7}, []int{slices.Max(sizes), sizes[len(sizes)-1]})
			assert.Positive(t, slices.Min(sizes))
		}
		if clean, err := cleanSelector(text); err == nil {
			again, err := cleanSelector(clean)
			assert.Equal(t, []any{clean, nil, text == ""}, []any{again, err, selects(clean, nil)})
		}
	})
}

func TestAHostThatApprovesHoldsARolloutWhileItIsSilent(t *testing.T) {
	s := &state{Rollout: &api.Rollout{Shipment: api.Shipment{ID: "r"}, Phase: api.Preparing, Waves: defaultWaves}}
	reports := []api.FleetHost{
		{Name: "h0", Rollout: "r", Step: api.StepPrepared, Approves: true, Prepared: api.Prepared{Content: "new", Published: true}},
		{Name: "h1", Rollout: "r", Step: api.StepAwaiting, Approves: true, Silent: true},
	}
	decide := func() {
		for range 2 {
			advance(s, reports, config.Canary{}, time.Unix(1, 0))
		}
	}
	decide()
	assert.Equal(t, []string{"h1"}, s.Rollout.Awaiting)
	assert.Equal(t, api.Preparing, s.Rollout.Phase)
	reports[1].Step = api.StepPrepared
	decide()
	assert.Equal(t, api.Activating, s.Rollout.Phase)
}
