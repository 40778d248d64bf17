package main

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/text"
)

// fleetTimeout outlasts an election in NATS, or a restart of the daemon that is asked.
const fleetTimeout = time.Minute

func printRollout(p *printer, r api.Rollout) {
	p.findings(r.LeftOut)
	p.line("%s: %s", r.App, r.Message)
}

// awaitRollout tells each change on standard error, until the rollout ends, needs a person or has no host left.
func (c *cli) awaitRollout(r api.Rollout) (api.Rollout, error) {
	lastAnswer := time.Now()
	lastAttended := lastAnswer
	var printed string
	for r.Open() && !r.Held() {
		if r.Message != printed && !c.json {
			printed = r.Message
			fmt.Fprintln(os.Stderr, " ", text.Escape(printed, "\n\t"))
		}
		next, err := call(c, api.FleetRollout, api.RolloutInput{AppInput: api.AppInput{App: r.App}, After: r.Revision, ID: r.ID})
		switch {
		case err == nil && next.ID == r.ID && !next.Open():
			return next, nil
		case err == nil && next.ID != r.ID && next.Revision > r.Revision:
			return r, fault.New(codes.LeftRunning, "%s has ended unseen, and %s has begun", r.ID, next.ID).
				WithHint("`oodrel fleet status` shows what the hosts have")
		case err == nil && next.Unattended() && time.Since(lastAttended) > fleetTimeout:
			return r, fault.New(codes.LeftRunning, "%s", next.Message).
				WithHint("see that their daemons run and reach NATS; the rollout then goes on by itself, and `oodrel fleet follow` waits for it")
		case err == nil && next.Revision >= r.Revision:
			r = next
			lastAnswer = time.Now()
			if !r.Unattended() {
				lastAttended = lastAnswer
			}
		case time.Since(lastAnswer) > fleetTimeout || (err != nil && fault.From(err).Exit == fault.Refused):
			return r, fault.New(codes.LeftRunning, "%s can no longer be followed: %w", r.ID, err).
				WithHint("it goes on by itself; `oodrel fleet follow` waits for it, on any host")
		default:
			lastAttended = time.Now() // no host can report while NATS is away
			time.Sleep(pollInterval)
		}
	}
	return r, nil
}

// rolloutResult adds what only the client knows: what its coordinates were resolved to.
type rolloutResult struct {
	api.Rollout
	Findings []fault.Finding `json:"findings,omitempty"`
}

func printRolloutResult(p *printer, result rolloutResult) {
	p.findings(result.Findings)
	printRollout(p, result.Rollout)
}

func (c *cli) followRollout(r api.Rollout, err error, detach bool, findings ...fault.Finding) error {
	if err == nil && !detach {
		r, err = c.awaitRollout(r)
	}
	if err := cmp.Or(err, r.Err()); err != nil {
		return err
	}
	if err := show(c, rolloutResult{r, findings}, printRolloutResult); err != nil || !r.Open() {
		return err
	}
	return exitWith(fault.Pending)
}

// abortRollout succeeds where the rollout itself ends as a failure.
func (c *cli) abortRollout(detach bool) error {
	r, err := call(c, api.FleetAbort, c.appInput())
	if err == nil && !detach {
		r, err = c.awaitRollout(r)
	}
	if !r.Open() {
		r.Failure = nil
	}
	return c.followRollout(r, err, true)
}
