package a2aserver

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"sync"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"oodrel/internal/digest"
)

// handler adds to the SDK's that a message acts once, and that a running task is its owner's alone.
type handler struct {
	a2asrv.RequestHandler
	store *store
	// arriving is held from the search for a message's task until a new one is stored.
	arriving sync.Mutex
}

// arrival is a message on its way to becoming a task.
type arrival struct {
	id, content string
	// stored is closed once its task is on the disk.
	stored chan struct{}
}

type arrivalKey struct{}

func arrivalOf(ctx context.Context) arrival { return ctx.Value(arrivalKey{}).(arrival) }

func withArrival(ctx context.Context, message *a2a.Message) context.Context {
	parts, _ := json.Marshal(message.Parts) // they came as JSON
	return context.WithValue(ctx, arrivalKey{}, arrival{message.ID, digest.Bytes(parts), make(chan struct{})})
}

func (h *handler) SendMessage(ctx context.Context, request *a2a.SendMessageRequest) (a2a.SendMessageResult, error) {
	var id a2a.TaskID
	for event, err := range h.SendStreamingMessage(ctx, request) {
		if err != nil {
			return nil, err
		}
		id = event.TaskInfo().TaskID
		if request.Config != nil && request.Config.ReturnImmediately {
			break
		}
	}
	return h.GetTask(ctx, &a2a.GetTaskRequest{ID: id})
}

func (h *handler) SendStreamingMessage(ctx context.Context, request *a2a.SendMessageRequest) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		if err := h.check(ctx, request); err != nil {
			yield(nil, err)
			return
		}
		ctx := withArrival(ctx, request.Message)
		h.arriving.Lock()
		unlock := sync.OnceFunc(h.arriving.Unlock)
		defer unlock()
		first, err := h.store.firstTask(ctx)
		if first == "" && err == nil {
			h.begin(ctx, request, unlock, yield)
			return
		}
		unlock()
		if err != nil {
			yield(nil, err)
			return
		}
		h.repeat(ctx, first, yield)
	}
}

func (h *handler) check(ctx context.Context, request *a2a.SendMessageRequest) error {
	if request == nil || request.Message == nil {
		return fmt.Errorf("%w: there is no message", a2a.ErrInvalidParams)
	}
	if request.Message.TaskID == "" {
		return nil
	}
	if _, err := h.GetTask(ctx, &a2a.GetTaskRequest{ID: request.Message.TaskID}); err != nil {
		return err
	}
	return fmt.Errorf("%w: a task takes one message; leave taskId out", a2a.ErrUnsupportedOperation)
}

// begin waits for the new task to be stored even if its sender hangs up, since the repeat may be here already.
func (h *handler) begin(ctx context.Context, request *a2a.SendMessageRequest, unlock func(), yield func(a2a.Event, error) bool) {
	following, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	for event, err := range h.RequestHandler.SendStreamingMessage(following, request) {
		unlock()
		if task, isTask := event.(*a2a.Task); isTask && task.Status.State == a2a.TaskStateSubmitted {
			close(arrivalOf(ctx).stored)
			context.AfterFunc(ctx, stop)
		}
		if !yield(event, err) {
			return
		}
	}
}

// repeat follows a task to its end, or gives it as it has ended.
func (h *handler) repeat(ctx context.Context, id a2a.TaskID, yield func(a2a.Event, error) bool) {
	began := false
	for event, err := range h.RequestHandler.SubscribeToTask(ctx, &a2a.SubscribeToTaskRequest{ID: id}) {
		if err != nil {
			break
		}
		began = true
		if !yield(event, nil) || ends(event) {
			return
		}
	}
	task, err := h.GetTask(ctx, &a2a.GetTaskRequest{ID: id})
	switch {
	case err != nil:
		yield(nil, err)
	case began:
		yield(&a2a.TaskStatusUpdateEvent{TaskID: id, ContextID: task.ContextID, Status: task.Status}, nil)
	default:
		yield(task, nil)
	}
}

func ends(event a2a.Event) bool {
	switch event := event.(type) {
	case *a2a.Task:
		return event.Status.State.Terminal()
	case *a2a.TaskStatusUpdateEvent:
		return event.Status.State.Terminal()
	}
	return false
}

// SubscribeToTask asks the store whose a task is, which the SDK does not for one that is running.
func (h *handler) SubscribeToTask(ctx context.Context, request *a2a.SubscribeToTaskRequest) iter.Seq2[a2a.Event, error] {
	if _, err := h.GetTask(ctx, &a2a.GetTaskRequest{ID: request.ID}); err != nil {
		return func(yield func(a2a.Event, error) bool) { yield(nil, err) }
	}
	return h.RequestHandler.SubscribeToTask(ctx, request)
}
