// Package adoption makes a release of an existing installation, and hands one back.
package adoption

import (
	"cmp"
	"fmt"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/releases/activation"
	"oodrel/daemon/internal/releases/draft"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/proc"
	"oodrel/release"
)

// adoption is an existing installation on its way to becoming a release.
type adoption struct {
	*apps.Operation
	draft   *draft.Draft
	running jvm.Process
	paths   *classPaths
	adopted release.Adopted
}

// Plan makes a release of the real files in the home directory, and puts the links in their place.
// A running JVM is not disturbed: its paths lead to the same bytes afterwards.
func Plan(op *apps.Operation, id string, intake *release.Intake, maxFiles int) (apps.Plan, error) {
	active, home := op.Status.Active, op.App.Config.Home
	replaced, _, err := op.App.InspectHome()
	switch {
	case err != nil:
		return apps.Plan{}, err
	case len(replaced) == 0 && active.ID != "":
		return apps.AlreadySo("oodrel manages %s already, and %s is active", home, active.ID)
	}
	activeFiles, err := op.App.Manifest(active)
	if err != nil {
		return apps.Plan{}, err
	}
	op.Step("read %s", home)
	found, err := op.App.ReadHome(intake, activeFiles, maxFiles, !hadWholeJar(op.App, id))
	if err != nil {
		return apps.Plan{}, err
	}
	a := &adoption{Operation: op, adopted: found.Adopted}
	whole := &draft.Request{Release: id, Edit: release.Edit{Whole: true, Tree: found.Manifest}, Intake: intake, Exact: true}
	if a.draft, err = whole.Compose(op); err != nil {
		return apps.Plan{}, err
	}
	op.Aim(id, release.Diff(activeFiles, a.draft.Manifest))
	if a.running, err = op.App.Runner.Find(); err != nil {
		return apps.Plan{}, err
	}
	// The JVM is looked at after the files were read, so that no change can slip in between.
	op.Step("self-check")
	op.Note(found.Losses...)
	a.noteJarPath()
	if err := checkAdoptable(op, a.running, activeFiles); err != nil {
		return apps.Plan{}, err
	}
	a.noteChanges(replaced)
	plan := apps.Plan{Summary: fmt.Sprintf("adopt %s as %s; the class path stays as it is", home, id), Run: a.run}
	return plan, a.compareClassPaths(found.Manifest)
}

func (a *adoption) noteChanges(replaced []fault.Finding) {
	note := func(path, message string) {
		a.Note(fault.Finding{Code: codes.WouldChange, Severity: fault.SeverityInfo, Path: path, Message: message})
	}
	for _, entry := range replaced {
		note(entry.Path, entry.Path+" becomes a link to the same bytes, and the original stays beside it")
	}
	if a.running.Foreign {
		note("", fmt.Sprintf("pid %d goes on, and oodrel stops it at the next activation; switch off whatever else would start it", a.running.PID))
	}
}

// hadWholeJar reports a release whose application jar is stored in one piece. Taking it up again must give the same content.
func hadWholeJar(app *apps.App, id string) bool {
	earlier, err := app.Load(id)
	return err == nil && earlier.Manifest.BootJar() == ""
}

func (a *adoption) compareClassPaths(files release.Manifest) error {
	a.Step("compare the class paths")
	rehearsal, err := a.App.Rehearse(a.draft.Intake, files, a.adopted, a.App.TreePath(a.Status.Active))
	if err != nil {
		return err
	}
	if a.paths, err = classPathsOf(a.App, a.running); err != nil {
		return err
	}
	if a.running.PID == 0 {
		err = a.paths.checkAccess()
	} else if a.running.Tree == "" {
		err = a.noteProcess()
	}
	if err != nil {
		return err
	}
	return a.paths.predict(jvm.Launch{Tree: rehearsal, Dir: a.adopted.Dir, Files: files})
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

func (a *adoption) run() error {
	if err := a.Session.NoteAdopted(a.adopted); err != nil {
		return err
	}
	target := a.draft.Release
	if err := draft.Ready(a.Operation, a.draft, &target); err != nil {
		return err
	}
	intent := release.Intent{Exchange: release.NewExchange(false)}
	if err := a.Begin(intent, release.Record{Prepared: a.draft.Prepared()}); err != nil {
		return err
	}
	if err := a.exchange(target, intent.Exchange); err != nil {
		return activation.Undo(a.Operation, target.Info, intent, err)
	}
	return nil
}

func (a *adoption) exchange(target apps.Release, exchange *release.Exchange) error {
	a.Step("exchange the files for links")
	if err := a.PlaceJar(target); err != nil {
		return err
	}
	if err := a.Session.Point(target.Info); err != nil {
		return err
	}
	kept, err := a.Session.TakeHome(exchange)
	if err != nil {
		return err
	}
	if err := cmp.Or(a.Session.LinkHome(), a.paths.confirm(a.App.TreePath(target.Info))); err != nil {
		return err
	}
	if a.running.Foreign {
		if err := a.App.Runner.Adopt(a.App.Launch(target), a.running.ID); err != nil {
			return err
		}
	}
	for _, path := range kept {
		a.Note(fault.Finding{
			Code: codes.OriginalKept, Severity: fault.SeverityInfo, Path: path,
			Message: "the original is now " + path, Hint: "it can be deleted once the application has been restarted",
		})
	}
	if a.running.PID != 0 {
		warnOnce(a.Operation, a.App.Look(target, a.running, "").Findings)
	}
	effects := release.Record{Live: &release.Live{Release: target.ID}, Tracked: a.TrackConfig(), Wanted: new(a.running.PID != 0 || a.Status.Wanted)}
	return a.Succeed(effects, "%s is adopted as %s, with the same class path", a.App.Config.Home, target.ID)
}
