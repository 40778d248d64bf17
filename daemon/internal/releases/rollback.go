package releases

import (
	"cmp"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/draft"
	"oodrel/daemon/internal/releases/policy"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/release/gate"
)

// Rollback goes back one release, to a named release, or one version of one jar.
func (s *Service) Rollback(caller auth.Caller, in api.RollbackInput) (release.Operation, error) {
	if in.Release != "" && in.Jar != "" {
		return release.Operation{}, api.BadRequest("a rollback takes a release or a jar, not both").WithHint("leave one out")
	}
	if app, err := s.apps.Find(caller, in.App); err == nil && in.Release+in.Jar == "" {
		switch decides, err := endsWatch(app, caller, in); {
		case err != nil:
			return release.Operation{}, err
		case decides:
			return s.decide(caller, in.Change, release.ActionRollback)
		}
	}
	return s.submit(request{
		caller: caller, action: release.ActionRollback, change: in.Change, override: in.Override, particulars: []string{in.Release, in.Jar},
		plan: func(op *operation) (apps.Plan, error) { return planRollback(op, in) },
	})
}

// endsWatch reports a rollback that aborts a canary or a bake, or repeats one that did.
// Nobody should have to wait that out to be rid of its release.
func endsWatch(app *apps.App, caller auth.Caller, in api.RollbackInput) (bool, error) {
	// This comes first: a twin that has ended the watch by now has recorded its key.
	pending := app.Watched()
	if record, decision, err := firstUse(app, caller); err != nil || record != nil || decision != nil {
		return decision != nil, err
	}
	return pending != nil && app.Locked() && (!pending.Intent.Watch.Final || in.Allows(api.AllowIrreversible)), nil
}

func planRollback(op *operation, in api.RollbackInput) (apps.Plan, error) {
	active, killed := op.Status.Active.ID, op.recovery.Killed
	switch {
	case in.Jar != "":
		return planJarRollback(op.Operation, in.Jar)
	case in.Release != "":
		return planReturn(op.Operation, in.Release, true)
	case op.recovery.Exposed && killed.Action != release.ActionRollback && killed.Release != active && active != "":
		// The operator wants to be rid of the release that was in place a moment ago, not of this one.
		return apps.AlreadySo("the unfinished %s of %s was undone, so %s is active again; roll back once more to go further", killed.Action, killed.Release, active)
	case op.Status.Previous.ID == "":
		return apps.Plan{}, fault.New(codes.NothingEarlier, "there is nothing earlier to roll back to").
			WithHint("`%s` shows the releases that are kept; `%s` picks one", op.Command("list"), op.Command("activate ID"))
	}
	return planStepBack(op.Operation)
}

// planStepBack goes to the previous release, less the jars that have been withdrawn from it since.
func planStepBack(op *apps.Operation) (apps.Plan, error) {
	previous := op.Status.Previous
	files, err := op.App.Manifest(previous)
	if err != nil {
		return apps.Plan{}, err
	}
	activeFiles, err := op.App.Manifest(op.Status.Active)
	if err != nil { // there is nothing to take a jar from
		return planReturn(op, previous.ID, false)
	}
	manifest, out, err := op.App.KeepOut(files, activeFiles, nil, func(file release.File) bool { return policy.WantsBack(op.Override, file) })
	if err != nil {
		return apps.Plan{}, err
	}
	if len(out) == 0 || manifest.Content() == op.Status.Active.Content {
		return planReturn(op, previous.ID, false)
	}
	for _, file := range out {
		op.Note(fault.Finding{
			Code: codes.KeptOut, Severity: fault.SeverityInfo, Path: file.Path,
			Message: previous.ID + " has " + file.Name() + ", which was rolled back and stays out",
		})
	}
	switch same, found, err := op.App.OnWayBackAs(manifest.Content()); {
	case err != nil:
		return apps.Plan{}, err
	case found:
		return planReturn(op, same.ID, false)
	}
	took := &release.TookBack{Jar: cmp.Or(out[0].Artifact, out[0].Path), From: op.Status.Active.ID, SHA256: out[0].SHA256}
	return planRetreat(op, previous, release.Retreat{Manifest: manifest, TookBack: took, InPlaceOf: previous.ID})
}

// planReturn goes to a release that has been live.
func planReturn(op *apps.Operation, id string, named bool) (apps.Plan, error) {
	target, err := op.App.Load(id)
	if err != nil {
		return apps.Plan{}, err
	}
	if !target.WentLive {
		return apps.Plan{}, fault.New(codes.NeverLive, "%s has never been live, so going to it is no rollback", id).
			WithHint("`%s` puts it into service", op.Command("activate "+id))
	}
	retreats, err := op.App.OnWayBack(id)
	if err != nil {
		return apps.Plan{}, err
	}
	return planActivation(op, policy.Move{Target: target, Retreats: retreats, Named: named}, release.Live{Back: true})
}

// planJarRollback makes a new release, so that the other teams' jars stay as they are.
func planJarRollback(op *apps.Operation, jar string) (apps.Plan, error) {
	retreat, err := op.App.TakeBack(jar)
	if err != nil {
		return apps.Plan{}, err
	}
	source, _, err := op.App.Find(retreat.TookBack.From)
	if err == nil {
		err = policy.CheckCrossing(op.App, op.Override, op.Status.Active, source)
	}
	if err != nil {
		return apps.Plan{}, err
	}
	return planRetreat(op, op.Status.Active, retreat)
}

func planRetreat(op *apps.Operation, base release.Info, retreat release.Retreat) (apps.Plan, error) {
	baseFiles, err := op.App.Manifest(base)
	if err != nil {
		return apps.Plan{}, err
	}
	info, err := draft.NewInfo(op, "", base)
	if err != nil {
		return apps.Plan{}, err
	}
	info.TookBack = retreat.TookBack
	judged := op.App.GateInput(baseFiles, retreat.Manifest, op.App.Open)
	// Going back is a downgrade and may shrink the domain; only what would not run stands in its way.
	judged.Settings = judged.Only(gate.Linkage)
	d := &draft.Draft{Release: apps.Release{Info: info, Manifest: retreat.Manifest}, Judged: &judged}
	return planActivation(op, policy.Move{Target: d.Release, Draft: d, Retreats: true}, release.Live{InPlaceOf: retreat.InPlaceOf})
}
