package release

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/disk"
)

func TestALockedAppIsBusyAndSaysWithWhom(t *testing.T) {
	s := newSite(t)
	for where, app := range map[string]*App{"this process": s.App, "another": s.afresh()} {
		_, err := app.Lock(t.Context(), Holder{}, 0)
		assert.Equal(t, "busy", errorCode(err), where)
		assert.ErrorContains(t, err, "tester has held its lock", where)
	}
}

func TestSessionsThatWaitTakeTurns(t *testing.T) {
	dir, fsys := siteDir(t), unsynced{disk.Host()}
	apps := []*App{openApp(t, dir, "finance", fsys), openApp(t, dir, "finance", fsys)}
	// Two sessions at once would count the same records, and so choose the same id.
	addOne := func(app *App) error {
		session, err := app.Lock(t.Context(), Holder{}, time.Minute)
		if err != nil {
			return err
		}
		defer func() { assert.NoError(t, session.Unlock()) }()
		status, err := session.Status()
		if err != nil {
			return err
		}
		return session.Record(goLive(fmt.Sprint("v", status.Version)))
	}
	var workers sync.WaitGroup
	for i := range 8 {
		workers.Go(func() { assert.NoError(t, addOne(apps[i%2])) })
	}
	workers.Wait()
	releases, err := apps[0].Releases()
	require.NoError(t, err)
	assert.Len(t, releases, 8)
	_, held := apps[0].Holder()
	assert.False(t, held)
}

func TestARecorderWaitsForNoOperationAndLosesNoRecord(t *testing.T) {
	s := newSite(t)
	const each = 20
	other := s.afresh()
	var freezer sync.WaitGroup
	freezer.Go(func() {
		for range each {
			recorder, err := other.Recorder()
			assert.NoError(t, err)
			assert.NoError(t, recorder.Record(Record{Freeze: &Freeze{Reason: "audit"}}))
			assert.NoError(t, recorder.Unlock())
		}
	})
	for range each {
		assert.NoError(t, s.Record(Record{Wanted: new(true)}))
	}
	freezer.Wait()
	assert.Equal(t, 2*each, s.state().Version)
	assert.NotNil(t, s.state().Freeze)
	assert.NoError(t, s.Doubt())
}

func TestADecisionReachesOnlyItsOperation(t *testing.T) {
	s := newSite(t)
	require.NoError(t, s.afresh().Decide(Decision{Operation: "op", Promote: true, Actor: "lead"}))
	decision, decided := s.Decided("op")
	assert.True(t, decided)
	assert.Equal(t, Decision{Operation: "op", Promote: true, Actor: "lead"}, decision)
	_, decided = s.Decided("next")
	assert.False(t, decided)
}
