// Package sandbox runs a command that nobody trusts.
//
// Start re-executes this binary once, in new namespaces. That process (Main) builds an allowlisted
// root, gives up its privileges, starts the command and stays as pid 1, so that the kernel ends
// everything in the box when it leaves.
//
// The walls are the user, mount, pid, net, ipc, uts and cgroup namespaces; seccomp against mounts, nested namespaces,
// ptrace, bpf, io_uring and setuid files; Landlock from ABI 2, as a second wall; and under root another uid, through
// an id-mapped mount so that files keep their owner. Memory and processes are limited by a cgroup, else by a watchdog
// and RLIMIT_NPROC. The only way out is a port on the box's own loopback, which the daemon serves.
package sandbox
