// Package applog writes, rotates and reads the files that JVMs log to.
package applog

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"
	"unicode/utf8"

	"oodrel/internal/text"
)

// maxChunk is the most that one read returns.
const maxChunk = 256 << 10

// Open returns the descriptor that a JVM writes to. Appending lets Rotate shorten the file under it.
func Open(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// Note adds oodrel's own lines. A log that cannot take them must not stop an operation.
func Note(path string, lines ...string) {
	file, err := Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	var all bytes.Buffer
	if endsInsideLine(path) { // Java 8 writes a line and its end apart
		all.WriteByte('\n')
	}
	for _, line := range lines {
		fmt.Fprintf(&all, "%s oodrel: %s\n", time.Now().UTC().Format(time.RFC3339), text.Escape(line, ""))
	}
	_, _ = all.WriteTo(file)
}

func endsInsideLine(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var last [1]byte
	_, err = file.ReadAt(last[:], Size(path)-1)
	return err == nil && last[0] != '\n'
}

// Size is the length of a log, or 0 if it has none yet.
func Size(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// Tail returns the last lines, and the offset of the end.
func Tail(file *os.File, lines int) (string, int64, error) {
	info, err := file.Stat()
	if err != nil {
		return "", 0, err
	}
	from := max(firstByte(file), info.Size()-maxChunk)
	data, err := io.ReadAll(io.NewSectionReader(file, from, info.Size()-from))
	start := len(bytes.TrimSuffix(data, []byte("\n"))) + 1
	for ; lines > 0 && start > 0; lines-- {
		start = bytes.LastIndexByte(data[:start-1], '\n') + 1
	}
	return string(data[min(start, len(data)):]), from + int64(len(data)), err
}

// From returns what was written after offset, and where to go on.
func From(file *os.File, offset int64) (string, int64, error) {
	info, err := file.Stat()
	if err != nil {
		return "", 0, err
	}
	start := firstByte(file)
	if offset > info.Size() { // it has been rotated since
		if missed, next, err := fromOlder(file.Name(), offset); err != nil || missed != "" {
			return missed, next, err
		}
		offset = 0
	}
	offset = max(offset, start)
	data, err := io.ReadAll(io.NewSectionReader(file, offset, maxChunk))
	// A character that the chunk cuts in two is left for the next read.
	for back := 1; back < utf8.UTFMax && back <= len(data); back++ {
		if rest := data[len(data)-back:]; utf8.RuneStart(rest[0]) && !utf8.FullRune(rest) {
			data = data[:len(data)-back]
			break
		}
	}
	return string(data), offset + int64(len(data)), err
}

// fromOlder reads what a rotation has moved away before a follower came to it.
func fromOlder(path string, offset int64) (string, int64, error) {
	file, err := os.OpenFile(older(path, 1), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil || Size(file.Name()) <= offset {
		if err == nil {
			file.Close()
		}
		return "", 0, nil // it was not kept, or there is no more
	}
	defer file.Close()
	return From(file, offset)
}

// AgentPath is where oodrel keeps its own log.
func AgentPath(stateDir string) string { return filepath.Join(stateDir, "logs", "agent.log") }

// Writer appends to a log, and rotates it past the limit. What the disk does not take is dropped,
// since a log must not stop its writer.
type Writer struct {
	Path  string
	Limit int64
}

func (w Writer) Write(data []byte) (int, error) {
	_ = os.Mkdir(filepath.Dir(w.Path), 0o700) // mostly it exists
	_ = Rotate(w.Path, w.Limit, 1)
	if file, err := Open(w.Path); err == nil {
		_, _ = file.Write(data)
		file.Close()
	}
	return len(data), nil
}
