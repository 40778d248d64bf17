package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// entrant is a host of a rollout. Its step is "" until it has answered this attempt.
type entrant struct {
	api.FleetHost
	labels map[string]string
	place  string
}

type entrants []entrant

func (all entrants) where(fits func(entrant) bool) (found entrants) {
	for _, host := range all {
		if fits(host) {
			found = append(found, host)
		}
	}
	return found
}

func (all entrants) at(steps ...api.Step) entrants {
	return all.where(func(host entrant) bool { return slices.Contains(steps, host.Step) })
}

func (all entrants) names() (names []string) {
	for _, host := range all {
		names = append(names, host.Name)
	}
	return names
}

func (all entrants) String() string { return someOf(all.names()) }

func someOf(names []string) string {
	if len(names) > 5 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:5], ", "), len(names)-5)
	}
	return strings.Join(names, ", ")
}

// round is a rollout beside its hosts' latest reports, in their order.
type round struct {
	*api.Rollout
	live, away entrants
}

func newRound(r *api.Rollout, reports []api.FleetHost) round {
	now := round{Rollout: r}
	for _, report := range reports {
		host := entrant{FleetHost: report, labels: labelsOf(report.Name, report.Labels)}
		host.place = placeOf(r, host.labels)
		if report.Rollout != r.ID || report.Attempt != r.Attempt {
			host.Step = ""
		}
		switch {
		case !selects(r.Select, host.labels):
		case report.Silent:
			now.away = append(now.away, host)
		default:
			now.live = append(now.live, host)
		}
	}
	for _, hosts := range []entrants{now.live, now.away} {
		slices.SortFunc(hosts, func(a, b entrant) int { return cmp.Compare(a.place, b.place) })
	}
	return now
}

func (r round) hasTurn(host entrant) bool { return host.place <= r.Through }

// batch lists the hosts that are changing now.
func (r round) batch() entrants {
	return r.live.at("", api.StepAwaiting, api.StepPrepared, api.StepActivating).where(r.hasTurn)
}

// awaited lists the hosts whose approval is missing. Silence does not approve.
func (r round) awaited() entrants {
	unheard := r.away.at("", api.StepAwaiting).where(func(host entrant) bool { return host.Approves && r.Phase == api.Preparing })
	return append(r.live.at(api.StepAwaiting), unheard...)
}

// freeze holds for the fleet, whichever host has it.
func (r round) freeze() *fault.Error {
	for _, host := range slices.Concat(r.live, r.away) {
		if host.Freeze.InForce() {
			return frozen(host)
		}
	}
	return nil
}

func frozen(host entrant) *fault.Error {
	return fault.New(codes.Frozen, "%s is frozen: %s", host.Name, host.Freeze.Reason).
		WithHint("unfreeze it there; or if it is silent for good, run `oodrel fleet forget %s`", host.Name)
}

// waves numbers the hosts that take a turn, as if none failed and --min-healthy split no wave.
func (r round) waves() map[string]int {
	hosts := r.live.where(func(host entrant) bool { return host.Step != api.StepUnchanged && host.Step != api.StepStopped })
	sizes, label, _ := waveSizes(cmp.Or(r.Waves, defaultWaves), len(hosts)) // they were checked when it began
	numbers, wave := map[string]int{}, 0
	for i, host := range hosts {
		if i == 0 || slices.Contains(sizes, i) || host.labels[label] != hosts[i-1].labels[label] {
			wave++
		}
		numbers[host.Name] = wave
	}
	return numbers
}

func (r round) healthy() int {
	return len(r.live.where(func(host entrant) bool { return host.Healthy }))
}

// present adds what the record leaves out, since it grows with the hosts.
func present(r api.Rollout, reports []api.FleetHost) api.Rollout {
	now := newRound(&r, reports)
	r.Hosts, r.Away = append([]string{}, now.live.names()...), now.away.names()
	r.Failed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Failed, now.live.at(api.StepFailed).names()))))
	r.Asked = now.live.where(func(host entrant) bool { return now.hasTurn(host) && r.Phase != api.TakingBack }).names()
	if r.Open() {
		r.Batch = now.batch().names()
		if awaiting := now.awaited(); len(r.Awaiting) > 0 && len(awaiting) > 0 {
			r.Awaiting = awaiting.names()
		}
	}
	if r.Open() || r.Selected > 0 { // one of format 1 keeps its last words
		r.Message = now.describe()
	}
	return r
}

// describe says in one sentence where a rollout stands.
func (r round) describe() string {
	what, serving := cmp.Or(r.Undoes, r.ID), len(r.live.at(api.StepActivated, api.StepUnchanged))
	if r.Phase == api.Succeeded { // hosts have caught up since, or been changed
		serving = len(r.live.where(func(host entrant) bool { return host.Content == r.Content }))
	}
	sentence := map[api.Phase]string{
		api.Preparing:  fmt.Sprintf("%s is being prepared on %d hosts", what, len(r.live)),
		api.Activating: fmt.Sprintf("%s is active on %d of %d hosts", what, serving, len(r.live)),
		api.TakingBack: what + " is being taken back",
		api.Succeeded:  fmt.Sprintf("%s is active on %d hosts", what, serving),
		api.TakenBack:  what + " is taken back",
		api.GivenUp:    what + " was left as it stood, on some hosts and not on others",
	}[r.Phase]
	if r.Phase == api.TakenBack && r.Undoes == "" && r.Reached == 0 {
		sentence = what + " was activated nowhere"
	}
	if r.Open() && len(r.live) == 0 && len(r.away) > 0 {
		sentence = what + " stands still until a host reports"
	}
	switch batch := r.batch(); {
	case !r.Open():
	case r.Halted:
		sentence += ", and is halted"
	case r.Paused:
		sentence += ", and is paused"
	case len(r.Awaiting) > 0:
		sentence += ", and awaits approval on " + someOf(r.Awaiting)
	case len(batch) > 0:
		sentence += "; it is the turn of " + batch.String()
	case r.comparing():
		sentence += "; it is being compared with the others"
	}
	for _, left := range []struct {
		why   string
		hosts entrants
	}{
		{"silent, and to catch up", r.away},
		{"stopped, and left so", r.live.at(api.StepStopped)},
		{"frozen, unapproved or with nothing earlier, and left so", r.live.at(api.StepLeft)},
		{"failed", r.live.at(api.StepFailed)},
	} {
		if len(left.hosts) > 0 {
			sentence += " (" + left.why + ": " + left.hosts.String() + ")"
		}
	}
	if r.Failure != nil {
		sentence += ". " + r.Failure.Message
	}
	return sentence
}

func (r round) comparing() bool {
	return r.Phase == api.Activating && r.Canary != nil && r.Canary.Verdict == release.Undecided
}
