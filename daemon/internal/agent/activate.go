package agent

import (
	"oodrel/daemon/api"
	"oodrel/daemon/config"
	runner "oodrel/daemon/internal/jvm"
	"oodrel/internal/fault"
	"oodrel/release"
)

// move is a change of the active release: an activation, a deploy or a rollback.
type move struct {
	target   release.Info
	manifest release.Manifest
	// draft is set if the target must be stored first.
	draft *draft
	// whole is set for a request that sent a whole tree.
	whole bool
	// removed holds the names that the request gave to --remove.
	removed []string
	// from is set for a deploy, and named for a request that gave the target's id.
	from  sender
	named bool
	// back is set for a rollback to an earlier release.
	back bool
	// retreats is set for a rollback that does not go forward again, to a release that was itself rolled back.
	retreats    bool
	withdrawing release.Withdrawing
	// inPlaceOf and replaces go into the record of its success.
	inPlaceOf string
	replaces  []string
	// final is set if a failure must not lead back to the active release.
	final bool
	// newOptions is set if the JVM's options change along with the jars, so that a failure cannot be laid at theirs.
	newOptions bool
	// way is the strategy that this move takes.
	way        config.Strategy
	tracked    *release.Tracked
	undrainErr error
}

// Activate puts a stored release into service.
func (a *Agent) Activate(caller Caller, in api.ActivateInput) (release.Operation, error) {
	return a.submit(activation(caller, in))
}

// AskForApproval opens the request that an activation would, and in no case activates.
func (a *Agent) AskForApproval(caller Caller, in api.ActivateInput) error {
	o := activation(caller, in)
	planActivation := o.plan
	o.plan = func(j *job) (plan, error) {
		if planned, err := planActivation(j); err != nil || planned.asks {
			return planned, err
		}
		return alreadySo("%s needs no further approval", in.Release)
	}
	_, err := a.submit(o)
	return err
}

func activation(caller Caller, in api.ActivateInput) order {
	return order{
		caller: caller, action: release.ActionActivate, change: in.Change, particulars: in.Release, override: in.Override, trial: in.Trial,
		plan: func(j *job) (plan, error) {
			status, err := j.status()
			if err != nil {
				return plan{}, err
			}
			target, manifest, err := j.app.Release(in.Release)
			if err != nil {
				return plan{}, err
			}
			return j.planMove(status, move{target: target, manifest: manifest, whole: target.Base == "", named: true})
		},
	}
}

// planMove holds every check that can refuse a move before anything changes.
func (j *job) planMove(status release.Status, m move) (plan, error) {
	// An unreadable manifest of the active release must not bar the way out of it. Then every file
	// counts as changed, which only a limited token is refused for.
	activeFiles, _ := j.app.Manifest(status.Active)
	changes := release.Diff(activeFiles, m.manifest)
	j.aim(m.target.ID, changes)
	if err := j.caller.mayChange(changes); err != nil {
		return plan{}, err
	}
	if err := j.checkFreeze(status, m); err != nil {
		return plan{}, err
	}
	if err := j.checkBase(status.Active, m, changes); err != nil {
		return plan{}, err
	}
	if err := j.checkBarrier(status.Active, m.target); err != nil {
		return plan{}, err
	}
	if err := j.checkPutBack(status.Active, &m, changes); err != nil {
		return plan{}, err
	}
	linked, err := j.checkHome(status)
	if err != nil {
		return plan{}, err
	}
	if err := j.checkObjects(m); err != nil {
		return plan{}, err
	}
	if !m.retreats { // the way back is trusted as it was then
		if err := j.checkSignatures(changes, m.draft); err != nil {
			return plan{}, err
		}
	}
	if err := j.passGate(m.draft); err != nil {
		return plan{}, err
	}
	if err := j.passGateAgain(status.Active, activeFiles, m); err != nil {
		return plan{}, err
	}
	if m.final, err = j.isFinal(status.Active, m.target); err != nil {
		return plan{}, err
	} else if m.final {
		j.noteFinal(m.target.ID)
	}
	var running runner.Process
	if j.app.config.Strategy != config.Swap {
		running, err = j.checkStart()
	} else if j.app.config.Balancer != nil {
		err = j.app.hooks().Check()
	}
	if err != nil {
		return plan{}, err
	}
	if m.target.ID == status.Active.ID && linked && j.inService(status.Active, m.manifest, running) {
		if err := j.confirmActive(status); err != nil {
			return plan{}, err
		}
		if m.draft == nil {
			return alreadySo("%s is active already", m.target.ID)
		}
		return plan{summary: "change nothing: " + m.target.ID + " is active and has this content", run: func() error {
			if _, err := j.store(m.draft); err != nil {
				return err
			}
			return j.finish(ending{outcome: release.OutcomeUnchanged, message: m.target.ID + " is active already, with this content"})
		}}, nil
	}
	if j.session == nil {
		j.noteHandEdits(status.Active, m.target)
	}
	if m.back {
		j.note(j.agent.configDrift(j.app, m.target, "a rollback changes jars only; put the file back if "+m.target.ID+" needs it")...)
	}
	if m.way, err = j.chooseWay(m, running); err != nil {
		return plan{}, err
	}
	if instead, err := j.planApproval(m, changes); err != nil || instead.run != nil {
		return instead, err
	}
	intent := j.intentOf(m.way, j.app.shouldServe(status, running))
	return plan{
		summary: "make " + m.target.ID + " active by " + string(m.way),
		run:     func() error { return j.runMove(status.Active, m, intent, running) },
	}, nil
}

