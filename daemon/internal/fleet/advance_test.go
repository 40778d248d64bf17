package fleet

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// TestRolloutKeepsItsPromisesWhateverHostsDo has hosts act, fail and fall silent in any order, and decides twice on each report.
func TestRolloutKeepsItsPromisesWhateverHostsDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := &api.Rollout{Shipment: api.Shipment{ID: "r", Jars: []api.FleetJar{{Name: "tax.jar", SHA256: "1"}}}, Phase: api.Preparing, Waves: rapid.SampledFrom([]string{defaultWaves, "1,2", "1,50%"}).Draw(t, "waves")}
		s, reports, has, prepared := &state{Rollout: r}, map[string]api.FleetHost{}, map[string]bool{}, map[string]bool{}
		for i := range rapid.IntRange(1, 9).Draw(t, "hosts") {
			r.Hosts = append(r.Hosts, fmt.Sprint("h", i))
			reports[r.Hosts[i]] = api.FleetHost{Healthy: true}
		}
		r.MinHealthy = rapid.IntRange(0, len(r.Hosts)-1).Draw(t, "min healthy")
		act := func(name string, fails bool) {
			report, turn := reports[name], slices.Contains(r.Batch, name)
			if report.Step == api.StepFailed && report.Attempt == r.Attempt {
				return
			}
			switch report.Rollout, report.Attempt = r.ID, r.Attempt; {
			case r.Phase == api.TakingBack && (turn || !has[name]):
				report.Step, has[name] = api.StepTakenBack, false
			case has[name]:
				report.Step = api.StepActivated
			case fails:
				report.Step, report.Error = api.StepFailed, fault.New(codes.ActivationFailed, "no")
			case turn:
				report.Step, has[name] = api.StepActivated, true
			default:
				report.Step, prepared[name] = api.StepPrepared, true
			}
			reports[name] = report
		}
		decide := func() {
			before := slices.Clone(r.Batch)
			advance(s, reports, time.Unix(1, 0))
			once := s.clone()
			advance(s, reports, time.Unix(1, 0))
			require.Equal(t, once, s.clone(), "a report that comes twice changes nothing")
			if r.Phase != api.Activating || len(r.Batch) == 0 || slices.Contains(before, r.Batch[0]) {
				return
			}
			assert.False(t, slices.ContainsFunc(r.Hosts, func(name string) bool { return !prepared[name] }), "all prepare first")
			assert.True(t, len(r.Batch) == 1 || slices.ContainsFunc(r.Hosts, func(name string) bool { return has[name] }), "one host goes first")
			assert.GreaterOrEqual(t, len(r.Hosts)-len(r.Batch), r.MinHealthy)
		}
		for _, event := range rapid.SliceOfN(rapid.IntRange(0, 399), 0, 60).Draw(t, "events") {
			if !r.Open() {
				break
			}
			if name := r.Hosts[event%len(r.Hosts)]; event >= 380 {
				reports[name] = api.FleetHost{Silent: true}
			} else {
				act(name, event >= 365)
			}
			decide()
		}
		for round := 0; r.Open(); round++ {
			require.Less(t, round, 100, "it ends")
			for _, name := range r.Hosts {
				act(name, false)
			}
			decide()
		}
		for _, name := range r.Hosts {
			assert.Equal(t, r.Phase == api.Succeeded, has[name], name)
		}
		assert.Equal(t, []bool{r.Phase == api.Succeeded, r.Phase == api.TakenBack}, []bool{len(s.Shipped) == 1, len(s.Undone) == 1})
	})
}

func TestOldShipmentStaysWhileItIsTheLastWordOnAJar(t *testing.T) {
	var s state
	ship := func(id, selector, artifact string) {
		jar := api.FleetJar{SHA256: id}
		jar.Artifact = artifact
		s.ship(api.Shipment{ID: id, Select: selector, Jars: []api.FleetJar{jar}})
	}
	ship("pay", "", "pay")
	ship("everywhere", "", "tax")
	for i := range 2 * keptShipments {
		ship(fmt.Sprint("t", i), "env=test", "tax")
	}
	assert.Len(t, s.Shipped, keptShipments+2)
	for env, want := range map[string]string{"prod": "everywhere", "test": fmt.Sprint("t", 2*keptShipments-1)} {
		wanted := s.wanted(map[string]string{"env": env})
		assert.Equal(t, []string{want, "pay"}, []string{wanted[0].SHA256, wanted[1].SHA256})
	}
}

func FuzzWavesAndSelectors(f *testing.F) {
	for _, seed := range []string{defaultWaves, " 2 , 7%", "0", "101%", "", "zone=a, env=prod", "a=b=c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if sizes, err := waveSizes(text, 7); err == nil {
			assert.Equal(t, []int{7, 7}, []int{slices.Max(sizes), sizes[len(sizes)-1]})
			assert.Positive(t, slices.Min(sizes))
		}
		if clean, err := cleanSelector(text); err == nil {
			again, err := cleanSelector(clean)
			assert.Equal(t, []any{clean, nil, text == ""}, []any{again, err, selects(clean, nil)})
		}
	})
}
