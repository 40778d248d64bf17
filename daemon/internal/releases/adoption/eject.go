package adoption

import (
	"cmp"
	"fmt"
	"strings"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/releases/activation"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/loader/runtime"
	"oodrel/release"
)

// PlanEject puts real files back into the home directory. The releases stay in the store.
func PlanEject(op *apps.Operation) (apps.Plan, error) {
	if op.Status.Active.ID == "" {
		return apps.AlreadySo("oodrel manages no release in %s", op.App.Config.Home)
	}
	op.Aim(op.Status.Active.ID, nil)
	if err := op.App.CheckHome(op.Status); err != nil {
		return apps.Plan{}, err
	}
	active, err := op.App.WithManifest(op.Status.Active)
	if err != nil {
		return apps.Plan{}, err
	}
	if err := checkShipped(op, active); err != nil {
		return apps.Plan{}, err
	}
	running, err := op.App.Runner.Find()
	if running.Tree != "" {
		op.Note(fault.Finding{
			Code: codes.StillKept, Severity: fault.SeverityWarning,
			Message: "the JVM goes on under oodrel's keeper, from the state directory, but will not be started after a reboot",
			Hint:    "run `" + op.Command("stop") + "` and start it your own way before you remove oodrel",
		})
	}
	noteRuntime(op, running)
	return apps.Plan{
		Summary: fmt.Sprintf("put the files of %s into %s in place of the links", active.ID, op.App.Config.Home),
		Run:     func() error { return eject(op, active) },
	}, err
}

// checkShipped refuses to leave a link behind that leads into the state directory.
func checkShipped(op *apps.Operation, active apps.Release) error {
	for _, file := range active.Manifest {
		if name, shipped := strings.CutPrefix(file.Path, release.ShippedDir); shipped && !op.App.Config.Ships(name) {
			return fault.New(codes.NotShipped, "%s has %s, which is no longer among the app's shipped_files", active.ID, name).
				WithHint("put it back into that key, so that it is copied out; nothing was changed")
		}
		if file.Path == release.JavaOptions {
			op.Note(fault.Finding{
				Code: codes.OptionsLeftOut, Severity: fault.SeverityWarning, Message: "the Java options of " + active.ID + " have no place in the home",
				Hint: "take them from " + op.App.TreePath(active.Info) + "/" + file.Path + " into your start command",
			})
		}
	}
	return nil
}

// noteRuntime speaks up without a JVM that has it too, since the start command may have changed after the last start.
func noteRuntime(op *apps.Operation, running jvm.Process) {
	if op.App.Config.Run != nil {
		return
	}
	finding := fault.Finding{
		Code: codes.RuntimeStillNamed, Severity: fault.SeverityWarning,
		Message: "the JVM was started with oodrel's runtime, and will not start again once that file is gone",
		Hint:    "take " + jvm.RuntimeOption(op.App.StateDir) + " out of the start command before you remove the state directory",
	}
	if runtime.FactsOf(running.ID).Protocol == 0 {
		finding.Severity, finding.Message = fault.SeverityInfo, "if the start command names oodrel's runtime, no JVM will start once that file is gone"
	}
	if op.App.Config.Service != nil || finding.Severity == fault.SeverityWarning {
		op.Note(finding)
	}
}

func eject(op *apps.Operation, active apps.Release) error {
	if err := op.IntactTree(&active); err != nil {
		return err
	}
	intent := release.Intent{Exchange: release.NewExchange(true)}
	if err := op.Begin(intent, release.Record{}); err != nil {
		return err
	}
	op.Step("copy %s out", active.ID)
	err := op.Session.Eject(intent.Exchange, active.Info, active.Manifest)
	if err == nil {
		err = op.Succeed(release.Record{Ejected: true, Wanted: new(false)}, "%s holds the real files of %s, and oodrel only watches it",
			op.App.Config.Home, active.ID)
	}
	if err != nil {
		return activation.Undo(op, active.Info, intent, err)
	}
	if err := cmp.Or(op.Session.FinishEject(intent.Exchange), op.Session.SweepHomeJars(op.App.Retention())); err != nil {
		hint := "the links named *" + intent.Exchange.Suffix + " can be deleted"
		op.Note(fault.Finding{Code: codes.NotTidied, Severity: fault.SeverityWarning, Message: err.Error(), Hint: hint})
	}
	return nil
}
