// Package applog writes, rotates, reads and searches the files that JVMs log to.
//
// Readers see PATH.N … PATH.1 and PATH as one text. Each rotation records in PATH.origin how much came before the
// text that stays, so a position names the same byte ever after. Readers share the lock that a rotation takes.
package applog

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"oodrel/internal/text"
)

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
