package front

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	patience   = 10 * time.Second
	get        = "GET / HTTP/1.1\r\nHost: shop\r\n\r\n"
	ok         = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
	okAndClose = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\nok"
)

type rig struct {
	*Front
	t       *testing.T
	address string
}

// dialAddress takes a backend's name for its address.
func dialAddress(ctx context.Context, backend string, _ netip.AddrPort) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", backend)
}

func keepLinks(l *timeouts) { l.reuse = time.Hour }

func start(t *testing.T, route Route, adjust ...func(*timeouts)) rig {
	return startWith(t, dialAddress, route, adjust...)
}

func startWith(t *testing.T, dial Dial, route Route, adjust ...func(*timeouts)) rig {
	limits := defaultTimeouts
	limits.watch = 10 * time.Millisecond
	for _, change := range adjust {
		change(&limits)
	}
	f := newFront(dial, func(err error) { t.Error(err) }, limits)
	t.Cleanup(f.Close)
	f.SetRoute(route)
	l := listen(t)
	go f.Serve(l)
	return rig{f, t, l.Addr().String()}
}

func listen(t *testing.T) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { l.Close() })
	return l
}

func (r rig) awaitDrained(address string) {
	r.t.Helper()
	require.Eventually(r.t, func() bool { return r.Busy(address) == 0 }, patience, time.Millisecond)
}

func (r rig) mainErrors() int64 {
	main, _ := r.Stats()
	return main.Errors
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func serveName(t *testing.T, name string) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, name) })
}

// peer is either end of a raw connection.
type peer struct {
	*net.TCPConn
	t  *testing.T
	in *bufio.Reader
}

func newPeer(t *testing.T, conn net.Conn, err error) *peer {
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(patience)))
	return &peer{conn.(*net.TCPConn), t, bufio.NewReader(conn)}
}

func (r rig) connect() *peer {
	conn, err := net.Dial("tcp", r.address)
	return newPeer(r.t, conn, err)
}

// script is a front whose backend the test plays by hand.
type script struct {
	rig
	listener *net.TCPListener
	main     string
}

func startScript(t *testing.T, adjust ...func(*timeouts)) script {
	l := listen(t).(*net.TCPListener)
	require.NoError(t, l.SetDeadline(time.Now().Add(patience)))
	return script{start(t, Route{Main: l.Addr().String()}, adjust...), l, l.Addr().String()}
}

func (s script) accept() *peer {
	conn, err := s.listener.Accept()
	return newPeer(s.t, conn, err)
}

// begin sends a request and returns once the backend has read its head.
func (s script) begin(request string) (client, backend *peer) {
	client = s.connect().send(request)
	backend = s.accept()
	backend.head()
	return client, backend
}

func (p *peer) send(text string) *peer {
	p.t.Helper()
	_, err := io.WriteString(p, text)
	require.NoError(p.t, err)
	return p
}

func (p *peer) head() (head string) {
	p.t.Helper()
	for {
		line, err := p.in.ReadString('\n')
		require.NoError(p.t, err)
		if head += line; line == crlf {
			return head
		}
	}
}

func (p *peer) expect(text string) {
	p.t.Helper()
	got := make([]byte, len(text))
	_, err := io.ReadFull(p.in, got)
	require.NoError(p.t, err, "got %q", got)
	require.Equal(p.t, text, string(got))
}

func (p *peer) rest() string {
	p.t.Helper()
	rest, err := io.ReadAll(p.in)
	assert.NoError(p.t, err)
	return string(rest)
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (p *peer) reply() reply {
	p.t.Helper()
	response, err := http.ReadResponse(p.in, nil)
	require.NoError(p.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(p.t, err)
	return reply{response.StatusCode, response.Header, string(body)}
}

func getWith(fields string) string { return "GET / HTTP/1.1\r\nHost: shop\r\n" + fields + "\r\n\r\n" }

func postWith(fields string) string {
	return "POST / HTTP/1.1\r\nHost: shop\r\n" + fields + "\r\n\r\n"
}
