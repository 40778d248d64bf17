package monitor

import (
	"os"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/release"
)

const firstRetry, longestRetry = time.Second, time.Minute

// retries is the back-off of a start that nobody waits for.
type retries struct {
	// since is when the watcher began. settled is set once the start at boot is no longer due.
	since   time.Time
	settled bool
	pause   time.Duration
	next    time.Time
}

// retryStart goes on trying what failed at boot, when a mount or a secret may not have been there yet.
// It also restores a jar that the keeper needs for its own tries.
func (w *watcher) retryStart(status release.Status) error {
	if status.Pending != nil || time.Now().Before(w.next) || w.app.Locked() {
		return nil
	}
	due, err := w.startIsDue(status)
	if err != nil || !due {
		w.pause = 0
		return err
	}
	if w.pause > 0 { // the first try was the boot's own
		_, err = w.monitor.operations.Recover(auth.Itself, api.ChangeOf(w.app.Name))
	}
	w.pause = min(max(2*w.pause, firstRetry), longestRetry)
	w.next = time.Now().Add(w.pause)
	return err
}

func (w *watcher) startIsDue(status release.Status) (bool, error) {
	if w.process.PID == 0 && w.process.Spec.Jar != "" {
		_, err := os.Stat(w.process.Spec.Jar)
		return err != nil, nil
	}
	// Once somebody has acted, the outcome is theirs to deal with.
	for _, last := range []*release.Operation{status.LastChange, status.LastFailure} {
		w.settled = w.settled || (last != nil && last.Started.After(w.since) && last.Actor != auth.Itself.Name)
	}
	if w.settled {
		return false, nil
	}
	down, err := w.app.IsDown(status)
	w.settled = err == nil && !down
	return down, err
}
