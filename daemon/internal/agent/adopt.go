package agent

import (
	"cmp"
	"fmt"

	"oodrel/daemon/api"
	runner "oodrel/daemon/internal/jvm"
	"oodrel/internal/fault"
	"oodrel/internal/proc"
	"oodrel/release"
)

// adoption is an existing installation on its way to becoming a release.
type adoption struct {
	draft   *draft
	running runner.Process
	paths   *classPaths
	adopted release.Adopted
}

// Adopt makes a release of the real files in the home directory, and puts the links in their place.
// A running JVM is not disturbed: its paths lead to the same bytes afterwards.
func (a *Agent) Adopt(caller Caller, in api.AdoptInput) (release.Operation, error) {
	if err := cmp.Or(caller.requireWholeApp(release.ActionAdopt), release.CheckID(in.Release)); err != nil {
		return release.Operation{}, err
	}
	upload, err := a.NewUpload(caller)
	if err != nil {
		return release.Operation{}, err
	}
	return a.submit(order{
		caller: caller, action: release.ActionAdopt, change: in.Change, particulars: in.Release, cleanup: upload.Close,
		plan: func(j *job) (plan, error) { return j.planAdopt(in.Release, upload.intake) },
	})
}

func (j *job) planAdopt(id string, intake *release.Intake) (plan, error) {
	status, err := j.status()
	if err != nil {
		return plan{}, err
	}
	replaced, _, err := j.app.InspectHome()
	switch {
	case err != nil:
		return plan{}, err
	case len(replaced) == 0 && status.Active.ID != "":
		return alreadySo("oodrel manages %s already, and %s is active", j.app.config.Home, status.Active.ID)
	}
	activeFiles, err := j.app.Manifest(status.Active)
	if err != nil {
		return plan{}, err
	}
	j.step("read %s", j.app.config.Home)
	found, err := j.app.ReadHome(intake, activeFiles, j.agent.config.Limits.Files)
	if err != nil {
		return plan{}, err
	}
	manifest, taking := found.Manifest, adoption{adopted: found.Adopted}
	whole := &preparation{Release: id, Edit: release.Edit{Whole: true, Tree: manifest}, intake: intake, exact: true}
	if taking.draft, _, err = whole.compose(j, status.Active); err != nil {
		return plan{}, err
	}
	j.aim(id, release.Diff(activeFiles, manifest))
	if taking.running, err = j.app.runner.Find(); err != nil {
		return plan{}, err
	}
	// The JVM is looked at after the files were read, so that no change can slip in between.
	j.step("self-check")
	j.note(found.Losses...)
	if err := j.checkAdoptable(taking.running, activeFiles); err != nil {
		return plan{}, err
	}
	j.step("compare the class paths")
	rehearsal, err := intake.Rehearse(manifest, j.app.TreePath(status.Active))
	if err != nil {
		return plan{}, err
	}
	if taking.paths, err = j.agent.classPathsOf(j.app, taking.running); err != nil {
		return plan{}, err
	}
	if taking.running.PID == 0 {
		err = taking.paths.checkAccess()
	} else if taking.running.Tree == "" {
		err = taking.noteProcess()
	}
	if err != nil {
		return plan{}, err
	}
	return plan{
		summary: fmt.Sprintf("adopt %s as %s; the class path stays as it is", j.app.config.Home, id),
		run:     func() error { return j.runAdopt(status, taking) },
	}, taking.paths.predict(rehearsal, taking.adopted.Dir)
}

// noteProcess keeps the umask and the working directory for the JVMs that follow.
func (a *adoption) noteProcess() error {
	umask, err := proc.Umask(a.running.PID)
	a.adopted.Umask, a.adopted.Dir = &umask, ""
	if a.paths.launch.Dir != a.paths.home {
		a.adopted.Dir = a.paths.launch.Dir
	}
	return err
}

func (j *job) runAdopt(status release.Status, taking adoption) error {
	m := move{target: taking.draft.info, manifest: taking.draft.manifest, draft: taking.draft}
	if err := j.session.NoteAdopted(taking.adopted); err != nil {
		return err
	}
	prepared, err := j.ready(&m)
	if err != nil {
		return err
	}
	intent := release.Intent{Exchange: release.NewExchange(false)}
	if err := j.begin(intent, release.Record{Prepared: prepared}); err != nil {
		return j.abandon(err)
	}
	j.step("exchange the files for links")
	var kept []string
	if err = j.placeJar(m.target, m.manifest, true); err == nil {
		err = j.session.Point(m.target)
	}
	if err == nil {
		kept, err = j.session.TakeHome(intent.Exchange)
	}
	if err == nil {
		err = cmp.Or(j.session.LinkHome(), taking.paths.confirm(j.app.TreePath(m.target)))
	}
	if err == nil && taking.running.Foreign {
		err = j.app.runner.Adopt(j.app.launch(m.target, m.manifest), taking.running.ID)
	}
	if err == nil {
		j.noteAdopted(m, taking.running, kept)
		effects := release.Record{Live: &release.Live{Release: m.target.ID}, Tracked: j.trackConfig(), Wanted: new(taking.running.PID != 0 || status.Wanted)}
		err = j.succeed(effects, "%s is adopted as %s, with the same class path", j.app.config.Home, m.target.ID)
	}
	if err != nil {
		return j.goBack(status.Active, m, intent, err)
	}
	return nil
}

func (j *job) noteAdopted(m move, running runner.Process, kept []string) {
	for _, path := range kept {
		j.note(fault.Finding{
			Code: "original_kept", Severity: fault.SeverityInfo, Path: path,
			Message: "the original is now " + path, Hint: "it can be deleted once the application has been restarted",
		})
	}
	if running.PID == 0 {
		return
	}
	j.warnOnce(j.agent.look(j.app, m.target, m.manifest, running, "").Findings)
}
