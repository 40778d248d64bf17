package front

import (
	"bytes"
	"errors"
	"io"
	"strconv"
)

const maxChunkLine = 4 << 10

// bodyCopier relays one body. It gathers output while input is at hand and flushes before each read,
// so a small message takes one write, and a stream's event is never held back.
type bodyCopier struct {
	in       *buffer
	from     io.Reader
	to       io.Writer
	out      []byte
	asChunks bool
	writeErr error
}

// copy leaves the end of the body for a last flush.
func (c *bodyCopier) copy(length int64) error {
	var trailers []field
	var err error
	if length == chunked {
		trailers, err = c.copyChunks()
	} else {
		err = c.copyBytes(length)
	}
	if err != nil || !c.asChunks {
		return err
	}
	c.out = append(c.out, "0\r\n"...)
	for _, f := range trailers {
		if f.kind == endToEnd {
			c.out = f.appendTo(c.out)
		}
	}
	c.out = append(c.out, crlf...)
	return nil
}

func (c *bodyCopier) copyBytes(length int64) error {
	for length != 0 {
		if len(c.in.unread) == 0 {
			if err := c.in.fill(c); length == untilClose && errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
		n := int64(len(c.in.unread))
		if length != untilClose {
			n = min(n, length)
			length -= n
		}
		c.emit(c.in.consume(int(n)))
	}
	return nil
}

func (c *bodyCopier) copyChunks() (trailers []field, err error) {
	for {
		line, err := c.in.readLine(c)
		if err != nil {
			return nil, err
		}
		size, err := parseChunkSize(line)
		if err != nil {
			return nil, err
		}
		if size == 0 {
			return c.readTrailers()
		}
		if err := c.copyBytes(size); err != nil {
			return nil, err
		}
		if line, err = c.in.readLine(c); err != nil {
			return nil, err
		} else if len(line) > 0 {
			return nil, errMalformed
		}
	}
}

func (c *bodyCopier) readTrailers() ([]field, error) {
	block, err := c.in.readBlock(c)
	if err != nil {
		return nil, err
	}
	return parseFields(nil, block)
}

// parseChunkSize drops extensions, which parsers are known to read in different ways.
func parseChunkSize(line []byte) (int64, error) {
	const maxDigits = 16
	digits, extensions, _ := bytes.Cut(line, []byte(";"))
	size, err := strconv.ParseUint(string(digits), 16, 63)
	if err != nil || len(digits) > maxDigits || len(line) > maxChunkLine || !isText(extensions) {
		return 0, errMalformed
	}
	return int64(size), nil
}

func (c *bodyCopier) emit(data []byte) {
	if !c.asChunks {
		c.out = append(c.out, data...)
		return
	}
	c.out = append(strconv.AppendInt(c.out, int64(len(data)), 16), crlf...)
	c.out = append(append(c.out, data...), crlf...)
}

func (c *bodyCopier) Read(p []byte) (int, error) {
	if err := c.flush(); err != nil {
		return 0, err
	}
	return c.from.Read(p)
}

func (c *bodyCopier) flush() error {
	if len(c.out) > 0 && c.writeErr == nil {
		_, c.writeErr = c.to.Write(c.out)
	}
	c.out = c.out[:0]
	return c.writeErr
}
