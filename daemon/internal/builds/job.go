package builds

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/audit"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/daemon/internal/jvm/applog"
	"oodrel/daemon/internal/ops"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/sandbox"
	"oodrel/sandbox/worker"
)

// job is one request for a project's worker. Only its own goroutine changes it; others take snapshots.
type job struct {
	*Service
	*ops.Progress
	host
	workspace *sandbox.Workspace
	project   config.Project
	args      []string
	// shown holds further files that its commands see.
	shown map[string][]byte
	turn  *worker.Turn
	// leaveWorker lets the project's next job in, before this one has ended.
	leaveWorker func()
	dir         string
	// against is the release that it builds against, if any.
	against apps.Active
	// outcome is how it ends without an error, if not with success.
	outcome release.Outcome
	output  limitedOutput

	ctx    context.Context
	cancel context.CancelCauseFunc
	// record holds the operation that the Progress tracks, and is guarded by it.
	record record
}

// request asks for a job. Its work returns the result in one sentence.
type request struct {
	caller auth.Caller
	action release.Action
	api.BuildInput
	// app is set for a job that builds on an app's release. Any other belongs to the app that its workspace is bound to.
	app string
	// particulars are what a repeated request must have in common with the first.
	particulars any
	meta        map[string]string
	work        func(*job) (string, error)
}

func (s *Service) submit(r request) (api.Job, error) {
	j, err := s.newJob(r)
	if err != nil {
		return api.Job{}, err
	}
	answering, err := s.jobs.Start(j, ops.Task[*job]{
		First:      j.findFirst,
		Admit:      j.admit,
		Run:        func() bool { return j.run(r.work) },
		Afterwards: s.forgetOldJobs,
	})
	if answering != j.Progress {
		j.cancel(nil)
		j.workspace.Close()
	}
	if err != nil {
		return api.Job{}, err
	}
	operation, _ := answering.Answer(r.Detach) // the job's own record has the error too
	result, err := s.Get(r.caller, api.LookupInput{ID: operation.ID})
	if err == nil && result.Error != nil {
		return result, result.Error
	}
	return result, err
}

func (s *Service) newJob(r request) (*job, error) {
	level, err := s.config.Sandbox.Policy.Grant(r.Level)
	if err = cmp.Or(s.jobs.CheckDetach(r.Detach), err); err != nil {
		return nil, err
	}
	workspace, err := s.Open(r.caller, r.Workspace)
	if err != nil {
		return nil, err
	}
	bound, err := workspaces.In(s.config.StateDir).Nearest(workspace.Path)
	if err != nil {
		workspace.Close()
		return nil, err
	}
	j := &job{Service: s, workspace: workspace, args: r.Args}
	j.record.Fingerprint = ops.Fingerprint(r.action, workspace.Path, level, r.Args, r.particulars)
	j.record.Job = api.Job{
		Operation: api.Operation{ID: newID(), App: cmp.Or(r.app, bound.App), Action: r.action, Meta: r.meta},
		Workspace: workspace.Path, Level: level, Diagnostics: []api.Diagnostic{},
	}
	j.Progress = ops.Track(r.caller, &release.Request{Fingerprint: j.record.Fingerprint}, &j.record.Operation)
	j.ctx, j.cancel = context.WithCancelCause(s.open)
	return j, nil
}

// findFirst reads the record of an earlier job with the caller's idempotency key.
func (j *job) findFirst() (*ops.Progress, error) {
	dir := j.findDir("", j.Caller)
	if dir == "" {
		return nil, nil
	}
	first, err := readRecord(dir)
	first.App = j.record.App // its workspace may have been bound since
	return ops.Stored(first.Operation, &release.Request{Fingerprint: first.Fingerprint}), err
}

// admit gives the job its place in the worker's queue, and its directory.
func (j *job) admit(open []*job) (err error) {
	if err := j.checkBudget(j.Caller, open); err != nil {
		return err
	}
	if j.turn, err = j.pool.Enqueue(j.workspace.Path); err != nil {
		return err
	}
	j.dir = j.newDir(j.record.ID, j.Caller)
	if err := errors.Join(os.MkdirAll(j.dir, 0o700), j.save()); err != nil {
		j.turn.Done()
		return errors.Join(err, os.RemoveAll(j.dir))
	}
	return nil
}

// running returns a job that has not ended or could not be saved, or nil.
func (s *Service) running(id string) *job {
	found, _ := s.jobs.Find(id, auth.Caller{})
	return found
}

func (j *job) run(work func(*job) (string, error)) (saved bool) {
	message, err := j.perform(work)
	j.turn.Done()
	j.cancel(nil)
	j.workspace.Close()
	j.EndStep()
	j.update(func(result *api.Job) {
		result.Findings = fault.Abridge(result.Findings)
		result.Outcome, result.Message, result.Finished = cmp.Or(j.outcome, release.OutcomeSucceeded), message, time.Now().UTC()
		if err != nil {
			result.Error = fault.From(err)
			result.Error.Operation, result.Outcome = result.ID, outcomeOf(result.Error)
			result.Message = result.Error.Message
		}
	})
	ended := j.snapshot()
	log := j.log.With("job", ended.ID, "action", ended.Action, "workspace", ended.Workspace, "actor", ended.Actor, "outcome", ended.Outcome)
	log.Info(ended.Message)
	j.audit.Record(auditEntry(ended))
	if err = j.save(); err != nil {
		log.Error("the job's record was not saved, so it stays in memory", "error", err)
	}
	return err == nil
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
	case failure.Code == codes.Cancelled:
		return release.OutcomeCancelled
	case failure.Code == codes.Interrupted:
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
	lock := flock.New(filepath.Join(j.cacheDir(j.workspace.Path), lockName))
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
	j.reclaim()
	if err := j.markUsed(j.workspace.Path); err != nil {
		return "", err
	}
	file, err := applog.Open(outputPath(j.dir))
	if err != nil {
		return "", err
	}
	defer file.Close()
	if j.host, err = hostFor(j.config.Sandbox, j.workspace); err != nil {
		return "", err
	}
	if j.project, err = config.LoadProject(j.workspace.Root); err != nil {
		return "", err
	}
	j.output = limitedOutput{&outputBudget{limit: j.Limits.Output}, file}
	defer time.AfterFunc(j.Limits.Time, func() { j.cancel(j.tooLong()) }).Stop()
	return work(j)
}

func (j *job) snapshot() (snapshot api.Job) {
	j.update(func(result *api.Job) {
		snapshot = *result
		snapshot.Operation = result.Clone()
	})
	return snapshot
}

func (j *job) update(change func(*api.Job)) {
	j.Update(func(*release.Operation) { change(&j.record.Job) })
}
