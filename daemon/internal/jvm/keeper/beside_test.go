package keeper

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/proc"
)

// standIn is a process to signal, and a server that answers each line with its name, over a WebSocket.
func standIn(t *testing.T, name string, patience time.Duration) Kept {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, in, err := http.NewResponseController(w).Hijack()
		if !assert.NoError(t, err) {
			return
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 101 \r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
		for lines := bufio.NewScanner(in); lines.Scan(); {
			_, _ = io.WriteString(conn, name+"\n")
		}
	}))
	t.Cleanup(server.Close)
	process := exec.Command("sleep", "60")
	require.NoError(t, process.Start())
	t.Cleanup(func() { _, _ = process.Process.Kill(), process.Wait() })
	id, err := proc.Identify(process.Process.Pid)
	require.NoError(t, err)
	return Kept{JVM: id, Phase: Running, Supervised: true, Spec: Spec{
		Launch: name, Log: t.TempDir() + "/log", StopTimeout: time.Minute, DrainTimeout: time.Hour, Patience: patience,
		Forwards: []Forward{{Listen: "127.0.0.1:0", To: server.Listener.Addr().String()}},
	}}
}

func keepTwo(t *testing.T, patience time.Duration) *supervisor {
	s, err := newSupervisor(&endpoint{dir: t.TempDir()})
	require.NoError(t, err)
	s.record = &Record{Kept: standIn(t, "old", patience), Beside: &Beside{Kept: standIn(t, "new", patience)}}
	require.NoError(t, s.reconcile())
	t.Cleanup(s.fronts[0].Close)
	return s
}

func (s *supervisor) mustObey(t *testing.T, ask request) {
	ask.Protocol = protocolVersion
	_, err := s.obey(ask)
	require.NoError(t, err)
}

func (s *supervisor) awaitAlone(t *testing.T) {
	require.Eventually(t, func() bool { s.tendSecond(); return s.second() == nil }, 10*time.Second, time.Millisecond)
}

// openWebSocket returns a function that asks who is at the other end, which is "" once it is cut.
func openWebSocket(t *testing.T, s *supervisor) (who func() string) {
	conn, err := net.Dial("tcp", s.fronts[0].listener.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	_, err = io.WriteString(conn, "GET / HTTP/1.1\r\nHost: shop\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
	require.NoError(t, err)
	lines := bufio.NewScanner(conn)
	for lines.Scan() && lines.Text() != "" {
		continue
	}
	return func() string {
		_, _ = io.WriteString(conn, "who\n")
		lines.Scan()
		return lines.Text()
	}
}

func TestWebSocketStaysWithTheJVMThatLeavesUntilTheDrainDeadline(t *testing.T) {
	s := keepTwo(t, 0)
	before := openWebSocket(t, s)
	s.mustObey(t, request{Command: commandPromote, Launch: "new", Hold: time.Second})
	s.mustObey(t, request{Command: commandRetire})
	s.tendSecond()
	after := openWebSocket(t, s)
	assert.Equal(t, []string{"old", "new"}, []string{before(), after()})
	s.awaitAlone(t)
	assert.Equal(t, []string{"", "new"}, []string{before(), after()})
}

func TestSecondJVMThatNobodyRetiresIsGivenUp(t *testing.T) {
	for _, command := range []command{commandShare, commandPromote} {
		s := keepTwo(t, 10*time.Millisecond)
		s.mustObey(t, request{Command: command, Launch: "new"})
		s.awaitAlone(t)
		assert.True(t, s.record.JVM.Alive())

		s = keepTwo(t, 0)
		s.mustObey(t, request{Command: command, Launch: "new"})
		s.tendSecond()
		assert.Zero(t, s.second().StopAt)
	}
}
