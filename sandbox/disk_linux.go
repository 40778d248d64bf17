package sandbox

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// fastestWriter is in bytes a second, for each processor. With it, a look comes before the room can be gone.
	fastestWriter = 4 << 30
	shortestPause = 2 * time.Millisecond
	// Somebody else may free as much as a build writes, so files are also counted now and then: after this many times what a count takes.
	recountFactor = 200
	// keptInodes is what a few releases take.
	keptInodes = 2048
	// entrySize is the least that a file counts, so that empty ones are bounded too.
	entrySize    = 4 << 10
	deepestCount = 256
)

// diskWatch enforces a box's Disk. Free space is cheap to read and is read often. The files are counted
// when the file systems have lost as much as the quota had left.
type diskWatch struct {
	Disk
	trees, reserves []*os.File
	scratch         *os.File
	limit           atomic.Pointer[string]

	mu          sync.Mutex
	free        map[uint64]int64 // by device
	used, grown int64
	recount     time.Time
	counting    sync.Mutex
}

// open counts once, and sets each room's reserve aside.
func (d *diskWatch) open(limits Disk) error {
	d.Disk, d.free = limits, map[uint64]int64{}
	for _, dir := range d.Counted {
		tree, err := os.Open(dir)
		if errors.Is(err, os.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		d.trees = append(d.trees, tree)
	}
	for _, room := range d.Rooms {
		if freeIn(room.Dir) < room.Free+room.Reserve {
			d.exceed(LimitFreeSpace)
			return nil
		}
		// The file has no name, so its room is given back however this process ends. Where a file system
		// cannot do this, the looks alone keep the room.
		if fd, err := unix.Open(room.Dir, unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, 0o600); err == nil {
			d.reserves = append(d.reserves, os.NewFile(uintptr(fd), "reserve"))
			_ = unix.Fallocate(fd, 0, 0, room.Reserve)
		}
	}
	d.look()
	d.count()
	return nil
}

// freeIn gives no room to a file system that cannot be asked, or is short of inodes.
func freeIn(dir string) int64 {
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil || stat.Files > 0 && stat.Ffree < keptInodes {
		return 0
	}
	return int64(stat.Bavail) * stat.Bsize
}

func (d *diskWatch) exceed(limit string) { d.limit.CompareAndSwap(nil, &limit) }

func (d *diskWatch) exceeded() string {
	if limit := d.limit.Load(); limit != nil {
		return *limit
	}
	return ""
}

// look returns how much can be written before a limit may be passed, and whether a count is due.
func (d *diskWatch) look() (left int64, due bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, tree := range append([]*os.File{d.scratch}, d.trees...) {
		var stat unix.Statfs_t
		var top unix.Stat_t
		if tree == nil || unix.Fstatfs(int(tree.Fd()), &stat) != nil || unix.Fstat(int(tree.Fd()), &top) != nil {
			continue
		}
		free := int64(stat.Bfree)*stat.Bsize + int64(min(stat.Ffree, 1<<40))*entrySize
		d.grown += max(0, d.free[top.Dev]-free)
		d.free[top.Dev] = free
	}
	left = 1 << 50
	if d.Quota > 0 {
		left = d.Quota - d.used - d.grown
		due = left < 0 || d.grown > 0 && time.Now().After(d.recount)
	}
	for _, room := range d.Rooms {
		free := freeIn(room.Dir)
		left = min(left, free-room.Free)
		if free < room.Free {
			d.exceed(LimitFreeSpace)
		}
	}
	return left, due
}

// count needs the lock counting, once the box runs.
func (d *diskWatch) count() {
	if d.Quota == 0 {
		return
	}
	d.mu.Lock()
	grown, began := d.grown, time.Now()
	d.mu.Unlock()
	sum := usage{limit: d.Quota, linked: map[[2]uint64]bool{}}
	var stat unix.Statfs_t
	if d.scratch != nil && unix.Fstatfs(int(d.scratch.Fd()), &stat) == nil {
		sum.bytes = int64(stat.Blocks-stat.Bfree) * stat.Bsize
	}
	for _, tree := range d.trees {
		sum.add(int(tree.Fd()), ".", 0)
	}
	if sum.bytes > d.Quota {
		d.exceed(LimitQuota)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.used, d.grown, d.recount = sum.bytes, d.grown-grown, time.Now().Add(max(time.Second, recountFactor*time.Since(began)))
}

// settle waits for a count, if one is due, or if a command has failed and the quota may be why.
func (d *diskWatch) settle(failed bool) string {
	d.counting.Lock()
	defer d.counting.Unlock()
	if _, due := d.look(); (due || failed) && d.exceeded() == "" {
		d.count()
	}
	return d.exceeded()
}

// watch ends the box at a limit. A count runs beside it, since many files must not delay the next look.
func (d *diskWatch) watch(kill func(), ended <-chan struct{}) {
	for d.exceeded() == "" {
		left, due := d.look()
		if due && d.counting.TryLock() {
			go func() {
				defer d.counting.Unlock()
				d.count()
			}()
		}
		pause := time.Duration(min(float64(left)/float64(fastestWriter*runtime.NumCPU()), 1) * float64(time.Second))
		if d.exceeded() != "" {
			break
		}
		select {
		case <-ended:
			return
		case <-time.After(min(max(pause, shortestPause), meterInterval)):
		}
	}
	kill()
}

// close gives the reserves back.
func (d *diskWatch) close() {
	closeAll(d.reserves)
	d.counting.Lock()
	defer d.counting.Unlock()
	d.mu.Lock()
	defer d.mu.Unlock()
	closeAll(d.trees)
	d.trees, d.scratch = nil, nil
}

// usage adds up blocks. It follows no link, and stops past its limit.
type usage struct {
	bytes, limit int64
	linked       map[[2]uint64]bool
}

func (u *usage) add(parent int, name string, depth int) {
	if depth > deepestCount {
		u.bytes = u.limit + 1 // anything could lie below
		return
	}
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return // it is gone, or closed to this user
	}
	dir := os.NewFile(uintptr(fd), name)
	defer dir.Close()
	for u.bytes <= u.limit {
		names, err := dir.Readdirnames(1000)
		if err != nil {
			return
		}
		for _, name := range names {
			var stat unix.Stat_t
			if unix.Fstatat(fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil || u.linked[[2]uint64{stat.Dev, stat.Ino}] {
				continue
			}
			u.bytes += max(stat.Blocks*512, entrySize)
			if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
				u.add(fd, name, depth+1)
			} else if stat.Nlink > 1 {
				u.linked[[2]uint64{stat.Dev, stat.Ino}] = true
			}
		}
	}
}
