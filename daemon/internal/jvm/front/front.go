// Package front is the HTTP/1.1 reverse proxy on an application's public port.
//
// It routes each request on its own, so a client's connection outlives a change of backend, and it
// never sends a request twice. Messages are parsed strictly and framed anew, so that a backend cannot
// disagree with the front about where one ends. It relays by hand because httputil.ReverseProxy
// reaches less than half of nginx's rate.
//
// A link to a backend serves one client only, since the application takes it for that client's own connection.
package front

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

type timeouts struct {
	idle   time.Duration // for a client to begin its next request
	head   time.Duration // from a request's first byte to the end of its head
	stall  time.Duration // for one read of an upload, and for any one write
	linger time.Duration // for a client to read its last answer while it still sends
	dial   time.Duration
	reuse  time.Duration // for a link to idle; well below any server's keep-alive limit, so that the front closes first
	watch  time.Duration // between looks at a client whose backend is silent
	grace  time.Duration // of silence from the backend, once the client has stopped sending
}

var defaultTimeouts = timeouts{
	idle:   75 * time.Second,
	head:   20 * time.Second,
	stall:  60 * time.Second,
	linger: 5 * time.Second,
	dial:   5 * time.Second,
	reuse:  time.Second,
	watch:  time.Second,
	grace:  3 * time.Second,
}

const (
	acceptPause    = 50 * time.Millisecond
	complaintPause = 10 * time.Second
)

// Dial opens a link to the named backend on behalf of client, and gives up when ctx ends.
// It returns a *net.TCPConn, which the front needs to half-close a link and to see whether it is quiet.
type Dial func(ctx context.Context, backend string, client netip.AddrPort) (net.Conn, error)

// Front relays each request to the backend that the current route names.
type Front struct {
	timeouts timeouts
	dial     Dial
	complain func(error)
	done     chan struct{}
	running  sync.WaitGroup
	draining atomic.Bool

	mu          sync.Mutex
	closed      bool
	listeners   map[net.Listener]struct{}
	clients     map[*client]struct{}
	backends    map[string]*backend // those in the route, and those still busy
	split       split
	mainTally   *tally
	canaryTally *tally
	complained  time.Time
}

// New returns a front that answers 503 until it has a route.
// complain hears of accept errors and panics, at most once in ten seconds.
func New(dial Dial, complain func(error)) *Front {
	return newFront(dial, complain, defaultTimeouts)
}

func newFront(dial Dial, complain func(error), limits timeouts) *Front {
	f := &Front{
		timeouts:    limits,
		dial:        dial,
		complain:    complain,
		done:        make(chan struct{}),
		listeners:   map[net.Listener]struct{}{},
		clients:     map[*client]struct{}{},
		backends:    map[string]*backend{},
		mainTally:   new(tally),
		canaryTally: new(tally),
	}
	f.running.Go(f.expireLinks)
	return f
}

// Serve accepts clients until l is closed. Those already accepted are served until Close.
// It may be called again with another listener.
func (f *Front) Serve(l net.Listener) {
	defer l.Close()
	if !f.enter(func() { f.listeners[l] = struct{}{} }) {
		return
	}
	defer f.leave(func() { delete(f.listeners, l) })
	for {
		conn, err := l.Accept()
		switch {
		case err == nil:
			f.admit(conn)
		case errors.Is(err, net.ErrClosed):
			return
		default:
			f.report(fmt.Errorf("accept a client: %w", err))
			select {
			case <-f.done:
				return
			case <-time.After(acceptPause):
			}
		}
	}
}

func (f *Front) admit(conn net.Conn) {
	c := newClient(f, conn)
	if !f.enter(func() { f.clients[c] = struct{}{} }) {
		conn.Close()
		return
	}
	go func() {
		defer f.leave(func() { f.forget(c) })
		defer conn.Close()
		defer f.survivePanic()
		c.serve()
	}()
}

// forget is called with mu held.
func (f *Front) forget(c *client) {
	delete(f.clients, c)
	for _, b := range f.backends {
		b.closeLink(c)
	}
}

// SetDraining, while on, makes each answer the last on its connection, and say so.
// Tunnels go on, and idle clients keep their usual limit: closing on one could lose a request that is on its way.
func (f *Front) SetDraining(on bool) { f.draining.Store(on) }

// Clients counts the open connections of clients, idle ones and tunnels included.
func (f *Front) Clients() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.clients)
}

// Close closes the listeners and all connections, and waits for the front's goroutines.
func (f *Front) Close() {
	f.mu.Lock()
	if !f.closed {
		f.closed = true
		close(f.done)
		f.reroute(Route{})
		for l := range f.listeners {
			l.Close()
		}
		for c := range f.clients {
			c.conn.Close()
			c.cutExchange()
		}
	}
	f.mu.Unlock()
	f.running.Wait()
}

// enter registers something that Close must end and wait for, unless Close has begun.
func (f *Front) enter(register func()) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return false
	}
	register()
	f.running.Add(1)
	return true
}

func (f *Front) leave(unregister func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	unregister()
	f.running.Done()
}

func (f *Front) survivePanic() {
	if cause := recover(); cause != nil {
		f.report(fmt.Errorf("panic while serving a client: %v\n%s", cause, debug.Stack()))
	}
}

func (f *Front) report(err error) {
	f.mu.Lock()
	due := time.Since(f.complained) >= complaintPause
	if due {
		f.complained = time.Now()
	}
	f.mu.Unlock()
	if due && f.complain != nil {
		f.complain(err)
	}
}
