package applog

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// dropStart returns by how much offsets have moved. It leaves a hole where the file system cannot take blocks out: all but ext4 and XFS.
func dropStart(log *os.File, length int64) (moved int64, err error) {
	err = unix.Fallocate(int(log.Fd()), unix.FALLOC_FL_COLLAPSE_RANGE, 0, length)
	if err == nil {
		return length, nil
	}
	if errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.EINVAL) {
		err = unix.Fallocate(int(log.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, 0, length)
	}
	if err != nil {
		return 0, &fs.PathError{Op: "cut the start of", Path: log.Name(), Err: err}
	}
	return 0, nil
}

// firstByte is where a log begins, after the hole that a rotation may have left.
func firstByte(log *os.File) int64 {
	start, err := log.Seek(0, unix.SEEK_DATA)
	if err != nil { // it is empty
		return 0
	}
	return start
}

func blockSize(info fs.FileInfo) int64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return max(int64(stat.Blksize), 512) //nolint:unconvert // narrower on arm64
	}
	return 4096
}
