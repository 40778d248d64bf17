package a2aserver

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"net/url"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aevent"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

const (
	pollInterval = 150 * time.Millisecond
	// maxLog bounds what a task keeps.
	maxLog = 256 << 10

	afterInterruption = "`oodrel status` shows whether anything was deployed; to run it again, send it with a new messageId"
)

type executor struct{}

// task is one message on its way to a job's end. Once nobody takes its events, it stops.
type task struct {
	sender
	*a2asrv.ExecutorContext
	yield func(a2a.Event, error) bool
	ended bool

	log    a2a.ArtifactID
	logged int
}

// keyOf is the idempotency key by which a task's job is found again.
func keyOf(call *a2asrv.ExecutorContext) string { return "a2a-" + string(call.TaskID) }

func (t *task) emit(event a2a.Event) { t.ended = t.ended || !t.yield(event, nil) }

func (t *task) status(state a2a.TaskState, parts ...*a2a.Part) {
	t.emit(a2a.NewStatusUpdateEvent(t, state, a2a.NewMessageForTask(a2a.MessageRoleAgent, t, parts...)))
}

func (t *task) artifact(name string, parts ...*a2a.Part) a2a.ArtifactID {
	event := a2a.NewArtifactEvent(t, parts...)
	event.Artifact.Name = name
	t.emit(event)
	return event.Artifact.ID
}

func (t *task) fail(state a2a.TaskState, err error) {
	failure := fault.From(err)
	t.status(state, a2a.NewTextPart(failure.Message), dataPart(failure))
}

// dataPart holds plain JSON, which is all that the SDK can copy.
func dataPart(value any) *a2a.Part {
	var plain any
	data, _ := json.Marshal(value) // it came as JSON
	_ = json.Unmarshal(data, &plain)
	return a2a.NewDataPart(plain)
}

func readMessage(message *a2a.Message) (input api.SkillRunInput, err error) {
	written := ""
	if len(message.Parts) == 1 && message.Parts[0] != nil {
		written = message.Parts[0].Text()
		if data := message.Parts[0].Data(); data != nil {
			encoded, _ := json.Marshal(data) // it came as JSON
			written = string(encoded)
		}
	}
	if err := api.DecodeJSON(&input, []byte(written)); err != nil {
		return input, api.BadRequest(`a message has one part, with an object such as {"skill": "codegen:compile", "workspace": "/srv/workspaces/finance"}: %.200s`,
			err.Error()).
			WithHint("the agent card has an example for each skill")
	}
	input.Detach = true
	return input, nil
}

func (executor) Execute(ctx context.Context, call *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		t := &task{sender: senderOf(ctx), ExecutorContext: call, yield: yield}
		submitted := a2a.NewSubmittedTask(call, call.Message)
		submitted.History = nil // a message can be large, and the task is kept
		t.emit(submitted)
		select {
		case <-arrivalOf(ctx).stored: // nothing acts before a repeat of the message would be known for one
		case <-ctx.Done():
			return
		}
		input, err := readMessage(call.Message)
		var job api.Job
		if err == nil {
			job, err = client.Call(t.daemon, api.SkillRun, input, keyOf(call))
		}
		if job.ID == "" {
			t.fail(a2a.TaskStateRejected, err)
			return
		}
		t.status(a2a.TaskStateWorking, a2a.NewTextPart("job "+job.ID))
		if job, err = t.follow(ctx, job.ID); err != nil {
			t.fail(a2a.TaskStateFailed, err)
		} else {
			t.conclude(job)
		}
	}
}

// endAsItsJob ends a task that an earlier daemon has left open. Its job may well have succeeded.
func endAsItsJob(ctx context.Context, orphan *a2a.Task) (_ *a2a.Task, err error) {
	t := &task{sender: senderOf(ctx), ExecutorContext: &a2asrv.ExecutorContext{TaskID: orphan.ID, ContextID: orphan.ContextID}}
	t.yield = func(event a2a.Event, _ error) bool {
		orphan, err = a2aevent.ApplyUpdate(orphan, event)
		return err == nil
	}
	job, unread := client.Call(t.daemon, api.JobGet, api.LookupInput{Key: keyOf(t.ExecutorContext)}, "")
	interrupted := fault.New(codes.Interrupted, "oodrel ended during the task, and has no outcome of its job").WithHint(afterInterruption)
	switch {
	case fault.Is(unread, codes.BudgetCalls):
		return nil, unread
	case unread != nil && !fault.Is(unread, codes.NoSuchOperation):
		t.fail(a2a.TaskStateFailed, unread)
	case unread != nil || !job.Outcome.Final():
		t.fail(a2a.TaskStateFailed, interrupted)
	default:
		t.stream(job.Output)
		t.conclude(job)
	}
	return orphan, err
}

func (t *task) follow(ctx context.Context, id string) (api.Job, error) {
	for input := (api.LogsInput{Channel: api.ChannelBuild, Job: id}); !t.ended; {
		piece, err := client.Call(t.daemon, api.Logs, input, "")
		if err != nil && !fault.Is(err, codes.BudgetCalls) {
			return api.Job{}, err
		}
		if piece.Ended {
			break
		}
		input.Cursor = cmp.Or(piece.Cursor, input.Cursor)
		t.stream(piece.Text)
		select {
		case <-ctx.Done():
			return api.Job{}, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	return client.Call(t.daemon, api.JobGet, api.LookupInput{ID: id}, "")
}

func (t *task) stream(text string) {
	room := maxLog - t.logged
	t.logged += len(text)
	if room < 0 || text == "" {
		return
	}
	if len(text) > room {
		text = strings.ToValidUTF8(text[:room], "") + "\n[cut here; run/logs has all]\n"
	}
	if t.log == "" {
		t.log = t.artifact("log", a2a.NewTextPart(text))
	} else {
		t.emit(a2a.NewArtifactUpdateEvent(t, t.log, a2a.NewTextPart(text)))
	}
}

func (t *task) conclude(job api.Job) {
	job.Output, job.OutputCut = "", false
	t.artifact("result", dataPart(job))
	for _, jar := range job.Jars {
		query := url.Values{"workspace": {job.Workspace}, "path": {jar.Path}}
		part := a2a.NewFileURLPart(a2a.URL(t.origin+api.Prefix+api.WorkspaceFile.Name+"?"+query.Encode()), "application/java-archive")
		part.Filename = jar.Name()
		t.artifact(jar.Name(), part)
	}
	switch {
	case job.Outcome == release.OutcomeCancelled:
		t.fail(a2a.TaskStateCanceled, job.Error)
	case job.Outcome == release.OutcomeInterrupted:
		t.fail(a2a.TaskStateFailed, job.Error.WithHint(afterInterruption))
	case job.Error != nil:
		t.fail(a2a.TaskStateFailed, job.Error)
	default:
		t.status(a2a.TaskStateCompleted, a2a.NewTextPart(job.Message))
	}
}

// Cancel fails for a job that has ended, or has begun to deploy.
func (executor) Cancel(ctx context.Context, call *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		job, err := client.Call(senderOf(ctx).daemon, api.JobCancel, api.LookupInput{Key: keyOf(call)}, "")
		if job.Outcome != release.OutcomeCancelled {
			yield(nil, cmp.Or(err, a2a.ErrTaskNotCancelable))
			return
		}
		yield(a2a.NewStatusUpdateEvent(call, a2a.TaskStateCanceled, nil), nil)
	}
}
