package release

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

// journalLines has three for each deploy: stored, prepared and live.
func (s *site) journalLines() []string {
	return slices.Collect(strings.Lines(string(fixture.ReadFile(s.t, s.journal.path))))
}

func (s *site) writeJournal(lines []string, paths ...string) {
	for _, path := range paths {
		require.NoError(s.t, os.WriteFile(path, []byte(strings.Join(lines, "")), 0o600))
	}
	s.Reread()
}

func TestAJournalInDoubtDeletesNothingUntilItIsRebuilt(t *testing.T) {
	for name, damage := range map[string]func(s *site, lines []string){
		"a changed line": func(s *site, lines []string) {
			lines[5] = strings.Replace(lines[5], "v2", "v1", 1)
			s.writeJournal(lines, s.journal.path)
		},
		"a last line lost":     func(s *site, lines []string) { s.writeJournal(lines[:8], s.journal.path) },
		"both from a backup":   func(s *site, lines []string) { s.writeJournal(lines[:6], s.journal.path, s.copy.path) },
		"both before the flip": func(s *site, lines []string) { s.writeJournal(lines[:7], s.journal.path, s.copy.path) },
		"both empty":           func(s *site, _ []string) { s.writeJournal(nil, s.journal.path, s.copy.path) },
		"no journal and no manifest": func(s *site, _ []string) {
			require.NoError(s.t, os.Remove(s.manifestPath("v3")))
			s.writeJournal(nil, s.journal.path, s.copy.path)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := taxSite(t, "1", "2", "3")
			oldest := s.info("v1")
			damage(s, s.journalLines())
			_, _, collected := s.store.Collect()
			for _, err := range []error{s.Doubt(), s.Prune([]Info{oldest}), s.Sweep(keeping(1)), collected} {
				assert.Equal(t, "journal_damaged", errorCode(err))
			}

			_, err := s.RebuildJournal("")
			require.NoError(t, err)
			assert.NoError(t, s.Doubt())
			assert.Equal(t, "v3 v2", s.way())
			audit := s.verify()
			assert.Empty(t, audit.Findings)
			assert.Equal(t, 3, audit.Releases)
			assert.Len(t, s.keptAside(""), 1, "the old journal")
		})
	}
}

func TestWhatAnEditorAddsRaisesNoDoubt(t *testing.T) {
	s := taxSite(t, "1", "2")
	saved := "\ufeff" + strings.ReplaceAll(strings.Join(s.journalLines(), ""), "\n", " \r\n\r\n")
	s.writeJournal([]string{strings.TrimRight(saved, " \r\n")}, s.journal.path)
	s.deploy("v3", "tax-3")
	assert.NoError(t, s.afresh().Doubt())
	assert.Equal(t, "v3 v2", s.way())
}

func TestALostRollbackStillWithdrawsItsJars(t *testing.T) {
	s := taxSite(t, "1", "2", "3")
	before := s.journalLines()
	s.activate(Live{Release: "v2", Back: true})
	s.writeJournal(before, s.journal.path, s.copy.path)
	findings, err := s.RebuildJournal("v2")
	require.NoError(t, err)
	assert.Equal(t, []string{"way_back_guessed"}, findingCodes(findings))
	assert.Equal(t, "v2 v1", s.way())
	past, err := s.PastOf([]string{s.sum("tax-3")})
	require.NoError(t, err)
	assert.NotNil(t, past.Withdrawn)
}

func TestARebuildEndsWhatIsGoneOrUnfinished(t *testing.T) {
	s := taxSite(t, "1", "2", "3")
	s.record(Record{Operation: &Operation{ID: "op", From: "v3", Outcome: OutcomeRunning}, Intent: &Intent{}})
	require.NoError(t, os.RemoveAll(s.TreePath(s.info("v2"))))
	require.NoError(t, os.Remove(s.manifestPath("v2")))
	assert.Equal(t, "journal_damaged", errorCode(s.Doubt()))

	presumed, err := s.Presumed("")
	require.NoError(t, err)
	assert.Equal(t, "v1", presumed.Previous.ID)
	assert.Equal(t, "v3 v2", s.way(), "presuming changes nothing")
	findings, err := s.RebuildJournal("")
	require.NoError(t, err)
	assert.Equal(t, []string{"release_lost"}, findingCodes(findings))
	assert.Equal(t, "v3 v1", s.way())
	assert.Equal(t, OutcomeInterrupted, s.state().LastFailure.Outcome)
}
