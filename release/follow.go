package release

import (
	"fmt"
	"iter"
	"os"
)

// Placed is a record with its place in the journal.
type Placed struct {
	Record
	// Offset and End bound its line.
	Offset, End int64
	// CRC tells whether the same line is still at that place.
	CRC string
}

// Records reads the journal from the line at offset on. It folds nothing, so it costs only what it
// reads. Like any reader it drops a last line that a crash cut short.
func (a *App) Records(offset int64) iter.Seq2[Placed, error] {
	return func(yield func(Placed, error) bool) {
		for next, err := range readLines(a.path(journalName), offset) {
			record, intact := next.record()
			if err == nil && !intact {
				err = a.inDoubt("the line at byte %d is damaged", next.offset)
			}
			if !yield(Placed{record, next.offset, next.end, fmt.Sprintf("%08x", next.crc)}, err) || err != nil {
				return
			}
		}
	}
}

// JournalSize is the journal's length in bytes, or 0 if it cannot be seen.
func (a *App) JournalSize() int64 {
	info, err := os.Stat(a.path(journalName))
	if err != nil {
		return 0
	}
	return info.Size()
}

// Spare fails while what is left of the disk is kept for a rollback.
func (s *Store) Spare() error { return s.admitUpload() }
