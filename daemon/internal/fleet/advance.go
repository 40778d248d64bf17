package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

const defaultWaves = "1,25%,100%"

// waveSizes says how many of so many hosts have a change after each wave. The last wave has them all.
func waveSizes(waves string, hosts int) (sizes []int, err error) {
	for wave := range strings.SplitSeq(waves, ",") {
		digits, isShare := strings.CutSuffix(strings.TrimSpace(wave), "%")
		size, err := strconv.Atoi(digits)
		if err != nil || size < 1 || (isShare && size > 100) || len(waves) > 200 {
			return nil, api.BadRequest("the wave %.40q is neither a number of hosts nor a percentage", wave).WithHint("write them like %s", defaultWaves)
		}
		if isShare {
			size = (size*hosts + 99) / 100
		}
		sizes = append(sizes, min(size, hosts))
	}
	return append(sizes, hosts), nil
}

// round is a rollout beside its hosts' latest reports. Deciding changes nothing but the state.
type round struct {
	*api.Rollout
	state   *state
	reports map[string]api.FleetHost
	now     time.Time
}

func advance(s *state, reports map[string]api.FleetHost, now time.Time) {
	r := round{s.Rollout, s, reports, now}
	if !r.Open() {
		return
	}
	r.leaveOutSilent()
	if r.Phase != api.TakingBack && !r.Halted {
		if failure := r.failure(); failure != nil {
			stop(r.Rollout, failure, r.Keep)
		} else {
			r.goForward()
		}
	}
	if r.Phase == api.TakingBack && !r.Halted {
		r.goBack()
	}
}

// stop ends the way forward. Hosts then report anew, so that no earlier word of theirs counts.
func stop(r *api.Rollout, failure *fault.Error, halt bool) {
	r.Failure, r.Halted, r.Paused, r.Awaiting = failure, halt, false, nil
	if !halt {
		r.Phase, r.Batch = api.TakingBack, nil
		r.Attempt++
	}
}

// at lists the hosts that are at one of the steps.
func (r round) at(steps ...api.Step) []string {
	return slices.DeleteFunc(slices.Clone(r.Hosts), func(name string) bool {
		report := r.reports[name]
		return report.Rollout != r.ID || report.Attempt != r.Attempt || !slices.Contains(steps, report.Step)
	})
}

func (r round) leaveOutSilent() {
	isSilent := func(name string) bool { report, known := r.reports[name]; return !known || report.Silent }
	for _, name := range r.Hosts {
		if isSilent(name) {
			r.Away = append(r.Away, name)
		}
	}
	r.Hosts, r.Batch = slices.DeleteFunc(r.Hosts, isSilent), slices.DeleteFunc(r.Batch, isSilent)
}

func (r round) failure() *fault.Error {
	if failed := r.at(api.StepFailed); len(failed) > 0 {
		cause := cmp.Or(r.reports[failed[0]].Error, &fault.Error{})
		return fault.New(cause.Code, "%s: %s", names(failed), cause.Message).
			WithExit(cause.Exit).WithHint("on %s: %s", failed[0], cause.Hint).WithFindings(cause.Findings...)
	}
	// One host can die of anything. Several that die of their turn point at the jar.
	lost := slices.DeleteFunc(slices.Clone(r.Away), func(name string) bool { return !slices.Contains(r.Asked, name) })
	if r.Phase != api.TakingBack && (len(lost) > max(1, len(r.Asked)/10) || len(r.Hosts) == 0) {
		return fault.New(codes.HostsLost, "too many hosts have fallen silent: %s", names(r.Away)).WithHint("look at those hosts")
	}
	return nil
}

func (r round) goForward() {
	r.Awaiting = r.at(api.StepAwaiting)
	if r.Phase == api.Preparing && len(r.at(api.StepPrepared, api.StepUnchanged, api.StepActivated)) < len(r.Hosts) {
		return
	}
	r.Phase = api.Activating
	done, unchanged := r.at(api.StepActivated), r.at(api.StepUnchanged)
	if r.isBusy(append(unchanged, done...)) || len(r.at(api.StepPrepared, api.StepUnchanged, api.StepActivated)) < len(r.Hosts) {
		return
	}
	waiting := r.at(api.StepPrepared)
	r.Batch = nil
	if len(waiting) == 0 && len(done) == 0 && !slices.ContainsFunc(r.Jars, func(jar api.FleetJar) bool { return jar.SHA256 != "" }) {
		stop(r.Rollout, fault.New(codes.NoSuchJar, "no host that answers has %s", r.Jars[0].Name).WithHint("`oodrel show ID` lists a release's jars"), false)
		return
	} else if len(waiting) == 0 {
		r.Phase, r.Finished, r.Failure, r.Paused = api.Succeeded, r.now, nil, false
		r.state.ship(r.Shipment)
		return
	}
	if r.Paused {
		return
	}
	// Hosts that had the jars already, or that have gone, prove nothing of the change.
	r.Batch = r.nextBatch(waiting, len(done))
	if r.Batch == nil {
		stop(r.Rollout, tooFewHealthy(r.MinHealthy, r.healthy()), r.Keep)
	}
	r.Asked = slices.Compact(slices.Sorted(slices.Values(append(r.Asked, r.Batch...))))
}

