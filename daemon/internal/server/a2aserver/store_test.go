package a2aserver

import (
	"context"
	"log/slog"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/disk"
)

// syncFS spares the tests the syncs, or fails them.
type syncFS struct {
	disk.FS
	failure error
}

func (f syncFS) Sync(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil
	}
	return f.failure
}

func open(dir string) *store {
	return openStore(syncFS{FS: disk.Host()}, dir, slog.New(slog.DiscardHandler))
}

func from(owner, messageID string) context.Context {
	return withArrival(context.WithValue(context.Background(), senderKey{}, sender{name: owner}), &a2a.Message{ID: messageID})
}

func create(t *testing.T, s *store, owner, id string, state a2a.TaskState) {
	_, err := s.Create(from(owner, id), &a2a.Task{ID: a2a.TaskID(id), Status: a2a.TaskStatus{State: state}})
	require.NoError(t, err)
}

func TestEachTokenKeepsItsLastTasksAndThoseThatRun(t *testing.T) {
	dir := t.TempDir()
	s := open(dir)
	create(t, s, "gone", "ancient", a2a.TaskStateCompleted)
	s.tasks[0].Created = time.Now().Add(-keptFor - time.Hour)
	create(t, s, "quiet", "only", a2a.TaskStateCompleted)
	create(t, s, "busy", "runs", a2a.TaskStateWorking)
	for i := range keptTasks + 2 {
		create(t, s, "busy", strconv.Itoa(i), a2a.TaskStateCompleted)
	}
	s = open(dir)
	assert.Len(t, s.tasks, keptTasks+2)
	for message, kept := range map[[2]string]bool{
		{"gone", "ancient"}: false, {"quiet", "only"}: true, {"busy", "runs"}: true, {"busy", "1"}: false, {"busy", "2"}: true, {"quiet", "2"}: false,
	} {
		id, err := s.firstTask(from(message[0], message[1]))
		require.NoError(t, err)
		assert.Equal(t, kept, id != "", message)
	}
}

func TestAMessageWhoseTaskIsDamagedDoesNotActAgain(t *testing.T) {
	dir := t.TempDir()
	s := open(dir)
	create(t, s, "a", "sound", a2a.TaskStateCompleted)
	for _, damage := range []string{"", "{", "null", `{"task": 1}`} {
		require.NoError(t, os.WriteFile(s.pathFor(from("a", "m")), []byte(damage), 0o600))
		s = open(dir)
		_, err := s.firstTask(from("a", "m"))
		assert.ErrorContains(t, err, "may have acted", damage)
		assert.Len(t, s.tasks, 1)
	}
}

// The sender has no client, so a job would panic.
func TestNothingRunsIfTheTaskCannotBeKept(t *testing.T) {
	s := open(t.TempDir())
	s.fs = syncFS{disk.Host(), syscall.ENOSPC}
	h := &handler{RequestHandler: a2asrv.NewHandler(executor{}, a2asrv.WithTaskStore(s), a2asrv.WithLogger(s.log)), store: s}
	message := a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(`{"skill": "codegen:test", "workspace": "/w"}`))
	for range 2 {
		_, err := h.SendMessage(from("a", ""), &a2a.SendMessageRequest{Message: message})
		assert.ErrorIs(t, err, syscall.ENOSPC)
	}
	assert.Empty(t, s.tasks)
}
