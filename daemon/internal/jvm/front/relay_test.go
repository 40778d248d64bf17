package front

import (
	"bytes"
	"crypto/rand"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const claims = "X-Forwarded-For: a\r\nX-Forwarded-Proto: https\r\nx-forwarded-for: b\r\nX-Forwarded-Host: other\r\nForwarded: host=other"

func TestRequestsReachTheBackend(t *testing.T) {
	large := getWith("A: " + strings.Repeat("a", 60<<10))
	for name, c := range map[string]struct{ sent, seen string }{
		"plain":            {get, get},
		"forwarded before": {getWith(claims), getWith(claims)},
		"hop by hop":       {getWith("Connection: close, X-Hop, Host\r\nx-hop: 1\r\nKeep-Alive: 5\r\nTE: gzip"), get},
		"h2c":              {getWith("Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AA"), get},
		"empty lines":      {"\r\n\r\n" + get, get},
		"large head":       {large, large},
		"equal lengths": {
			postWith("Content-Length: 2\r\nContent-Length: 2\r\nConnection: Content-Length") + "hi",
			postWith("Content-Length: 2") + "hi",
		},
		"chunks": {
			postWith("Transfer-Encoding: Chunked") + "02;x=y\r\nhi\r\n0\r\nSum: 1\r\nContent-Length: 9\r\n\r\n",
			postWith("Transfer-Encoding: chunked") + "2\r\nhi\r\n0\r\nSum: 1\r\n\r\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := startScript(t)
			s.connect().send(c.sent)
			s.accept().expect(c.seen)
		})
	}
}

func TestForwardedForFollowsTheClientsFields(t *testing.T) {
	s := startScript(t, keepLinks)
	s.SetRoute(Route{Main: s.main, ForwardedFor: true})
	client := s.connect().send(postWith(claims+"\r\nContent-Length: 2") + "hi")
	backend := s.accept()
	backend.expect(postWith(claims+"\r\nX-Forwarded-For: 127.0.0.1\r\nContent-Length: 2") + "hi")
	backend.send(ok)
	client.expect(ok)

	s.SetRoute(Route{Main: s.main})
	client.send(get)
	backend.expect(get)
}

func TestAnswersReachTheClient(t *testing.T) {
	const (
		status   = "HTTP/1.1 200 \r\n"
		inChunks = status + "Transfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n"
		get10    = "GET / HTTP/1.0\r\n\r\n"
		keep10   = "GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n"
		hints    = "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"
		sized    = status + "Content-Length: 2\r\n"
	)
	for name, c := range map[string]struct {
		request, sent, seen string
		closes              bool
	}{
		"backend closes": {request: get, sent: sized + "Connection: close, A\r\nA: 1\r\n\r\nok", seen: sized + "\r\nok"},
		"until close":    {request: get, sent: "HTTP/1.0 200 \r\n\r\nok", seen: inChunks + crlf},
		"trailers":       {request: get, sent: inChunks + "Sum: 1\r\n\r\n"},
		"HEAD":           {request: "HEAD" + get[3:], sent: sized + crlf},
		"204":            {request: get, sent: "HTTP/1.1 204 \r\n\r\n"},
		"304":            {request: get, sent: "HTTP/1.1 304 \r\nContent-Length: 7\r\n\r\n"},
		"interim":        {request: get, sent: hints + ok},
		"client closes":  {getWith("Connection: close"), sized + "\r\nok", sized + "Connection: close\r\n\r\nok", true},
		"1.0":            {get10, hints + sized + "\r\nok", sized + "Connection: close\r\n\r\nok", true},
		"1.0 keep-alive": {keep10, sized + "\r\nok", sized + "Connection: keep-alive\r\n\r\nok", false},
		"1.0 chunks":     {keep10, inChunks + crlf, status + "Connection: close\r\n\r\nok", true},
	} {
		t.Run(name, func(t *testing.T) {
			s := startScript(t)
			client, backend := s.begin(c.request)
			backend.send(c.sent).Close()
			if c.seen == "" {
				c.seen = c.sent
			}
			client.expect(c.seen)
			if c.closes {
				assert.Empty(t, client.rest())
				return
			}
			s.SetRoute(Route{Main: serveName(t, "next")})
			assert.Equal(t, "next", client.send(get).reply().body)
		})
	}
}

