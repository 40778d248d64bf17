package steer

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
	"oodrel/internal/proc"
)

// answer has a listener send its name to each client.
func answer(t *testing.T, listener net.Listener, name string) {
	t.Cleanup(func() { listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			fmt.Fprint(client, name)
			client.Close()
		}
	}()
}

// reached lists who answers 50 connections with that mark.
func reached(t *testing.T, mark Mark, address string) (names []string) {
	for range 50 {
		conn, err := mark.Dialer().Dial("tcp", address)
		require.NoError(t, err)
		name, err := io.ReadAll(conn)
		require.NoError(t, errors.Join(err, conn.Close()))
		names = append(names, string(name))
	}
	return slices.Compact(names)
}

func TestClientsFollowTheProgramAndProbesTheirMark(t *testing.T) {
	self, err := proc.Identify(os.Getpid())
	require.NoError(t, err)
	if err := CanCopy(self); err != nil {
		fixture.Missing(t, "pidfd_getfd: "+err.Error())
	}
	for _, host := range []string{"127.0.0.1", "::1"} {
		t.Run(host, func(t *testing.T) {
			port := fixture.FreePort(t)
			address := net.JoinHostPort(host, strconv.Itoa(port))
			_, err := Copy(self, port)
			require.ErrorIs(t, err, ErrNotListening)
			first, err := Listen(address, os.Geteuid())
			if errors.Is(err, syscall.EADDRNOTAVAIL) || errors.Is(err, syscall.EAFNOSUPPORT) {
				t.Skip("loopback has no such address")
			}
			require.NoError(t, err)
			answer(t, first, "first")
			socket, err := Copy(self, port)
			require.NoError(t, err)
			defer socket.Close()

			require.NoError(t, socket.Attach(Program{Clients: 0, Marked: [2]int{0, 1}}))
			second, err := socket.Join(os.Geteuid())
			require.NoError(t, err)
			answer(t, second, "second")
			assert.Equal(t, []string{"first"}, reached(t, 0, address))
			assert.Equal(t, []string{"second"}, reached(t, 2, address))

			require.NoError(t, socket.Attach(Program{Clients: 1, Marked: [2]int{0, 1}}))
			assert.Equal(t, []string{"second"}, reached(t, 0, address))
			assert.Equal(t, []string{"first"}, reached(t, 1, address))
		})
	}
}
