package e2e

import (
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func a2aClient(t *testing.T, h *rig.Host, token string) *a2aclient.Client {
	endpoints := []*a2a.AgentInterface{a2a.NewAgentInterface(h.URL("/a2a"), a2a.TransportProtocolJSONRPC)}
	client, err := a2aclient.NewFromEndpoints(t.Context(), endpoints, a2aclient.WithJSONRPCTransport(rig.HTTPClient(token)))
	require.NoError(t, err)
	return client
}

func skillMessage(id, skill, workspace string) *a2a.SendMessageRequest {
	part := a2a.NewDataPart(map[string]any{"skill": skill, "workspace": workspace})
	return &a2a.SendMessageRequest{Message: &a2a.Message{ID: id, Role: a2a.MessageRoleUser, Parts: []*a2a.Part{part}}}
}

func TestA2ATasksOutliveTheDaemonAndARepeatActsOnce(t *testing.T) {
	t.Parallel()
	h := newBuilder(t, "")
	daemon := h.Serve()
	dir := shellProject(h, "b", "generate", "echo generated", "test", "echo testing; touch began; sleep 600")
	client, other := a2aClient(t, h, "builder"), a2aClient(t, h, "builder-of-b")
	send := func(client *a2aclient.Client, request *a2a.SendMessageRequest) *a2a.Task {
		result, err := client.SendMessage(t.Context(), request)
		if !assert.NoError(t, err) {
			return &a2a.Task{}
		}
		return result.(*a2a.Task)
	}
	jobs := func() int { return len(rig.JSON[api.JobsOutput](h, 0, "job").Jobs) }

	tasks := make([]*a2a.Task, 4)
	var sending sync.WaitGroup
	for i := range tasks {
		sending.Go(func() { tasks[i] = send(client, skillMessage("m1", "codegen:generate", dir)) })
	}
	sending.Wait()
	done := tasks[0]
	require.Equal(t, a2a.TaskStateCompleted, done.Status.State)
	assert.Equal(t, []*a2a.Task{done, done, done, done}, tasks)
	_, err := client.SendMessage(t.Context(), skillMessage("m1", "codegen:test", dir))
	assert.ErrorIs(t, err, a2a.ErrInvalidParams)

	unwritten, err := filepath.Glob(h.State + "/tasks/*.json")
	require.NoError(t, err)
	require.Len(t, unwritten, 1)

	for i, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		long := skillMessage(signal.String(), "codegen:test", dir)
		long.Config = &a2a.SendMessageConfig{ReturnImmediately: true}
		running := send(client, long)
		fixture.Eventually(t, "the test runs", func() bool { return os.Remove(dir+"/began") == nil })
		assert.Equal(t, running.ID, send(client, long).ID)
		daemon.End(signal)
		daemon = h.Serve()

		ended, err := client.GetTask(t.Context(), &a2a.GetTaskRequest{ID: running.ID})
		require.NoError(t, err)
		require.Equal(t, a2a.TaskStateFailed, ended.Status.State, signal)
		assert.Equal(t, "interrupted", ended.Status.Message.Parts[1].Data().(map[string]any)["code"], signal)
		assert.Equal(t, ended, send(client, long))
		assert.Equal(t, 2+i, jobs())
	}

	assert.Equal(t, done, send(client, skillMessage("m1", "codegen:generate", dir)))
	for event, err := range client.SendStreamingMessage(t.Context(), skillMessage("m1", "codegen:generate", dir)) {
		require.NoError(t, err)
		assert.Equal(t, done, event)
	}
	listed, err := client.ListTasks(t.Context(), &a2a.ListTasksRequest{})
	require.NoError(t, err)
	assert.Len(t, listed.Tasks, 3)

	// As if the daemon were killed between a job's end and its task's.
	h.Edit(unwritten[0], `"state":"TASK_STATE_COMPLETED"`, `"state":"TASK_STATE_SUBMITTED"`)
	daemon.End(syscall.SIGKILL)
	h.Serve()
	recovered := send(client, skillMessage("m1", "codegen:generate", dir))
	assert.Equal(t, []any{done.ID, a2a.TaskStateCompleted}, []any{recovered.ID, recovered.Status.State})
	assert.Contains(t, recovered.Artifacts[0].Parts[0].Text(), "generated")
	assert.Equal(t, 3, jobs())

	_, err = other.GetTask(t.Context(), &a2a.GetTaskRequest{ID: done.ID})
	assert.ErrorIs(t, err, a2a.ErrTaskNotFound)
	assert.NotEqual(t, done.ID, send(other, skillMessage("m1", "codegen:generate", dir)).ID)
	assert.Equal(t, 4, jobs())
}
