package builds

import (
	"context"
	"fmt"
	"io"
	"time"

	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/sandbox"
	"oodrel/sandbox/files"
	"oodrel/sandbox/worker"
)

const (
	// There are more file workers than build workers, since they are small and quick.
	maxFileWorkers, maxFileQueue = 8, 64
	fileToolTime                 = time.Minute
)

// FileWorker runs the file tools of one workspace, with the rights of its builds. It is a worker apart from
// theirs, so it waits for no build and has run none of the project's code.
type FileWorker struct {
	ctx    context.Context
	worker *worker.Worker
}

// Do makes one call. What a file sends goes to the output.
func (c FileWorker) Do(request files.Request, output io.Writer) (files.Answer, error) {
	ctx := c.ctx
	if request.Send == "" { // a download takes as long as its reader does
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, fileToolTime, fault.New(codes.TimeLimit, "the file tool took more than %s",
			fileToolTime).WithExit(fault.Refused).WithHint("narrow it by path or glob"))
		defer cancel()
	}
	result, err := c.worker.Run(ctx, worker.Task{Files: &request}, output)
	if err == nil && result.Error != nil {
		return result.Files, result.Error
	}
	return result.Files, err
}

// WithFileWorker has the workspace's file worker to itself while the work lasts.
func (s *Service) WithFileWorker(workspace *sandbox.Workspace, work func(FileWorker) error) error {
	turn, err := s.fileWorkers.Enqueue(workspace.Path)
	if err != nil {
		return err
	}
	defer turn.Done()
	if err := turn.Wait(s.open); err != nil {
		return err
	}
	info, err := workspace.Root.Stat(".")
	if err != nil {
		return err
	}
	h := host{Sandbox: s.config.Sandbox}
	spec := sandbox.Spec{Workspace: workspace, OwnCode: true, Writable: h.Policy.Level != config.LevelRead, UID: h.UID, Limits: h.limits()}
	seated, err := turn.Worker(fmt.Sprint(digest.StampOf(info).Inode, spec.Writable, spec.UID), spec)
	if err != nil {
		return err
	}
	return work(FileWorker{s.open, seated})
}
