package front

import (
	"bytes"
	"errors"
	"io"
	"sync"
)

const (
	smallBuffer = 4 << 10
	maxHead     = 64 << 10 // also the size of a large buffer
)

var (
	errMalformed = errors.New("malformed HTTP message")
	errTooLarge  = errors.New("HTTP head too large")

	largeBuffers = sync.Pool{New: func() any { return new([maxHead]byte) }}
)

// buffer holds what was read and not yet used. It borrows a large array only while data flows fast,
// so that a quiet connection is cheap. Slices of it are valid until the next fill.
type buffer struct {
	unread   []byte
	small    []byte
	large    *[maxHead]byte
	lastRead int
}

func (b *buffer) consume(n int) []byte {
	taken := b.unread[:n]
	b.unread = b.unread[n:]
	return taken
}

// fill reads once, keeping what is unread.
func (b *buffer) fill(from io.Reader) error {
	if len(b.unread) == maxHead {
		return errTooLarge
	}
	space := b.space()
	kept := copy(space, b.unread)
	n, err := from.Read(space[kept:])
	b.unread, b.lastRead = space[:kept+n], n
	if n > 0 {
		return nil
	}
	return err
}

func (b *buffer) space() []byte {
	if len(b.unread) < smallBuffer && b.lastRead < smallBuffer {
		b.shrink()
		if b.small == nil {
			b.small = make([]byte, smallBuffer)
		}
		return b.small
	}
	if b.large == nil {
		b.large = largeBuffers.Get().(*[maxHead]byte)
	}
	return b.large[:]
}

// shrink gives up the large array, unless it holds unread data.
func (b *buffer) shrink() {
	b.lastRead = 0
	if b.large != nil && len(b.unread) == 0 {
		largeBuffers.Put(b.large)
		b.large, b.unread = nil, nil
	}
}

// lineEnd returns the offset just past the CRLF of the line that begins at start.
func (b *buffer) lineEnd(from io.Reader, start int) (int, error) {
	for searched := start; ; {
		if i := bytes.IndexByte(b.unread[searched:], '\n'); i >= 0 {
			if searched+i == start || b.unread[searched+i-1] != '\r' {
				return 0, errMalformed
			}
			return searched + i + 1, nil
		}
		searched = len(b.unread)
		if err := b.fill(from); err != nil {
			return 0, err
		}
	}
}

// readLine returns one line without its CRLF.
func (b *buffer) readLine(from io.Reader) ([]byte, error) {
	end, err := b.lineEnd(from, 0)
	if err != nil {
		return nil, err
	}
	return b.consume(end)[:end-len(crlf)], nil
}

// readBlock returns the lines before the next empty one, each with its CRLF.
func (b *buffer) readBlock(from io.Reader) ([]byte, error) {
	for start := 0; ; {
		end, err := b.lineEnd(from, start)
		if err != nil {
			return nil, err
		}
		if end == start+len(crlf) {
			return b.consume(end)[:start], nil
		}
		start = end
	}
}
