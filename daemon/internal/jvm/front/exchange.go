package front

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"sync"
	"time"
)

// connFate is what becomes of the client's connection after an exchange.
type connFate int

const (
	keepOpen connFate = iota
	closeGently
	closeNow
)

// exchange is one request and its answer. It is pooled, so that an idle client holds none of its memory.
type exchange struct {
	*client
	request      request
	answer       answer
	download     bodyCopier // its output also serves to build the request
	upload       *upload    // nil if the whole request went in one write
	tally        *tally
	newCookie    string
	sentAt       time.Duration
	bodyPending  bool // the request's body did not arrive with its head
	linkReusable bool
	forwardedFor bool
}

var exchanges = sync.Pool{New: func() any { return new(exchange) }}

func newExchange(c *client) *exchange {
	x := exchanges.Get().(*exchange)
	x.client = c
	return x
}

func (x *exchange) recycle() {
	*x = exchange{
		request:  request{head: head{fields: x.request.fields[:0]}},
		answer:   answer{head: head{fields: x.answer.fields[:0]}},
		download: bodyCopier{out: x.download.out[:0]},
	}
	exchanges.Put(x)
}

func (x *exchange) run() connFate {
	x.answering.Store(false)
	block, err := x.readBlock(x.client)
	if err == nil {
		err = x.request.parse(block)
	}
	if err != nil {
		return x.refuse(err)
	}
	body := x.takeBody()
	if !x.front.assign(x) {
		return x.answerPlainly(http.StatusServiceUnavailable, x.canKeepClient())
	}
	if next, answered := x.relay(body); answered {
		return next
	}
	if x.upload != nil && x.upload.clientErr != nil {
		return x.refuse(x.upload.clientErr)
	}
	return x.answerPlainly(http.StatusBadGateway, x.canKeepClient())
}

// takeBody returns the request's body if that has arrived whole, so that it can go in one write with the head.
func (x *exchange) takeBody() []byte {
	length := x.request.bodyLength()
	x.bodyPending = length == chunked || length > int64(len(x.unread))
	if x.bodyPending {
		return nil
	}
	return x.consume(int(length))
}

// buildRequest follows the booking, whose route says whether to name the client.
func (x *exchange) buildRequest(body []byte) []byte {
	var forwardedFor netip.Addr
	if x.forwardedFor {
		forwardedFor = x.address.Addr()
	}
	message := x.request.appendTo(x.download.out[:0], x.localHost, forwardedFor)
	message = append(message, body...)
	x.download.out = message[:0]
	return message
}

func (x *exchange) relay(body []byte) (next connFate, answered bool) {
	defer x.front.release(x)
	defer x.stopUpload()
	for !x.send(x.buildRequest(body)) {
		x.tally.addFailure()
		if !x.front.reassign(x) {
			return closeNow, false
		}
	}
	x.sentAt = clock()
	if x.bodyPending {
		x.askedAt.Store(0)
		x.startUpload(x.request.bodyLength())
	} else {
		x.askedAt.Store(int64(x.sentAt))
	}
	x.awaited.Store(x.tally)
	err := x.awaitAnswer()
	x.awaited.Store(nil)
	if err == nil {
		x.tally.addRequest(x.latency())
		return x.relayAnswer(), true
	}
	x.stopUpload()
	switch {
	case x.upload != nil && x.upload.clientErr != nil:
	case x.clientLeft(err):
		x.tally.addRequest(x.latency())
		return closeNow, true
	default:
		x.tally.addFailure()
	}
	return closeNow, false
}

// send reports whether any byte was written. From then on the backend may act, so the request is
// never sent again; a write that failed midway shows when the answer is read.
func (x *exchange) send(message []byte) bool {
	if x.link != nil {
		if x.link.usable(x.front.timeouts.reuse) {
			if n, _ := x.link.Write(message); n > 0 {
				return true
			}
		}
		x.link.conn.Close()
	}
	if x.dial() != nil {
		return false
	}
	n, _ := x.link.Write(message)
	return n > 0
}

// latency is zero for an answer that comes before the request's end.
func (x *exchange) latency() time.Duration {
	if x.upload == nil {
		return clock() - x.sentAt
	}
	if !x.upload.consumed() {
		return 0
	}
	return clock() - time.Duration(x.upload.consumedAt.Load())
}

// canKeepClient needs the request read to its end, or its remainder would pass for the next request.
func (x *exchange) canKeepClient() bool {
	return x.request.keepAlive && !x.front.draining.Load() && (!x.bodyPending || x.upload != nil && x.upload.consumed())
}

func (x *exchange) refuse(err error) connFate {
	switch {
	case errors.Is(err, errTooLarge):
		return x.answerPlainly(http.StatusRequestHeaderFieldsTooLarge, false)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return x.answerPlainly(http.StatusRequestTimeout, false)
	}
	return x.answerPlainly(http.StatusBadRequest, false)
}

func (x *exchange) answerPlainly(status int, keepAlive bool) connFate {
	text := fmt.Sprintf("%d %s", status, http.StatusText(status))
	out := fmt.Appendf(x.download.out[:0], "HTTP/1.1 %s\r\nContent-Type: text/plain; charset=utf-8\r\n", text)
	out = appendFraming(out, int64(len(text)+1))
	out = append(appendConnection(out, &x.request, keepAlive), crlf...)
	if !x.request.isHEAD {
		out = append(append(out, text...), '\n')
	}
	if _, err := x.Write(out); err != nil {
		return closeNow
	}
	if !keepAlive {
		return closeGently
	}
	return keepOpen
}
