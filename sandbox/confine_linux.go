package sandbox

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"unsafe"

	"github.com/landlock-lsm/go-landlock/landlock"
	"golang.org/x/sys/unix"
	"kernel.org/pub/linux/libs/security/libcap/psx"
)

const niceness = 10

// confine gives up all that the command must not have. Each step needs what a later one takes away.
func (p *plan) confine() error {
	for _, i := range p.Cgroups {
		if _, err := p.passed[i].WriteString("0"); err != nil {
			return fmt.Errorf("its cgroup cannot be joined: %w", err)
		}
	}
	if err := errors.Join(unix.Unshare(unix.CLONE_NEWCGROUP), unix.Sethostname([]byte(hostname))); err != nil {
		return unavailable(hintNamespaces, "its namespaces cannot be completed: %w", err)
	}
	if err := errors.Join(p.yield(), sealDescriptors()); err != nil {
		return err
	}
	if err := p.dropPrivileges(); err != nil {
		return unavailable(hintUID, "privileges cannot be dropped to uid %d: %w", p.UID, err)
	}
	if err := unix.Chdir(p.Dir); err != nil {
		return unavailable(hintPaths, "uid %d cannot enter %s: %w", p.UID, p.Dir, err)
	}
	if err := p.landlock(); err != nil {
		return fmt.Errorf("the kernel has Landlock, but refuses its rules: %w", err)
	}
	if err := installFilter(filter(p.Watched)); err != nil {
		return unavailable(hintSeccomp, "the seccomp filter cannot be installed: %w", err)
	}
	return nil
}

// yield makes the build lose against the application, for processor time and for memory.
func (p *plan) yield() error {
	// Where sessions are scheduled as groups, only the group's niceness counts. Not all kernels do so.
	_ = writeExisting("/proc/self/autogroup", strconv.Itoa(niceness))
	// This fails if the caller is nicer already.
	_ = unix.Setpriority(unix.PRIO_PROCESS, 0, niceness)
	limits := map[int]uint64{unix.RLIMIT_CORE: 0, unix.RLIMIT_NICE: 0, unix.RLIMIT_RTPRIO: 0}
	if p.Tasks > 0 {
		limits[unix.RLIMIT_NPROC] = p.Tasks
	}
	if p.FileSize > 0 {
		limits[unix.RLIMIT_FSIZE] = uint64(p.FileSize)
	}
	err := writeExisting("/proc/self/oom_score_adj", "1000")
	for resource, limit := range limits {
		var now unix.Rlimit
		err = errors.Join(err, unix.Getrlimit(resource, &now))
		limit = min(limit, now.Max)
		err = errors.Join(err, unix.Setrlimit(resource, &unix.Rlimit{Cur: limit, Max: limit}))
	}
	return err
}

// sealDescriptors also catches those that the caller itself inherited without close-on-exec.
func sealDescriptors() error {
	entries, err := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

func (p *plan) dropPrivileges() error {
	for capability := uintptr(0); ; capability++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) && capability > 0 {
			break
		} else if err != nil {
			return err
		}
	}
	if isRoot() {
		if err := errors.Join(syscall.Setgroups(nil), syscall.Setresgid(p.GID, p.GID, p.GID), syscall.Setresuid(p.UID, p.UID, p.UID)); err != nil {
			return err
		}
	}
	header, none := &unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &[2]unix.CapUserData{}
	if _, _, errno := psx.Syscall3(unix.SYS_CAPSET, uintptr(unsafe.Pointer(header)), uintptr(unsafe.Pointer(none)), 0); errno != 0 {
		return errno
	}
	// The build has the same uid as pid 1, and must not reach its memory or descriptors through /proc.
	return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}

// landlock does nothing on a kernel without it, or with its first version, which forbids every
// rename across directories. Trial tells. No rule allows sockets that were bound outside the box.
func (p *plan) landlock() error {
	return landlock.V9.BestEffort().RestrictPaths(
		landlock.RODirs("/"),
		landlock.RWFiles("/dev"),
		landlock.RWDirs(p.Writable...).WithRefer(),
	)
}
