package front

import (
	"context"
	"net"
	"time"
)

// A link that has idled this long is checked before it is used again.
const noticeableIdle = time.Millisecond

// backend is guarded by Front.mu.
type backend struct {
	name   string
	routed bool
	busy   int
	idle   map[*client]*link // each client's own link, between its requests
}

// link is one client's connection to a backend.
type link struct {
	wire
	idleSince time.Duration
}

func (b *backend) closeLink(c *client) {
	if l := b.idle[c]; l != nil {
		l.conn.Close()
		delete(b.idle, c)
	}
}

func (b *backend) closeLinks(minIdle time.Duration) {
	for c, l := range b.idle {
		if clock()-l.idleSince >= minIdle {
			b.closeLink(c)
		}
	}
}

func (l *link) usable(maxIdle time.Duration) bool {
	idle := clock() - l.idleSince
	return idle < noticeableIdle || idle < maxIdle && isQuiet(l.conn)
}

func (f *Front) expireLinks() {
	ticker := time.NewTicker(f.timeouts.reuse)
	defer ticker.Stop()
	for {
		select {
		case <-f.done:
			return
		case <-ticker.C:
		}
		f.mu.Lock()
		for _, b := range f.backends {
			b.closeLinks(f.timeouts.reuse)
		}
		f.mu.Unlock()
	}
}

// dial gives the client a new link to its backend, in a way that Cut can interrupt.
func (c *client) dial() error {
	f := c.front
	ctx, cancel := context.WithTimeout(context.Background(), f.timeouts.dial)
	defer cancel()
	f.mu.Lock()
	c.link, c.cancelDial = nil, cancel
	f.mu.Unlock()
	if c.cut.Load() {
		return net.ErrClosed
	}
	conn, err := f.dial(ctx, c.backend.name, c.address)
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if c.cut.Load() {
		conn.Close()
		return net.ErrClosed
	}
	c.link = &link{wire: newWire(conn, f.timeouts.stall)}
	return nil
}
