package applog

import (
	"bytes"
	"os"
	"unicode/utf8"
)

// maxChunk is the most that one read returns.
const maxChunk = 256 << 10

var newline = []byte("\n")

// after returns up to size bytes from a position on. They end with a line, unless that is longer or unfinished.
func (w *whole) after(at, size int64) ([]byte, error) {
	data, err := w.read(at, min(at+size, w.last))
	if end := bytes.LastIndexByte(data, '\n'); end >= 0 && at+size < w.last {
		return data[:end+1], err
	}
	// A character that is cut in two is left for the next read.
	for back := 1; back < utf8.UTFMax && back <= len(data); back++ {
		if rest := data[len(data)-back:]; utf8.RuneStart(rest[0]) && !utf8.FullRune(rest) {
			return data[:len(data)-back], err
		}
	}
	return data, err
}

// before returns up to size bytes that end at a position. They begin with a line, unless that is longer.
func (w *whole) before(at, size int64) ([]byte, error) {
	data, err := w.read(max(at-size, w.first), at)
	if at-size <= w.first {
		return data, err
	}
	if _, lines, _ := bytes.Cut(data, newline); len(lines) > 0 {
		return lines, err
	}
	for skip := range min(utf8.UTFMax, len(data)) {
		if utf8.RuneStart(data[skip]) {
			return data[skip:], err
		}
	}
	return data, err
}

// startOfLast returns where that many lines before a position begin.
func (w *whole) startOfLast(at int64, lines int) (int64, error) {
	if int64(lines) >= at-w.first {
		return w.first, nil
	}
	for end := at - 1; lines > 0 && end > w.first; end -= maxChunk { // the last byte ends a line, or is inside one
		from := max(w.first, end-maxChunk)
		data, err := w.read(from, end)
		if err != nil {
			return 0, err
		}
		ends := bytes.Count(data, newline)
		if ends < lines {
			lines -= ends
			continue
		}
		return from + int64(len(firstLines(data, ends-lines+1))), nil
	}
	if lines == 0 {
		return at, nil
	}
	return w.first, nil
}

func firstLines(data []byte, lines int) []byte {
	rest := data
	for ; lines > 0 && len(rest) > 0; lines-- {
		_, rest, _ = bytes.Cut(rest, newline)
	}
	return data[:len(data)-len(rest)]
}

func lastLines(data []byte, lines int) []byte {
	start := len(data)
	for ; lines > 0 && start > 0; lines-- {
		start = bytes.LastIndexByte(data[:start-1], '\n') + 1
	}
	return data[start:]
}

// Tail returns the last lines of one file, as far as they fit into a chunk, and the offset of its end.
func Tail(file *os.File, lines int) (string, int64, error) {
	log := whole{parts: []part{{file: file, offset: firstByte(file)}}}
	if err := log.place(log.live().offset); err != nil {
		return "", 0, err
	}
	data, err := log.before(log.last, maxChunk)
	return string(lastLines(data, lines)), log.last, err
}
