package release

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"iter"
	"math"
	"os"
)

// A line is {"crc":"xxxxxxxx","record":{…}}: JSON for people's tools, and framed for ours.
const (
	lineHead   = `{"crc":"%08x","record":`
	headLength = len(`{"crc":"xxxxxxxx","record":`)
)

func encodeLine(record Record) ([]byte, error) {
	body, err := json.Marshal(record)
	if err != nil {
		return nil, err
	}
	return frame(body), nil
}

func frame(body []byte) []byte {
	return fmt.Appendf(nil, lineHead+"%s}\n", crc32.ChecksumIEEE(body), body)
}

// line is one line of a journal.
type line struct {
	offset, end int64
	// body is the record's JSON. It is nil if the line is damaged.
	body []byte
	crc  uint32
}

// unframe returns no body unless the checksum is right.
func unframe(text []byte) (body []byte, crc uint32) {
	framed, closed := bytes.CutSuffix(text, []byte("}"))
	if !closed || len(framed) <= headLength {
		return nil, 0
	}
	head, body := framed[:headLength], framed[headLength:]
	crc = crc32.ChecksumIEEE(body)
	if string(head) != fmt.Sprintf(lineHead, crc) {
		return nil, 0
	}
	return body, crc
}

func (l line) record() (record Record, intact bool) {
	return record, json.Unmarshal(l.body, &record) == nil
}

// readLines reads from the line at offset on. It passes over what an editor adds, and drops a last
// line that a crash cut short. A file that is absent has no lines.
func readLines(path string, offset int64) iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			return
		}
		if err != nil {
			yield(line{}, err)
			return
		}
		defer file.Close()
		reader := bufio.NewReader(io.NewSectionReader(file, offset, math.MaxInt64))
		for end := offset; ; {
			raw, err := reader.ReadBytes('\n')
			if len(raw) == 0 && errors.Is(err, io.EOF) {
				return
			}
			if err != nil && !errors.Is(err, io.EOF) {
				yield(line{}, err)
				return
			}
			next := line{offset: end, end: end + int64(len(raw))}
			end = next.end
			text := bytes.Trim(raw, "\ufeff \t\r\n")
			if len(text) == 0 {
				continue
			}
			next.body, next.crc = unframe(text)
			if next.body == nil && isTorn(raw, reader) {
				return
			}
			if !yield(next, nil) {
				return
			}
		}
	}
}

// isTorn knows what a crash leaves of a write: its start, or zeros where a block was not stored.
func isTorn(raw []byte, rest *bufio.Reader) bool {
	if !bytes.HasSuffix(raw, []byte("\n")) {
		return true
	}
	_, err := rest.Peek(1)
	return err != nil && bytes.IndexByte(raw, 0) >= 0
}
