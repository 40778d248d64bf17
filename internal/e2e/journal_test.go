package e2e

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func rewriteJournal(h *rig.Host, change func(lines [][]byte) [][]byte) {
	lines := slices.Collect(bytes.Lines(fixture.ReadFile(h.T, h.AppPath("journal"))))
	require.NoError(h.T, os.WriteFile(h.AppPath("journal"), bytes.Join(change(lines), nil), 0o600))
}

func damageLine(number int) func([][]byte) [][]byte {
	return func(lines [][]byte) [][]byte {
		line := lines[(len(lines)+number)%len(lines)]
		line[len(line)/2] ^= 1
		return lines
	}
}

func statusFindings(h *rig.Host) (api.AppStatus, []string) {
	status := h.Status()
	return status, rig.Codes(status.Findings)
}

var journalFaults = map[string]func([][]byte) [][]byte{
	"a damaged line":         damageLine(1),
	"a damaged last line":    damageLine(-1),
	"a deleted line":         func(lines [][]byte) [][]byte { return slices.Delete(lines, 4, 5) },
	"cut within a line":      func(lines [][]byte) [][]byte { return append(lines[:4], lines[4][:30]) },
	"without its last line":  func(lines [][]byte) [][]byte { return lines[:len(lines)-1] },
	"from an earlier moment": func(lines [][]byte) [][]byte { return lines[:3] },
	"empty":                  func([][]byte) [][]byte { return nil },
}

func TestNothingIsDeletedOnTheWordOfAJournalInDoubt(t *testing.T) {
	t.Parallel()
	for name, change := range journalFaults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := rig.NewSwap(t)
			h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
			h.OK("deploy", "v3", "--biz", h.Jar("tax", "3"))
			h.OK("freeze", "--reason", "closing")
			history := h.History()
			rewriteJournal(h, change)
			files := h.Snapshot()

			h.Serve()
			for _, command := range [][]string{{"recover"}, {"prune"}, {"rollback"}, {"deploy", "--biz", h.Jar("tax", "4")}} {
				h.Fails(fault.Failed, "journal_damaged", command...)
			}
			status, codes := statusFindings(h)
			assert.Equal(t, []string{"journal_damaged"}, codes)
			assert.Equal(t, "v3", status.Active)
			assert.Contains(t, rig.Codes(rig.JSON[api.VerifyOutput](h, fault.Refused, "verify").Findings), "journal_damaged")
			h.OK("verify", "--repair", "--dry-run")
			assert.Equal(t, files, h.Snapshot())

			h.OK("verify", "--repair")
			h.OK("verify")
			assert.Equal(t, history, h.History()[:len(history)])
			h.Fails(fault.Refused, "frozen", "deploy", "--biz", h.Jar("tax", "4"))
			h.OK("rollback")
			assert.Contains(t, h.BizJars(), "tax-2.jar")
		})
	}
}

func TestJournalIsRebuiltFromTheManifestsBesideAServingJVM(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t)
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	h.OK("rollback")
	h.OK("deploy", "v3", "--biz", h.Jar("tax", "3"))
	h.OK("prepare", "v4", "--biz", h.Jar("tax", "4"))
	jvms := h.JVMs()
	require.NoError(t, os.Remove(h.AppPath("journal")))
	require.NoError(t, os.Remove(h.AppPath("journal.copy")))

	h.Fails(fault.Failed, "journal_damaged", "recover")
	repair := rig.JSON[api.Operation](h, 0, "verify", "--repair")
	assert.Contains(t, rig.Codes(repair.Findings), "way_back_guessed")
	assert.Equal(t, jvms, h.JVMs())
	assert.Equal(t, []string{"v1:superseded", "v2:prepared", "v3:active", "v4:prepared"}, h.Releases())
	h.OK("check")
	h.OK("rollback")
	h.Serves("tax", "1.0")
}

func TestApplicationStartsAfterARebootThatDamagedTheJournal(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t)
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	h.Reboot()
	rewriteJournal(h, damageLine(-1))
	h.Serve()
	h.AwaitServing("tax", "2")
	_, codes := statusFindings(h)
	assert.Contains(t, codes, "journal_damaged")
}

