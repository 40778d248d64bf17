package fleet

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
)

// keptReleases is how far `fleet rollback` goes, and keptRollouts how long a repeated request finds the first.
const keptReleases, keptRollouts = 30, 50

// state is one app's record.
type state struct {
	Format int `json:"format"`
	// Epoch is another if NATS has lost the record, whose revisions then begin again.
	Epoch    string       `json:"epoch"`
	Rollout  *api.Rollout `json:"rollout,omitempty"`
	Releases releases     `json:"releases,omitempty"`
	// ByHand is what all hosts of the open rollout were given by hand. It joins the way back if that succeeds.
	ByHand releases `json:"by_hand,omitempty"`
	// Next is what Releases will be once the open rollback has ended.
	Next releases `json:"next,omitempty"`
	// Past holds the rollouts that have ended, oldest first.
	Past []ended `json:"past,omitempty"`
	// Shipped holds the rollouts of format 1, until one of this format has succeeded. Hosts make releases of them.
	Shipped []api.Shipment `json:"shipped,omitempty"`

	revision uint64
}

// fleetRelease is what the hosts with some labels are to serve. Its listing is an object.
type fleetRelease struct {
	ID           string        `json:"id"`
	Select       string        `json:"select,omitempty"`
	Content      string        `json:"content"`
	Bake         *api.Duration `json:"bake,omitempty"`
	Irreversible bool          `json:"irreversible,omitempty"`
	// Found is set for what hosts were found to serve, which no rollout has put on all of them.
	Found bool `json:"found,omitempty"`
	// First is set where the way back ends. What lies below it is other hosts'.
	First bool `json:"first,omitempty"`
}

// releases are the way back, oldest first.
type releases []fleetRelease

// wanted has no content if the fleet has no release for a host with these labels.
func (all releases) wanted(labels map[string]string) fleetRelease {
	for _, next := range slices.Backward(all) {
		if selects(next.Select, labels) {
			return next
		}
	}
	return fleetRelease{}
}

func (all releases) has(content string) bool {
	return slices.ContainsFunc(all, func(r fleetRelease) bool { return r.Content == content })
}

// with drops a release once all its hosts have had so many since. No rollback then leaps the gap.
func (all releases) with(next fleetRelease) releases {
	all = append(slices.Clone(all), next)
	for i := len(all) - keptReleases - 2; i >= 0; i-- {
		var covering []int
		for later := i + 1; later < len(all); later++ {
			if covers(all[later].Select, all[i].Select) {
				covering = append(covering, later)
			}
		}
		if len(covering) > keptReleases {
			all[covering[0]].First = true
			all = slices.Delete(all, i, i+1)
		}
	}
	return all
}

// gives reports whether every host with the release's labels wants it already.
func (all releases) gives(next fleetRelease) bool {
	for _, last := range slices.Backward(all) {
		if mayOverlap(last.Select, next.Select) && last.Content != next.Content {
			return false
		}
		if covers(last.Select, next.Select) {
			return true
		}
	}
	return false
}

// below lists what the hosts of a release would want without it and the later ones.
func (all releases) below(i int) (earlier releases) {
	for _, next := range slices.Backward(all[:i]) {
		hidden := slices.ContainsFunc(earlier, func(later fleetRelease) bool { return covers(later.Select, next.Select+","+all[i].Select) })
		if mayOverlap(next.Select, all[i].Select) && !hidden {
			earlier = append(earlier, next)
		}
	}
	return earlier
}

// ended is what is kept of a rollout.
type ended struct {
	ID      string    `json:"id"`
	Actor   string    `json:"actor"`
	Select  string    `json:"select,omitempty"`
	Undoes  string    `json:"undoes,omitempty"`
	Request string    `json:"request"`
	Phase   api.Phase `json:"phase"`
	Attempt int       `json:"attempt,omitempty"`
	Reached int       `json:"reached,omitempty"`
	Started time.Time `json:"started"`
	// Crosses is set if it was allowed to go back across an irreversible release.
	Crosses bool   `json:"crosses,omitempty"`
	Failure string `json:"failure,omitempty"`
}

// finish ends the rollout.
func (s *state) finish(phase api.Phase, now time.Time) {
	r := s.Rollout
	r.Phase, r.Finished, r.Halted, r.Paused, r.Awaiting = phase, now, false, false, nil
	past := ended{
		ID: r.ID, Actor: r.Actor, Select: r.Select, Undoes: r.Undoes, Request: requestOf(r), Phase: phase, Attempt: r.Attempt, Reached: r.Reached,
		Started: r.Started, Crosses: r.Allows(api.AllowIrreversible),
	}
	if r.Failure != nil {
		past.Failure = fmt.Sprintf("%.200s", r.Failure.Message)
	}
	s.Past, s.Next, s.ByHand = append(s.Past[max(0, len(s.Past)+1-keptRollouts):], past), nil, nil
}

// rollout gives it back as far as it is known.
func (e ended) rollout(app string) api.Rollout {
	r := api.Rollout{
		Shipment: api.Shipment{ID: e.ID, Actor: e.Actor, Select: e.Select, Started: e.Started, Jars: []api.FleetJar{}},
		App:      app, Phase: e.Phase, Finished: e.Started, Undoes: e.Undoes, Reached: e.Reached, Hosts: []string{},
		Message: e.ID + " has ended before, as " + string(e.Phase),
	}
	if e.Failure != "" {
		r.Failure = &fault.Error{Message: e.Failure, Hint: "a new attempt needs a new id and key"}
		r.Message += ". " + e.Failure
	}
	return r
}

// decided reports one that has changed what is wanted.
func (e ended) decided() bool {
	return e.Phase == api.Succeeded || (e.Undoes != "" && e.Phase == api.TakenBack)
}

// last finds the latest rollout for a host with these labels, among those that fit.
func (s state) last(labels map[string]string, fits func(ended) bool) ended {
	for _, past := range slices.Backward(s.Past) {
		if selects(past.Select, labels) && fits(past) {
			return past
		}
	}
	return ended{}
}

func (s state) clone() (other state) {
	data, _ := json.Marshal(s)       // it came as JSON
	_ = json.Unmarshal(data, &other) // it has just been written
	other.revision = s.revision
	return other
}

// follows reports whether the state is later than one that was seen before. A watch can bring an earlier one.
func (s state) follows(earlier state) bool {
	return s.revision > earlier.revision || (s.Epoch != earlier.Epoch && s.Epoch != "")
}
