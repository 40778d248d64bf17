package front

import (
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// isQuiet says that the peer has neither closed the connection nor sent anything.
func isQuiet(conn net.Conn) bool { return poll(conn) == 0 }

// peerState looks past unread data. A peer that has stopped sending may or may not still listen.
func peerState(conn net.Conn) (stoppedSending, gone bool) {
	events := poll(conn)
	return events&unix.POLLRDHUP != 0, events&(unix.POLLERR|unix.POLLHUP) != 0
}

func poll(conn net.Conn) int16 {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return 0
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return unix.POLLERR
	}
	fds := []unix.PollFd{{Events: unix.POLLIN | unix.POLLRDHUP}}
	err = raw.Control(func(fd uintptr) {
		fds[0].Fd = int32(fd)
		for {
			if _, err := unix.Poll(fds, 0); err != unix.EINTR {
				return
			}
		}
	})
	if err != nil {
		return unix.POLLERR
	}
	return fds[0].Revents
}
