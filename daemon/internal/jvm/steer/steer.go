// Package steer chooses which of the sockets that share a port gets each new connection.
//
// The kernel keeps such sockets in an array, in the order in which they began to listen. When one
// closes, the last takes its place. A program that is attached to any of them picks an index for all.
package steer

import (
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"oodrel/internal/proc"
)

// Mark names one of the two JVMs of an app: 1 or 2. A connection over loopback with that hop limit reaches
// that JVM, whichever has the traffic. Its addresses are as usual, so the application treats it as usual.
type Mark int

// Other is the mark of the other JVM.
func (m Mark) Other() Mark { return 3 - max(m, 1) }

// Dialer connects to the JVM with this mark. With 0, it connects as any client does.
func (m Mark) Dialer() *net.Dialer {
	dialer := &net.Dialer{KeepAlive: -1} // loopback loses no peer silently
	if m == 0 {
		return dialer
	}
	dialer.Control = func(network, _ string, conn syscall.RawConn) error {
		return control(conn, func(fd int) error {
			if network == "tcp6" {
				return unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_UNICAST_HOPS, int(m))
			}
			return unix.SetsockoptInt(fd, unix.IPPROTO_IP, unix.IP_TTL, int(m))
		})
	}
	return dialer
}

func control(conn syscall.RawConn, do func(fd int) error) (err error) {
	closed := conn.Control(func(fd uintptr) { err = do(int(fd)) })
	return errors.Join(closed, err)
}

// Program holds indexes: the one that clients get, and those that the marks 1 and 2 lead to.
type Program struct {
	Clients int
	Marked  [2]int
}

func (p Program) instructions() []unix.SockFilter {
	const (
		ancillary, deviceType = 1<<32 - 0x1000, 28
		network               = 1<<32 - 0x100000
		hopLimit, timeToLive  = 7, 8

		loadWord = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		loadByte = unix.BPF_LD | unix.BPF_B | unix.BPF_ABS
		ifEqual  = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		pick     = unix.BPF_RET | unix.BPF_K
	)
	return []unix.SockFilter{
		{Code: loadWord, K: ancillary + deviceType},
		{Code: ifEqual, K: unix.ARPHRD_LOOPBACK, Jf: 10},
		{Code: loadByte, K: network},
		{Code: unix.BPF_ALU | unix.BPF_RSH | unix.BPF_K, K: 4},
		{Code: ifEqual, K: 6, Jf: 2}, // the version of IP
		{Code: loadByte, K: network + hopLimit},
		{Code: unix.BPF_JMP | unix.BPF_JA, K: 1},
		{Code: loadByte, K: network + timeToLive},
		{Code: ifEqual, K: 1, Jf: 1},
		{Code: pick, K: uint32(p.Marked[0])},
		{Code: ifEqual, K: 2, Jf: 1},
		{Code: pick, K: uint32(p.Marked[1])},
		{Code: pick, K: uint32(p.Clients)},
	}
}

// Socket is a copy of a JVM's listener. While it is open, the listener keeps its index, even if the JVM dies.
// It is a bare descriptor, since os.File would change the blocking mode, which the copies share.
type Socket int

// ErrNotListening is for a JVM that has no listener on the port, or none yet.
var ErrNotListening = errors.New("it does not listen")

// Copy takes a copy of the process's listener on a port.
func Copy(owner proc.ID, port int) (Socket, error) {
	own, _, err := proc.ListenersOf(owner.PID)
	if err != nil && owner.Alive() {
		return -1, err
	}
	for _, listener := range own {
		if listener.Port == port {
			return copyDescriptor(owner, listener.DescriptorIn(owner.PID))
		}
	}
	return -1, ErrNotListening
}

// CanCopy fails where the kernel is older than 5.6, or forbids it, as Yama and seccomp may.
func CanCopy(owner proc.ID) error {
	output, err := copyDescriptor(owner, syscall.Stdout)
	if err == nil {
		output.Close()
	}
	return err
}

func copyDescriptor(owner proc.ID, descriptor int) (Socket, error) {
	process, err := unix.PidfdOpen(owner.PID, 0)
	if err != nil {
		return -1, os.NewSyscallError("pidfd_open", err)
	}
	defer unix.Close(process)
	if descriptor < 0 || !owner.Alive() {
		return -1, ErrNotListening
	}
	copied, err := unix.PidfdGetfd(process, descriptor, 0)
	return Socket(copied), os.NewSyscallError("pidfd_getfd", err)
}

// Close lets go of the copy.
func (s Socket) Close() { unix.Close(int(s)) }

// Attach replaces the program of the socket's port, in one step.
func (s Socket) Attach(program Program) error {
	instructions := program.instructions()
	filter := &unix.SockFprog{Len: uint16(len(instructions)), Filter: &instructions[0]}
	return os.NewSyscallError("attaching the program that steers", unix.SetsockoptSockFprog(int(s), unix.SOL_SOCKET, unix.SO_ATTACH_REUSEPORT_CBPF, filter))
}

// Queued reports connections that the JVM has yet to accept.
func (s Socket) Queued() bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(s), Events: unix.POLLIN}}, 0)
	return ready > 0
}

// TurnAway resets the connections that wait for a JVM which has ended.
func (s Socket) TurnAway() {
	for s.Queued() {
		client, _, err := unix.Accept4(int(s), unix.SOCK_CLOEXEC)
		if err != nil {
			return
		}
		_ = unix.SetsockoptLinger(client, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}) // else it is only closed
		unix.Close(client)
	}
}

// Address tells apart the sockets that the kernel would not put into one array: it has the family too.
func (s Socket) Address() string {
	switch address, _ := unix.Getsockname(int(s)); address := address.(type) {
	case *unix.SockaddrInet4:
		return fmt.Sprint("IPv4 ", net.IP(address.Addr[:]))
	case *unix.SockaddrInet6:
		return fmt.Sprint("IPv6 ", net.IP(address.Addr[:]))
	}
	return ""
}
