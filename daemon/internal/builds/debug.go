package builds

import (
	"maps"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/digest"
	"oodrel/release"
)

func appLogPath(dir string) string { return dir + "/app.log" }

// Start starts the application, or a workspace's development instance.
func (s *Service) Start(caller auth.Caller, in api.RunInput) (api.Job, error) {
	if in.Workspace == "" {
		return asJob(caller, in, s.releases.Start)
	}
	if err := checkDebug(caller, in); err != nil {
		return api.Job{}, err
	}
	return s.submitDev(caller, in.Workspace, in.App, in.Detach, in.App, func(j *job, app string) (string, error) {
		if _, err := j.endInstance(j.Caller, j.workspace.Path); err != nil {
			return "", err
		}
		message, err := j.develop(app, nil)
		if err != nil {
			_, _ = j.endInstance(j.Caller, j.workspace.Path) // it is the caller's own
		}
		return message, err
	})
}

// Stop stops the application, or a workspace's development instance.
func (s *Service) Stop(caller auth.Caller, in api.RunInput) (api.Job, error) {
	if in.Workspace == "" {
		return asJob(caller, in, s.releases.Stop)
	}
	if err := checkDebug(caller, in); err != nil {
		return api.Job{}, err
	}
	workspace, err := s.Open(caller, in.Workspace)
	if err != nil {
		return api.Job{}, err
	}
	defer workspace.Close()
	result := api.Job{Workspace: workspace.Path, Operation: api.Operation{
		Action: release.ActionStop, Actor: caller.Name, Outcome: release.OutcomeUnchanged, Message: "it has no development instance", Started: time.Now().UTC(),
	}}
	run, err := s.endInstance(caller, workspace.Path)
	if run != nil {
		result.ID, result.App, result.Outcome, result.Message = run.id, run.app, release.OutcomeSucceeded, "the development instance has ended"
	}
	return result, err
}

func asJob(caller auth.Caller, in api.RunInput, act func(auth.Caller, api.Change) (api.Operation, error)) (job api.Job, err error) {
	err = caller.Require(config.Operate)
	if err == nil {
		job.Operation, err = act(caller, in.Change)
	}
	return job, err
}

func checkDebug(caller auth.Caller, in api.RunInput) error {
	if in.DryRun {
		return api.BadRequest("a development instance has no dry run")
	}
	return caller.Require(config.Build)
}

func (s *Service) endInstance(caller auth.Caller, workspace string) (*devInstance, error) {
	run := s.runOf(workspace)
	if run == nil {
		return nil, nil
	}
	if err := maySeeRun(caller, workspace, run.app); err != nil {
		return nil, err
	}
	run.Stop()
	<-run.gone
	return run, nil
}

// lastingID names whichever instance a workspace has. No job's id begins so.
func lastingID(workspace string) string { return "w" + digest.Bytes([]byte(workspace))[:20] }

// newBaseOf stands for the active release if the workspace's instance has another, and is otherwise "".
func (s *Service) newBaseOf(caller auth.Caller, workspace string) string {
	run := s.runOf(workspace)
	if run == nil {
		return ""
	}
	active, err := s.releases.Active(caller, run.app)
	if err != nil || active.Files.Content() == run.base { // the next round tells of the error
		return ""
	}
	return active.Files.Content()
}

func (s *Service) instanceByID(id string) *devInstance {
	s.mu.Lock()
	defer s.mu.Unlock()
	for run := range maps.Values(s.runs) {
		if run.id == id || lastingID(run.workspace) == id {
			return run
		}
	}
	return nil
}
