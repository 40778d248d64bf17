package worker

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/sandbox"
)

// missedBeats is how many heartbeats in a row a worker may miss.
const missedBeats = 3

// Worker is the host's end of one sandbox.
type Worker struct {
	// Gateway is the sandbox's one way out, which each job sets for itself.
	Gateway Gateway

	box      *sandbox.Box
	limits   sandbox.Limits
	tasks    *os.File
	messages chan message
	ended    chan struct{}
	silent   atomic.Bool
}

func start(spec sandbox.Spec, heartbeat time.Duration, log *slog.Logger) (*Worker, error) {
	theirIn, tasks, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirIn.Close()
	answers, theirOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, tasks.Close())
	}
	defer theirOut.Close()
	w := &Worker{limits: spec.Limits, tasks: tasks, messages: make(chan message), ended: make(chan struct{})}
	spec.Argv, spec.Stdin, spec.Stdout, spec.Serve = []string{sandbox.Self, Verb, heartbeat.String()}, theirIn, theirOut, w.Gateway.Serve
	if w.box, err = sandbox.Start(spec); err != nil {
		return nil, errors.Join(err, tasks.Close(), answers.Close())
	}
	go func() {
		w.box.Wait()
		tasks.Close()
		close(w.ended)
	}()
	go w.listen(answers, heartbeat, log)
	return w, nil
}

// listen ends a worker that falls silent, or talks nonsense.
func (w *Worker) listen(answers *os.File, heartbeat time.Duration, log *slog.Logger) {
	defer close(w.messages)
	defer answers.Close()
	defer w.box.Kill()
	lines := bufio.NewScanner(answers)
	lines.Buffer(nil, maxMessage)
	for answers.SetReadDeadline(time.Now().Add(missedBeats*heartbeat+heartbeat/10)) == nil && lines.Scan() {
		var next message
		if json.Unmarshal(lines.Bytes(), &next) != nil {
			return
		}
		if next.Output == nil && next.Result == nil {
			continue
		}
		select {
		case w.messages <- next:
		case <-time.After(missedBeats * heartbeat): // no task is under way, so it has nothing to say
			return
		}
	}
	w.silent.Store(errors.Is(lines.Err(), os.ErrDeadlineExceeded))
	if w.silent.Load() {
		log.Warn("a worker missed three heartbeats, and is ended")
	}
}

func (w *Worker) alive() bool {
	select {
	case <-w.ended:
		return false
	default:
		return !w.silent.Load()
	}
}

func (w *Worker) end() {
	w.box.Kill()
	<-w.ended
}

// Run performs one task. If the context ends or the output refuses more, the whole sandbox is ended.
func (w *Worker) Run(ctx context.Context, task Task, output io.Writer) (Result, error) {
	defer context.AfterFunc(ctx, w.box.Kill)()
	var refused error
	if err := json.NewEncoder(w.tasks).Encode(task); err != nil {
		w.box.Kill()
	}
	for next := range w.messages {
		// A limit may be what made the task fail.
		if next.Result != nil && refused == nil && ctx.Err() == nil && w.box.WithinDisk(next.Result.Exit != 0) && (next.Result.Exit == 0 || w.box.WithinLimits()) {
			return *next.Result, nil
		}
		if _, err := output.Write(next.Output); err != nil && refused == nil {
			refused = err
			w.box.Kill()
		}
	}
	<-w.ended
	return Result{}, cmp.Or(context.Cause(ctx), refused, w.whyLost())
}

func (w *Worker) whyLost() error {
	exit := w.box.Wait()
	if err := LimitError(exit, w.limits); err != nil {
		return err
	}
	lost := fault.New(codes.WorkerLost, "the worker ended in the middle of the job (exit status %d)", exit.Code)
	if w.silent.Load() {
		lost = fault.New(codes.WorkerLost, "the worker missed %d heartbeats, and was ended", missedBeats)
	}
	return lost.WithHint("the next job gets a new worker; if it happens again, the build itself stops or kills it")
}

// LimitError names the limit that ended a sandbox, or is nil.
func LimitError(exit sandbox.Exit, limits sandbox.Limits) error {
	switch exit.Limit {
	case "":
		return nil
	case sandbox.LimitQuota, sandbox.LimitFreeSpace:
		return sandbox.DiskError{Limit: exit.Limit}
	case "memory":
		return fault.New(codes.MemoryLimit, "the build used more than %d MiB of memory, and was ended", limits.Memory>>20).
			WithHint("raise sandbox.limits.memory if it needs that much")
	}
	return fault.New(codes.ProcessLimit, "the build started more than %d processes and threads, and was ended", limits.Processes).
		WithHint("raise sandbox.limits.processes if it needs that many")
}
