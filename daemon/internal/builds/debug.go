package builds

import (
	"fmt"
	"maps"
	"net/http"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/sandbox"
)

// debugPort is on the sandbox's own loopback, where it can clash with nothing.
const debugPort = 8080

// debugRun is the application in a sandbox of its own, so that it holds up no build.
type debugRun struct {
	id, app, workspace string
	box                *sandbox.Box
	transport          *http.Transport
	ended              chan struct{}
}

func appLogPath(dir string) string { return dir + "/app.log" }

// Start starts the application, or a workspace's debug run.
func (s *Service) Start(caller auth.Caller, in api.RunInput) (api.Job, error) {
	if in.Workspace == "" {
		return asJob(caller, in, s.releases.Start)
	}
	if err := checkDebug(caller, in); err != nil {
		return api.Job{}, err
	}
	if !s.jobs.Lasts {
		return api.Job{}, fault.New(codes.NoDaemon, "a debug run is reached through the daemon, and none runs").WithHint("start `oodrel serve`")
	}
	var err error
	var base apps.Active
	in.App, err = s.boundApp(caller, in.Workspace, in.App)
	if err == nil {
		base, err = s.releases.Active(caller, in.App)
	}
	if err != nil {
		return api.Job{}, err
	}
	input := api.BuildInput{WorkspaceInput: api.WorkspaceInput{Workspace: in.Workspace}, Detach: in.Detach}
	return s.submit(request{caller: caller, app: base.App, action: release.ActionDebug, BuildInput: input, particulars: in.App,
		work: func(j *job) (string, error) {
			active, jars, err := j.buildFor(in.App)
			if err == nil {
				err = j.debug(active, jars)
			}
			if err != nil {
				j.dropCopies()
				return "", err
			}
			return fmt.Sprintf("%s runs in the sandbox with these jars, at %s", active.App, j.snapshot().Debug.Path), nil
		}})
}

// Stop stops the application, or a workspace's debug run.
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
		Action: release.ActionStop, Actor: caller.Name, Outcome: release.OutcomeUnchanged, Message: "it has no debug run", Started: time.Now().UTC(),
	}}
	run, err := s.endDebugRun(caller, workspace.Path)
	if run != nil {
		result.ID, result.App, result.Outcome, result.Message = run.id, run.app, release.OutcomeSucceeded, "the debug run has ended"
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
		return api.BadRequest("a debug run has no dry run")
	}
	return caller.Require(config.Build)
}

func (s *Service) endDebugRun(caller auth.Caller, workspace string) (*debugRun, error) {
	s.mu.Lock()
	run := s.runs[workspace]
	s.mu.Unlock()
	if run == nil {
		return nil, nil
	}
	if err := maySeeRun(caller, workspace, run.app); err != nil {
		return nil, err
	}
	run.box.Kill()
	<-run.ended
	return run, nil
}

func (s *Service) debugRun(id string) *debugRun {
	s.mu.Lock()
	defer s.mu.Unlock()
	for run := range maps.Values(s.runs) {
		if run.id == id {
			return run
		}
	}
	return nil
}
