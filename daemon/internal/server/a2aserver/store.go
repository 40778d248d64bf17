package a2aserver

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"sync"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv/taskstore"
)

// keptTasks is how many stay once they have ended. The SDK's own store never forgets one.
const keptTasks = 50

type storedTask struct {
	id      a2a.TaskID
	owner   string
	version taskstore.TaskVersion
	ended   bool
	data    []byte
}

// store holds the tasks, oldest first.
type store struct {
	mu    sync.Mutex
	tasks []*storedTask
}

func (s *store) find(ctx context.Context, id a2a.TaskID) *storedTask {
	if i := slices.IndexFunc(s.tasks, func(t *storedTask) bool { return t.id == id && t.owner == senderOf(ctx).name }); i >= 0 {
		return s.tasks[i]
	}
	return nil
}

func (t *storedTask) set(task *a2a.Task) (_ taskstore.TaskVersion, err error) {
	t.version, t.ended = t.version+1, task.Status.State.Terminal()
	t.data, err = json.Marshal(task)
	return t.version, err
}

func (t *storedTask) get() (task *a2a.Task, err error) {
	err = json.Unmarshal(t.data, &task)
	return task, err
}

func (s *store) Create(ctx context.Context, task *a2a.Task) (taskstore.TaskVersion, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.find(ctx, task.ID) != nil {
		return 0, taskstore.ErrTaskAlreadyExists
	}
	excess := len(s.tasks) - keptTasks
	s.tasks = slices.DeleteFunc(s.tasks, func(t *storedTask) bool { excess--; return t.ended && excess >= 0 })
	stored := &storedTask{id: task.ID, owner: senderOf(ctx).name}
	s.tasks = append(s.tasks, stored)
	return stored.set(task)
}

func (s *store) Update(ctx context.Context, update *taskstore.UpdateRequest) (taskstore.TaskVersion, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stored := s.find(ctx, update.Task.ID)
	if stored == nil {
		return 0, a2a.ErrTaskNotFound
	}
	if update.PrevVersion != taskstore.TaskVersionMissing && update.PrevVersion != stored.version {
		return 0, taskstore.ErrConcurrentModification
	}
	return stored.set(update.Task)
}

func (s *store) Get(ctx context.Context, id a2a.TaskID) (*taskstore.StoredTask, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stored := s.find(ctx, id)
	if stored == nil {
		return nil, a2a.ErrTaskNotFound
	}
	task, err := stored.get()
	return &taskstore.StoredTask{Task: task, Version: stored.version, User: stored.owner}, err
}

// List pages through the caller's tasks, newest first.
func (s *store) List(ctx context.Context, request *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	skip, err := strconv.Atoi(cmp.Or(request.PageToken, "0"))
	out := &a2a.ListTasksResponse{Tasks: []*a2a.Task{}, PageSize: cmp.Or(request.PageSize, keptTasks)}
	if err != nil || skip < 0 || out.PageSize < 0 {
		return nil, a2a.ErrInvalidParams
	}
	for _, stored := range slices.Backward(s.tasks) {
		task, err := stored.get()
		if err != nil {
			return nil, err
		}
		if stored.owner != senderOf(ctx).name || !selects(request, task) {
			continue
		}
		if !request.IncludeArtifacts {
			task.Artifacts = nil
		}
		out.TotalSize++
		if out.TotalSize > skip && len(out.Tasks) < out.PageSize {
			out.Tasks = append(out.Tasks, task)
		}
	}
	if next := skip + len(out.Tasks); next < out.TotalSize {
		out.NextPageToken = strconv.Itoa(next)
	}
	return out, nil
}

func selects(request *a2a.ListTasksRequest, task *a2a.Task) bool {
	after, changed := request.StatusTimestampAfter, task.Status.Timestamp
	return (request.ContextID == "" || request.ContextID == task.ContextID) && (request.Status == a2a.TaskStateUnspecified || request.Status == task.Status.State) &&
		(after == nil || changed == nil || !changed.Before(*after))
}
