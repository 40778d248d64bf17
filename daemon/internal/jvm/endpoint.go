package jvm

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"oodrel/daemon/internal/jvm/steer"
	"oodrel/internal/proc"
	"oodrel/loader/runtime"
)

// endpoint leads to one port of one JVM.
type endpoint struct {
	host string
	port int
	tls  bool
	mark steer.Mark
	// relayed is set behind the front, which speaks only plain HTTP.
	relayed bool
}

// listenerOf returns a listener that the process really has on the port.
func listenerOf(process proc.ID, port int) (proc.Listener, error) {
	own, others, err := listenersOn(process, port)
	switch {
	case err != nil:
		return proc.Listener{}, err
	case len(own) > 0:
		return own[0], nil
	case len(others) > 0:
		return proc.Listener{}, notByPID(others[0], process)
	}
	return proc.Listener{}, fmt.Errorf("pid %d does not listen on port %d, nor does any other", process.PID, port)
}

func listenersOn(process proc.ID, port int) (own, others []proc.Listener, err error) {
	own, others, err = proc.ListenersOf(process.PID)
	elsewhere := func(listener proc.Listener) bool { return listener.Port != port }
	return slices.DeleteFunc(own, elsewhere), slices.DeleteFunc(others, elsewhere), err
}

func notByPID(other proc.Listener, process proc.ID) error {
	return fmt.Errorf("port %d is answered by %s, not by pid %d (a wrapper script must exec java)", other.Port, other.Owner(), process.PID)
}

// reach fails unless an answer from there could only be this JVM's. The usual host yields to the address that it has bound.
func reach(jvm Process, facts runtime.Facts, host string, port int) (endpoint, error) {
	if jvm.Generation != 0 && jvm.Generation != facts.Serving.Number {
		return reachCandidate(facts, port)
	}
	own, others, err := listenersOn(jvm.ID, port)
	if err != nil || len(own) == 0 {
		_, err = listenerOf(jvm.ID, port)
		return endpoint{}, cmp.Or(err, fmt.Errorf("pid %d does not listen on port %d", jvm.PID, port))
	}
	to := endpoint{host: host, port: port, tls: facts.Server(port).TLS, relayed: facts.Bind(port).Way == runtime.Relayed}
	answers := func(listener proc.Listener) bool {
		return listener.IP.IsUnspecified() || listener.IP.Equal(net.ParseIP(to.host))
	}
	if !slices.ContainsFunc(own, answers) && (host == loopback || to.relayed) {
		to.host = own[0].IP.String()
	}
	if slices.Contains(jvm.Shared[port], jvm.ID) {
		to.mark = jvm.Mark
		ours := append([]proc.ID{jvm.Keeper}, jvm.Shared[port]...)
		if jvm.Second != nil {
			ours = append(ours, jvm.Second.ID)
		}
		others = slices.DeleteFunc(others, func(other proc.Listener) bool { return !other.HeldBeyond(ours...) })
	}
	if i := slices.IndexFunc(others, answers); i >= 0 && !to.relayed {
		return to, notByPID(others[i], jvm.ID)
	}
	return to, nil
}

// reachCandidate leads to the trial port, since the application's own is still the old generation's.
func reachCandidate(facts runtime.Facts, port int) (endpoint, error) {
	trial := facts.TrialPort(port)
	if trial <= 0 {
		return endpoint{}, fmt.Errorf("the new code does not listen for port %d", port)
	}
	return endpoint{host: loopback, port: trial, tls: facts.Server(port).TLS}, nil
}

func (e endpoint) url(path string) string {
	if e.tls {
		return "https://" + address(e.host, e.port) + path
	}
	return "http://" + address(e.host, e.port) + path
}

func (e endpoint) dial(ctx context.Context) (net.Conn, error) {
	return e.mark.Dialer().DialContext(ctx, "tcp", address(e.host, e.port))
}

// anyCertificate is enough, since the kernel says whose socket it is, and no secret is sent.
var anyCertificate = &tls.Config{InsecureSkipVerify: true}

// connect also shakes hands where there is TLS.
func (e endpoint) connect(ctx context.Context) error {
	conn, err := e.dial(ctx)
	if err != nil {
		return err
	}
	if e.tls {
		secured := tls.Client(conn, anyCertificate)
		conn, err = secured, secured.HandshakeContext(ctx)
	}
	defer conn.Close()
	if err == nil && e.relayed {
		return checkPlainHTTP(conn)
	}
	return err
}

// checkPlainHTTP finds TLS that was set up in code, which the runtime cannot see before the bind.
func checkPlainHTTP(conn net.Conn) error {
	answer := make([]byte, len("HTTP/"))
	err := conn.SetDeadline(time.Now().Add(probeTimeout))
	if err == nil {
		_, err = io.WriteString(conn, "OPTIONS * HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
	}
	if err == nil {
		_, err = io.ReadFull(conn, answer)
	}
	if string(answer) != "HTTP/" {
		return errors.Join(errors.New("the JVM does not answer in plain HTTP, which the front needs; use the strategy restart"), err)
	}
	return nil
}

// client goes through no proxy, and opens a connection for each request, to whoever listens now.
func (e endpoint) client() *http.Client {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return e.dial(ctx) }
	return &http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true, DialContext: dial, TLSClientConfig: anyCertificate},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type badAnswer struct {
	status int
	text   string
}

func (b badAnswer) Error() string { return b.text }

func (e endpoint) get(ctx context.Context, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.url(path), nil)
	if err != nil {
		return err
	}
	response, err := e.client().Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		_, _ = io.CopyN(io.Discard, response.Body, 1<<20) // the status has decided; this spares the JVM a broken pipe
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 200)) // only to enrich the message
	text := fmt.Sprintf("GET %s answered %d %s", request.URL, response.StatusCode, strings.Join(strings.Fields(string(body)), " "))
	return badAnswer{response.StatusCode, text}
}

// forward leads a free port of loopback here until the context ends, for a script that can only be told a port.
func (e endpoint) forward(ctx context.Context) (port int, err error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
	if err != nil {
		return 0, err
	}
	context.AfterFunc(ctx, func() { listener.Close() })
	go func() {
		for client, err := listener.AcceptTCP(); err == nil; client, err = listener.AcceptTCP() {
			go e.relay(ctx, client)
		}
	}()
	return int(netip.MustParseAddrPort(listener.Addr().String()).Port()), nil
}

// relay leaves a failure to the script, which sees its connection end.
func (e endpoint) relay(ctx context.Context, client *net.TCPConn) {
	defer client.Close()
	dialed, err := e.dial(ctx)
	server, connected := dialed.(*net.TCPConn)
	if err != nil || !connected {
		return
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { server.Close(); client.Close() })()
	var both sync.WaitGroup
	for from, to := range map[*net.TCPConn]*net.TCPConn{client: server, server: client} {
		both.Go(func() {
			_, _ = io.Copy(to, from)
			_ = to.CloseWrite()
		})
	}
	both.Wait()
}
