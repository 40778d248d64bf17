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

// post is the lock and the socket by which a keeper is found.
type post struct {
	dir      string
	calls    chan call
	lock     *flock.Flock
	listener net.Listener
	// made holds the two files as they were when it took them.
	made map[string]fs.FileInfo
}

// take reports false if another keeper has the lock.
func (p *post) take() (bool, error) {
	lock := flock.New(filepath.Join(p.dir, "keeper.lock"))
	if p.lock != nil && p.holds(lock.Path()) {
		lock = p.lock
	} else if locked, err := lock.TryLock(); !locked {
		return false, errors.Join(err, lock.Close())
	}
	if p.listener != nil {
		p.listener.Close()
	}
	if p.lock != nil && p.lock != lock {
		p.lock.Close()
	}
	p.lock, p.made = lock, map[string]fs.FileInfo{}
	p.made[lock.Path()], _ = os.Lstat(lock.Path()) // one that is missing is taken again
	listener, err := socket.Listen(socketPath(p.dir))
	if err != nil {
		return false, err
	}
	p.listener = listener
	p.made[socketPath(p.dir)], _ = os.Lstat(socketPath(p.dir))
	go accept(listener, p.calls)
	return true, nil
}

func (p *post) holds(path string) bool {
	now, err := os.Lstat(path)
	return err == nil && p.made[path] != nil && os.SameFile(now, p.made[path])
}

// regain takes the post again when the state directory has been restored from a backup, and reports whether it has it.
func (p *post) regain() (bool, error) {
	if p.holds(p.lock.Path()) && p.holds(socketPath(p.dir)) {
		return true, nil
	}
	if _, err := os.Stat(p.dir); err != nil { // it may be on its way back
		return false, nil
	}
	return p.take()
}

func (p *post) leave() {
	p.listener.Close()
	p.lock.Close()
}
