package applog

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"

	"github.com/gofrs/flock"

	"oodrel/internal/disk"
)

// maxLine bounds the search for the end of a line. A longer one is searched in pieces.
const maxLine = 1 << 20

// maxRotated is the most that log.keep allows.
const maxRotated = 100

func older(path string, n int) string { return path + "." + strconv.Itoa(n) }

// Rotate moves the start of a log that is over the limit to path.1. The JVM keeps its descriptor, so it
// needs no pipe to oodrel. The kernel cuts the start out between two of its writes, so no line is lost.
func Rotate(path string, limit int64, keep int) error {
	if Size(path) <= limit {
		return nil
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if locked, err := lock.TryLock(); !locked { // another process is at it, or reads
		return err
	}
	log, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	all, err := assemble(log, path, os.Open)
	if err != nil {
		return err
	}
	defer all.close()
	span, err := rotatable(log, all.live().offset, limit)
	if err != nil || span.cut <= span.start {
		return err
	}
	if keep > 0 {
		if err := keepOlder(path, io.NewSectionReader(log, span.start, span.end-span.start), keep); err != nil {
			return err
		}
	}
	// Only whole blocks can be cut, so the rest of the last line that has moved becomes blank.
	if span.end > span.cut {
		if _, err := log.WriteAt(append(bytes.Repeat([]byte(" "), int(span.end-span.cut-1)), '\n'), span.cut); err != nil {
			return err
		}
	}
	moved, err := dropStart(log, span.cut)
	if err != nil {
		return err
	}
	stays := origin{position: all.live().at + span.end - span.start, offset: span.end - moved}
	return errors.Join(dropSurplus(path, keep, len(all.parts)-1), stays.save(path))
}

// dropSurplus removes what a higher log.keep has left, which would no longer join up with the rest.
func dropSurplus(path string, keep, had int) (err error) {
	for n := had; n > keep && err == nil; n-- {
		err = disk.Discard(disk.Host(), older(path, n))
	}
	return err
}

// span is the part of a log that moves: from start to the end of the line that crosses the block boundary cut.
type span struct{ start, cut, end int64 }

func rotatable(log *os.File, start, limit int64) (span, error) {
	info, err := log.Stat()
	if err != nil {
		return span{}, err
	}
	if info.Size()-start <= limit {
		return span{}, nil
	}
	from := max(start, info.Size()-maxLine)
	tail, err := io.ReadAll(io.NewSectionReader(log, from, info.Size()-from))
	// The last line may be half written.
	last := bytes.LastIndexByte(tail, '\n')
	if last < 0 {
		last = len(tail) - 1
	}
	block := blockSize(info)
	cut := (from + int64(last)) / block * block
	if cut <= from {
		return span{start, cut, cut}, err
	}
	return span{start, cut, cut + max(0, int64(bytes.IndexByte(tail[cut-1-from:], '\n')))}, err
}

func keepOlder(path string, text io.Reader, keep int) error {
	fsys := disk.Host()
	// Copying comes first, so that a full disk does not shift the old logs away on every try.
	err := disk.Discard(fsys, older(path, 0))
	if err == nil {
		err = disk.Fill(fsys, older(path, 0), 0o600, func(file disk.File) error {
			_, err := io.Copy(file, text)
			return err
		})
	}
	for n := keep; n > 0 && err == nil; n-- {
		err = fsys.Rename(older(path, n-1), older(path, n))
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	return err
}
