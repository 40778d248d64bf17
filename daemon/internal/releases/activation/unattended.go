package activation

import (
	"errors"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/jvm"
	"oodrel/release"
)

// StartUnattended starts the active release after a reboot. Nobody waits for it, and what it needs
// may not be up yet, so the keeper goes on trying from the first.
func StartUnattended(op *apps.Operation) error {
	active, err := op.App.WithManifest(op.Status.Active)
	if err != nil {
		return err
	}
	if err := op.IntactTree(&active); err != nil {
		return err
	}
	if err := op.Point(active.Info); err != nil {
		return err
	}
	// The keeper's JVM uses real paths, so replaced links are reported but do not keep it down.
	replaced, _, err := op.App.InspectHome()
	if err != nil {
		return err
	}
	op.Note(replaced...)
	started, err := startSupervised(op, active)
	if err != nil {
		return err
	}
	return op.Succeed(release.Record{}, "%s was not running and is starting, as pid %d", active.ID, started.PID)
}

// StartInDoubt keeps a damaged journal from leaving the application down after a reboot. It writes nothing.
func StartInDoubt(op *apps.Operation) error {
	status, _ := op.App.PresentState()
	down, err := op.App.IsDown(status)
	if err != nil || !down {
		return err
	}
	active, err := op.App.WithManifest(status.Active)
	if err != nil {
		return err
	}
	if damage := op.App.InspectTree(active.Info, active.Manifest); len(damage) > 0 {
		return errors.New(damage[0].Message)
	}
	_, err = startSupervised(op, active)
	return err
}

func startSupervised(op *apps.Operation, active apps.Release) (*jvm.Started, error) {
	op.Step("start %s", active.ID)
	launch := op.App.Launch(active)
	launch.Supervised = true
	return op.App.Runner.Start(launch)
}
