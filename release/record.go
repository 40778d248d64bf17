package release

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"oodrel/internal/disk"
)

// The copy gets each record once the journal has it for good. It shows what a journal has lost, and gives it back.
const journalName, copyName = "journal", "journal.copy"

// Recorder returns a session that only writes records, such as a freeze. It waits for no operation,
// and nothing else is recorded until it is unlocked.
func (a *App) Recorder() (*Session, error) {
	if err := disk.EnsureDir(a.store.fs, a.path(), passageDir); err != nil {
		return nil, err
	}
	session := &Session{App: a, writing: a.writeLock()}
	return session, session.writing.Lock()
}

// writeLock is on the app's directory, which is never replaced and needs no room on a full disk.
func (a *App) writeLock() *flock.Flock { return flock.New(a.path(), flock.SetFlag(os.O_RDONLY)) }

// Exclusively runs write while nobody else can add a record.
func (s *Session) Exclusively(write func() error) error {
	if s.writing != nil {
		return write()
	}
	lock := s.writeLock()
	if err := lock.Lock(); err != nil {
		return err
	}
	s.writing = lock
	err := write()
	s.writing = nil
	return errors.Join(err, lock.Close())
}

// Record appends to the journal and syncs it. After an error the record may or may not count:
// Status tells.
func (s *Session) Record(record Record) error {
	text, err := encodeLine(record)
	if err != nil {
		return err
	}
	return s.Exclusively(func() error { return s.appendLine(text) })
}

func (s *Session) appendLine(text []byte) error {
	var original, second journal
	err := s.read(func(*ledger) error {
		original, second = s.journal, s.copy
		return nil
	})
	if err != nil {
		return err
	}
	// A release that has just been stored may have taken the room that its activation needs.
	if err := s.store.makeRoom(); err != nil {
		return err
	}
	if original.last.end == 0 {
		// Whoever made these directories may have been killed before it synced them.
		if err := s.syncPathToJournal(); err != nil {
			return err
		}
	}
	if err := original.append(s.store.fs, text); err != nil {
		return err
	}
	if err := s.store.fs.Sync(original.path); err != nil {
		return err
	}
	// A copy that falls behind is renewed with the next record, and must not stop a rollback.
	if s.store.reserveIsFull() {
		_ = s.extendCopy(&original, &second, text)
	}
	return nil
}

// extendCopy never overwrites a copy that has what the journal has lost.
func (s *Session) extendCopy(original, second *journal, text []byte) error {
	inStep := len(second.damaged) == 0 && slices.Equal(original.crcs, second.crcs)
	if inStep || original.lacks(second) > 0 {
		return second.append(s.store.fs, text)
	}
	whole, err := os.ReadFile(original.path)
	if err != nil {
		return err
	}
	return disk.Replace(s.store.fs, second.path, whole, privateFile)
}

func (s *Session) syncPathToJournal() error {
	file, err := s.store.fs.Append(s.path(journalName))
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	if err := disk.SyncAll(s.store.fs, s.path(), s.store.path("apps"), s.store.dir); err != nil {
		return err
	}
	// A parent that oodrel may not read is not one that it made the state directory in.
	if err := s.store.fs.Sync(filepath.Dir(s.store.dir)); !os.IsPermission(err) {
		return err
	}
	return nil
}
