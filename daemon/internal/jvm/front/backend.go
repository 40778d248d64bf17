package front

import (
	"context"
	"net"
	"slices"
	"time"
)

// A link that has idled this long is checked before it is used again.
const noticeableIdle = time.Millisecond

// backend is guarded by Front.mu.
type backend struct {
	address string
	routed  bool
	busy    int
	pool    []*link // oldest first
}

// link is a connection to a backend.
type link struct {
	wire
	idleSince time.Duration
}

func (b *backend) put(l *link) {
	l.shrink()
	l.idleSince = clock()
	b.pool = append(b.pool, l)
}

// take prefers the newest link, which is the least likely to have been closed.
func (b *backend) take() *link {
	last := len(b.pool) - 1
	if last < 0 {
		return nil
	}
	l := b.pool[last]
	b.pool[last], b.pool = nil, b.pool[:last]
	return l
}

func (b *backend) closeOldest(count int) {
	for _, l := range b.pool[:count] {
		l.conn.Close()
	}
	b.pool = slices.Delete(b.pool, 0, count)
}

func (l *link) usable(maxIdle time.Duration) bool {
	idle := clock() - l.idleSince
	return idle < noticeableIdle || idle < maxIdle && isQuiet(l.conn)
}

func (f *Front) expireLinks() {
	ticker := time.NewTicker(f.timeouts.pooled)
	defer ticker.Stop()
	for {
		select {
		case <-f.done:
			return
		case <-ticker.C:
		}
		f.mu.Lock()
		for _, b := range f.backends {
			expired := 0
			for expired < len(b.pool) && clock()-b.pool[expired].idleSince >= f.timeouts.pooled {
				expired++
			}
			b.closeOldest(expired)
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
	dialer := net.Dialer{KeepAlive: -1} // loopback loses no peer silently
	conn, err := dialer.DialContext(ctx, "tcp", c.backend.address)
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
