// Package activation changes which release serves, and brings the pointer and the JVM back in line
// with the journal after a failure or a crash. It refuses nothing: the policy has had its say.
package activation

import (
	"errors"
	"fmt"
	"syscall"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/daemon/internal/releases/draft"
	"oodrel/daemon/internal/releases/phase"
	"oodrel/daemon/internal/releases/strategy"
	"oodrel/release"
)

// Request is an activation, a deploy or a rollback that has passed the policy.
type Request struct {
	*strategy.Change
	// Draft is set if the release must be stored first.
	Draft *draft.Draft
	// Retreats is set for going back, which does not wait for a home that can be written.
	Retreats bool
	// Recheck, if set, can still refuse. Nothing is recorded between it and the intent, not even a vote.
	Recheck func() error
	// Live and Withdrawing go into the record of its success.
	Live        release.Live
	Withdrawing *release.Withdrawing
}

// activation is a request on its way through the phases.
type activation struct {
	Request
	earlier release.Info
	// newOptions is set if the JVM's options change along with the jars, so that a failure cannot be laid at theirs.
	newOptions bool
	lastWorked *keeper.Spec
	undrainErr error
	// routes are those from before the switch.
	routes      []string
	knowsRoutes bool
}

// Run is an activation from top to bottom.
func Run(request Request) error {
	a := &activation{Request: request, earlier: request.Status.Active}
	return a.run(
		a.store,         // build the tree; nothing that serves has changed
		a.stage,         // journal the intent: Staged
		a.switchOver,    // the strategy stops, flips, starts and proves, in its own order: Switched
		a.confirm,       // ask at the port that clients use, and go back into the balancer
		a.compareRoutes, // note those that came and went
		a.beginBake,     // if there is to be one, journal the release as active: Baking
		a.bake,          // watch it for that time: Done
		a.finish,        // let the earlier JVM go, and journal the outcome
	)
}

// run takes the steps in turn. What a failure leads to is in the table in outcomes.go.
func (a *activation) run(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			a.setRoutes(nil)
			return a.fail(err)
		}
	}
	return nil
}

func (a *activation) store() error {
	if err := draft.Ready(a.Operation, a.Draft, &a.To); err != nil {
		return err
	}
	place := a.PlaceJar
	if a.Retreats {
		place = a.TryToPlaceJar
	}
	err := place(a.To)
	if a.Retreats && errors.Is(err, syscall.ENOSPC) && a.Running.PID != 0 {
		strategy.StopFirst(a.Change, "the disk has room for the jar only once the one that runs has gone")
		err = nil
	}
	if err == nil && a.App.Kept != nil {
		err = a.App.Kept.CheckShippedOptions(a.App.Launch(a.To), a.Running)
	}
	if err != nil {
		a.App.Host.Untidy.Store(true)
		return err
	}
	// This overlaps the syncs that follow. It must come after the linking above, which would make it rehash.
	a.Aside.Go(func() { NoteHandEdits(a.Operation, a.To.ID) })
	return nil
}

func (a *activation) stage() error {
	if err := a.begin(); err != nil {
		return err
	}
	a.Phase.Advance(phase.Staged)
	a.Tracked = a.TrackConfig()
	a.lastWorked = lastWorked(a.App, a.Running)
	a.newOptions = a.lastWorked != nil && !a.Running.Adopted
	a.routes, a.knowsRoutes = a.earlierRoutes()
	return nil
}

func (a *activation) begin() error {
	begin := func() error { return a.Begin(a.Intent, release.Record{Prepared: a.Draft.Prepared()}) }
	if a.Recheck == nil {
		return begin()
	}
	return a.Session.Exclusively(func() error {
		if err := a.Recheck(); err != nil {
			a.App.Host.Untidy.Store(true)
			return err
		}
		return begin()
	})
}

func (a *activation) switchOver() error { return strategy.Of(a.Intent).Switch(a.Change) }

func (a *activation) confirm() error {
	if a.Intent.Proves() {
		if err := strategy.ConfirmServing(a.App, a.To.Info); err != nil {
			return err
		}
	}
	a.undrainErr = a.Undrain(a.To.Info) // the release is sound, so it stays, and finish reports this
	return nil
}

func (a *activation) finish() error {
	if err := strategy.Of(a.Intent).Commit(a.Change, 0); err != nil {
		return err
	}
	end := apps.Ending{Outcome: release.OutcomeSucceeded, Effects: a.liveRecord(), Message: a.describeSuccess()}
	if a.Intent.Proves() {
		end.Effects.Proven = a.To.ID
	}
	if a.undrainErr != nil {
		end.Outcome, end.Err = release.OutcomeFailed, fmt.Errorf("%s, but %w", end.Message, a.undrainErr)
	}
	err := a.Finish(end)
	a.Prunes = err == nil && a.Action() != release.ActionRollback
	return err
}

// liveRecord makes the release active. Until it is durable, recovery would undo the activation.
func (a *activation) liveRecord() release.Record {
	a.Live.Release = a.To.ID
	record := release.Record{Live: &a.Live, Tracked: a.Tracked, Withdrawing: a.Withdrawing}
	if a.Intent.Proves() {
		record.Wanted = new(true)
	}
	return record
}

func (a *activation) hasEarlier() bool { return a.earlier.ID != "" && a.earlier.ID != a.To.ID }
