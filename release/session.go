package release

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
)

// Holder says who has an app's lock.
type Holder struct {
	Actor     string    `json:"actor"`
	Action    Action    `json:"action"`
	Operation string    `json:"operation"`
	PID       int       `json:"pid"`
	Since     time.Time `json:"since"`
	// Brief marks housekeeping, which nobody is turned away for.
	Brief bool `json:"brief,omitempty"`
}

// Session is an app under its lock. The kernel drops the lock when the process dies, so nobody
// ever unlocks by hand, and the lock file is never removed.
type Session struct {
	*App
	// lock is nil in a session that only writes records.
	lock *flock.Flock
	// writing is the write lock, while it is held.
	writing *flock.Flock
}

const (
	lockPoll = 10 * time.Millisecond
	// noteWait is for a holder that has left no note.
	noteWait  = 2 * time.Second
	briefWait = 30 * time.Second
)

// Lock takes the app's lock, waiting at most wait for it. Cancelling ctx ends the wait alone.
func (a *App) Lock(ctx context.Context, holder Holder, wait time.Duration) (*Session, error) {
	session, err := a.lock(ctx, holder, wait)
	for began := time.Now(); fault.Is(err, codes.Busy) && ctx.Err() == nil && time.Since(began) < briefWait; {
		if other, known := a.Holder(); (known && !other.Brief) || (!known && time.Since(began) > noteWait) {
			break
		}
		session, err = a.lock(ctx, holder, lockPoll)
	}
	return session, err
}

func (a *App) lock(ctx context.Context, holder Holder, wait time.Duration) (*Session, error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	select {
	case a.turn <- struct{}{}:
	default:
		select {
		case a.turn <- struct{}{}:
		case <-ctx.Done():
			return nil, a.busy()
		}
	}
	session := &Session{App: a, lock: flock.New(a.path("lock"))}
	if err := session.acquire(ctx, holder); err != nil {
		return nil, errors.Join(err, session.Unlock())
	}
	return session, nil
}

func (s *Session) acquire(ctx context.Context, holder Holder) error {
	if err := s.store.makeRoom(); err != nil {
		return err
	}
	if err := disk.EnsureDir(s.store.fs, s.path(), passageDir); err != nil {
		return err
	}
	locked, err := s.lock.TryLock()
	if err == nil && !locked {
		locked, err = s.lock.TryLockContext(ctx, lockPoll)
	}
	if !locked && ctx.Err() != nil {
		return s.busy()
	}
	if err != nil {
		return err
	}
	holder.PID, holder.Since = os.Getpid(), time.Now().UTC()
	// The note is a courtesy to those who wait. Failing to write it must not stop a rollback.
	if note, err := json.Marshal(holder); err == nil {
		_ = s.leaveNote(note)
	}
	for _, dir := range []string{"releases", "manifests", "logs", "run"} {
		if err := disk.EnsureDir(s.store.fs, s.path(dir), privateDir); err != nil {
			return err
		}
	}
	return s.admitReaders()
}

// admitReaders lets the application's group, or everybody if none is known, read the trees.
func (s *Session) admitReaders() error {
	info, err := os.Stat(s.path("releases"))
	if err != nil {
		return err
	}
	mode := treeDir
	if s.home.Group != nil {
		mode = 0o750
		if _, gid := disk.Owner(info); gid != *s.home.Group {
			if err := s.store.fs.Chown(s.path("releases"), -1, *s.home.Group); err != nil {
				return err
			}
		}
	}
	if info.Mode().Perm() == mode {
		return nil
	}
	return s.store.fs.Chmod(s.path("releases"), mode)
}

func (s *Session) leaveNote(note []byte) error {
	file, err := s.store.fs.Append(s.path("lock"))
	if err != nil {
		return err
	}
	err = file.Truncate(0)
	if err == nil {
		_, err = file.Write(note)
	}
	return errors.Join(err, file.Close())
}

// Unlock ends the session.
func (s *Session) Unlock() error {
	if s.lock == nil {
		return s.writing.Close()
	}
	defer func() { <-s.turn }()
	if s.lock.Locked() {
		_ = s.leaveNote(nil) // as in acquire
		// Whatever filled the disk would take the room that was given up and not used.
		_ = s.store.fillReserve()
	}
	return s.lock.Close()
}

// Holder reads the note of whoever has the lock. A killed process leaves its note behind.
func (a *App) Holder() (holder Holder, known bool) {
	note, err := os.ReadFile(a.path("lock"))
	return holder, err == nil && json.Unmarshal(note, &holder) == nil
}

func (a *App) busy() error {
	who := "another operation has just taken its lock"
	if holder, known := a.Holder(); known {
		who = fmt.Sprintf("%s has held its lock for %s since %s (operation %s, pid %d)",
			holder.Actor, holder.Action, holder.Since.Format(time.RFC3339), holder.Operation, holder.PID)
	}
	return fault.New(codes.Busy, "%s is busy: %s", a.name, who).WithHint("try again, or queue behind it with --wait 5m")
}
