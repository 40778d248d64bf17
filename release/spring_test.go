package release

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatSpringTookGoesWithItsRelease(t *testing.T) {
	s := newSite(t)
	for _, id := range []string{"v1", "v2", "v3"} {
		s.deploy(id, "tax-"+id[1:])
		require.NoError(t, s.SaveSpring(id, "of "+id))
	}
	require.NoError(t, s.Prune([]Info{s.info("v1")}))
	require.NoError(t, s.Sweep(keeping(1)))
	for id, want := range map[string]string{"v1": "", "v2": "of v2"} {
		var saved string
		require.NoError(t, s.LoadSpring(id, &saved))
		assert.Equal(t, want, saved)
	}
}

func TestRouteChangesAreBounded(t *testing.T) {
	after := []string{"GET /kept"}
	for i := range maxListedChanges + 3 {
		after = append(after, fmt.Sprintf("POST /%03d", i))
	}
	changes := DiffRoutes([]string{"GET /gone", "GET /kept"}, after)
	assert.Equal(t, &RouteChanges{Came: after[1 : maxListedChanges+1], Went: []string{"GET /gone"}, Omitted: 3}, changes)
}
