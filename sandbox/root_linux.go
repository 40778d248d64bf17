package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// stage is where the new root is put together, in the box's own mount namespace. Every host has
// it, and what lies below it is opened before it is covered.
const stage = "/tmp"

const harmless = unix.MS_NOSUID | unix.MS_NODEV

// buildRoot makes the allowlisted root and leaves the host's behind.
func (p *plan) buildRoot() error {
	unix.Umask(0o022)
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return unavailable(hintAppArmor, "mounts cannot be made: %w", err)
	}
	self := p.addSelf()
	sources, err := p.openSources()
	defer closeAll(sources)
	if err != nil {
		return unavailable(hintPaths, "%w", err)
	}
	if err := p.makeOwn(); err != nil {
		return unavailable(hintAppArmor, "its root cannot be made: %w", err)
	}
	if err := unix.Mount("proc", stage+"/proc", "proc", harmless|unix.MS_NOEXEC, ""); err != nil {
		return unavailable(hintProc, "/proc cannot be mounted: %w", err)
	}
	if !self {
		if err := copySelf(); err != nil {
			return err
		}
	}
	if err := p.fill(sources); err != nil {
		return unavailable(hintPaths, "%w", err)
	}
	if err := pivot(); err != nil {
		return unavailable("run oodrel on a mounted root, not in a chroot or an initramfs", "its root cannot be entered: %w", err)
	}
	return nil
}

// addSelf plans to mount this binary, unless it was replaced or the build could not run it.
func (p *plan) addSelf() bool {
	var running, named unix.Stat_t
	path, err := os.Readlink("/proc/self/exe")
	if err != nil || unix.Stat("/proc/self/exe", &running) != nil || unix.Stat(path, &named) != nil ||
		running.Dev != named.Dev || running.Ino != named.Ino || isRoot() && named.Mode&0o011 != 0o011 {
		return false
	}
	p.Binds = append(p.Binds, bind{Source: path, Target: Self, Dev: named.Dev, Ino: named.Ino})
	return true
}

func copySelf() error {
	from, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(stage+Self, os.O_CREATE|os.O_WRONLY, 0o555)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

// openSources opens by name again, since only mounts of this namespace can be bound.
func (p *plan) openSources() ([]*os.File, error) {
	sources := make([]*os.File, len(p.Binds))
	for i, b := range p.Binds {
		var err error
		if b.Tree != 0 {
			sources[i] = p.passed[b.Tree]
		} else if b.Source != "" {
			sources[i], err = walk(b.Source, false, false)
		}
		if err != nil {
			return sources, err
		}
		var stat unix.Stat_t
		if b.Ino != 0 && (unix.Fstat(int(sources[i].Fd()), &stat) != nil || stat.Dev != b.Dev || stat.Ino != b.Ino) {
			return sources, fmt.Errorf("%s: %w", b.Source, errMoved)
		}
	}
	return sources, nil
}

// makeOwn makes what comes from no host directory.
func (p *plan) makeOwn() error {
	if err := unix.Mount("sandbox", stage, "tmpfs", harmless, "mode=755"); err != nil {
		return err
	}
	for _, dir := range []string{"/proc", "/tmp", "/dev/shm", HomeDir, ownDir} {
		if err := os.MkdirAll(stage+dir, 0o755); err != nil {
			return err
		}
	}
	for path, content := range p.Files {
		mode := os.FileMode(0o444)
		if bytes.HasPrefix(content, []byte("#!")) { // a skill's scripts start each other
			mode = 0o555
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(stage+path), 0o755), os.WriteFile(stage+path, content, mode)); err != nil {
			return err
		}
	}
	// One file system behind all three gives them one bound. The last covers its top.
	size := max(p.Scratch, 1<<20)
	if err := unix.Mount("scratch", stage+"/tmp", "tmpfs", harmless, fmt.Sprintf("size=%d,nr_inodes=%d", size, size>>12)); err != nil {
		return err
	}
	for _, target := range []string{HomeDir, "/dev/shm", "/tmp"} {
		dir := stage + "/tmp/" + filepath.Base(target)
		if err := errors.Join(os.Mkdir(dir, 0o755), os.Chown(dir, p.UID, p.GID), unix.Mount(dir, stage+target, "", unix.MS_BIND, "")); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) fill(sources []*os.File) error {
	for i, b := range p.Binds {
		if err := b.attach(sources[i]); err != nil {
			return fmt.Errorf("%s cannot be mounted: %w", b.Target, err)
		}
	}
	// A link that cannot be made lies in a directory of the host, which has it already.
	for path, target := range p.Links {
		if dir, err := walk(filepath.Dir(stage+path), true, true); err == nil {
			_ = unix.Symlinkat(target, int(dir.Fd()), filepath.Base(path))
			dir.Close()
		}
	}
	for _, b := range p.Binds {
		if b.Source == "" {
			if err := remount(stage+b.Target, unix.MS_RDONLY); err != nil {
				return err
			}
		}
	}
	// First, so that what is bound from it is read-only too.
	if err := remount(stage, unix.MS_RDONLY); err != nil {
		return err
	}
	for _, path := range slices.Concat(p.Blanked, p.Covered.strings()) {
		if err := cover(stage + path); err != nil {
			return fmt.Errorf("%s cannot be hidden: %w", path, err)
		}
	}
	return nil
}

func pivot() error {
	if err := unix.Chdir(stage); err != nil {
		return err
	}
	// This stacks the old root on the new one, from where it is taken off.
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	return unix.Unmount(".", unix.MNT_DETACH)
}
