package selfcheck

import (
	"time"

	"golang.org/x/sys/unix"

	"oodrel/internal/proc"
	"oodrel/loader/runtime"
)

func (p process) facts(generation int) runtime.Facts {
	channel := runtime.OfGeneration(proc.ID{PID: p.pid, Start: p.startTicks}, generation)
	defer channel.Close()
	return channel.Read()
}

// bootTime is exact, whereas the one in /proc/stat is cut to whole seconds.
func bootTime() (time.Time, error) {
	var up unix.Timespec
	err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &up)
	return time.Now().Add(-time.Duration(up.Nano())), err
}

// birthTime is in nanoseconds. Not every file system records it.
func birthTime(hostPath string, followLink bool) (born int64, known bool) {
	flags := unix.AT_SYMLINK_NOFOLLOW
	if followLink {
		flags = 0
	}
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, hostPath, flags, unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return 0, false
	}
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec)).UnixNano(), true
}

func hasACL(hostPath string) bool {
	size, err := unix.Getxattr(hostPath, "system.posix_acl_access", nil)
	return err == nil && size > 0
}
