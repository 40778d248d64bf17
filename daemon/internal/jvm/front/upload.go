package front

import (
	"errors"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

var (
	errUploadStopped = errors.New("the upload was stopped")

	uploadOutputs = sync.Pool{New: func() any { return new([]byte) }}
)

// upload relays a request's body, or the client's half of a tunnel. It has its own goroutine,
// because a backend may answer before it has read everything. It owns the client's buffer until done.
type upload struct {
	client     *client
	link       *link
	tunnel     bool
	stopped    atomic.Bool
	consumedAt atomic.Int64 // on the clock; when the client's last byte was read
	done       chan struct{}

	// To be read once done is closed.
	sentWhole bool
	clientErr error
}

func (x *exchange) startUpload(length int64) {
	u := &upload{client: x.client, link: x.link, tunnel: length == untilClose, done: make(chan struct{})}
	x.upload = u
	if u.tunnel {
		x.readBy = 0
		_ = x.conn.SetReadDeadline(time.Time{}) // a tunnel may be silent for any time
	}
	go func() {
		defer close(u.done)
		defer u.client.front.survivePanic()
		u.run(length)
	}()
}

func (u *upload) run(length int64) {
	out := uploadOutputs.Get().(*[]byte)
	copier := bodyCopier{in: &u.client.buffer, from: u, to: &u.link.wire, out: *out, asChunks: length == chunked}
	defer func() {
		*out = copier.out[:0]
		uploadOutputs.Put(out)
		if u.tunnel || !u.sentWhole {
			u.link.closeWrite() // or the backend would wait for the rest
		}
	}()
	err := copier.copy(length)
	if err == nil {
		u.consumedAt.Store(int64(clock())) // before the last write, which may bring the answer at once
		u.client.askedAt.Store(u.consumedAt.Load())
		u.sentWhole = copier.flush() == nil
	}
	switch {
	case u.sentWhole || u.stopped.Load():
	case copier.writeErr == nil:
		u.clientErr = err
		if !u.client.answering.Load() {
			u.link.conn.Close()
		}
	case errors.Is(copier.writeErr, os.ErrDeadlineExceeded):
		u.link.conn.Close() // after other failures to write, an answer may be waiting to be read
	}
}

func (u *upload) Read(p []byte) (int, error) {
	if !u.tunnel {
		u.client.limitReads(u.client.front.timeouts.stall)
	}
	// Checked after the deadline has moved, which may have undone stopUpload's interruption.
	if u.stopped.Load() {
		return 0, errUploadStopped
	}
	return u.client.conn.Read(p)
}

func (u *upload) consumed() bool { return u.consumedAt.Load() != 0 }

// finishUpload follows a complete answer, and reports whether the backend got the whole request.
// A backend that accepted the request early may still want the rest; one that refused it does not.
func (x *exchange) finishUpload(keepClient bool) bool {
	u := x.upload
	if u == nil {
		return true
	}
	if !u.tunnel && x.answer.status < http.StatusMultipleChoices {
		if !keepClient {
			x.closeWrite() // the client may need this to see the answer's end
		}
		<-u.done
	}
	return x.stopUpload() && u.sentWhole
}

// stopUpload waits for the upload's goroutine, and reports whether that had ended by itself.
func (x *exchange) stopUpload() bool {
	u := x.upload
	if u == nil {
		return true
	}
	select {
	case <-u.done:
		return true
	default:
	}
	u.stopped.Store(true)
	u.link.conn.Close()
	_ = x.conn.SetReadDeadline(clockStart) // fails only if it is closed, which interrupts as well
	<-u.done
	x.readBy = 0
	return false
}
