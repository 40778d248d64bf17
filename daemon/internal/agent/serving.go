package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"oodrel/daemon/internal/runner"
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

// confirmRunning comes before an answer that nothing needs doing. A JVM that has just started gets its time.
func (j *job) confirmRunning(running runner.Process) error {
	if j.session == nil { // a dry run revives no keeper
		return nil
	}
	started, err := running.Started()
	if err != nil {
		return err
	}
	serves := release.Info{ID: running.Release}
	for deadline := started.Add(j.app.config.Health.Timeout); time.Now().Before(deadline) && running.Alive(); time.Sleep(servingPause) {
		if j.lookAtPort(serves) == nil {
			return nil
		}
	}
	if err := j.confirmServing(serves); err != nil {
		return fault.New(fault.Failed, "unhealthy", "pid %d runs, but does not serve: %w", running.PID, err).
			WithHint("`%s` has its log; `%s` replaces it", j.command("logs"), j.command("restart"))
	}
	return nil
}
