package builds

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/fixture"
	"oodrel/release"
)

func TestAJobLeavesARecordAndAnAuditEntry(t *testing.T) {
	w := sandboxed(t)
	w.bind(w.dir, "finance")
	command := w.script(`echo "$GREETING"; cat /.oodrel/skill/note >&2; touch made`)
	command.Env = []string{"GREETING=hello"}
	command.Files = map[string][]byte{"/.oodrel/skill/note": []byte("noted\n")}

	done, err := w.RunCommand(operator, command)

	require.NoError(t, err)
	assert.Equal(t, release.OutcomeSucceeded, done.Outcome)
	assert.Equal(t, "hello\nnoted\n", done.Output)
	assert.Equal(t, "finance", done.App)
	assert.Equal(t, new(0), done.Status)
	assert.Equal(t, map[string]string{"skill": "lint"}, done.Meta)
	require.Equal(t, []string{"lint"}, stepsOf(done))
	assert.Positive(t, done.Steps[0].Seconds)
	assert.True(t, done.Finished.After(done.Started))
	assert.FileExists(t, w.dir+"/made")
	assert.Equal(t, done, w.another(false).job(done.ID))

	entries := w.audited.all()
	require.Len(t, entries, 1)
	assert.Equal(t, done.ID, entries[0].Operation)
	assert.Equal(t, w.dir, entries[0].Workspace)
	assert.Equal(t, "operator", entries[0].Actor)
	assert.Equal(t, release.OutcomeSucceeded, entries[0].Outcome)
}

func TestAFailedJobSaysWhy(t *testing.T) {
	w := sandboxed(t)
	for _, c := range []struct {
		argv    []string
		code    string
		outcome release.Outcome
	}{
		{shell("exit 3"), "build_failed", release.OutcomeFailed},
		{shell(`echo "[ERROR] $PWD/src/Tax.java:[3,7] cannot find symbol"; exit 1`), "compile_failed", release.OutcomeFailed},
		{shell(`echo "[ERROR] Cannot access central in offline mode and so on"; exit 1`), "dependencies_missing", release.OutcomeFailed},
		{[]string{"no-such-program"}, "bad_command", release.OutcomeRefused},
	} {
		command := w.script("")
		command.Argv = c.argv

		failed, err := w.RunCommand(operator, command)

		require.Equal(t, c.code, codeOf(err))
		assert.Equal(t, c.outcome, failed.Outcome, c.code)
		assert.Equal(t, failed.ID, failed.Error.Operation, c.code)
		entries := w.audited.all()
		assert.EqualValues(t, c.code, entries[len(entries)-1].Code)
		if c.code == "compile_failed" {
			assert.Equal(t, []api.Diagnostic{{Severity: "error", File: "src/Tax.java", Line: 3, Column: 7, Message: "cannot find symbol"}}, failed.Diagnostics)
		}
	}
}

func TestLimitsEndAJob(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		limit         tweak
		timeout       time.Duration
		script        string
		code, message string
	}{
		"the host's time": {
			limit:  func(cfg *config.Config) { cfg.Sandbox.Limits.Time = 50 * time.Millisecond },
			script: "sleep 30", code: "time_limit", message: "the build ran for more than 50ms",
		},
		"the command's time": {
			limit: func(*config.Config) {}, timeout: 50 * time.Millisecond,
			script: "sleep 30", code: "time_limit", message: "lint ran for more than 50ms",
		},
		"output": {
			limit:  func(cfg *config.Config) { cfg.Sandbox.Limits.Output = 100 },
			script: "seq 1000; sleep 30", code: "output_limit", message: "the build wrote more than",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := sandboxed(t, c.limit)
			command := w.script(c.script)
			command.Timeout = c.timeout

			ended, err := w.RunCommand(operator, command)

			require.Equal(t, c.code, codeOf(err))
			assert.Equal(t, release.OutcomeFailed, ended.Outcome)
			assert.Contains(t, ended.Message, c.message)
			assert.LessOrEqual(t, len(ended.Output), 100)
		})
	}
}

func TestOutputMayFillItsLimitExactly(t *testing.T) {
	w := newWorld(t, func(cfg *config.Config) { cfg.Sandbox.Limits.Output = 4 })
	assert.Equal(t, "1234", w.finished(operator, w.dir, "1234").Output)

	cut, err := w.submitIn(operator, w.input(), printing("12345"))
	assert.Equal(t, "output_limit", codeOf(err))
	assert.Equal(t, "1234", cut.Output)
}

func TestAJobShowsOnlyTheEndOfLongOutput(t *testing.T) {
	w := newWorld(t)
	done := w.finished(operator, w.dir, "first\n"+strings.Repeat("filler line\n", 30_000)+"last\n")
	assert.True(t, done.OutputCut)
	assert.LessOrEqual(t, len(done.Output), 256<<10)
	assert.True(t, strings.HasSuffix(done.Output, "last\n"))
}

func TestCancelEndsTheProgramAndFreesTheWorker(t *testing.T) {
	w := sandboxed(t)
	command := w.script("echo begun; sleep 30")
	command.Detach = true
	started, err := w.RunCommand(operator, command)
	require.NoError(t, err)
	fixture.Eventually(t, "the program runs", func() bool { return w.job(started.ID).Output == "begun\n" })

	cancelled, err := w.Cancel(token("ada", config.Token{}), api.LookupInput{ID: started.ID})

	require.NoError(t, err)
	assert.Equal(t, release.OutcomeCancelled, cancelled.Outcome)
	assert.Equal(t, "token:ada cancelled the job", cancelled.Message)
	next, err := w.RunCommand(operator, w.script("echo next"))
	require.NoError(t, err)
	assert.Equal(t, "next\n", next.Output)
}

