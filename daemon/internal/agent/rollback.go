package agent

import (
	"cmp"
	"slices"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/release/gate"
)

// Rollback goes back one release, to a named release, or one version of one jar.
func (a *Agent) Rollback(caller Caller, in api.RollbackInput) (release.Operation, error) {
	if in.Release != "" && in.Jar != "" {
		return release.Operation{}, api.BadRequest("a rollback takes a release or a jar, not both").WithHint("leave one out")
	}
	if app, err := a.app(caller, in.App); err == nil && in.Release+in.Jar == "" {
		if decides, err := app.endsWatch(caller, in); err != nil {
			return release.Operation{}, err
		} else if decides {
			return a.decide(caller, in.Change, release.ActionRollback)
		}
	}
	return a.submit(order{
		caller: caller, action: release.ActionRollback, change: in.Change, override: in.Override, particulars: []string{in.Release, in.Jar},
		plan: func(j *job) (plan, error) {
			status, err := j.status()
			switch {
			case err != nil:
				return plan{}, err
			case in.Jar != "":
				return j.planJarRollback(status, in.Jar)
			case in.Release != "":
				return j.planRollback(status, in.Release, true)
			case j.undone != nil && j.undone.Action != release.ActionRollback && j.undone.Release != status.Active.ID && status.Active.ID != "":
				// The operator wants to be rid of the release that was in place a moment ago, not of this one.
				return alreadySo("the unfinished %s of %s was undone, so %s is active again; roll back once more to go further", j.undone.Action, j.undone.Release, status.Active.ID)
			case status.Previous.ID == "":
				return plan{}, fault.New(fault.Refused, "nothing_earlier", "there is nothing earlier to roll back to").
					WithHint("`%s` shows the releases that are kept; `%s` picks one", j.command("list"), j.command("activate ID"))
			}
			return j.planStepBack(status)
		},
	})
}

// endsWatch reports a rollback that aborts a canary or a bake, or repeats one that did.
// Nobody should have to wait that out to be rid of its release.
func (a *app) endsWatch(caller Caller, in api.RollbackInput) (bool, error) {
	// This comes first: a twin that has ended the watch by now has recorded its key.
	pending := a.watched()
	if caller.Key != "" {
		if _, decided, err := a.DecisionByKey(caller.Principal(), caller.Key); err != nil || decided {
			return decided, err
		}
		if earlier, err := a.RecordByKey(caller.Principal(), caller.Key); err != nil || earlier != nil {
			return false, err
		}
	}
	return pending != nil && a.locked() && (!pending.Intent.Watch.Final || slices.Contains(in.Allow, api.AllowIrreversible)), nil
}

// planStepBack goes to the previous release, less the jars that have been withdrawn from it since.
func (j *job) planStepBack(status release.Status) (plan, error) {
	previous := status.Previous
	files, err := j.app.Manifest(previous)
	if err != nil {
		return plan{}, err
	}
	activeFiles, err := j.app.Manifest(status.Active)
	if err != nil { // there is nothing to take a jar from
		return j.planRollback(status, previous.ID, false)
	}
	manifest, out, err := j.app.KeepOut(files, activeFiles, nil, j.wantsBack)
	if err != nil {
		return plan{}, err
	}
	if len(out) == 0 || manifest.Content() == status.Active.Content {
		return j.planRollback(status, previous.ID, false)
	}
	for _, file := range out {
		j.note(fault.Finding{
			Code: "kept_out", Severity: fault.SeverityInfo, Path: file.Path, Message: previous.ID + " has " + file.Name() + ", which was rolled back and stays out",
		})
	}
	if same, found, err := j.app.OnWayBackAs(manifest.Content()); err != nil {
		return plan{}, err
	} else if found {
		return j.planRollback(status, same.ID, false)
	}
	took := &release.TookBack{Jar: cmp.Or(out[0].Artifact, out[0].Path), From: status.Active.ID, SHA256: out[0].SHA256}
	return j.planRetreat(status, previous, release.Retreat{Manifest: manifest, TookBack: took, InPlaceOf: previous.ID})
}

func (j *job) planRollback(status release.Status, id string, named bool) (plan, error) {
	target, manifest, err := j.app.Release(id)
	if err != nil {
		return plan{}, err
	}
	if !target.WentLive {
		return plan{}, fault.New(fault.Refused, "never_live", "%s has never been live, so going to it is no rollback", id).
			WithHint("`%s` puts it into service", j.command("activate "+id))
	}
	retreats, err := j.app.OnWayBack(id)
	if err != nil {
		return plan{}, err
	}
	return j.planMove(status, move{target: target, manifest: manifest, back: true, retreats: retreats, named: named})
}

// planJarRollback makes a new release, so that the other teams' jars stay as they are.
func (j *job) planJarRollback(status release.Status, jar string) (plan, error) {
	retreat, err := j.app.TakeBack(jar)
	if err != nil {
		return plan{}, err
	}
	source, _, err := j.app.Find(retreat.TookBack.From)
	if err == nil {
		err = j.checkBarrier(status.Active, source)
	}
	if err != nil {
		return plan{}, err
	}
	return j.planRetreat(status, status.Active, retreat)
}

func (j *job) planRetreat(status release.Status, base release.Info, retreat release.Retreat) (plan, error) {
	baseFiles, err := j.app.Manifest(base)
	if err != nil {
		return plan{}, err
	}
	d := &draft{manifest: retreat.Manifest}
	if d.info, err = j.newRelease("", base); err != nil {
		return plan{}, err
	}
	// Going back is a downgrade and may shrink the domain; only what would not run stands in its way.
	d.info.TookBack, d.judged = retreat.TookBack, new(j.app.gateInput(baseFiles, d.manifest, nil))
	d.judged.Settings = d.judged.Only(gate.Linkage)
	return j.planMove(status, move{target: d.info, manifest: d.manifest, draft: d, retreats: true, inPlaceOf: retreat.InPlaceOf})
}
