package steer

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// sharePort lets a socket have a port together with those of the user. Only root can name another than itself.
func sharePort(fd, uid int) error {
	return errors.Join(unix.Fchown(fd, uid, -1), unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEPORT, 1))
}

// Listen takes an address although a JVM of the user has the same port on loopback.
func Listen(address string, uid int) (net.Listener, error) {
	config := net.ListenConfig{Control: func(_, _ string, conn syscall.RawConn) error {
		return control(conn, func(fd int) error { return sharePort(fd, uid) })
	}}
	config.SetMultipathTCP(false)
	network := "tcp"
	if strings.HasPrefix(address, "0.0.0.0:") { // Go would take that for both families
		network = "tcp4"
	}
	return config.Listen(context.Background(), network, address)
}

// Join adds a listener to the socket's array, as its last. Go's own could not bind IPv4 in an IPv6 socket, as Java does.
func (s Socket) Join(uid int) (net.Listener, error) {
	address, err := unix.Getsockname(int(s))
	if err != nil {
		return nil, err
	}
	family := unix.AF_INET
	if _, is6 := address.(*unix.SockaddrInet6); is6 {
		family = unix.AF_INET6
	}
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "front")
	defer file.Close()
	if family == unix.AF_INET6 {
		err = unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 0)
	}
	// Without SO_REUSEADDR, its closed connections would bar a plain start for a minute.
	err = errors.Join(err, unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1), sharePort(fd, uid))
	if err == nil {
		err = unix.Bind(fd, address)
	}
	if err == nil {
		err = unix.Listen(fd, unix.SOMAXCONN)
	}
	if err != nil {
		return nil, err
	}
	return net.FileListener(file)
}
