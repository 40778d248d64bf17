package release

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
)

func lockedApp(t *testing.T, dir string) *Session {
	store, err := Open(dir, disk.Host(), &digest.Cache{})
	require.NoError(t, err)
	session, err := store.App("finance", Home{}).Lock(t.Context(), Holder{}, 0)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, session.Unlock()) })
	return session
}

func goLive(id string) Record {
	return Record{Prepared: &Info{ID: id, Tree: id}, Live: &Live{Release: id}}
}

func journalOf(t testing.TB, ids ...string) (data []byte) {
	for _, id := range ids {
		line, err := encodeLine(goLive(id))
		require.NoError(t, err)
		data = append(data, line...)
	}
	return data
}

func TestRecordCutAtAnyByteIsAsIfNeverWritten(t *testing.T) {
	session := lockedApp(t, t.TempDir())
	whole := journalOf(t, "v1", "v2")
	for length := len(journalOf(t, "v1")); length < len(whole); length++ {
		// A power cut can also keep the end of a write and lose its start.
		holed := append(bytes.Clone(whole[:length]), append(make([]byte, 1), whole[length+1:]...)...)
		for _, torn := range [][]byte{whole[:min(length, len(whole)-2)], holed} {
			require.NoError(t, os.RemoveAll(session.copy.path))
			require.NoError(t, os.WriteFile(session.journal.path, torn, 0o600))
			session.Reread()
			require.NoError(t, session.Record(goLive("v3")))
			status, err := session.Status()
			require.NoError(t, err)
			require.Equal(t, []string{"v3", "v1"}, []string{status.Active.ID, status.Previous.ID})
		}
	}
}

func TestMergeGivesBackWhatEitherRemainsHold(t *testing.T) {
	linesOf := func(text string) (lines []line) {
		for _, letter := range text {
			lines = append(lines, line{crc: uint32(letter)})
		}
		return lines
	}
	for _, c := range [][3]string{{"abx", "axbx", "axbx"}, {"axbx", "abx", "axbx"}, {"", "ab", "ab"}, {"acd", "abc", "abcd"}, {"d", "abcd", "abcd"}} {
		assert.Equal(t, linesOf(c[2]), mergeLines(linesOf(c[0]), linesOf(c[1])), c)
	}
}

func TestSomebodyElsesDirectoryIsNoStateDirectory(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(dir+"/tmp", 0o755))
	_, err := Open(dir, disk.Host(), &digest.Cache{})
	assert.True(t, fault.Is(err, "not_a_state_dir"), err)
	assert.NoFileExists(t, dir+"/format")
}

func FuzzJournal(f *testing.F) {
	f.Add(journalOf(f, "v1", "v2"))
	f.Add([]byte(`{"crc":"00000000","record":}` + "\r\n"))
	path := f.TempDir() + "/journal"
	f.Fuzz(func(t *testing.T, text []byte) {
		require.NoError(t, os.WriteFile(path, text, 0o600))
		lines, err := intactLines(path)
		require.NoError(t, err)
		folded := newLedger()
		for _, next := range lines {
			assert.True(t, folded.take(next))
			assert.Contains(t, string(text[next.offset:next.end]), string(next.body))
		}
	})
}
