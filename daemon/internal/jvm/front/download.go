package front

import (
	"errors"
	"net"
	"net/http"
	"os"
	"time"
)

var errClientLeft = errors.New("the client hung up")

// backendReader reads from an exchange's backend for as long as the client seems to wait.
// Looking at the client only when the backend is silent spares each request a watching goroutine.
type backendReader exchange

func (r *backendReader) Read(p []byte) (int, error) {
	limits := &r.front.timeouts
	for silence := time.Duration(0); ; {
		r.link.limitReads(limits.watch)
		n, err := r.link.conn.Read(p)
		if err == nil || !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		// Closing and half-closing look alike until something is written, hence the grace.
		stoppedSending, gone := peerState(r.conn)
		if stoppedSending {
			silence += limits.watch
		}
		if gone || silence > limits.grace {
			return 0, errClientLeft
		}
	}
}

func (x *exchange) clientLeft(err error) bool {
	return !x.cut.Load() && (errors.Is(err, errClientLeft) || x.download.writeErr != nil)
}

// awaitAnswer passes on interim answers until it has parsed the final one's head.
func (x *exchange) awaitAnswer() error {
	d := &x.download
	d.in, d.from, d.to = &x.link.buffer, (*backendReader)(x), &x.wire
	for {
		block, err := d.in.readBlock(d.from)
		if err != nil {
			return err
		}
		if err := x.answer.parse(block); err != nil {
			return err
		}
		if x.answer.isTunnel() && (!x.request.websocket || !x.answer.websocket) {
			return errMalformed
		}
		if x.answer.isInterim() && x.request.http10 {
			continue
		}
		// In this order, either Cut sees that it must close the client, or the cut is seen here.
		x.answering.Store(true)
		if x.cut.Load() {
			return net.ErrClosed
		}
		if !x.answer.isInterim() {
			return nil
		}
		d.out = append(x.answer.appendTo(d.out), crlf...)
		if err := d.flush(); err != nil {
			return err
		}
		x.answering.Store(false)
	}
}

func (x *exchange) relayAnswer() connFate {
	serverError := x.answer.status >= http.StatusInternalServerError
	if serverError {
		x.tally.errors.Add(1)
	}
	length := x.answer.bodyLength(&x.request)
	unframed := length < 0 && (x.request.http10 || x.answer.isTunnel())
	keepClient := !unframed && x.canKeepClient()
	// A server that answers early may close without notice, rather than read the rest.
	keepLink := x.answer.keepAlive && length != untilClose && (x.upload == nil || x.upload.consumed())
	x.download.asChunks = length < 0 && !unframed
	x.buildAnswerHead(keepClient)
	if unframed {
		x.resetOnClose(true) // nothing else can tell this client that its answer was cut off
	}
	if x.answer.isTunnel() {
		x.startUpload(untilClose)
	}

	err := x.download.copy(length)
	// What came before a failure is passed on too.
	if err = errors.Join(err, x.download.flush()); err != nil {
		x.stopUpload()
		uploadFailed := x.upload != nil && x.upload.clientErr != nil
		if !serverError && !uploadFailed && !x.clientLeft(err) {
			x.tally.errors.Add(1)
		}
		return closeNow
	}
	if unframed {
		x.resetOnClose(false)
	}
	sentWhole := x.finishUpload(keepClient)
	x.linkReusable = keepClient && keepLink && sentWhole && len(x.link.unread) == 0
	if !keepClient {
		return closeGently
	}
	return keepOpen
}

func (x *exchange) buildAnswerHead(keepClient bool) {
	out := x.answer.appendTo(x.download.out)
	if x.newCookie != "" {
		out = append(out, "Set-Cookie: "+ownCookie+"="...)
		out = append(append(out, x.newCookie...), "; Path=/; HttpOnly; SameSite=Lax\r\n"...)
	}
	switch {
	case x.answer.isTunnel():
		out = append(out, upgradeFields...)
	case x.download.asChunks:
		out = appendFraming(out, chunked)
	case x.answer.length >= 0 && x.answer.status != http.StatusNoContent:
		out = appendFraming(out, x.answer.length)
	}
	if !x.answer.isTunnel() {
		out = appendConnection(out, &x.request, keepClient)
	}
	out = append(out, crlf...)
	x.download.out = out
}
