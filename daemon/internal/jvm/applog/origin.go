package applog

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"oodrel/internal/disk"
)

// origin says where the text of a rotated log begins: its position in the whole log, and its offset in the file.
type origin struct{ position, offset int64 }

// maxPosition keeps sums of positions from overflowing.
const maxPosition = 1 << 60

func originPath(path string) string { return path + ".origin" }

func (o origin) save(path string) error {
	return disk.Replace(disk.Host(), originPath(path), fmt.Appendf(nil, "%d %d\n", o.position, o.offset), 0o600)
}

// readOrigin believes no record that would hide text: a crash may have left that of the rotation before.
// Without a record, positions count from the oldest file, and no line is lost either.
func readOrigin(live *os.File, path string, open Opener) origin {
	plain := origin{offset: firstByte(live)}
	file, err := open(originPath(path))
	if err != nil {
		return plain
	}
	defer file.Close()
	var saved origin
	_, err = fmt.Fscan(io.LimitReader(file, 64), &saved.position, &saved.offset)
	if err != nil || saved.position < 0 || saved.position > maxPosition {
		return plain
	}
	if !isBlank(live, plain.offset, saved.offset) {
		saved.offset = plain.offset
	}
	return saved
}

// isBlank reports whether that part of a file is what a rotation has left of a line.
func isBlank(file *os.File, from, to int64) bool {
	if to < from || to-from > maxLine {
		return false
	}
	data := make([]byte, to-from)
	_, err := file.ReadAt(data, from)
	return err == nil && len(bytes.Trim(data, " \n\x00")) == 0
}