func tooFewHealthy(wanted, healthy int) *fault.Error {
	return fault.New(codes.MinHealthy, "%d hosts must stay healthy while another changes, and %d are now", wanted, healthy).
		WithHint("mend the others, or lower --min-healthy")
}

func (r round) isBusy(done []string) bool {
	return slices.ContainsFunc(r.Batch, func(name string) bool { return !slices.Contains(done, name) })
}

func (r round) healthy() (count int) {
	for _, name := range r.Hosts {
		if r.reports[name].Healthy {
			count++
		}
	}
	return count
}

// nextBatch is the rest of the present wave, or as much of it as leaves enough hosts healthy.
func (r round) nextBatch(waiting []string, done int) (batch []string) {
	sizes, _ := waveSizes(r.Waves, done+len(waiting)) // they were checked when it began
	size, spare := sizes[slices.IndexFunc(sizes, func(size int) bool { return size > done })]-done, r.healthy()-r.MinHealthy
	for _, name := range waiting {
		cost := 0
		if r.reports[name].Healthy {
			cost = 1
		}
		if len(batch) < size && spare >= cost {
			batch, spare = append(batch, name), spare-cost
		}
	}
	return batch
}

// goBack halts at a failure, since a way back that breaks one host would break them all.
func (r round) goBack() {
	done := r.at(api.StepTakenBack)
	if failure := r.failure(); failure != nil {
		stop(r.Rollout, failure, true)
		return
	}
	if r.isBusy(done) {
		return
	}
	waiting := r.at(api.StepActivated)
	r.Batch = nil
	switch {
	case len(done) == len(r.Hosts):
		r.Phase, r.Finished, r.Paused = api.TakenBack, r.now, false
		r.state.undo(cmp.Or(r.Undoes, r.ID), r.Jars)
		r.noteWithdrawn()
	case r.Paused || len(waiting) == 0:
	default:
		r.Batch = r.nextBatch(waiting, len(done))
		if r.Batch == nil { // nothing stops the way back
			r.Batch = waiting[:1]
		}
	}
}

// noteWithdrawn spares a jar that a host still has after going back, since the fleet did not bring it there.
func (r round) noteWithdrawn() {
	for i, undone := range r.state.Undone {
		wentOut := i == len(r.state.Undone)-1 && (r.Undoes != "" || len(r.Asked) > 0)
		for j, jar := range undone.Jars {
			holds := func(name string) bool {
				return slices.ContainsFunc(r.reports[name].Jars, func(held api.FleetJar) bool { return held.SHA256 == jar.SHA256 })
			}
			// Reports do not list the platform's jars.
			if (wentOut || jar.Withdrawn) && hasKey(r.Jars, jar) && len(r.Hosts) > 0 && jar.SHA256 != "" && jar.Layer != release.Platform {
				undone.Jars[j].Withdrawn = !slices.ContainsFunc(r.Hosts, holds)
			}
		}
	}
}

func names(hosts []string) string {
	if len(hosts) > 5 {
		return fmt.Sprintf("%s and %d more", strings.Join(hosts[:5], ", "), len(hosts)-5)
	}
	return strings.Join(hosts, ", ")
}

// describe says in one sentence where a rollout stands.
func describe(r *api.Rollout) string {
	what := cmp.Or(r.Undoes, r.ID)
	sentence := map[api.Phase]string{
		api.Preparing:  fmt.Sprintf("%s is being prepared on %d hosts", what, len(r.Hosts)),
		api.Activating: fmt.Sprintf("%s has been sent to %d of %d hosts", what, len(r.Asked), len(r.Hosts)),
		api.TakingBack: what + " is being taken back",
		api.Succeeded:  fmt.Sprintf("%s is active on %d hosts", what, len(r.Hosts)),
		api.TakenBack:  what + " is taken back",
		api.GivenUp:    what + " was left as it stood, on some hosts and not on others",
	}[r.Phase]
	if r.Phase == api.TakenBack && r.Undoes == "" && len(r.Asked) == 0 {
		sentence = what + " was activated nowhere"
	}
	switch {
	case r.Halted:
		sentence += ", and is halted"
	case r.Paused:
		sentence += ", and is paused"
	case len(r.Awaiting) > 0:
		sentence += ", and awaits approval on " + names(r.Awaiting)
	case len(r.Batch) > 0:
		sentence += "; it is the turn of " + names(r.Batch)
	}
	if len(r.Away) > 0 {
		sentence += " (silent, and to catch up: " + names(r.Away) + ")"
	}
	if r.Failure != nil {
		sentence += ". " + r.Failure.Message
	}
	return sentence
}
