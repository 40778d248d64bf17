// Package disktest wraps the real file system so that a test can fail any write, and see what a
// power cut would leave of it.
package disktest

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"oodrel/internal/disk"
)

// Call is one operation on the file system.
type Call struct {
	// Index counts from 0.
	Index      int
	Name, Path string
}

// Errors with a meaning of their own when Disk.Before returns them.
var (
	// ErrShortWrite lets half of the bytes through before it fails.
	ErrShortWrite = io.ErrShortWrite
	// ErrDropped reports success and does nothing.
	ErrDropped = errors.New("dropped")
)

// Disk is a directory whose changes are followed. Set its hooks before use.
type Disk struct {
	// Before may fail a call, which then has no effect.
	Before func(Call) error
	// After sees each call that had an effect. It may call PowerCut.
	After func(Call)

	mu    sync.Mutex
	root  string
	top   *node
	calls int
}

// New follows the directory from now on, and takes all that it holds for durable.
func New(root string) (*Disk, error) {
	top, err := scan(root, map[uint64]*node{})
	return &Disk{root: root, top: top}, err
}

// FS returns the file system to hand to the code under test.
func (d *Disk) FS() disk.FS { return followed{d, disk.Host(), ""} }

// do holds the lock throughout, so that the model sees calls in the order that the kernel did.
func (d *Disk) do(name, path string, effect func(injected error) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	call := Call{d.calls, name, path}
	d.calls++
	var injected error
	if d.Before != nil {
		injected = d.Before(call)
	}
	switch {
	case errors.Is(injected, ErrDropped):
		return nil
	case injected != nil && (name != "write" || !errors.Is(injected, ErrShortWrite)):
		return &fs.PathError{Op: name, Path: path, Err: injected}
	}
	err := effect(injected)
	if d.After != nil {
		d.After(call)
	}
	return err
}

// Between looks at the disk while no call is under way.
func (d *Disk) Between(look func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	look()
}

type followed struct {
	*Disk
	real disk.FS
	base string
}

func (f followed) abs(path string) string { return filepath.Join(f.base, path) }

func (f followed) Inside(root *os.Root) disk.FS {
	return followed{f.Disk, f.real.Inside(root), root.Name()}
}

// change runs a real operation, and if that succeeds, the same on the model.
func (f followed) change(name, path string, real func() error, model func()) error {
	return f.do(name, f.abs(path), func(error) error {
		err := real()
		if err == nil {
			model()
		}
		return err
	})
}

func (f followed) Create(path string, mode fs.FileMode) (disk.File, error) {
	file := &file{Disk: f.Disk, path: f.abs(path), node: &node{mode: mode}}
	return file, f.change("create", path, func() (err error) { file.real, err = f.real.Create(path, mode); return err }, func() { f.set(file.path, file.node) })
}

func (f followed) Append(path string) (disk.File, error) {
	file := &file{Disk: f.Disk, path: f.abs(path)}
	return file, f.change("append", path, func() (err error) { file.real, err = f.real.Append(path); return err }, func() {
		file.node = f.find(file.path)
		if file.node == nil {
			file.node = &node{mode: 0o600}
			f.set(file.path, file.node)
		}
	})
}

func (f followed) Mkdir(path string, mode fs.FileMode) error {
	return f.change("mkdir", path, func() error { return f.real.Mkdir(path, mode) }, func() { f.set(f.abs(path), newDir(mode)) })
}

func (f followed) Link(existing, path string) error {
	return f.change("link", path, func() error { return f.real.Link(existing, path) }, func() { f.set(f.abs(path), f.find(f.abs(existing))) })
}

func (f followed) Symlink(target, path string) error {
	return f.change("symlink", path, func() error { return f.real.Symlink(target, path) },
		func() { f.set(f.abs(path), &node{mode: fs.ModeSymlink, target: target}) })
}

func (f followed) Rename(from, to string) error {
	return f.change("rename", to, func() error { return f.real.Rename(from, to) }, func() { f.move(f.abs(from), f.abs(to), nil) })
}

func (f followed) Exchange(a, b string) error {
	return f.change("exchange", b, func() error { return f.real.Exchange(a, b) }, func() { f.move(f.abs(a), f.abs(b), f.find(f.abs(b))) })
}

func (f followed) Remove(path string) error {
	return f.change("remove", path, func() error { return f.real.Remove(path) }, func() { f.set(f.abs(path), nil) })
}

func (f followed) Chmod(path string, mode fs.FileMode) error {
	return f.change("chmod", path, func() error { return f.real.Chmod(path, mode) }, func() {
		changed := f.find(f.abs(path))
		changed.mode = changed.mode.Type() | mode.Perm()
	})
}

func (f followed) Chown(path string, uid, gid int) error {
	return f.change("chown", path, func() error { return f.real.Chown(path, uid, gid) }, func() {})
}

// Sync leaves the real disk alone: only the model decides what survives.
func (f followed) Sync(path string) error {
	return f.change("sync", path, func() error { _, err := os.Lstat(f.abs(path)); return err }, func() { f.find(f.abs(path)).sync() })
}

type file struct {
	*Disk
	real disk.File
	node *node
	path string
}

func (f *file) Write(data []byte) (written int, err error) {
	err = f.do("write", f.path, func(injected error) error {
		if injected != nil {
			data = data[:len(data)/2]
		}
		written, err = f.real.Write(data)
		f.node.data = append(f.node.data[:len(f.node.data):len(f.node.data)], data[:written]...)
		return errors.Join(injected, err)
	})
	return written, err
}

func (f *file) CloneFrom(source *os.File) error {
	data, err := io.ReadAll(source)
	if err == nil {
		_, err = f.Write(data)
	}
	return err
}

func (f *file) Truncate(size int64) error {
	return f.do("truncate", f.path, func(error) error {
		f.node.data = f.node.data[:min(int(size), len(f.node.data))]
		return f.real.Truncate(size)
	})
}

// Close closes the file even if it is made to fail, as the kernel does.
func (f *file) Close() error {
	return errors.Join(f.do("close", f.path, func(error) error { return nil }), f.real.Close())
}
