package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	meterInterval = 50 * time.Millisecond
	dialTimeout   = 5 * time.Second
	killed        = 128 + int(unix.SIGKILL)
)

// Box is a sandbox that has started.
type Box struct {
	first    *exec.Cmd
	wire     wire
	streams  streams
	meter    meter
	disk     diskWatch
	listener net.Listener
	sockets  chan []*os.File
	asking   sync.Mutex
	uid      int
	idMapped bool

	looks chan chan struct{}
	done  chan struct{}
	exit  Exit
}

// Wait returns when every process of the box is gone and its output is written.
func (b *Box) Wait() Exit {
	<-b.done
	return b.exit
}

// Kill ends every process of the box.
func (b *Box) Kill() {
	_ = b.first.Process.Kill() // fails only if it has ended
}

// WithinLimits looks now, not at the next tick. A box that is past a limit has ended when it returns.
func (b *Box) WithinLimits() bool {
	within := make(chan struct{})
	select {
	case b.looks <- within:
	case <-b.done:
	}
	select {
	case <-within:
		return true
	case <-b.done:
		return false
	}
}

// WithinDisk is WithinLimits for the limits of Disk.
func (b *Box) WithinDisk(failed bool) bool {
	if b.disk.settle(failed) == "" {
		return true
	}
	b.Kill()
	<-b.done
	return false
}

// Signal passes a signal to the command, if it still runs.
func (b *Box) Signal(signal os.Signal) {
	if number, ok := signal.(syscall.Signal); ok {
		_ = b.wire.send(message{Kind: saySignal, Number: int(number)})
	}
}

// Dial connects to a TCP port of the sandbox's own 127.0.0.1.
func (b *Box) Dial(port int) (net.Conn, error) {
	socket, err := b.socket()
	if err == nil {
		defer socket.Close()
		err = connect(int(socket.Fd()), port)
	}
	if err != nil {
		return nil, fmt.Errorf("dial port %d of the sandbox: %w", port, err)
	}
	return net.FileConn(socket)
}

// socket asks pid 1, because a socket belongs for good to the network in which it was made.
func (b *Box) socket() (*os.File, error) {
	b.asking.Lock()
	defer b.asking.Unlock()
	if b.wire.send(message{Kind: saySocket}) != nil {
		return nil, net.ErrClosed
	}
	select {
	case files, open := <-b.sockets:
		if !open {
			return nil, net.ErrClosed
		} else if len(files) == 0 {
			return nil, errors.New("no socket can be made")
		}
		return files[0], nil
	case <-time.After(dialTimeout):
		return nil, os.ErrDeadlineExceeded
	}
}

func connect(fd, port int) error {
	timeout := unix.NsecToTimeval(int64(dialTimeout))
	err := unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_SNDTIMEO, &timeout)
	for err == nil || errors.Is(err, unix.EINTR) {
		err = unix.Connect(fd, loopback(port))
		if err == nil || errors.Is(err, unix.EISCONN) {
			return nil
		}
	}
	return err
}

func loopback(port int) unix.Sockaddr {
	return &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}
}

// supervise watches the limits until the command ends. It does so from outside, where a build can
// neither starve nor blind it.
func (b *Box) supervise() {
	ended := make(chan int, 1)
	go func() { ended <- b.listen() }()
	stopped := make(chan struct{})
	if b.disk.Quota > 0 || b.disk.Rooms != nil {
		go b.disk.watch(b.Kill, stopped)
	}
	ticker := time.NewTicker(meterInterval)
	defer ticker.Stop()
	for running := true; running; {
		select {
		case b.exit.Code = <-ended:
			// Pid 1 waits to be killed, so what a failed command left behind can still be counted.
			running = false
			if b.exit.Code != 0 {
				b.exit.Limit = b.meter.exceeded()
			}
		case <-ticker.C:
			running = b.look()
		case within := <-b.looks:
			running = b.look()
			if running {
				close(within)
			}
		}
	}
	close(stopped)
	b.Kill()
	// A command that ended well is judged when the next box starts.
	if b.exit.Code != 0 && b.exit.Limit == "" {
		b.exit.Limit = b.disk.settle(true)
	}
	b.end()
	close(b.done)
}

func (b *Box) look() (within bool) {
	if limit := b.meter.exceeded(); limit != "" {
		b.exit = Exit{Code: killed, Limit: limit}
	}
	return b.exit.Limit == ""
}

// listen returns the command's exit code.
func (b *Box) listen() int {
	defer close(b.sockets)
	for {
		m, files, err := b.wire.receive()
		if err != nil {
			return killed
		} else if m.Kind == sayExit {
			return m.Number
		}
		select {
		case b.sockets <- files:
		default:
			closeAll(files)
		}
	}
}

func (b *Box) end() {
	if b.first != nil {
		// The kernel lets pid 1 be reaped only after all others of its namespace.
		b.Kill()
		_ = b.first.Wait()
	}
	if b.listener != nil {
		b.listener.Close()
	}
	b.wire.Close()
	b.disk.close()
	b.meter.close()
	b.streams.finish()
}
