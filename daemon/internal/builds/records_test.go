package builds

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/fixture"
	"oodrel/internal/proc"
	"oodrel/release"
)

func TestARepeatedKeyGetsTheFirstJob(t *testing.T) {
	w := newWorld(t)
	caller := withKey(operator)
	first, letGo := w.held(caller, w.dir)

	again, _ := w.held(caller, w.dir)
	assert.Equal(t, first, again, "while it runs")

	letGo()
	assert.Equal(t, first, w.finished(caller, w.dir, "").ID, "waiting for it")

	w.bind(w.dir, "finance")
	assert.Equal(t, first, w.another(false).finished(caller, w.dir, "").ID, "from its record, though the workspace is bound now")
	assert.Len(t, w.audited.all(), 1)
}

func TestARepeatedKeyGetsTheFirstFailure(t *testing.T) {
	w := newWorld(t)
	first, err := w.Test(withKey(operator), w.input())
	require.Equal(t, "bad_project", codeOf(err))
	w.declare(map[string][]string{"test": {"true"}})

	again, err := w.Test(withKey(operator), w.input())

	assert.Equal(t, "bad_project", codeOf(err))
	assert.Equal(t, first.ID, again.ID)
}

func TestAKeyServesOneRequest(t *testing.T) {
	w := newWorld(t)
	caller := withKey(operator)
	w.finished(caller, w.dir, "")
	for name, change := range map[string]func(*request){
		"action":      func(r *request) { r.action = release.ActionPackage },
		"workspace":   func(r *request) { r.Workspace = w.mkdir("work/other") },
		"level":       func(r *request) { r.Level = config.LevelRead },
		"arguments":   func(r *request) { r.Args = []string{"-q"} },
		"particulars": func(r *request) { r.particulars = "v2" },
	} {
		r := request{caller: caller, action: release.ActionTest, BuildInput: w.input(), work: printing("")}
		change(&r)
		assert.Equal(t, "key_reused", refusal(w.submit(r)), name)
	}
}

func TestEachCallerHasKeysOfItsOwn(t *testing.T) {
	w := newWorld(t)
	ada, bob := token("ada", config.Token{}), token("bob", config.Token{})
	ofAda := w.finished(withKey(ada), w.dir, "")
	ofBob := w.finished(withKey(bob), w.dir, "")
	assert.NotEqual(t, ofAda.ID, ofBob.ID)

	found, err := w.Get(bob, api.LookupInput{Key: "k"})
	require.NoError(t, err)
	assert.Equal(t, ofBob.ID, found.ID)
	assert.Equal(t, "no_such_operation", refusal(w.Get(operator, api.LookupInput{Key: "k"})))
}

func TestALookUpNamesOneJob(t *testing.T) {
	w := newWorld(t)
	id := w.finished(withKey(operator), w.dir, "").ID
	for in, code := range map[api.LookupInput]string{
		{}:                 "bad_request",
		{ID: id, Key: "k"}: "bad_request",
		{ID: id[:5]}:       "no_such_operation",
		{ID: id}:           "",
	} {
		assert.Equal(t, code, refusal(w.Get(operator, in)), in)
	}
}

// plant writes the record that another process would have left.
func (w *world) plant(id string, outcome release.Outcome, runner proc.ID) {
	data, err := json.Marshal(record{Job: api.Job{Operation: api.Operation{ID: id, Outcome: outcome}, Workspace: w.dir}, Runner: runner})
	require.NoError(w.t, err)
	fixture.WriteFile(w.t, w.jobsDir()+"/"+id+"/job.json", data)
}

func TestAJobWhoseProcessDiedIsInterrupted(t *testing.T) {
	w := newWorld(t)
	process := exec.CommandContext(t.Context(), "sleep", "30")
	require.NoError(t, process.Start())
	runner, err := proc.Identify(process.Process.Pid)
	require.NoError(t, err)
	w.plant("b1", release.OutcomeQueued, runner)
	w.plant("b2", release.OutcomeSucceeded, runner)
	assert.Equal(t, release.OutcomeQueued, w.job("b1").Outcome)

	require.NoError(t, process.Process.Kill())
	require.ErrorContains(t, process.Wait(), "killed")

	require.Equal(t, release.OutcomeInterrupted, w.job("b1").Outcome)
	assert.Equal(t, "interrupted", codeOf(w.job("b1").Error))
	assert.Equal(t, release.OutcomeSucceeded, w.job("b2").Outcome)
}

func TestADamagedRecordHidesNoOtherJob(t *testing.T) {
	w := newWorld(t)
	fixture.WriteFile(t, w.jobsDir()+"/b0/job.json", nil)
	done := w.finished(operator, w.dir, "")
	assert.Equal(t, []string{done.ID}, w.listed(operator))
}

func TestOldJobsAreForgottenUnlessTheyStillRun(t *testing.T) {
	w := newWorld(t)
	self, err := proc.Identify(os.Getpid())
	require.NoError(t, err)
	w.plant("b000", release.OutcomeRunning, self)
	for i := 1; i <= keptJobs; i++ {
		w.plant(fmt.Sprintf("b%03d", i), release.OutcomeSucceeded, self)
	}

	newest := w.finished(operator, w.dir, "")
	w.Close() // they are forgotten after the answer

	ids := w.listed(operator)
	require.Len(t, ids, keptJobs+1)
	assert.Equal(t, []string{"b000", "b002"}, ids[:2])
	assert.Equal(t, newest.ID, ids[keptJobs])
}
