package front

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (r rig) awaitClients(count int) {
	r.t.Helper()
	require.Eventually(r.t, func() bool { return r.Clients() == count }, patience, time.Millisecond)
}

func TestDrainingMakesEachAnswerTheLast(t *testing.T) {
	const (
		inChunks = "HTTP/1.1 200 \r\nTransfer-Encoding: chunked\r\n"
		chunks   = "\r\n2\r\nok\r\n0\r\n\r\n"
		closes   = "Connection: close\r\n"
	)
	for name, c := range map[string]struct{ request, sent, seen string }{
		"sized":          {get, ok, okAndClose},
		"chunks":         {get, inChunks + chunks, inChunks + closes + chunks},
		"until close":    {get, "HTTP/1.1 200 \r\n\r\nok", inChunks + closes + chunks},
		"1.0 keep-alive": {"GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n", ok, okAndClose},
		"pipelined":      {get + get, ok, okAndClose},
	} {
		t.Run(name, func(t *testing.T) {
			s := startScript(t, keepLinks)
			client, backend := s.begin(c.request)
			s.SetDraining(true)
			require.NoError(t, backend.send(c.sent).CloseWrite())
			assert.Equal(t, c.seen, client.rest())
			assert.Empty(t, backend.rest())
			client.Close()
			s.awaitClients(0)
		})
	}
}

func TestDrainingCoversTheFrontsOwnAnswers(t *testing.T) {
	r := start(t, Route{})
	r.SetDraining(true)
	assert.Regexp(t, "(?s)^HTTP/1.1 503 .*Connection: close", r.connect().send(get).rest())
}

func TestDrainingSparesTunnelsAndIdleClients(t *testing.T) {
	s := startScript(t, keepLinks)
	idle, idleLink := s.openLink()
	s.SetDraining(true)
	tunnel, backend := s.openTunnel()
	tunnel.send("ping")
	backend.expect("ping")
	assert.Equal(t, 2, s.Clients())

	s.SetDraining(false)
	roundTrip(idle, idleLink)
	roundTrip(idle, idleLink)
}

func TestServeAgainWithAnotherListener(t *testing.T) {
	f := New(dialAddress, func(err error) { t.Error(err) })
	defer f.Close()
	var clients []*peer
	for range 2 {
		l := listen(t)
		r := rig{f, t, l.Addr().String()}
		served := make(chan struct{})
		go func() {
			f.Serve(l)
			close(served)
		}()
		clients = append(clients, r.connect())
		r.awaitClients(len(clients))
		l.Close()
		<-served
	}
	for _, client := range clients {
		assert.Equal(t, http.StatusServiceUnavailable, client.send(get).reply().status)
	}
}
