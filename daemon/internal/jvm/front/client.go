package front

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/netip"
	"sync/atomic"
)

// client is one accepted connection, served by one goroutine.
type client struct {
	wire
	front       *Front
	address     netip.AddrPort
	localHost   string
	headLimited bool

	// What Cut needs of the exchange in flight. Only the client's goroutine writes these, under Front.mu.
	backend    *backend
	link       *link
	cancelDial context.CancelFunc

	// What Stats needs: whose answer is awaited, and since when on the clock, or 0 while the request is still coming.
	awaited atomic.Pointer[tally]
	askedAt atomic.Int64

	cut       atomic.Bool
	answering atomic.Bool // the exchange has begun to write to the client
}

func newClient(f *Front, conn net.Conn) *client {
	address, _ := netip.ParseAddrPort(conn.RemoteAddr().String()) // every TCP peer has one; as text, IPv4 is not mapped into IPv6
	return &client{wire: newWire(conn, f.timeouts.stall), front: f, address: address, localHost: conn.LocalAddr().String()}
}

func (c *client) serve() {
	for c.awaitRequest() {
		x := newExchange(c)
		next := x.run()
		x.recycle()
		switch next {
		case closeGently:
			c.linger()
			return
		case closeNow:
			return
		}
	}
}

// awaitRequest skips the empty lines that some clients send after a body.
func (c *client) awaitRequest() bool {
	c.limitReads(c.front.timeouts.idle)
	c.headLimited = false
	for {
		for bytes.HasPrefix(c.unread, []byte(crlf)) {
			c.consume(len(crlf))
		}
		if len(c.unread) > 0 && string(c.unread) != "\r" {
			return true
		}
		c.shrink()
		if c.fill(c.conn) != nil {
			return false
		}
	}
}

// Read fetches the rest of a head. Its limit is set once, so that dripping bytes does not extend it.
func (c *client) Read(p []byte) (int, error) {
	if !c.headLimited {
		c.headLimited = true
		c.limitReads(c.front.timeouts.head)
	}
	return c.conn.Read(p)
}

// linger discards what the client still sends: closing on unread data is a reset, which can destroy the answer.
func (c *client) linger() {
	c.closeWrite()
	c.limitReads(c.front.timeouts.linger)
	_, _ = io.Copy(io.Discard, c.conn)
}

// cutExchange is called with Front.mu held.
func (c *client) cutExchange() {
	c.cut.Store(true)
	if c.cancelDial != nil {
		c.cancelDial()
	}
	if c.link != nil {
		c.link.conn.Close()
	}
	if c.answering.Load() {
		c.conn.Close() // the exchange may be stuck in a write to it
	}
}
