package release

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheLastFreezeHoldsUntilItEnds(t *testing.T) {
	s := newSite(t)
	for _, c := range []struct {
		freeze Freeze
		holds  bool
	}{
		{Freeze{Reason: "audit"}, true},
		{Freeze{}, false},
		{Freeze{Reason: "audit", Until: time.Now().Add(time.Hour)}, true},
		{Freeze{Reason: "audit", Until: time.Now().Add(-time.Second)}, false},
	} {
		s.record(Record{Freeze: &c.freeze})
		assert.Equal(t, c.holds, s.state().Freeze != nil, c.freeze)
	}
}

func TestAStaleCopyOfARequestLosesNoVote(t *testing.T) {
	s := newSite(t)
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	yes := Vote{Actor: "lead", Approve: true, At: noon}
	laterNo := Vote{Actor: "lead", At: noon.Add(time.Minute)}
	other := Vote{Actor: "dba", Approve: true, At: noon}
	votesAfter := func(operation string, votes ...Vote) []Vote {
		s.record(Record{Approval: &Approval{ID: "request", Operation: operation, Votes: votes}})
		request, _, err := s.Approval("request")
		require.NoError(t, err)
		return request.Votes
	}
	votesAfter("first", laterNo, other)
	assert.Equal(t, []Vote{laterNo, other}, votesAfter("first", yes))
	assert.Empty(t, votesAfter("second"), "a request that is opened anew starts without votes")
}

func TestARequestIsOpenWhileItsChangesCanBeMade(t *testing.T) {
	s := taxSite(t, "1")
	s.prepare(Info{ID: "v2"}, "tax-2")
	changes := Diff(s.files("v1"), s.files("v2"))
	s.record(Record{Approval: &Approval{ID: ApprovalID(changes), State: Waiting, Release: "v2", Changes: changes}})
	open, err := s.OpenApprovals()
	require.NoError(t, err)
	assert.Len(t, open, 1)

	s.deploy("v3", "tax-3")
	open, err = s.OpenApprovals()
	require.NoError(t, err)
	assert.Empty(t, open)
}

func TestAnApprovalIsForTheseBytesInPlaceOfThose(t *testing.T) {
	one, two, three := &File{Path: "a", SHA256: "1"}, &File{Path: "a", SHA256: "2"}, &File{Path: "a", SHA256: "3"}
	changes := []Change{{From: one, To: two}, {From: two, To: one}, {From: one, To: three}, {From: three, To: two}, {From: one}, {To: one}, {To: &File{Path: "b", SHA256: "1"}}}
	ids := map[string]bool{}
	for _, change := range changes {
		ids[ApprovalID([]Change{change})] = true
	}
	assert.Len(t, ids, len(changes))
}