// noteHandEdits warns that a hotfix which somebody copied into the live tree is about to go out of service.
func (j *job) noteHandEdits(active, target release.Info) {
	manifest, _ := j.app.Manifest(active) // `verify` reports one that is damaged
	if manifest == nil || target.ID == active.ID {
		return
	}
	for _, finding := range j.app.InspectTree(active, manifest) {
		finding.Severity, finding.Hint = fault.SeverityWarning, "that change is not carried over to another release; if it is wanted, deploy it"
		j.note(finding)
	}
}

// checkBase refuses a release that would undo what somebody else shipped after it was prepared.
func (j *job) checkBase(active release.Info, m move, changes []release.Change) error {
	if active.ID == "" || active.ID == m.target.ID || m.whole || m.retreats || m.target.WentLive || j.allows(api.AllowStaleBase) {
		return nil
	}
	if descends, err := j.app.Descends(m.target.Base, active.ID); err != nil || descends {
		return err
	}
	refusal := fault.New(fault.Refused, "stale_base", "%s was prepared from %s, but %s (by %s) is active now, and what was shipped or taken back since would be undone",
		m.target.ID, m.target.Base, active.ID, active.Actor).
		WithHint("send your jars again under a new id with `%s`, which builds on %s; or override with --allow %s", j.command("deploy --biz JAR"), active.ID, api.AllowStaleBase)
	for _, change := range changes {
		path := change.Files()[0].Path
		refusal = refusal.WithFindings(fault.Finding{Code: "would_change", Severity: fault.SeverityInfo, Path: path, Message: path + " would be " + string(change.Kind)})
	}
	return refusal
}

// checkHome refuses while anything else stands where the links belong: a flip would only pretend.
// It reports whether both links are in place.
func (j *job) checkHome(status release.Status) (linked bool, err error) {
	replaced, absent, err := j.app.InspectHome()
	switch {
	case err != nil || len(replaced) == 0:
		return len(absent) == 0, err
	case status.Active.ID == "":
		return false, fault.New(fault.Refused, "not_adopted", "%s exists, and oodrel does not manage it yet", replaced[0].Path).
			WithHint("`%s` takes the present files in as the first release", j.agent.adoptCommand(j.app))
	}
	return false, fault.New(fault.Refused, replaced[0].Code, "%s", replaced[0].Message).WithHint("%s", replaced[0].Hint).WithFindings(replaced[1:]...)
}

// checkObjects refuses to put a release into service that could not be rebuilt. A rollback only
// needs its tree, so it goes ahead.
func (j *job) checkObjects(m move) error {
	if j.snapshot().Action == release.ActionRollback {
		return nil
	}
	var intake *release.Intake
	if m.draft != nil {
		intake = m.draft.intake
	}
	damaged := j.app.InspectObjects(m.manifest, intake)
	if len(damaged) == 0 {
		return nil
	}
	return fault.New(fault.Refused, damaged[0].Code, "%s", damaged[0].Message).WithHint("%s", damaged[0].Hint).WithFindings(damaged[1:]...)
}

// checkStart refuses a start that is bound to fail, and returns what runs now.
func (j *job) checkStart() (runner.Process, error) {
	running, err := j.app.runner.Find()
	if err == nil {
		err = j.app.runner.Check(running)
	}
	if err == nil {
		err = j.app.hooks().Check()
	}
	return running, err
}

// inService reports whether activating the active release again would change nothing.
func (j *job) inService(active release.Info, manifest release.Manifest, running runner.Process) bool {
	if len(j.app.InspectPointer(active)) > 0 || len(j.app.InspectTree(active, manifest)) > 0 {
		return false
	}
	return j.app.config.Strategy == config.Swap || (running.PID != 0 && len(j.agent.look(j.app, active, manifest, running, "").Mismatches()) == 0)
}

// shouldServe says whether the application must run again if an operation fails.
func (a *app) shouldServe(status release.Status, running runner.Process) bool {
	return status.Active.ID != "" && (running.PID != 0 || status.Wanted)
}
