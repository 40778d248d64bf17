package proc

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

const stateListen = "0A"

// Listener is a TCP socket that accepts connections.
type Listener struct {
	IP    net.IP
	Port  int
	inode uint64
}

// Listeners lists the listening TCP sockets of this network namespace.
func Listeners() (listeners []Listener, err error) {
	for _, name := range []string{"tcp", "tcp6"} {
		table, err := os.Open("/proc/net/" + name)
		if errors.Is(err, fs.ErrNotExist) && name == "tcp6" { // the kernel may have no IPv6
			break
		} else if err != nil {
			return nil, err
		}
		found, err := readListeners(table)
		listeners = append(listeners, found...)
		if cmp.Or(err, table.Close()) != nil {
			return nil, fmt.Errorf("reading %s: %w", table.Name(), err)
		}
	}
	return listeners, nil
}

// readListeners stops where the connections begin. The kernel lists those last, and a busy host has many thousands.
func readListeners(table io.Reader) (listeners []Listener, err error) {
	lines := bufio.NewScanner(table)
	for lines.Scan(); lines.Scan(); {
		fields := strings.Fields(lines.Text())
		if len(fields) > 3 && fields[3] != stateListen {
			break
		}
		var found Listener
		var words []byte
		if len(fields) < 10 {
			return nil, fmt.Errorf("%q is no socket", lines.Text())
		}
		if _, err := fmt.Sscanf(fields[1]+" "+fields[9], "%X:%X %d", &words, &found.Port, &found.inode); err != nil ||
			(len(words) != net.IPv4len && len(words) != net.IPv6len) {
			return nil, fmt.Errorf("%q is no socket", lines.Text())
		}
		for word := range slices.Chunk(words, 4) {
			found.IP = binary.NativeEndian.AppendUint32(found.IP, binary.BigEndian.Uint32(word))
		}
		listeners = append(listeners, found)
	}
	return listeners, lines.Err()
}

// ListenersFor lists the sockets that could answer a connection to the address.
func ListenersFor(address net.IP, port int) ([]Listener, error) {
	all, err := Listeners()
	return slices.DeleteFunc(all, func(l Listener) bool { return l.Port != port || (!l.IP.IsUnspecified() && !l.IP.Equal(address)) }), err
}

// HeldBy reports whether the process has the socket open.
func (l Listener) HeldBy(pid int) (bool, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return false, err
	}
	targets, err := process.FileDescriptorTargets()
	return slices.Contains(targets, l.link()), err
}

// HeldBeyond reports a socket that none of these processes has. One that has closed since it was listed is nobody's.
func (l Listener) HeldBeyond(processes ...ID) bool {
	for _, process := range processes {
		if held, _ := l.HeldBy(process.PID); held { // one that has ended holds nothing
			return false
		}
	}
	return l.holder() != 0 // whoever cannot be seen is another user, and cannot share a port
}

// holder returns the pid of a process that has the socket, or 0 if none can be seen.
func (l Listener) holder() int {
	all, _ := procfs.AllProcs() // then none can be seen
	for _, process := range all {
		if held, _ := l.HeldBy(process.PID); held {
			return process.PID
		}
	}
	return 0
}

// DescriptorIn returns the number under which the process has the socket, or -1.
func (l Listener) DescriptorIn(pid int) int {
	dir := fmt.Sprintf("/proc/%d/fd/", pid)
	entries, _ := os.ReadDir(dir) // a process that has ended holds nothing
	for _, entry := range entries {
		if target, _ := os.Readlink(dir + entry.Name()); target == l.link() {
			number, _ := strconv.Atoi(entry.Name())
			return number
		}
	}
	return -1
}

func (l Listener) link() string { return fmt.Sprintf("socket:[%d]", l.inode) }

// ListenersOf divides the listeners into those that a process holds, and the rest.
func ListenersOf(pid int) (own, others []Listener, err error) {
	all, err := Listeners()
	if err != nil {
		return nil, nil, err
	}
	process, err := procfs.NewProc(pid)
	if err != nil {
		return nil, all, err
	}
	targets, err := process.FileDescriptorTargets()
	for _, listener := range all {
		if slices.Contains(targets, listener.link()) {
			own = append(own, listener)
		} else {
			others = append(others, listener)
		}
	}
	return own, others, err
}

// Owner names the process that holds the socket, for a message.
func (l Listener) Owner() string {
	if pid := l.holder(); pid != 0 {
		return Describe(pid)
	}
	return "a process that oodrel may not look at"
}

// PortsOf lists the ports that a process listens on, as far as they can be seen.
func PortsOf(pid int) (ports []int) {
	own, _, _ := ListenersOf(pid) // what cannot be seen is left out
	for _, listener := range own {
		ports = append(ports, listener.Port)
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// PortRange includes both its ends.
type PortRange struct{ First, Last int }

// EphemeralPorts is the range that the kernel gives outgoing connections their ports from.
func EphemeralPorts() (ports PortRange, err error) {
	text, err := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range")
	if err == nil {
		_, err = fmt.Sscan(string(text), &ports.First, &ports.Last)
	}
	return ports, err
}
