package sandbox

import (
	"errors"
	"slices"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// program is a piece of a seccomp filter.
type program = []bpf.Instruction

// Offsets in struct seccomp_data. Only the low half of an argument is read, as the kernel does for
// these calls; both architectures are little-endian.
const (
	atNumber = 0
	atArch   = 4
	atArgs   = 16
)

const (
	setID         = unix.S_ISUID | unix.S_ISGID
	newNamespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
)

// preallocating are the ioctls that do as fallocate: ALLOCSP, ALLOCSP64, RESVSP, RESVSP64 and ZERO_RANGE.
var preallocating = []uint32{0x4030580a, 0x40305824, 0x40305828, 0x4030582a, 0x40305839}

// filter refuses the old calls that are dangerous, and all new ones but those known to be harmless.
func filter(memoryWatched bool) program {
	allow, deny, missing := verdict(unix.SECCOMP_RET_ALLOW), fail(unix.EPERM), fail(unix.ENOSYS)
	unsupported := fail(unix.EOPNOTSUPP)
	families := slices.Concat(
		argument(0),
		on(allow, unix.AF_UNIX),
		on(slices.Concat(argument(2), on(allow, 0, unix.IPPROTO_TCP, unix.IPPROTO_UDP), fail(unix.EPROTONOSUPPORT)), unix.AF_INET, unix.AF_INET6),
		on(slices.Concat(argument(2), on(allow, unix.NETLINK_ROUTE), fail(unix.EPROTONOSUPPORT)), unix.AF_NETLINK),
		fail(unix.EAFNOSUPPORT),
	)
	var uncounted program
	if memoryWatched {
		// These hold memory that belongs to no process, where the watchdog would not see it.
		uncounted = on(missing, unix.SYS_MEMFD_CREATE, unix.SYS_SHMGET, unix.SYS_MSGGET, unix.SYS_SEMGET)
	}
	return slices.Concat(
		load(atArch),
		when(bpf.JumpNotEqual, auditArch, verdict(unix.SECCOMP_RET_KILL_PROCESS)),
		load(atNumber),
		on(slices.Concat(argument(1), on(deny, unix.TIOCSTI, unix.TIOCLINUX), on(unsupported, preallocating...), allow), unix.SYS_IOCTL),
		// It takes any amount of disk at once, where no watch could stop it. Libraries then write instead.
		on(unsupported, unix.SYS_FALLOCATE),
		on(families, unix.SYS_SOCKET, unix.SYS_SOCKETPAIR),
		on(denyBits(0, newNamespaces), unix.SYS_CLONE),
		on(denyBits(0, newNamespaces|unix.CLONE_NEWTIME), unix.SYS_UNSHARE),
		// On an id-mapped mount, a setuid file would run as the workspace's owner on the host.
		on(denyBits(1, setID), unix.SYS_FCHMOD),
		on(denyBits(2, setID), unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_MKNODAT),
		on(denyCreatingSetID(2), unix.SYS_OPENAT),
		archRules(),
		on(deny,
			unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_CHROOT, unix.SYS_SETNS,
			unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_KCMP,
			unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_FANOTIFY_INIT,
			unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
			unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_NAME_TO_HANDLE_AT, unix.SYS_QUOTACTL, unix.SYS_SYSLOG, unix.SYS_ACCT,
			unix.SYS_INIT_MODULE, unix.SYS_FINIT_MODULE, unix.SYS_DELETE_MODULE, unix.SYS_KEXEC_LOAD, unix.SYS_KEXEC_FILE_LOAD,
			unix.SYS_REBOOT, unix.SYS_SWAPON, unix.SYS_SWAPOFF, unix.SYS_SETTIMEOFDAY, unix.SYS_CLOCK_SETTIME,
			unix.SYS_MOVE_PAGES, unix.SYS_MIGRATE_PAGES, unix.SYS_VHANGUP),
		uncounted,
		on(allow,
			unix.SYS_PIDFD_SEND_SIGNAL, unix.SYS_PIDFD_OPEN, unix.SYS_CLOSE_RANGE, unix.SYS_FACCESSAT2, unix.SYS_EPOLL_PWAIT2,
			unix.SYS_FUTEX_WAITV, unix.SYS_MAP_SHADOW_STACK, unix.SYS_MSEAL),
		// This takes in io_uring, the new mount calls, the x32 ABI, and clone3 and openat2, whose
		// arguments a filter cannot read. Libraries fall back on older calls.
		when(bpf.JumpGreaterOrEqual, unix.SYS_PIDFD_SEND_SIGNAL, missing),
		allow,
	)
}

func load(offset uint32) program { return program{bpf.LoadAbsolute{Off: offset, Size: 4}} }

func argument(n uint32) program { return load(atArgs + 8*n) }

func verdict(action uint32) program { return program{bpf.RetConstant{Val: action}} }

func fail(errno unix.Errno) program { return verdict(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// when runs then, which must end in a verdict, if the loaded value passes the test.
func when(test bpf.JumpTest, value uint32, then program) program {
	return append(program{bpf.JumpIf{Cond: test, Val: value, SkipFalse: uint8(len(then))}}, then...)
}

// on runs then, which must end in a verdict, if the loaded value is one of these.
func on(then program, values ...uint32) (p program) {
	last := len(values) - 1
	for i, value := range values[:last] {
		p = append(p, bpf.JumpIf{Cond: bpf.JumpEqual, Val: value, SkipTrue: uint8(last - i)})
	}
	return append(p, when(bpf.JumpEqual, values[last], then)...)
}

func denyBits(arg, bits uint32) program {
	return slices.Concat(argument(arg), when(bpf.JumpBitsSet, bits, fail(unix.EPERM)), verdict(unix.SECCOMP_RET_ALLOW))
}

// denyCreatingSetID looks at the mode only where the flags before it give it a meaning.
func denyCreatingSetID(flags uint32) program {
	const creating = unix.O_CREAT | unix.O_TMPFILE&^unix.O_DIRECTORY
	return slices.Concat(argument(flags), when(bpf.JumpBitsSet, creating, denyBits(flags+1, setID)), verdict(unix.SECCOMP_RET_ALLOW))
}

// installFilter sets no_new_privs and the filter on every thread.
func installFilter(p program) error {
	raw, err := bpf.Assemble(p)
	if err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	prog := unix.SockFprog{Len: uint16(len(raw)), Filter: (*unix.SockFilter)(unsafe.Pointer(&raw[0]))}
	thread, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&prog)))
	if errno != 0 {
		return errno
	} else if thread != 0 {
		return errors.New("a thread has another filter")
	}
	return nil
}
