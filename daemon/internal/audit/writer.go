package audit

import (
	"errors"
	"maps"

	"oodrel/daemon/api"
	"oodrel/internal/disk"
)

// writer appends under the lock. After an error it does nothing more.
type writer struct {
	log  *Log
	last line
	// keep is where a torn end is cut off, or -1.
	keep   int64
	file   disk.File
	buffer []byte
	err    error
}

func newWriter(l *Log, v *view) *writer {
	w := &writer{log: l, last: v.last, keep: -1}
	if v.end < v.size {
		w.keep = v.end
	}
	if v.unended {
		w.buffer = []byte("\n")
	}
	return w
}

func (w *writer) add(entry api.AuditEntry, derived bool, state appState) {
	next := line{AuditEntry: entry, Prev: w.last.Hash, Derived: derived, Apps: map[string]appState{}}
	next.Seq = w.last.Seq + 1
	maps.Copy(next.Apps, w.last.Apps)
	if entry.App != "" {
		next.Apps[entry.App] = state
	}
	data, err := next.seal()
	w.err = errors.Join(w.err, err)
	w.buffer, w.last = append(w.buffer, data...), next
	if len(w.buffer) > 1<<20 {
		w.flush()
	}
}

func (w *writer) open() {
	if w.err != nil || w.file != nil {
		return
	}
	file, err := w.log.FS.Append(w.log.Path())
	w.err = err
	if err == nil {
		w.file = file
	}
	if err == nil && w.keep >= 0 {
		w.err = file.Truncate(w.keep)
	}
}

func (w *writer) flush() {
	if len(w.buffer) == 0 {
		return
	}
	w.open()
	if w.err == nil {
		_, w.err = w.file.Write(w.buffer)
	}
	w.buffer = w.buffer[:0]
}

func (w *writer) sync(paths ...string) {
	w.open()
	w.flush()
	if w.err == nil {
		w.err = disk.SyncAll(w.log.FS, paths...)
	}
}

func (w *writer) close() error {
	w.flush()
	if w.file == nil {
		return w.err
	}
	return errors.Join(w.err, w.file.Close())
}
