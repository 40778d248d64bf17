package builds

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/agent"
	"oodrel/daemon/internal/audit"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/daemon/internal/jvm/applog"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/sandbox"
	"oodrel/sandbox/worker"
)

// job is one request for a project's worker. Only its own goroutine changes it; others take snapshots.
type job struct {
	*Service
	host
	caller    agent.Caller
	workspace *sandbox.Workspace
	project   config.Project
	args      []string
	// shown holds further files that its commands see.
	shown map[string][]byte
	turn  *worker.Turn
	// leaveWorker lets the project's next job in, before this one has ended.
	leaveWorker func()
	dir         string
	output      rationed

	ctx    context.Context
	cancel context.CancelCauseFunc
	done   chan struct{}

	guard     sync.Mutex
	record    record
	stepStart time.Time
}

// order is a request for a job. Its work returns the result in one sentence.
type order struct {
	caller agent.Caller
	action release.Action
	api.BuildInput
	// app is set for a job that builds on an app's release. Any other belongs to the app that its workspace is bound to.
	app string
	// particulars are what a repeated request must have in common with the first.
	particulars any
	meta        map[string]string
	work        func(*job) (string, error)
}

func (s *Service) submit(o order) (api.Job, error) {
	if o.Detach && !s.lasts {
		return api.Job{}, fault.New(fault.Usage, "no_daemon", "no daemon runs that could carry on with a detached job").WithHint("leave --detach out")
	}
	level, err := s.config.Sandbox.Policy.Grant(o.Level)
	if err != nil {
		return api.Job{}, err
	}
	workspace, err := s.Open(o.caller, o.Workspace)
	if err != nil {
		return api.Job{}, err
	}
	bound, err := workspaces.In(s.config.StateDir).Nearest(workspace.Path)
	if err != nil {
		workspace.Close()
		return api.Job{}, err
	}
	j := &job{Service: s, caller: o.caller, workspace: workspace, args: o.Args, done: make(chan struct{})}
	particulars, _ := json.Marshal([]any{o.action, workspace.Path, level, o.Args, o.particulars}) // inputs came as JSON
	j.record = record{Fingerprint: digest.Bytes(particulars), Job: api.Job{Workspace: workspace.Path, Level: level, Diagnostics: []api.Diagnostic{}, Operation: api.Operation{
		ID: newID(), App: cmp.Or(o.app, bound.App), Action: o.action, Actor: o.caller.Name, Outcome: release.OutcomeQueued, Started: time.Now().UTC(), Key: o.caller.Key, Meta: o.meta,
	}}}
	j.ctx, j.cancel = context.WithCancelCause(s.open)
	id, err := s.admit(j, o.work)
	if id != j.record.ID {
		j.cancel(nil)
		workspace.Close()
	}
	if err != nil {
		return api.Job{}, err
	}
	if running := s.running(id); running != nil && !o.Detach {
		<-running.done
	}
	result, err := s.Get(o.caller, api.LookupInput{ID: id})
	if err == nil && result.Error != nil {
		return result, result.Error
	}
	return result, err
}

// admit returns the id of the job, or of an earlier one with its key.
func (s *Service) admit(j *job, work func(*job) (string, error)) (id string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open.Err() != nil {
		return "", fault.New(fault.Busy, "stopping", "the daemon is stopping").WithHint("send the request again")
	}
	if dir := s.findDir("", j.caller); dir != "" {
		earlier, err := readRecord(dir)
		if err == nil && earlier.Fingerprint != j.record.Fingerprint {
			return "", agent.KeyReused(j.caller.Key)
		}
		return earlier.ID, err
	}
	if err := s.checkBudget(j.caller); err != nil {
		return "", err
	}
	if j.turn, err = s.pool.Enqueue(j.workspace.Path); err != nil {
		return "", err
	}
	j.dir = s.newDir(j.record.ID, j.caller)
	if err := errors.Join(os.MkdirAll(j.dir, 0o700), j.save()); err != nil {
		j.turn.Done()
		return "", errors.Join(err, os.RemoveAll(j.dir))
	}
	s.jobs[j.record.ID] = j
	s.working.Go(func() { j.run(work) })
	return j.record.ID, nil
}

func (s *Service) running(id string) *job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.jobs[id]
}

