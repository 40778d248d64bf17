package a2aserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv/taskstore"

	"oodrel/internal/digest"
	"oodrel/internal/disk"
)

const (
	// keptTasks is how many stay for each token, so that a busy one cannot make another's message act twice.
	keptTasks = 100
	// keptFor also frees the tasks of a token that is gone.
	keptFor     = 30 * 24 * time.Hour
	defaultPage = 50
)

// record is STATE/tasks/NAME.json. It is written when the task begins and when it ends.
type record struct {
	Owner string `json:"owner"`
	// Content is the digest of the message's parts.
	Content string          `json:"content"`
	Created time.Time       `json:"created"`
	Task    json.RawMessage `json:"task"`
}

// storedTask has its record's Task only while the file is behind.
type storedTask struct {
	record
	path string
	// summary is the task without its artifacts.
	summary *a2a.Task
	version taskstore.TaskVersion
	// orphan is set for a task that an earlier daemon has left open.
	orphan bool
}

// store holds the tasks, oldest first.
type store struct {
	fs  disk.FS
	dir string
	log *slog.Logger

	// ending keeps a caller's second request waiting until the first has ended its orphans.
	ending sync.Mutex
	mu     sync.Mutex
	tasks  []*storedTask
}

func openStore(fsys disk.FS, dir string, log *slog.Logger) *store {
	s := &store{fs: fsys, dir: dir, log: log}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		log.Error("the A2A tasks cannot be listed", "error", err)
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if disk.IsTemporary(entry.Name()) {
			_ = os.Remove(path) // the next daemon tries again
			continue
		}
		found, task, err := readRecord(path)
		if err != nil {
			log.Error("an A2A task is lost, and a repeat of its message is refused", "error", err)
			continue
		}
		found.Task, task.Artifacts = nil, nil
		s.tasks = append(s.tasks, &storedTask{record: found, path: path, summary: task, version: 1, orphan: !task.Status.State.Terminal()})
	}
	slices.SortFunc(s.tasks, func(a, b *storedTask) int { return a.Created.Compare(b.Created) })
	return s
}

func readRecord(path string) (found record, task *a2a.Task, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return found, nil, err
	}
	task = new(a2a.Task)
	if err := cmp.Or(json.Unmarshal(data, &found), json.Unmarshal(found.Task, task)); err != nil {
		return found, nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return found, task, nil
}

func (s *store) read(stored *storedTask) (task *a2a.Task, err error) {
	if stored.Task == nil {
		_, task, err = readRecord(stored.path)
	} else {
		err = json.Unmarshal(stored.Task, &task)
	}
	return task, err
}

func (t *storedTask) set(task *a2a.Task) error {
	data, err := json.Marshal(task)
	if err != nil {
		return err
	}
	summary := *task
	summary.Artifacts = nil
	t.Task, t.summary, t.version = data, &summary, t.version+1
	return nil
}

func (s *store) save(stored *storedTask) error {
	data, err := json.Marshal(stored.record)
	if err == nil {
		err = disk.ReplaceDurably(s.fs, stored.path, data, 0o600)
	}
	if err == nil {
		stored.Task = nil
	}
	return err
}

// pathFor names a task's file after its message, so that even a damaged one shows that the message has come before.
func (s *store) pathFor(ctx context.Context) string {
	return filepath.Join(s.dir, digest.Bytes([]byte(senderOf(ctx).name+"\x00"+arrivalOf(ctx).id))+".json")
}

// firstTask returns the task that the arriving message has made before, or "".
func (s *store) firstTask(ctx context.Context) (a2a.TaskID, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	path := s.pathFor(ctx)
	i := slices.IndexFunc(s.tasks, func(t *storedTask) bool { return t.path == path })
	if i >= 0 && s.tasks[i].Content != arrivalOf(ctx).content {
		return "", fmt.Errorf("%w: this messageId was used for a different message; give each its own", a2a.ErrInvalidParams)
	}
	if i >= 0 {
		return s.tasks[i].summary.ID, nil
	}
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w: this message may have acted, but its task cannot be read; `oodrel job` shows what has run", a2a.ErrInternalError)
	}
	return "", nil
}

