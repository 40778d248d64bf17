package builds

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/jvm/applog"
	"oodrel/internal/fixture"
	"oodrel/release"
)

func (w *world) logs(in api.LogsInput) api.LogsOutput {
	w.t.Helper()
	out, err := w.Logs(operator, in)
	require.NoError(w.t, err)
	return out
}

func TestWhichBuildLogIsRead(t *testing.T) {
	w := newWorld(t)
	first := w.finished(operator, w.dir, "one\ntwo\n")
	w.finished(operator, w.dir, "three\n")
	w.finished(operator, w.mkdir("work/other"), "GBK \xb7\xa2\n")

	assert.Equal(t, "one\ntwo\n", w.logs(api.LogsInput{Job: first.ID}).Text)
	assert.Equal(t, "two\n", w.logs(api.LogsInput{Job: first.ID, Lines: new(1)}).Text)
	assert.Equal(t, "three\n", w.logs(api.LogsInput{Workspace: w.dir}).Text)
	assert.Equal(t, []byte("GBK \xb7\xa2\n"), w.logs(api.LogsInput{Channel: api.ChannelBuild}).Raw)
}

func TestFollowingTheBuildChannelMissesNoJob(t *testing.T) {
	w := newWorld(t)
	out := w.logs(api.LogsInput{Channel: api.ChannelBuild})
	w.finished(operator, w.dir, "one\n")
	w.finished(operator, w.dir, "")
	w.finished(operator, w.dir, "two\n")
	for _, want := range []string{"one\n", "two\n", ""} {
		out = w.logs(api.LogsInput{Channel: api.ChannelBuild, Cursor: out.Cursor})
		assert.Equal(t, want, out.Text)
	}
}

func TestAJobsLogEndsWithTheJob(t *testing.T) {
	w := newWorld(t)
	id, letGo := w.held(operator, w.dir)
	out := w.logs(api.LogsInput{Job: id})
	assert.False(t, out.Ended)

	letGo()
	w.await(id, release.OutcomeSucceeded)
	assert.True(t, w.logs(api.LogsInput{Job: id, Cursor: out.Cursor}).Ended)
}

func TestWhichLogsAreRefused(t *testing.T) {
	w := newWorld(t)
	id := w.finished(operator, w.dir, "").ID
	fixture.WriteFile(t, applog.AgentPath(w.config.StateDir), []byte("started\n"))
	assert.Equal(t, "started\n", w.logs(api.LogsInput{Channel: api.ChannelAgent}).Text)
	builder := token("ada", config.Token{Scopes: []config.Scope{config.Build}})
	for name, c := range map[string]struct {
		caller auth.Caller
		in     api.LogsInput
		code   string
	}{
		"negative lines":              {operator, api.LogsInput{Job: id, Lines: new(-1)}, "bad_request"},
		"an unknown channel":          {operator, api.LogsInput{Channel: "gc"}, "bad_request"},
		"a made-up cursor":            {operator, api.LogsInput{Job: id, Cursor: id + ":-1"}, "bad_request"},
		"the app's, without read":     {builder, api.LogsInput{AppInput: finance}, "forbidden"},
		"the agent's, without read":   {builder, api.LogsInput{Channel: api.ChannelAgent}, "forbidden"},
		"the agent's, for one app":    {token("a", config.Token{Apps: []string{"finance"}}), api.LogsInput{Channel: api.ChannelAgent}, "forbidden"},
		"another directory's project": {token("d", config.Token{Workspaces: []string{w.mkdir("work/own")}}), api.LogsInput{Workspace: w.dir}, "forbidden"},
	} {
		assert.Equal(t, c.code, refusal(w.Logs(c.caller, c.in)), name)
	}
}
