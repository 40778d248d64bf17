package releases

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
)

// linking does something before a file is linked into a tree.
type linking struct {
	disk.FS
	before func()
}

func (l linking) Link(existing, path string) error {
	l.before()
	return l.FS.Link(existing, path)
}

func TestARejectionWhileTheReleaseIsStoredStillStopsIt(t *testing.T) {
	w := newWorld(t, "strategy: swap, approvals: [{layers: [domain], approvers: [lead]}]")
	lead, vote := auth.Caller{Name: "lead"}, api.VoteInput{Release: "v2"}
	contracts := sent{api.RoleDomain, "contracts-1.jar", fixture.Jar(t, "g:contracts:1")}
	w.must(deploy("v1", w.tree()...), deploy("v2", contracts), func(s *Service) error { return failure(s.Approve(lead, vote)) })
	served := w.served()
	reject := func() {
		assert.NoError(t, w.run(disk.Host(), func(s *Service) error { return failure(s.Reject(lead, vote)) }))
	}

	err := w.run(linking{disk.Host(), sync.OnceFunc(reject)}, deploy("v3", contracts))

	require.Error(t, err)
	assert.EqualValues(t, "rejected", fault.From(err).Code)
	assert.Equal(t, served, w.served())
	w.must(deploy("v3", w.biz("tax", "2"))) // nothing of it is left in the way
}
