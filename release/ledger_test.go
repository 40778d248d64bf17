package release

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheWayBack(t *testing.T) {
	back := func(id string) Record { return Record{Live: &Live{Release: id, Back: true}} }
	for name, c := range map[string]struct {
		afterV3 []Record
		way     string
		v3      State
	}{
		"as deployed":               {nil, "v3 v2", Active},
		"one rollback":              {[]Record{back("v2")}, "v2 v1", RolledBack},
		"to the start":              {[]Record{back("v1")}, "v1", RolledBack},
		"a deploy after a rollback": {[]Record{back("v2"), goLive("v4")}, "v4 v2", RolledBack},
		"activating an old one":     {[]Record{{Live: &Live{Release: "v1"}}}, "v1 v3", Superseded},
		"past a pruned one":         {[]Record{{Pruned: []string{"v2"}}}, "v3 v1", Active},
		"past a failed one":         {[]Record{goLive("v4"), {Failed: "v3"}}, "v4 v2", Failed},
		"in place of another":       {[]Record{{Prepared: &Info{ID: "v4"}, Live: &Live{Release: "v4", InPlaceOf: "v3"}}}, "v4 v2", RolledBack},
		"an unknown release":        {[]Record{back("v9")}, "v3 v2", Active},
		"ejected":                   {[]Record{{Ejected: true}}, "", Superseded},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			for _, record := range append([]Record{goLive("v1"), goLive("v2"), goLive("v3")}, c.afterV3...) {
				s.record(record)
			}
			assert.Equal(t, c.way, s.way())
			assert.Equal(t, c.v3, s.info("v3").State)
			replayed, err := s.afresh().Status()
			require.NoError(t, err)
			assert.Equal(t, s.state(), replayed)
		})
	}
}

func TestOnlyGoingBackCrossesAnIrreversibleRelease(t *testing.T) {
	s := newSite(t)
	for _, info := range []Info{{ID: "v1"}, {ID: "v2", Irreversible: true}, {ID: "v3", After: "v2"}, {ID: "v4", Irreversible: true, After: "v2"}} {
		s.record(Record{Prepared: &info})
	}
	for _, c := range [][3]string{{"v1", "v4", ""}, {"v3", "v2", ""}, {"v2", "v1", "v2"}, {"v3", "v1", "v2"}, {"v4", "v3", "v4"}} {
		barrier, err := s.Crosses(s.info(c[0]), s.info(c[1]))
		require.NoError(t, err)
		assert.Equal(t, c[2], barrier, c)
	}
}

func TestDescentEndsAtAReleaseThatHasBeenLive(t *testing.T) {
	s := taxSite(t, "1")
	s.prepare(Info{ID: "v2", Base: "v1"}, "tax-2")
	s.prepare(Info{ID: "v3", Base: "v2"}, "tax-3")
	descends, err := s.Descends("v3", "v1")
	require.NoError(t, err)
	assert.True(t, descends)

	s.activate(Live{Release: "v2"})
	s.activate(Live{Release: "v1", Back: true})
	descends, err = s.Descends("v3", "v1")
	require.NoError(t, err)
	assert.False(t, descends)
}

func TestAnOperationIsPendingUntilItsOwnEnding(t *testing.T) {
	s := newSite(t)
	request := &Request{Principal: "ci"}
	s.record(Record{Operation: &Operation{ID: "deploy", Key: "k", Outcome: OutcomeRunning}, Request: request, Intent: &Intent{}})
	s.record(Record{Operation: &Operation{ID: "freeze", Outcome: OutcomeSucceeded}})
	assert.True(t, s.state().Changing())

	s.record(Record{Operation: &Operation{ID: "deploy", Key: "k", Outcome: OutcomeFailed}, Request: request})
	assert.Nil(t, s.state().Pending)
	history, err := s.History(1)
	require.NoError(t, err)
	assert.Equal(t, []Operation{{ID: "deploy", Key: "k", Outcome: OutcomeFailed}}, history)
	own, err := s.RecordByKey("ci", "k")
	require.NoError(t, err)
	assert.Equal(t, OutcomeFailed, own.Operation.Outcome)
	anothers, err := s.RecordByKey("tax", "k")
	require.NoError(t, err)
	assert.Nil(t, anothers)
}

func TestALatePipelineIsKnownByALaterRunOfItsJars(t *testing.T) {
	s := newSite(t)
	for key, outcome := range map[string]Outcome{"main#7": OutcomeSucceeded, "main#9": OutcomeFailed} {
		s.record(Record{Operation: &Operation{ID: key, Key: key, Outcome: outcome}, Request: &Request{Principal: "ci", Sends: []string{"tax"}}})
	}
	for _, c := range []struct {
		principal, key, sends string
		late                  bool
	}{
		{"ci", "main#6", "tax", true}, {"ci", "main#6", WholeTree, true},
		{"ci", "main#7", "tax", false}, {"ci", "main#8", "tax", false}, {"ci", "main#6", "hr", false},
		{"ci", "other#6", "tax", false}, {"ci", "main6", "tax", false}, {"team", "main#6", "tax", false},
	} {
		later, err := s.LaterRun(PipelineOf(c.principal, c.key), []string{c.sends})
		require.NoError(t, err)
		assert.Equal(t, c.late, later != nil, c)
	}
}