func TestJournalFromALaterMomentThanTheTreesDeletesNothing(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t, "keep: 2")
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	backup := backUp(h)
	for _, version := range []string{"3", "4"} {
		h.OK("deploy", "v"+version, "--biz", h.Jar("tax", version))
	}
	later := fixture.ReadFile(t, h.AppPath("journal"))
	restore(h, backup)
	require.NoError(t, os.WriteFile(h.AppPath("journal"), later, 0o600))

	h.Fails(fault.Failed, "journal_damaged", "prune")
	h.OK("verify", "--repair")
	assert.Equal(t, "v2", h.Status().Active)
	h.OK("rollback")
	assert.Contains(t, h.BizJars(), "tax-1.0.jar")
	h.OK("verify")
}

func TestJournalAsAnEditorSavesItReadsAsBefore(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	h.Serve()
	history := h.History()
	rewriteJournal(h, func(lines [][]byte) [][]byte {
		text := bytes.ReplaceAll(bytes.Join(lines, nil), []byte("\n"), []byte("\r\n"))
		return [][]byte{[]byte("\ufeff"), bytes.TrimSpace(text)}
	})
	assert.Equal(t, history, h.History())
	h.OK("verify")
	h.OK("rollback")
	h.OK("verify")
	assert.Equal(t, []string{"v1:active", "v2:rolled_back"}, h.Releases())
}

func TestWhatNoRecordSpeaksOfStays(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	strangers := []string{h.AppPath("releases", "v1.bak", "notes.txt"), h.AppPath("manifests", "v1.json.orig"), h.State + "/objects/saved"}
	for _, path := range strangers {
		fixture.WriteFile(t, path, []byte("by hand"))
	}
	h.OK("recover")
	h.OK("prune")
	for _, path := range strangers {
		assert.FileExists(t, path)
	}
}

func backUp(h *rig.Host) (archive string) {
	archive = h.Dir + "/backup.tar"
	h.Tool("tar", "-C", h.Dir, "--exclude=*.sock", "-cf", archive, "state")
	return archive
}

func restore(h *rig.Host, archive string) {
	h.Tool("rm", "-rf", h.State)
	h.Tool("tar", "-C", h.Dir, "-xf", archive)
}

func TestWayBackOutlastsTheLossOfAnyOneLine(t *testing.T) {
	t.Parallel()
	for line := range 8 {
		h := rig.NewSwap(t)
		h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
		h.OK("deploy", "v3", "--biz", h.Jar("tax", "3"))
		rewriteJournal(h, damageLine(line))
		require.NoError(t, os.Remove(h.AppPath("journal.copy")))
		h.OK("verify", "--repair")
		for _, want := range []string{"v2", "v1"} {
			require.Equal(t, want, rig.JSON[api.Operation](h, 0, "rollback").Active, "without line %d", line)
		}
	}
}

func TestJournalFromBeforeARollbackBringsNoJarBack(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	bad := h.Jar("tax", "2")
	h.OK("deploy", "v2", "--biz", bad)
	earlier := fixture.ReadFile(t, h.AppPath("journal"))
	h.OK("rollback")
	for _, name := range []string{"journal", "journal.copy"} {
		require.NoError(t, os.WriteFile(h.AppPath(name), earlier, 0o600))
	}
	h.Fails(fault.Failed, "journal_damaged", "deploy", "--biz", h.Jar("payroll", "1"))
	h.OK("verify", "--repair")
	assert.Equal(t, "v1", h.Status().Active)
	h.Fails(fault.Refused, "rolled_back", "deploy", "--biz", bad)
}

func TestJarThatWasTakenBackStaysOutAfterTheJournalIsLost(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	h.OK("deploy", "v3", "--biz", h.Jar("payroll", "1"))
	h.OK("rollback", "--jar", "tax")
	require.NoError(t, errors.Join(os.Remove(h.AppPath("journal")), os.Remove(h.AppPath("journal.copy"))))
	h.OK("verify", "--repair")
	h.OK("rollback")
	assert.Equal(t, []string{"expenses-1.0.jar", "tax-1.0.jar"}, h.BizJars())
}
