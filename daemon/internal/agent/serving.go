package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"oodrel/daemon/config"
	runner "oodrel/daemon/internal/jvm"
	"oodrel/internal/fault"
	"oodrel/release"
)

// servingTries keeps one slow answer from passing for an outage.
const servingTries, servingPause = 3, 300 * time.Millisecond

// confirmServing asks at the port that clients use. Every claim that a release serves rests on it.
func (j *job) confirmServing(info release.Info) (err error) {
	for try := range servingTries {
		time.Sleep(time.Duration(try) * servingPause)
		if err = j.lookAtPort(info); err == nil {
			break
		}
	}
	return err
}

func (j *job) lookAtPort(info release.Info) error {
	jvm, err := j.app.runner.Find()
	switch {
	case err != nil:
		return err
	case jvm.PID == 0:
		return errors.New(whyNotRunning(release.Status{}, jvm.Note))
	case jvm.Release != "" && jvm.Release != info.ID:
		return fmt.Errorf("the traffic goes to pid %d, which runs %s", jvm.PID, jvm.Release)
	}
	if err := j.tendFront(jvm); err != nil {
		return err
	}
	return runner.ProbePublic(context.Background(), j.app.config, jvm)
}

// confirmActive comes before an answer that nothing needs doing. A JVM that has just started gets its time.
func (j *job) confirmActive(status release.Status) error {
	if j.app.config.Strategy == config.Swap { // which promises no JVM
		return nil
	}
	return j.confirmRunning(status.Active)
}

func (j *job) confirmRunning(info release.Info) error {
	if j.session == nil { // a dry run revives no keeper
		return nil
	}
	running, err := j.app.runner.Find()
	if err != nil {
		return err
	}
	started, _ := running.Started() // one that has ended is long overdue
	isActive := running.Release == "" || running.Release == info.ID
	for deadline := started.Add(j.app.config.Health.Timeout); isActive && time.Now().Before(deadline) && running.Alive(); time.Sleep(servingPause) {
		if j.lookAtPort(info) == nil {
			return nil
		}
	}
	if err := j.confirmServing(info); err != nil {
		return j.notServing(info, err)
	}
	return nil
}

func (j *job) notServing(info release.Info, cause error) *fault.Error {
	return fault.New(fault.Failed, "unhealthy", "%s does not serve: %w", cmp.Or(info.ID, j.app.name), cause).
		WithHint("`%s` has its log; `%s` starts a new JVM", j.command("logs"), j.command("restart"))
}

// recheck keeps the answer to a repeated request from saying that a release serves when it no longer does.
func (j *job) recheck(status release.Status, first release.Operation) *fault.Error {
	moved := slices.Contains([]release.Action{release.ActionDeploy, release.ActionActivate, release.ActionRollback}, first.Action) && j.app.config.Strategy != config.Swap
	claims := (moved || first.Action == release.ActionStart || first.Action == release.ActionRestart) && (first.Error == nil || first.Error.Exit == fault.RolledBack)
	if !claims || status.Pending != nil {
		return first.Error
	}
	err := j.confirmServing(status.Active)
	switch {
	case err == nil:
		return first.Error
	case first.Error == nil:
		return j.notServing(status.Active, fmt.Errorf("this repeats a request that succeeded at %s, but now %w", first.Finished.Format(time.RFC3339), err))
	}
	return fault.New(fault.Down, "nothing_serves", "this repeats a request that failed at %s, and %s does not serve now either: %w", first.Finished.Format(time.RFC3339), status.Active.ID, err).
		WithHint("`oodrel operation %s` has that failure; `%s` starts a new JVM", first.ID, j.command("restart"))
}
