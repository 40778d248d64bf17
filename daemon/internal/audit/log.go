package audit

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/disk"
	"oodrel/release"
)

const (
	lockPoll = 2 * time.Millisecond
	// maxHeld bounds the memory that a full disk costs.
	maxHeld = 1000
)

// Log is the audit log of one state directory. Several processes may each have one.
type Log struct {
	// Dir holds the log and its lock.
	Dir string
	FS  disk.FS
	// Spare fails while the log must leave the disk's last room to others.
	Spare func() error

	mu sync.Mutex
	// held waits for the next Write. lost counts what did not fit.
	held []api.AuditEntry
	lost int
}

// Path is the log's file.
func (l *Log) Path() string { return filepath.Join(l.Dir, "log") }

// Add takes an entry that no journal has. It stays in memory until a Write succeeds.
func (l *Log) Add(entry api.AuditEntry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.held) < maxHeld {
		l.held = append(l.held, bounded(entry))
	} else {
		l.lost++
	}
}

// Held lists what was added and is not yet written.
func (l *Log) Held() []api.AuditEntry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.held)
}

func (l *Log) dropHeld() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = l.held[1:]
	if l.lost > 0 {
		l.held = append(l.held, api.AuditEntry{
			Time: time.Now().UTC(), Actor: auth.Itself.Name, Action: actionGap, Outcome: release.OutcomeFailed, Count: l.lost,
			Message: fmt.Sprintf("%d entries were lost while the log could not be written", l.lost),
		})
		l.lost = 0
	}
}

// Write appends what the apps' journals have gained, then what is held. It waits that long for another writer.
func (l *Log) Write(journals map[string]*release.App, wait time.Duration) (err error) {
	if err := l.Spare(); err != nil {
		return err
	}
	if err := disk.EnsureDir(l.FS, l.Dir, 0o700); err != nil {
		return err
	}
	// Each Flock has a descriptor of its own, so this also excludes other goroutines.
	lock := flock.New(filepath.Join(l.Dir, "lock"))
	defer lock.Close()
	ctx, cancel := context.WithTimeout(context.Background(), wait)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return fmt.Errorf("taking %s: %w", lock.Path(), err)
	}
	v, err := openView(l.Path())
	if err != nil {
		return err
	}
	v.close()
	w := newWriter(l, v)
	defer func() { err = errors.Join(err, w.close()) }()
	// A damaged journal must not keep refusals out of the log.
	unread := follow(w, journals)
	l.writeHeld(w)
	return unread
}

func (l *Log) writeHeld(w *writer) {
	for _, entry := range l.Held() {
		state := w.last.Apps[entry.App]
		if entry.Action == ActionDrift {
			if state.Drift == (entry.Outcome == OutcomeBegan) { // the daemon before this one has said so
				l.dropHeld()
				continue
			}
			state.Drift = !state.Drift
		}
		if w.last.Derived || w.last.Seq == 0 {
			w.sync(l.Path(), l.Dir, filepath.Dir(l.Dir))
		}
		w.add(entry, false, state)
		w.flush()
		if w.err != nil {
			return // close reports it
		}
		l.dropHeld()
		w.sync(l.Path())
	}
}

// Sync makes what the log holds durable, for whoever is about to tell others of it.
func (l *Log) Sync() error { return disk.SyncAll(l.FS, l.Path(), l.Dir, filepath.Dir(l.Dir)) }
