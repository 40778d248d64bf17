package release

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

func TestVerifyFindsWhatRepairMends(t *testing.T) {
	for name, c := range map[string]struct {
		damage        func(s *site, jar string)
		found, mended string
		aside         []string
	}{
		"other bytes":  {func(s *site, jar string) { overwrite(s.t, jar, "hotfix") }, "tree_damaged", "tree_rebuilt", []string{"hotfix"}},
		"a stranger":   {func(s *site, _ string) { overwrite(s.t, s.fileOf("v1", "x"), "extra") }, "tree_damaged", "tree_rebuilt", []string{"extra"}},
		"a file gone":  {func(s *site, jar string) { require.NoError(s.t, os.Remove(jar)) }, "tree_damaged", "tree_rebuilt", nil},
		"another mode": {func(s *site, jar string) { require.NoError(s.t, os.Chmod(jar, 0o644)) }, "tree_damaged", "tree_rebuilt", nil},
		"an object":    {func(s *site, _ string) { overwrite(s.t, s.objectOf("tax-1"), "rot") }, "object_damaged", "object_restored", nil},
		"a manifest":   {func(s *site, _ string) { overwrite(s.t, s.manifestPath("v1"), `{"files": []}`) }, "manifest_damaged", "manifest_restored", nil},
	} {
		t.Run(name, func(t *testing.T) {
			s := taxSite(t, "1", "2")
			c.damage(s, s.fileOf("v1", "tax-1"))
			audit := s.verify()
			assert.Equal(t, []string{c.found}, findingCodes(audit.Findings))
			mended, err := s.Repair(audit)
			require.NoError(t, err)
			assert.Equal(t, []string{c.mended}, findingCodes(mended))
			assert.Empty(t, s.verify().Findings)
			assert.Equal(t, c.aside, s.keptAside("lib/biz/*"))
		})
	}
}

func TestAJarWithNoIntactCopyIsMendedBySendingItAgain(t *testing.T) {
	s := taxSite(t, "1")
	overwrite(t, s.objectOf("tax-1"), "rot")
	overwrite(t, s.fileOf("v1", "tax-1"), "more rot")
	findings, err := s.Repair(s.verify())
	require.NoError(t, err)
	assert.Equal(t, []string{"object_damaged", "object_damaged"}, findingCodes(findings))

	intake := s.newIntake()
	defer intake.Close()
	manifest, err := s.receive(intake, "tax-1")
	require.NoError(t, err)
	findings, err = s.Mend(s.info("v1"), manifest, intake)
	require.NoError(t, err)
	assert.Equal(t, []string{"object_restored"}, findingCodes(findings))
	_, _, err = s.EnsureTree(s.info("v1"), manifest)
	require.NoError(t, err)
	assert.Empty(t, s.verify().Findings)
}

func TestARebuiltTreeStaysWhileAJVMRunsFromIt(t *testing.T) {
	s := taxSite(t, "1", "2")
	damaged := s.fileOf("v1", "tax-1")
	overwrite(t, damaged, "hotfix")
	fresh, _, err := s.EnsureTree(s.info("v1"), s.files("v1"))
	require.NoError(t, err)
	assert.Equal(t, "v1~2", fresh.Tree)

	require.NoError(t, s.Sweep(keeping(2, damaged)))
	assert.Equal(t, "hotfix", string(fixture.ReadFile(t, damaged)))
	require.NoError(t, s.Sweep(keeping(2)))
	assert.NoFileExists(t, damaged)
	assert.Equal(t, []string{"hotfix"}, s.keptAside(bizPath("tax-1")))
}
