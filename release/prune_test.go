package release

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPrunable(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(*site, *Retention)
		want    string
	}{
		"all but the way back": {func(*site, *Retention) {}, "new v1 v2"},
		"the last used stay":   {func(_ *site, r *Retention) { r.Keep = 3 }, "new v1"},
		"untried and young":    {func(_ *site, r *Retention) { r.Grace = time.Hour }, "v1 v2"},
		"pinned":               {func(s *site, _ *Retention) { s.record(Record{Pin: &Pin{"v1", true}}) }, "new v2"},
		"last seen to work":    {func(s *site, _ *Retention) { s.record(Record{Proven: "v2"}) }, "new v1"},
		"under the pointer":    {func(s *site, _ *Retention) { require.NoError(s.t, s.Point(s.info("v1"))) }, "new v2"},
		"open in a JVM":        {func(s *site, r *Retention) { *r = keeping(1, s.fileOf("v2", "tax-2")) }, "new v1"},
		"another of its trees": {func(s *site, r *Retention) { *r = keeping(1, s.path("releases", "v2~2")) }, "new v1"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.prepare(Info{ID: "new"}, "tax-9")
			for _, version := range []string{"1", "2", "3", "4"} {
				s.deploy("v"+version, "tax-"+version)
			}
			retention := keeping(1)
			c.arrange(s, &retention)
			prunable, err := s.Prunable(retention)
			require.NoError(t, err)
			var ids []string
			for _, info := range prunable {
				ids = append(ids, info.ID)
			}
			assert.Equal(t, c.want, strings.Join(ids, " "))
		})
	}
}

func TestPruningFreesOnlyWhatNoAppNeeds(t *testing.T) {
	s := newSite(t)
	s.deploy("v1", "hr-1", "pay-1", "tax-1")
	s.deploy("v2", "pay-1", "tax-2")
	s.deploy("v3", "tax-3")
	// The collecting store is not told of this app.
	openSite(t, s.dir, "billing", s.store.fs).prepare(Info{ID: "b1"}, "hr-1")
	require.NoError(t, s.KeepSignature(s.sum("tax-1"), "signed"))
	overwrite(t, s.objectOf("stray-1"), "no record speaks of it")
	overwrite(t, s.fileOf("v1", "hotfix"), "by hand")

	require.NoError(t, s.Prune([]Info{s.info("v1")}))
	s.collect()
	assert.NoDirExists(t, s.TreePath(s.info("v1")))
	assert.NoFileExists(t, s.objectOf("tax-1"))
	assert.NoDirExists(t, s.store.path("signatures", s.sum("tax-1")))
	for _, name := range []string{"hr-1", "pay-1", "stray-1"} {
		assert.FileExists(t, s.objectOf(name), name)
	}
	assert.Equal(t, []string{"by hand"}, s.keptAside(bizPath("hotfix")))
	_, _, err := s.Release("v1")
	assert.Equal(t, "release_pruned", errorCode(err))
	assert.Empty(t, s.verify().Findings)
}

func TestAPinThatComesDuringAPruneHolds(t *testing.T) {
	s := taxSite(t, "1", "2", "3")
	chosen := []Info{s.info("v1")}
	s.record(Record{Pin: &Pin{"v1", true}})
	require.NoError(t, s.Prune(chosen))
	assert.Equal(t, Superseded, s.info("v1").State)
	assert.FileExists(t, s.fileOf("v1", "tax-1"))
}

func TestNothingIsCollectedDuringAnUpload(t *testing.T) {
	s := taxSite(t, "1", "2", "3")
	require.NoError(t, s.Prune([]Info{s.info("v1")}))
	intake := s.newIntake()
	defer intake.Close()
	_, done, err := s.store.Collect()
	require.NoError(t, err)
	assert.False(t, done)
	assert.FileExists(t, s.objectOf("tax-1"))
}

func TestSweepingTakesAnAbandonedBuildAndNothingUnknown(t *testing.T) {
	s := taxSite(t, "1")
	abandoned, err := s.build(Info{ID: "v2"}, "tax-2")
	require.NoError(t, err)
	overwrite(t, s.path("releases", "notes"), "somebody's")
	require.NoError(t, s.Sweep(keeping(1)))
	s.collect()
	assert.NoDirExists(t, s.TreePath(abandoned))
	assert.NoFileExists(t, s.manifestPath("v2"))
	assert.NoFileExists(t, s.objectOf("tax-2"))
	assert.FileExists(t, s.path("releases", "notes"))
	assert.Empty(t, s.verify().Findings)
}