func (j *job) run(work func(*job) (string, error)) {
	message, err := j.perform(work)
	j.turn.Done()
	j.cancel(nil)
	j.workspace.Close()
	j.update(func(result *api.Job) {
		j.endStep()
		result.Outcome, result.Message, result.Finished = release.OutcomeSucceeded, message, time.Now().UTC()
		if result.Deployment != nil && result.Deployment.Outcome == release.OutcomeAwaiting {
			result.Outcome = release.OutcomeAwaiting
		}
		if err != nil {
			result.Error = fault.From(err)
			result.Error.Operation, result.Outcome = result.ID, outcomeOf(result.Error)
			result.Message = result.Error.Message
		}
	})
	ended := j.snapshot()
	log := j.log.With("job", ended.ID, "action", ended.Action, "workspace", ended.Workspace, "actor", ended.Actor, "outcome", ended.Outcome)
	log.Info(ended.Message)
	j.agent.Record(auditEntry(ended))
	if err := j.save(); err != nil {
		log.Error("the job's record was not saved, so it stays in memory", "error", err)
	} else {
		j.mu.Lock()
		delete(j.jobs, ended.ID)
		j.mu.Unlock()
	}
	close(j.done)
	j.forgetOldJobs()
}

// auditEntry leaves a deploy to the operation that the job has handed its jars to.
func auditEntry(ended api.Job) api.AuditEntry {
	if ended.Action == release.ActionDeploy {
		ended.Action = audit.ActionBuild
	}
	if handed := ended.Deployment; handed != nil {
		ended.Outcome, ended.Message, ended.Error = release.OutcomeSucceeded, "its jars went to operation "+handed.ID, nil
		ended.From, ended.Active, ended.Changes = "", "", nil
	}
	entry := audit.Of(ended.Operation)
	entry.Workspace = ended.Workspace
	return entry
}

func outcomeOf(failure *fault.Error) release.Outcome {
	switch {
	case failure.Code == "cancelled":
		return release.OutcomeCancelled
	case failure.Code == "interrupted":
		return release.OutcomeInterrupted
	case failure.Exit == fault.RolledBack:
		return release.OutcomeRolledBack
	case failure.Exit == fault.Down:
		return release.OutcomeDown
	case failure.Exit == fault.Failed:
		return release.OutcomeFailed
	}
	return release.OutcomeRefused
}

func (j *job) perform(work func(*job) (string, error)) (string, error) {
	if err := j.turn.Wait(j.ctx); err != nil {
		return "", err
	}
	// A command that works without a daemon has a pool of its own.
	lock := flock.New(j.home(j.workspace.Path) + ".lock")
	stopMeter := j.meter()
	j.leaveWorker = func() {
		stopMeter()
		lock.Close()
		j.turn.Done()
	}
	defer j.leaveWorker()
	if err := os.MkdirAll(filepath.Dir(lock.Path()), 0o700); err != nil {
		return "", err
	}
	if locked, err := lock.TryLockContext(j.ctx, 10*time.Millisecond); !locked {
		return "", cmp.Or(context.Cause(j.ctx), err)
	}
	j.update(func(result *api.Job) { result.Outcome = release.OutcomeRunning })
	file, err := applog.Open(outputPath(j.dir))
	if err != nil {
		return "", err
	}
	defer file.Close()
	if j.host, err = findHost(j.config.Sandbox); err != nil {
		return "", err
	}
	if j.project, err = config.LoadProject(j.workspace.Root); err != nil {
		return "", err
	}
	j.output = rationed{&ration{limit: j.Limits.Output}, file}
	defer time.AfterFunc(j.Limits.Time, func() { j.cancel(j.tooLong()) }).Stop()
	return work(j)
}

func (j *job) snapshot() api.Job {
	j.guard.Lock()
	defer j.guard.Unlock()
	snapshot := j.record.Job
	snapshot.Steps, snapshot.Findings = slices.Clone(snapshot.Steps), slices.Clone(snapshot.Findings)
	return snapshot
}

func (j *job) update(change func(*api.Job)) {
	j.guard.Lock()
	defer j.guard.Unlock()
	change(&j.record.Job)
}

func (j *job) step(format string, args ...any) {
	j.update(func(result *api.Job) {
		j.endStep()
		result.Steps, j.stepStart = append(result.Steps, release.Step{Name: fmt.Sprintf(format, args...)}), time.Now()
	})
}

func (j *job) endStep() { j.record.EndStep(j.stepStart) }

func (j *job) note(severity fault.Severity, code, hint, format string, args ...any) {
	j.update(func(result *api.Job) {
		if len(result.Findings) < 50 {
			result.Findings = append(result.Findings, fault.Finding{Code: code, Severity: severity, Message: fmt.Sprintf(format, args...), Hint: hint})
		}
	})
}