func TestCancelLeavesAnEndedJobAsItIs(t *testing.T) {
	w := newWorld(t)
	done := w.finished(operator, w.dir, "")
	after, err := w.Cancel(operator, api.LookupInput{ID: done.ID})
	require.NoError(t, err)
	assert.Equal(t, done, after)
}

func TestJobsOfOneWorkspaceTakeTurns(t *testing.T) {
	w := newWorld(t, func(cfg *config.Config) { cfg.Sandbox.Queue = 2 })
	first, letFirstGo := w.held(operator, w.dir)
	second, _ := w.held(operator, w.dir)
	third, _ := w.held(operator, w.dir)
	w.await(first, release.OutcomeRunning)

	assert.Equal(t, "queue_full", refusal(w.submitIn(operator, w.input(), printing(""))))
	assert.Equal(t, []string{first, second, third}, w.listed(operator), "what was refused has no record")
	w.finished(operator, w.mkdir("work/other"), "")
	assert.Equal(t, release.OutcomeQueued, w.job(second).Outcome)

	cancelled, err := w.Cancel(operator, api.LookupInput{ID: second})
	require.NoError(t, err)
	assert.Equal(t, release.OutcomeCancelled, cancelled.Outcome)

	letFirstGo()
	assert.Equal(t, "let go", w.await(first, release.OutcomeSucceeded).Message)
	w.await(third, release.OutcomeRunning)
}

func TestAnotherProcessWaitsForTheWorkspaceAndCannotCancel(t *testing.T) {
	w := newWorld(t)
	first, letGo := w.held(operator, w.dir)
	w.await(first, release.OutcomeRunning)
	other := w.another(true)

	second, _ := other.held(operator, w.dir)
	other.finished(operator, w.mkdir("work/other"), "") // time enough for the second to start, if it could
	assert.Equal(t, release.OutcomeQueued, other.job(second).Outcome)
	assert.Equal(t, "no_daemon", refusal(other.Cancel(operator, api.LookupInput{ID: first})))

	letGo()
	other.await(second, release.OutcomeRunning)
}

func TestWhatIsRefusedAtOnceIsNoJob(t *testing.T) {
	w := newWorld(t).another(false)
	for code, change := range map[string]func(*api.BuildInput){
		"no_daemon":             func(in *api.BuildInput) { in.Detach = true },
		"level_refused":         func(in *api.BuildInput) { in.Level = config.LevelNetwork },
		"bad_request":           func(in *api.BuildInput) { in.Level = "root" },
		"workspace_not_allowed": func(in *api.BuildInput) { in.Workspace = w.root },
	} {
		in := w.input()
		change(&in)
		assert.Equal(t, code, refusal(w.submitIn(operator, in, printing(""))))
	}
	assert.Empty(t, w.listed(operator))
	assert.Empty(t, w.audited.all())
}

func TestAJobThatCannotBeRecordedGivesItsTurnBack(t *testing.T) {
	w := newWorld(t, func(cfg *config.Config) { cfg.Sandbox.Queue = 0 })
	fixture.WriteFile(t, w.jobsDir(), nil)
	_, err := w.submitIn(operator, w.input(), printing(""))
	require.ErrorContains(t, err, "not a directory")

	require.NoError(t, os.Remove(w.jobsDir()))
	w.finished(operator, w.dir, "")
}

func TestCloseInterruptsJobsAndTakesNoMore(t *testing.T) {
	w := newWorld(t)
	running, _ := w.held(operator, w.dir)
	queued, _ := w.held(operator, w.dir)
	w.await(running, release.OutcomeRunning)

	w.Close()

	next := w.another(true)
	assert.Equal(t, release.OutcomeInterrupted, next.job(running).Outcome)
	assert.Equal(t, release.OutcomeInterrupted, next.job(queued).Outcome)
	assert.Len(t, w.audited.all(), 2)
	assert.Equal(t, "stopping", refusal(w.submitIn(operator, w.input(), printing(""))))
}

func TestCloseEndsIdleWorkers(t *testing.T) {
	w := sandboxed(t)
	_, err := w.RunCommand(operator, w.script("true"))
	require.NoError(t, err)
	seats, _ := w.pool.Seats()
	require.Len(t, seats, 1)

	w.Close()

	seats, _ = w.pool.Seats()
	assert.Empty(t, seats)
}

func TestAReloadKeepsTheJobsAndTakesTheNewRules(t *testing.T) {
	w := newWorld(t)
	id, _ := w.held(operator, w.dir)
	stricter := *w.config
	stricter.Sandbox.WorkspaceRoots = nil

	next := w.Reloaded(&stricter, w.releases, w.audited)

	assert.Equal(t, "workspace_not_allowed", refusal(next.Test(operator, w.input())))
	cancelled, err := next.Cancel(operator, api.LookupInput{ID: id})
	require.NoError(t, err)
	assert.Equal(t, release.OutcomeCancelled, cancelled.Outcome)
}
