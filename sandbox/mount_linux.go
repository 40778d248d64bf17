package sandbox

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// attach mounts the source in the new root. The way there may lead through a directory that an
// earlier build could write, so it follows no link.
func (b bind) attach(source *os.File) error {
	isDir := true
	if source != nil {
		info, err := source.Stat()
		if err != nil {
			return err
		}
		isDir = info.IsDir()
		if info.Mode()&fs.ModeSymlink != 0 {
			return errMoved
		}
	}
	target, err := walk(stage+b.Target, isDir, true)
	if err != nil {
		return err
	}
	defer target.Close()
	switch {
	case source == nil:
		return unix.Mount("empty", pathOf(target), "tmpfs", harmless, "mode=755")
	case b.Tree != 0:
		err = unix.MoveMount(int(source.Fd()), "", int(target.Fd()), "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
	default:
		err = unix.Mount(pathOf(source), pathOf(target), "", unix.MS_BIND|unix.MS_REC, "")
	}
	if err != nil || b.Device {
		return err
	}
	return restrict(stage+b.Target, b.Writable)
}

// restrict takes setuid, devices and perhaps writing from a mount and from all below it.
func restrict(path string, writable bool) error {
	attr, flags := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV}, uintptr(0)
	if !writable {
		attr.Attr_set, flags = attr.Attr_set|unix.MOUNT_ATTR_RDONLY, unix.MS_RDONLY
	}
	top, err := walk(path, false, false)
	if err != nil {
		return err
	}
	defer top.Close()
	if err := unix.MountSetattr(int(top.Fd()), "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attr); !errors.Is(err, unix.ENOSYS) {
		return err
	}
	// Before Linux 5.12 it takes a call for each.
	err = remount(pathOf(top), flags)
	for _, m := range mounts() {
		if err == nil && m.point != path && within(path, m.point) {
			// One that is missing was covered by a later mount.
			err = remount(m.point, flags)
			if errors.Is(err, unix.ENOENT) {
				err = nil
			}
		}
	}
	return err
}

// remount repeats the flags that the mount has, because a user namespace may not clear them.
func remount(path string, flags uintptr) error {
	var stat unix.Statfs_t
	if err := unix.Statfs(path, &stat); err != nil {
		return err
	}
	kept := uintptr(stat.Flags) & (unix.ST_RDONLY | unix.ST_NOEXEC)
	return unix.Mount("", path, "", unix.MS_REMOUNT|unix.MS_BIND|harmless|kept|flags, "")
}

// cover puts the blank file over another, if that is there and not behind a link.
func cover(path string) error {
	target, err := walk(path, false, false)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.EACCES) {
		return nil
	} else if err != nil {
		return err
	}
	defer target.Close()
	if info, err := target.Stat(); err != nil || info.Mode()&(fs.ModeSymlink|fs.ModeDir) != 0 {
		return err
	}
	return unix.Mount(stage+blankFile, pathOf(target), "", unix.MS_BIND, "")
}
