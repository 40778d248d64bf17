package front

import (
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var malformedRequests = map[string]string{
	"length and chunks":  postWith("Content-Length: 1\r\nTransfer-Encoding: chunked"),
	"chunks and length":  postWith("Transfer-Encoding: chunked\r\nContent-Length: 1"),
	"differing lengths":  postWith("Content-Length: 1\r\nContent-Length: 2"),
	"signed length":      postWith("Content-Length: +1"),
	"huge length":        postWith("Content-Length: 18446744073709551617"),
	"chunked twice":      postWith("Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked"),
	"other coding":       postWith("Transfer-Encoding: gzip, chunked"),
	"Kelvin sign":        postWith("Transfer-Encoding: chun\u212aed"),
	"chunks in 1.0":      "POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n",
	"bare LF":            "GET / HTTP/1.1\nHost: shop\n\n",
	"bare CR":            getWith("A: 1\rB: 2"),
	"folded line":        getWith("A: 1\r\n B: 2"),
	"space before colon": getWith("A : 1"),
	"no host":            "GET / HTTP/1.1\r\n\r\n",
	"two hosts":          getWith("Host: other"),
	"space in target":    "GET /a b HTTP/1.1\r\nHost: shop\r\n\r\n",
	"HTTP/2":             "PRI * HTTP/2.0\r\n\r\n",
	"CONNECT":            "CONNECT / HTTP/1.1\r\nHost: shop\r\n\r\n",
}

func TestMalformedRequestsAreRefused(t *testing.T) {
	r := start(t, Route{}) // a request that passed would get 503
	for name, request := range malformedRequests {
		client := r.connect().send(request + get)
		assert.Equal(t, "400 Bad Request\n", client.reply().body, name)
		assert.Empty(t, client.rest(), name)
	}
	for _, fields := range []string{"A: " + strings.Repeat("a", maxHead), strings.Repeat("A: 1\r\n", maxFields) + "B: 1"} {
		assert.Equal(t, http.StatusRequestHeaderFieldsTooLarge, r.connect().send(getWith(fields)).reply().status)
	}
	assert.Equal(t, http.StatusServiceUnavailable, r.connect().send(get).reply().status)
}

func TestBadChunksNeverCompleteARequest(t *testing.T) {
	for _, body := range []string{"x\r\n", "-1\r\n", "0x1\r\n", "1 \r\n", "1\na", "1;a\rb\r\n", "1\r\nab\r\n", "ffffffffffffffff\r\n", "0\r\n A: 1\r\n"} {
		s := startScript(t)
		client, backend := s.begin(postWith("Transfer-Encoding: chunked") + body + "\r\n0\r\n\r\n")
		assert.Equal(t, http.StatusBadRequest, client.reply().status, "%q", body)
		assert.NotContains(t, backend.rest(), "0\r\n")
		assert.Zero(t, s.mainErrors())
	}
}

func TestBadAnswersBecome502(t *testing.T) {
	for _, answer := range []string{"", "nonsense\r\n\r\n", "HTTP/1.1 200 \r\nContent-Len", "HTTP/1.1 101 \r\n" + upgradeFields + crlf} {
		s := startScript(t)
		client, backend := s.begin(get)
		backend.send(answer).Close()
		assert.Equal(t, http.StatusBadGateway, client.reply().status, "%q", answer)
		assert.EqualValues(t, 1, s.mainErrors())
	}
}

func TestCutOffAnswerLooksCutOff(t *testing.T) {
	for _, request := range []string{get, "GET / HTTP/1.0\r\n\r\n"} {
		for _, framing := range []string{"Content-Length: 99\r\n", "Transfer-Encoding: chunked\r\n", ""} {
			s := startScript(t)
			client, backend := s.begin(request)
			backend.send("HTTP/1.1 200 \r\n" + framing + "\r\n1\r\na\r\n")
			response, err := http.ReadResponse(client.in, nil)
			require.NoError(t, err)
			if framing == "" {
				require.NoError(t, backend.SetLinger(0))
			}
			backend.Close()
			_, err = io.ReadAll(response.Body)
			response.Body.Close()
			assert.Regexp(t, "unexpected EOF|reset", err, "%q %q", request, framing)
			s.awaitDrained(s.main)
			assert.EqualValues(t, 1, s.mainErrors())
		}
	}
}

func TestWrittenRequestIsNeverReplayed(t *testing.T) {
	s := startScript(t, keepLinks)
	s.SetRoute(Route{Main: serveName(t, "main"), Canary: s.main, Percent: 100})
	client, backend := s.begin(get)
	backend.send(ok)
	client.reply()
	client.send(get)
	backend.head()
	backend.Close()
	assert.Equal(t, http.StatusBadGateway, client.reply().status)
}

func TestSpoiledLinkIsNotReused(t *testing.T) {
	for _, spoil := range []func(*peer){func(p *peer) { p.Close() }, func(p *peer) { p.send("HTTP/1.1 408 \r\n\r\n") }} {
		s := startScript(t)
		client, backend := s.begin(get)
		backend.send(ok)
		client.reply()
		s.awaitDrained(s.main)
		spoil(backend)
		time.Sleep(5 * noticeableIdle) // the idling is what is tested
		client.send(get)
		s.accept().send(ok)
		client.expect(ok)
	}
}

func TestClientThatHangsUpIsNoError(t *testing.T) {
	for name, begin := range map[string]func(script) (client, backend *peer){
		"long poll": func(s script) (_, _ *peer) { return s.begin(get) },
		"upload":    func(s script) (_, _ *peer) { return s.begin(postWith("Content-Length: 9")) },
		"tunnel":    script.openTunnel,
		"stream": func(s script) (_, _ *peer) {
			client, backend := s.begin(get)
			backend.send("HTTP/1.1 200 \r\n\r\n")
			client.head()
			return client, backend
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := startScript(t, func(l *timeouts) { l.grace = 20 * time.Millisecond })
			client, backend := begin(s)
			client.Close()
			assert.Empty(t, backend.rest())
			s.awaitDrained(s.main)
			assert.Zero(t, s.mainErrors())
		})
	}
}

