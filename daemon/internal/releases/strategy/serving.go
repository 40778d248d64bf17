package strategy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/jvm"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// servingTries keeps one slow answer from passing for an outage.
const servingTries, servingPause = 3, 300 * time.Millisecond

// ConfirmServing asks at the port that clients use. Every claim that a release serves rests on it.
func ConfirmServing(app *apps.App, info release.Info) (err error) {
	for try := range servingTries {
		time.Sleep(time.Duration(try) * servingPause)
		err = lookAtPort(app, info)
		if err == nil {
			break
		}
	}
	return err
}

func lookAtPort(app *apps.App, info release.Info) error {
	process, err := app.Runner.Find()
	switch {
	case err != nil:
		return err
	case process.PID == 0:
		return errors.New(apps.WhyNotRunning(release.Status{}, process.Note))
	case process.Release != "" && process.Release != info.ID:
		return fmt.Errorf("the traffic goes to pid %d, which runs %s", process.PID, process.Release)
	}
	if err := TendFront(app, process); err != nil {
		return err
	}
	return jvm.ProbePublic(context.Background(), app.Config, process)
}

// ConfirmRunning comes before an answer that nothing needs doing. A JVM that has just started gets its time.
func ConfirmRunning(op *apps.Operation, info release.Info) error {
	if op.Session == nil { // a dry run revives no keeper
		return nil
	}
	running, err := op.App.Runner.Find()
	if err != nil {
		return err
	}
	started, _ := running.Started() // one that has ended is long overdue
	deadline := started.Add(op.App.Config.Health.Timeout)
	isActive := running.Release == "" || running.Release == info.ID
	for isActive && time.Now().Before(deadline) && running.Alive() {
		if lookAtPort(op.App, info) == nil {
			return nil
		}
		time.Sleep(servingPause)
	}
	if err := ConfirmServing(op.App, info); err != nil {
		return NotServing(op.App, info, err)
	}
	return nil
}

// NotServing is the failure of a request that counted on a JVM.
func NotServing(app *apps.App, info release.Info, cause error) *fault.Error {
	return fault.New(codes.Unhealthy, "%s does not serve: %w", cmp.Or(info.ID, app.Name), cause).
		WithHint("`%s` has its log; `%s` starts a new JVM", app.Command("logs"), app.Command("restart"))
}

// TendFront replaces a killed keeper, since there may be no daemon to do it, and fails if the front stays down.
func TendFront(app *apps.App, process jvm.Process) error {
	if jvm.CheckFront(process) == nil {
		return nil
	}
	err := app.Runner.Tend(process.Spec.Log)
	if err == nil {
		process, err = app.Runner.Find()
	}
	if err == nil {
		err = jvm.CheckFront(process)
	}
	if err != nil {
		return fault.New(codes.FrontDown, "%w", err).WithHint("%s/keeper.log says why", app.RunDir())
	}
	return nil
}