func TestLargeBodiesStreamBothWaysAtOnce(t *testing.T) {
	r := start(t, Route{Main: serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.NoError(t, http.NewResponseController(w).EnableFullDuplex())
		_, _ = io.Copy(w, r.Body)
	})})
	sent := make([]byte, 16<<20)
	_, _ = rand.Read(sent)
	for _, body := range []io.Reader{bytes.NewReader(sent), io.MultiReader(bytes.NewReader(sent))} {
		response, err := http.Post("http://"+r.address, "", body)
		require.NoError(t, err)
		got, err := io.ReadAll(response.Body)
		response.Body.Close()
		require.NoError(t, err)
		assert.True(t, bytes.Equal(sent, got))
	}
}

func TestPipelinedRequestsAreAnsweredInOrder(t *testing.T) {
	client := start(t, Route{Main: serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	})}).connect()
	client.send(postWith("Content-Length: 1") + "a" + postWith("Transfer-Encoding: chunked") + "1\r\nb\r\n0\r\n\r\n" + get)
	for _, body := range []string{"a", "b", ""} {
		assert.Equal(t, body, client.reply().body)
	}
}

func TestExpectContinue(t *testing.T) {
	client, backend := startScript(t).begin(postWith("Expect: 100-continue\r\nContent-Length: 2"))
	backend.send("HTTP/1.1 100 \r\n\r\n")
	client.expect("HTTP/1.1 100 \r\n\r\n")
	client.send("hi")
	backend.expect("hi")
	backend.send(ok)
	client.expect(ok)
}

func TestEarlyRefusalEndsTheUpload(t *testing.T) {
	s := startScript(t)
	client, backend := s.begin(postWith("Content-Length: 99999999"))
	backend.send("HTTP/1.1 413 \r\nContent-Length: 0\r\n\r\n")
	client.send(strings.Repeat(get, 400_000))
	assert.Equal(t, "HTTP/1.1 413 \r\nContent-Length: 0\r\nConnection: close\r\n\r\n", client.rest())
	s.awaitDrained(s.main)
}

func TestEarlyAcceptanceGetsTheWholeUpload(t *testing.T) {
	client, backend := startScript(t).begin(postWith("Content-Length: 2"))
	backend.send(ok)
	assert.Equal(t, "ok", client.reply().body)
	client.send("hi")
	assert.Equal(t, "hi", backend.rest())
}

func TestEventsAreFlushedAtOnce(t *testing.T) {
	client, backend := startScript(t).begin(get)
	for _, part := range []string{"HTTP/1.1 200 \r\nTransfer-Encoding: chunked\r\n\r\n", "1\r\na\r\n", "1\r\nb\r\n"} {
		backend.send(part)
		client.expect(part)
	}
}

func (s script) openTunnel() (client, backend *peer) {
	client = s.connect().send(getWith("Connection: keep-alive, Upgrade\r\nUpgrade: WebSocket") + "early")
	backend = s.accept()
	assert.Contains(s.t, backend.head(), upgradeFields)
	backend.send("HTTP/1.1 101 \r\n" + upgradeFields + "\r\nhello").expect("early")
	client.expect("HTTP/1.1 101 \r\n" + upgradeFields + "\r\nhello")
	return client, backend
}

func TestTunnelOutlivesACutOver(t *testing.T) {
	s := startScript(t)
	client, backend := s.openTunnel()
	s.SetRoute(Route{})
	assert.Equal(t, 1, s.Busy(s.main))
	require.NoError(t, client.send("ping").CloseWrite())
	assert.Equal(t, "ping", backend.rest())
	backend.send("pong").Close()
	assert.Equal(t, "pong", client.rest())
	s.awaitDrained(s.main)
}

func TestHalfClosedClientIsAnswered(t *testing.T) {
	client, backend := startScript(t).begin(get)
	require.NoError(t, client.CloseWrite())
	require.NoError(t, backend.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
	_, err := backend.in.ReadByte()
	require.ErrorContains(t, err, "timeout", "the front keeps waiting")
	backend.send(ok)
	assert.Equal(t, ok, client.rest())
}
