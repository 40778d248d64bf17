package front

import (
	"net"
	"time"
)

var clockStart = time.Now()

// clock is monotonic, and costs half as much as time.Now.
func clock() time.Duration { return time.Since(clockStart) }

// wire is a connection with its read buffer and time limits.
type wire struct {
	buffer
	conn            net.Conn
	stall           time.Duration
	readBy, writeBy time.Duration // the deadlines in force, on the clock
}

func newWire(conn net.Conn, stall time.Duration) wire {
	return wire{conn: conn, stall: stall}
}

// moveDeadline leaves a deadline that is nearly right, because moving a timer for each request is slow.
// An error in setting it is ignored, as it means a closed connection, which the next call reports.
func moveDeadline(current *time.Duration, limit time.Duration, set func(time.Time) error) {
	if wanted := clock() + limit; (wanted - *current).Abs() > limit/32 {
		*current = wanted
		_ = set(clockStart.Add(wanted))
	}
}

func (w *wire) limitReads(limit time.Duration) {
	moveDeadline(&w.readBy, limit, w.conn.SetReadDeadline)
}

func (w *wire) Write(p []byte) (int, error) {
	moveDeadline(&w.writeBy, w.stall, w.conn.SetWriteDeadline)
	return w.conn.Write(p)
}

func (w *wire) closeWrite() {
	if tcp, ok := w.conn.(interface{ CloseWrite() error }); ok {
		_ = tcp.CloseWrite() // fails only if the peer is gone already
	}
}

// resetOnClose makes closing look like a failure to the peer, even if this process is killed.
func (w *wire) resetOnClose(reset bool) {
	seconds := -1
	if reset {
		seconds = 0
	}
	if tcp, ok := w.conn.(interface{ SetLinger(int) error }); ok {
		_ = tcp.SetLinger(seconds) // fails only if the connection is closed already
	}
}