func (s *store) find(ctx context.Context, id a2a.TaskID) *storedTask {
	if i := slices.IndexFunc(s.tasks, func(t *storedTask) bool { return t.summary.ID == id && t.Owner == senderOf(ctx).name }); i >= 0 {
		return s.tasks[i]
	}
	return nil
}

func (s *store) Create(ctx context.Context, task *a2a.Task) (taskstore.TaskVersion, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.find(ctx, task.ID) != nil {
		return 0, taskstore.ErrTaskAlreadyExists
	}
	stored := &storedTask{record: record{Owner: senderOf(ctx).name, Content: arrivalOf(ctx).content, Created: time.Now().UTC()}, path: s.pathFor(ctx)}
	if err := cmp.Or(stored.set(task), os.MkdirAll(s.dir, 0o700), s.fs.Sync(filepath.Dir(s.dir))); err != nil {
		return 0, err
	}
	if err := s.save(stored); err != nil {
		_ = os.Remove(stored.path) // it is there if only the last sync has failed
		return 0, fmt.Errorf("the task cannot be kept, so nothing was run: %w", err)
	}
	s.tasks = append(s.tasks, stored)
	s.forgetOld()
	return stored.version, nil
}

func (s *store) forgetOld() {
	left := map[string]int{}
	for _, t := range s.tasks {
		left[t.Owner]++
	}
	s.tasks = slices.DeleteFunc(s.tasks, func(t *storedTask) bool {
		old := left[t.Owner] > keptTasks || time.Since(t.Created) > keptFor
		left[t.Owner]--
		runs := !t.orphan && !t.summary.Status.State.Terminal()
		return old && !runs && disk.Discard(s.fs, t.path) == nil
	})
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
	if err := stored.set(update.Task); err != nil || !update.Task.Status.State.Terminal() {
		return stored.version, err
	}
	stored.orphan = false
	if err := s.save(stored); err != nil { // the next daemon takes its end from its job
		s.log.Error("an A2A task's end was not saved, so it stays in memory", "task", update.Task.ID, "error", err)
	}
	return stored.version, nil
}

func (s *store) Get(ctx context.Context, id a2a.TaskID) (*taskstore.StoredTask, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stored := s.find(ctx, id)
	if stored == nil {
		return nil, a2a.ErrTaskNotFound
	}
	task, err := s.read(stored)
	return &taskstore.StoredTask{Task: task, Version: stored.version, User: stored.Owner}, err
}

func (s *store) orphans(ctx context.Context) (tasks []*a2a.Task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tasks {
		if t.orphan && t.Owner == senderOf(ctx).name {
			tasks = append(tasks, new(*t.summary))
		}
	}
	return tasks
}

// endOrphans runs before each request, since it takes the owner's rights to look at a task's job.
func (s *store) endOrphans(ctx context.Context, end func(context.Context, *a2a.Task) (*a2a.Task, error)) {
	s.ending.Lock()
	defer s.ending.Unlock()
	for _, orphan := range s.orphans(ctx) {
		ended, err := end(ctx, orphan)
		if err == nil {
			_, err = s.Update(ctx, &taskstore.UpdateRequest{Task: ended})
		}
		if err != nil {
			s.log.Warn("an interrupted A2A task stays open until its owner's next request", "task", orphan.ID, "error", err)
		}
	}
}

// List pages through the caller's tasks, newest first.
func (s *store) List(ctx context.Context, request *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	skip, err := strconv.Atoi(cmp.Or(request.PageToken, "0"))
	out := &a2a.ListTasksResponse{Tasks: []*a2a.Task{}, PageSize: cmp.Or(request.PageSize, defaultPage)}
	if err != nil || skip < 0 || out.PageSize < 0 {
		return nil, a2a.ErrInvalidParams
	}
	for _, stored := range slices.Backward(s.tasks) {
		if stored.Owner != senderOf(ctx).name || !selects(request, stored.summary) {
			continue
		}
		out.TotalSize++
		if out.TotalSize <= skip || len(out.Tasks) == out.PageSize {
			continue
		}
		task := new(*stored.summary)
		if request.IncludeArtifacts {
			task, err = s.read(stored)
		}
		if err != nil {
			return nil, err
		}
		out.Tasks = append(out.Tasks, task)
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
