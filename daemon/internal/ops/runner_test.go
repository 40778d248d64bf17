package ops

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/fault"
	"oodrel/release"
)

func request(caller auth.Caller, app, asks string) *Progress {
	return Track(caller, &release.Request{Fingerprint: Fingerprint(asks)}, &release.Operation{App: app})
}

// until is a task that succeeds once it is let go.
func until(p *Progress, letGo <-chan struct{}) Task[*Progress] {
	return Task[*Progress]{Run: func() bool {
		<-letGo
		p.Update(func(operation *release.Operation) { operation.Outcome = release.OutcomeSucceeded })
		return false
	}}
}

func TestRepeatedRequestWaitsForTheFirstAndAnotherIsRefused(t *testing.T) {
	var r Runner[*Progress]
	ci := auth.Caller{Name: "ci", Key: "k"}
	letGo := make(chan struct{})
	first := request(ci, "finance", "v2")
	_, err := r.Start(first, until(first, letGo))
	require.NoError(t, err)

	never := Task[*Progress]{Run: func() bool { t.Error("it ran twice"); return false }}
	answering, err := r.Start(request(ci, "finance", "v2"), never)
	require.NoError(t, err)
	for _, other := range []*Progress{request(ci, "finance", "v3"), request(ci, "billing", "v2")} {
		_, err := r.Start(other, never)
		assert.Equal(t, "key_reused", fault.From(err).Code)
	}
	another := request(auth.Caller{Name: "team", Key: "k", Token: &config.Token{Name: "team"}}, "finance", "v3")
	own, err := r.Start(another, until(another, letGo))
	require.NoError(t, err)
	assert.Same(t, another, own, "each caller has keys of its own")

	detached, _ := answering.Answer(true)
	assert.Equal(t, release.OutcomeQueued, detached.Outcome)
	close(letGo)
	answer, err := answering.Answer(false)
	require.NoError(t, err)
	assert.Equal(t, first.Snapshot(), answer)
	assert.Equal(t, release.OutcomeSucceeded, answer.Outcome)
}

func TestStoredRequestAnswersItsRepeat(t *testing.T) {
	var r Runner[*Progress]
	stored := Stored(release.Operation{ID: "first", App: "finance"}, &release.Request{Fingerprint: Fingerprint("v2")})
	task := Task[*Progress]{First: func() (*Progress, error) { return stored, nil }}
	answering, err := r.Start(request(auth.Caller{Key: "k"}, "finance", "v2"), task)
	require.NoError(t, err)
	answer, _ := answering.Answer(false)
	assert.Equal(t, "first", answer.ID)
	_, err = r.Start(request(auth.Caller{Key: "k"}, "finance", "v3"), task)
	assert.Equal(t, "key_reused", fault.From(err).Code)
}

func TestOnlyTheLastUnstoredOperationsAreRemembered(t *testing.T) {
	var r Runner[*Progress]
	var ids []string
	for i := range remembered + 2 {
		p := request(auth.Caller{}, "finance", "")
		_, err := r.Start(p, Task[*Progress]{Run: func() bool { return i == remembered+1 }})
		require.NoError(t, err)
		answer, _ := p.Answer(false)
		ids = append(ids, answer.ID)
	}
	for i, id := range ids {
		_, known := r.Find(id, auth.Caller{})
		assert.Equal(t, i >= 1 && i <= remembered, known, i)
	}
}

func TestCloseWaitsForWhatFollowsTheAnswerAndRefusesMore(t *testing.T) {
	var r Runner[*Progress]
	answered, tidied := make(chan struct{}), false
	p := request(auth.Caller{}, "finance", "")
	_, err := r.Start(p, Task[*Progress]{Run: func() bool { return false }, Afterwards: func() { <-answered; tidied = true }})
	require.NoError(t, err)
	<-p.Done()
	close(answered)
	r.Close()
	assert.True(t, tidied)
	_, err = r.Start(request(auth.Caller{}, "finance", ""), Task[*Progress]{})
	assert.Equal(t, "stopping", fault.From(err).Code)
}

func TestSnapshotIsNotChangedByLaterSteps(t *testing.T) {
	p := request(auth.Caller{}, "finance", "")
	p.Step("store %s", "v2")
	before := p.Snapshot()
	p.Step("flip")
	assert.Equal(t, []release.Step{{Name: "store v2"}}, before.Steps)
	assert.Positive(t, p.Snapshot().Steps[0].Seconds)
}
