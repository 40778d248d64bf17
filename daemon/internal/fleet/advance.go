package fleet

import (
	"cmp"
	"slices"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// decision moves a rollout on. It changes nothing but the state.
type decision struct {
	round
	state  *state
	limits config.Canary
	now    time.Time
}

func advance(s *state, reports []api.FleetHost, limits config.Canary, now time.Time) {
	if !s.Rollout.Open() || s.Rollout.Halted {
		return
	}
	d := decision{newRound(s.Rollout, reports), s, limits, now}
	if d.Phase == api.TakingBack {
		d.goBack()
	} else if failure := d.goForward(); failure != nil {
		failed := d.live.at(api.StepFailed).names()
		d.Failed = failed[:min(len(failed), 20)]
		stop(d.Rollout, failure, d.Keep)
		advance(s, reports, limits, now)
		return
	}
	if !d.Open() {
		d.Message = d.describe()
	}
}

// stop ends the way forward. Hosts then report anew, so that no earlier word of theirs counts.
func stop(r *api.Rollout, failure *fault.Error, halt bool) {
	r.Failure, r.Halted, r.Paused, r.Awaiting = failure, halt, false, nil
	if !halt {
		r.Phase, r.Through = api.TakingBack, ""
		r.Attempt++
	}
}

// failure tolerates no refusal, and on the way forward nothing until one host has shown that the release runs.
func (d decision) failure() *fault.Error {
	failed := d.live.at(api.StepFailed)
	tolerated, _ := countOf(d.MaxFailures, len(d.live), roundDown)
	refused := failed.where(func(host entrant) bool { return host.Error == nil || host.Error.Exit == fault.Refused })
	if len(refused) > 0 || (d.Phase != api.TakingBack && len(d.live.at(api.StepActivated)) == 0) {
		tolerated = 0
	}
	if len(failed) > tolerated {
		first := append(refused, failed...)[0]
		cause := cmp.Or(first.Error, &fault.Error{})
		return fault.New(cause.Code, "%s: %s", failed, cause.Message).
			WithExit(cause.Exit).WithHint("on %s: %s", first.Name, cause.Hint).WithFindings(cause.Findings...)
	}
	// One host can die of anything. Several that die of their turn point at the release.
	lost := d.away.at(api.StepActivating, api.StepActivated)
	if d.Phase != api.TakingBack && (len(lost) > max(1, d.Reached/10, tolerated) || len(d.live) == 0) {
		return fault.New(codes.HostsLost, "too many hosts have fallen silent: %s", d.away).WithHint("look at those hosts")
	}
	return nil
}

// settled reports that every host has answered, and that none is changing or waits for an approver.
func (d decision) settled() bool {
	if len(d.live.at("")) > 0 {
		return false
	}
	awaiting := d.awaited().names()
	d.Awaiting = awaiting[:min(len(awaiting), 5)]
	return len(awaiting) == 0 && len(d.batch()) == 0
}

func (d decision) goForward() *fault.Error {
	if failure := d.failure(); failure != nil {
		return failure
	}
	if failure := d.disagreement(); failure != nil || !d.settled() {
		return failure
	}
	if d.Phase == api.Preparing && !d.published() {
		return nil
	}
	d.Phase = api.Activating
	waiting, done := d.live.at(api.StepPrepared), d.live.at(api.StepActivated)
	if passed, failure := d.compare(done); !passed {
		return failure
	}
	switch {
	case len(waiting) == 0 && len(d.live.at(api.StepActivated, api.StepUnchanged)) == 0:
		return fault.New(codes.NoHosts, "the application is stopped on %s", d.live).WithHint("start it on one host at least")
	case len(waiting) == 0:
		d.succeed()
	case d.Paused:
	case d.freeze() != nil:
		return d.freeze()
	default:
		// Hosts that had the release already, or that have gone, prove nothing of it.
		batch := d.nextBatch(waiting, len(done))
		if len(batch) == 0 {
			return tooFewHealthy(d.MinHealthy, d.healthy())
		}
		d.Through, d.Reached = batch[len(batch)-1].place, d.Reached+len(batch)
	}
	return nil
}

// succeed adds no release that all wanted already, since a rollback would then do nothing.
func (d decision) succeed() {
	for _, next := range append(d.state.ByHand, releaseOf(d.Rollout)) {
		if !d.state.Releases.gives(next) {
			d.state.Releases = d.state.Releases.with(next)
		}
	}
	d.Failure, d.state.Shipped = nil, nil
	d.state.finish(api.Succeeded, d.now)
}

func releaseOf(r *api.Rollout) fleetRelease {
	return fleetRelease{ID: r.ID, Select: r.Select, Content: r.Content, Bake: r.Bake, Irreversible: r.Irreversible}
}

func tooFewHealthy(wanted, healthy int) *fault.Error {
	return fault.New(codes.MinHealthy, "%d hosts must stay healthy while another changes, and %d are now", wanted, healthy).
		WithHint("mend the others, or lower --min-healthy")
}

// nextBatch is the rest of the present wave, or as much of it as leaves enough hosts healthy.
func (d decision) nextBatch(waiting entrants, done int) (batch entrants) {
	sizes, label, _ := waveSizes(d.Waves, done+len(waiting)) // they were checked when it began
	size, spare := sizes[slices.IndexFunc(sizes, func(size int) bool { return size > done })]-done, d.healthy()-d.MinHealthy
	for _, host := range waiting[:size] {
		if host.Healthy {
			spare--
		}
		if spare < 0 || host.labels[label] != waiting[0].labels[label] {
			break
		}
		batch = append(batch, host)
	}
	return batch
}

// goBack halts at a failure, since a way back that breaks one host would break them all.
func (d decision) goBack() {
	if failure := d.failure(); failure != nil {
		stop(d.Rollout, failure, true)
		return
	}
	waiting := d.live.at(api.StepPrepared)
	switch {
	case !d.settled():
	case len(waiting) == 0:
		if d.Undoes != "" {
			d.state.Releases, d.state.Shipped, d.Failure = d.state.Next, withoutUndone(d.state.Shipped, d.Rollout), nil
		}
		d.state.finish(api.TakenBack, d.now)
	case !d.Paused:
		batch := d.nextBatch(waiting, len(d.live.at(api.StepTakenBack).where(d.hasTurn)))
		d.Through = waiting[max(len(batch), 1)-1].place // nothing stops the way back
	}
}
