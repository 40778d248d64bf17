package applog

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// rotationWait is how long a reader waits for a rotation to end.
const rotationWait = 10 * time.Second

// Opener opens a file for reading.
type Opener func(path string) (*os.File, error)

// whole is a log and its rotated files as one text, as they were when it was opened.
// A position in it counts the bytes that were written before, so rotation changes none.
type whole struct {
	// parts are the files, oldest first. The last one is written to.
	parts       []part
	first, last int64
}

// part is a file whose text, from offset on, has size bytes and the position at.
type part struct {
	file             *os.File
	offset, size, at int64
}

// openWhole keeps rotation away until it is closed.
func openWhole(path string, open Opener) (*whole, error) {
	live, err := open(path)
	if err != nil {
		return nil, err
	}
	if err := awaitRotation(live); err != nil {
		live.Close()
		return nil, err
	}
	return assemble(live, path, open)
}

func awaitRotation(live *os.File) error {
	for deadline := time.Now().Add(rotationWait); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		// Where files cannot be locked, none is rotated.
		if err := unix.Flock(int(live.Fd()), unix.LOCK_SH|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			return nil
		}
	}
	return fmt.Errorf("another process has kept %s locked for %s; try again, or look for it in /proc/locks", live.Name(), rotationWait)
}

// assemble closes the live file if it fails.
func assemble(live *os.File, path string, open Opener) (*whole, error) {
	begins := readOrigin(live, path, open)
	log := &whole{parts: []part{{file: live, offset: begins.offset}}}
	if err := errors.Join(log.addRotated(path, open), log.place(begins.position)); err != nil {
		log.close()
		return nil, err
	}
	return log, nil
}

func (w *whole) addRotated(path string, open Opener) error {
	for n := 1; n <= maxRotated; n++ {
		file, err := open(older(path, n))
		if errors.Is(err, fs.ErrNotExist) {
			break
		}
		if err != nil {
			return err
		}
		w.parts = slices.Insert(w.parts, 0, part{file: file})
	}
	return nil
}

// place gives each part its position, so that the last has the given one. Files that oodrel has not counted push it further.
func (w *whole) place(position int64) error {
	var total int64
	for i := range w.parts {
		p := &w.parts[i]
		info, err := p.file.Stat()
		if err != nil {
			return err
		}
		p.at, p.size = total, max(0, info.Size()-p.offset)
		total += p.size
	}
	w.first = max(0, position-w.live().at)
	w.last = w.first + total
	for i := range w.parts {
		w.parts[i].at += w.first
	}
	return nil
}

func (w *whole) live() part { return w.parts[len(w.parts)-1] }

func (w *whole) close() {
	for _, p := range w.parts {
		p.file.Close()
	}
}

// read returns less than was asked for only if another program has shortened a file meanwhile.
func (w *whole) read(from, to int64) ([]byte, error) {
	data, filled := make([]byte, to-from), 0
	for _, p := range w.parts {
		start, end := max(from, p.at), min(to, p.at+p.size)
		if start >= end {
			continue
		}
		n, err := p.file.ReadAt(data[start-from:end-from], p.offset+start-p.at)
		filled += n
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
	}
	return data[:filled], nil
}
