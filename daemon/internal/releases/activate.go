package releases

import (
	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/activation"
	"oodrel/daemon/internal/releases/approval"
	"oodrel/daemon/internal/releases/policy"
	"oodrel/daemon/internal/releases/strategy"
	"oodrel/release"
)

// Activate puts a stored release into service.
func (s *Service) Activate(caller auth.Caller, in api.ActivateInput) (release.Operation, error) {
	return s.submit(activating(caller, in))
}

// Ship puts the approved changes of a release into service, on top of what is active now.
func (s *Service) Ship(caller auth.Caller, in api.ShipInput) (release.Operation, error) {
	return s.submit(request{
		caller: caller, action: release.ActionActivate, change: in.Change, particulars: []string{"ship", in.Release}, override: in.Override, trial: in.Trial,
		plan: func(op *operation) (apps.Plan, error) {
			move, err := approval.Shipment(op.Operation, in.Release)
			if err != nil {
				return apps.Plan{}, err
			}
			return planActivation(op.Operation, move, release.Live{})
		},
	})
}

// AskForApproval opens the request that an activation would, and in no case activates.
func (s *Service) AskForApproval(caller auth.Caller, in api.ActivateInput) error {
	r := activating(caller, in)
	r.plan = func(op *operation) (apps.Plan, error) {
		if plan, err := activating(caller, in).plan(op); err != nil || plan.Asks {
			return plan, err
		}
		return apps.AlreadySo("%s needs no further approval", in.Release)
	}
	_, err := s.submit(r)
	return err
}

func activating(caller auth.Caller, in api.ActivateInput) request {
	return request{
		caller: caller, action: release.ActionActivate, change: in.Change, particulars: in.Release, override: in.Override, trial: in.Trial,
		plan: func(op *operation) (apps.Plan, error) {
			target, err := op.App.Load(in.Release)
			if err != nil {
				return apps.Plan{}, err
			}
			return planActivation(op.Operation, policy.Move{Target: target, Whole: target.Base == "", Named: true}, release.Live{})
		},
	}
}

// planActivation is where a deploy, an activation and a rollback meet: ask the policy, choose the
// strategy, see to approval. live says what a rollback does to the way back.
func planActivation(op *apps.Operation, move policy.Move, live release.Live) (apps.Plan, error) {
	// An unreadable manifest of the active release must not bar the way out of it. Then every file
	// counts as changed, which only a limited token is refused for.
	activeFiles, _ := op.App.Manifest(op.Status.Active)
	proposal, err := policy.Propose(op, move, activeFiles)
	op.Aim(move.Target.ID, proposal.Changes)
	if err != nil {
		return apps.Plan{}, err
	}
	if err := policy.Activating.Check(proposal); err != nil {
		return apps.Plan{}, err
	}
	change, err := changeOf(op, proposal)
	if err != nil {
		return apps.Plan{}, err
	}
	if inService(change) {
		return planNoChange(op, move)
	}
	noteSideEffects(op, move.Target.Info, live.Back)
	chosen, err := strategy.Choose(change)
	if err != nil {
		return apps.Plan{}, err
	}
	if !move.Retreats {
		if instead, err := approval.Plan(op, move.Target.Info, move.Draft, proposal.Changes); err != nil || instead.Asks {
			return instead, err
		}
	}
	shouldServe := op.Status.Active.ID != "" && (change.Running.PID != 0 || op.Status.Wanted)
	change.Intent = strategy.IntentOf(chosen, op.App, shouldServe)
	r := activation.Request{Change: change, Draft: move.Draft, Retreats: move.Retreats, Live: live}
	if op.Snapshot().Approval != nil {
		r.Recheck = func() error { return approval.CheckStands(op) }
	}
	r.Live.Replaces, r.Withdrawing = policy.Departures(proposal)
	return apps.Plan{Summary: "make " + move.Target.ID + " active by " + string(chosen), Run: func() error { return activation.Run(r) }}, nil
}

// changeOf refuses a start that is bound to fail.
func changeOf(op *apps.Operation, proposal policy.Proposal) (change *strategy.Change, err error) {
	change = &strategy.Change{Operation: op, To: proposal.Target, Open: proposal.Draft.Opener(op.App)}
	if change.Final, err = policy.IsFinal(proposal); err != nil {
		return nil, err
	}
	if change.Final {
		policy.NoteFinal(proposal)
	}
	if !op.App.Config.Strategy.LeavesJVM() {
		change.Running, err = op.App.CheckStart()
	} else if op.App.Config.Balancer != nil {
		err = op.App.Hooks().Check()
	}
	return change, err
}

// inService reports whether the change is to the active release, and would change nothing.
func inService(c *strategy.Change) bool {
	active := apps.Release{Info: c.Status.Active, Manifest: c.To.Manifest}
	if c.To.ID != active.ID {
		return false
	}
	_, absent, _ := c.App.InspectHome() // the policy has read it
	if len(absent) > 0 || len(c.App.InspectPointer(active.Info)) > 0 || len(c.App.InspectTree(active.Info, active.Manifest)) > 0 {
		return false
	}
	return c.App.Config.Strategy.LeavesJVM() || (c.Running.PID != 0 && len(c.App.Look(active, c.Running, "").Mismatches()) == 0)
}

func planNoChange(op *apps.Operation, move policy.Move) (apps.Plan, error) {
	if move.Draft == nil {
		return apps.Plan{Summary: move.Target.ID + " is active already"}, confirmActive(op)
	}
	return apps.Plan{Summary: "change nothing: " + move.Target.ID + " is active and has this content", Run: func() error {
		if err := move.Draft.Store(op); err != nil {
			return err
		}
		return op.Unchanged("%s is active already, with this content", move.Target.ID)
	}}, confirmActive(op)
}

// confirmActive comes before an answer that nothing needs doing. A swap promises no JVM.
func confirmActive(op *apps.Operation) error {
	if op.App.Config.Strategy.LeavesJVM() {
		return nil
	}
	return strategy.ConfirmRunning(op, op.Status.Active)
}

func noteSideEffects(op *apps.Operation, target release.Info, back bool) {
	if op.Session == nil { // the activation itself does this aside
		activation.NoteHandEdits(op, target.ID)
	}
	if back {
		op.Note(op.App.ConfigDrift(target, "a rollback changes jars only; put the file back if "+target.ID+" needs it")...)
	}
}
