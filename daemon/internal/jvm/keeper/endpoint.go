package keeper

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"oodrel/internal/socket"
)

// endpoint is the lock and the socket by which a keeper is found.
type endpoint struct {
	dir      string
	calls    chan call
	lock     *flock.Flock
	listener net.Listener
	// made holds the two files as they were when it took them.
	made map[string]fs.FileInfo
}

// take reports false if another keeper has the lock.
func (e *endpoint) take() (bool, error) {
	lock := flock.New(filepath.Join(e.dir, "keeper.lock"))
	if e.lock != nil && e.holds(lock.Path()) {
		lock = e.lock
	} else if locked, err := lock.TryLock(); !locked {
		return false, errors.Join(err, lock.Close())
	}
	if e.listener != nil {
		e.listener.Close()
	}
	if e.lock != nil && e.lock != lock {
		e.lock.Close()
	}
	e.lock, e.made = lock, map[string]fs.FileInfo{}
	e.made[lock.Path()], _ = os.Lstat(lock.Path()) // one that is missing is taken again
	listener, err := socket.Listen(socketPath(e.dir))
	if err != nil {
		return false, err
	}
	e.listener = listener
	e.made[socketPath(e.dir)], _ = os.Lstat(socketPath(e.dir))
	go accept(listener, e.calls)
	return true, nil
}

func (e *endpoint) holds(path string) bool {
	now, err := os.Lstat(path)
	return err == nil && e.made[path] != nil && os.SameFile(now, e.made[path])
}

// regain takes the endpoint again when the state directory has been restored from a backup, and reports whether it has it.
func (e *endpoint) regain() (bool, error) {
	if e.holds(e.lock.Path()) && e.holds(socketPath(e.dir)) {
		return true, nil
	}
	if _, err := os.Stat(e.dir); err != nil { // it may be on its way back
		return false, nil
	}
	return e.take()
}

func (e *endpoint) leave() {
	e.listener.Close()
	e.lock.Close()
}