func TestTimeLimits(t *testing.T) {
	const short = 100 * time.Millisecond
	t.Run("idle client", func(t *testing.T) {
		assert.Empty(t, start(t, Route{}, func(l *timeouts) { l.idle = short }).connect().rest())
	})
	t.Run("slow head", func(t *testing.T) {
		client := start(t, Route{}, func(l *timeouts) { l.head = short }).connect()
		assert.Equal(t, http.StatusRequestTimeout, client.send("GET / HT").reply().status)
	})
	t.Run("stalled upload", func(t *testing.T) {
		client, _ := startScript(t, func(l *timeouts) { l.stall = short }).begin(postWith("Content-Length: 9"))
		assert.Equal(t, http.StatusRequestTimeout, client.reply().status)
	})
	t.Run("stalled download", func(t *testing.T) {
		s := startScript(t, func(l *timeouts) { l.stall = short })
		_, backend := s.begin(get)
		_, _ = io.Copy(backend.send("HTTP/1.1 200 \r\n\r\n"), endless{})
		s.awaitDrained(s.main)
	})
	t.Run("idle link", func(t *testing.T) {
		_, backend := startScript(t, func(l *timeouts) { l.reuse = short }).begin(get)
		assert.Empty(t, backend.send(ok).rest())
	})
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

// troubledListener fails its first Accept, and its second connection panics.
type troubledListener struct {
	net.Listener
	calls int
}

type panickingConn struct{ net.Conn }

func (panickingConn) Read([]byte) (int, error) { panic("on purpose") }

func (l *troubledListener) Accept() (net.Conn, error) {
	if l.calls++; l.calls == 1 {
		return nil, syscall.EMFILE
	}
	conn, err := l.Listener.Accept()
	if l.calls == 2 && err == nil {
		conn = panickingConn{conn}
	}
	return conn, err
}

func TestServeSurvivesTrouble(t *testing.T) {
	complaints, served := make(chan error, 2), make(chan struct{})
	l := listen(t)
	r := rig{New(dialAddress, func(err error) { complaints <- err }), t, l.Addr().String()}
	defer r.Close()
	go func() {
		r.Serve(&troubledListener{Listener: l})
		close(served)
	}()
	assert.ErrorIs(t, <-complaints, syscall.EMFILE)
	assert.Empty(t, r.connect().rest())
	assert.Equal(t, http.StatusServiceUnavailable, r.connect().send(get).reply().status)
	l.Close()
	<-served
}
