package release

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"oodrel/internal/digest"
	"oodrel/internal/disk"
)

// journal reads an append-only file bit by bit, so a long history costs only once.
type journal struct {
	path string
	// stamp is the file's as it was last read, and zero if it was absent.
	stamp digest.Stamp
	// last is the last line that was read, without its body.
	last line
	// crcs has the checksum of each intact line.
	crcs []uint32
	// damaged has the number of each other line.
	damaged []int
}

// catchUp passes each new line to take, which reports whether it is intact. If the file has done
// anything but grow, it calls reset and starts over.
func (j *journal) catchUp(reset func(), take func(line) bool) error {
	var stamp digest.Stamp
	info, err := os.Stat(j.path)
	if err == nil {
		stamp = digest.StampOf(info)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if stamp == j.stamp {
		return nil
	}
	if !j.hasOnlyGrown(stamp) {
		*j = journal{path: j.path}
		reset()
	}
	for next, err := range readLines(j.path, j.last.end) {
		if err != nil {
			return err
		}
		if next.body != nil && take(next) {
			j.crcs = append(j.crcs, next.crc)
		} else {
			j.damaged = append(j.damaged, len(j.crcs)+len(j.damaged)+1)
		}
		j.last = line{offset: next.offset, end: next.end, crc: next.crc}
	}
	j.stamp = stamp
	return nil
}

func (j *journal) hasOnlyGrown(stamp digest.Stamp) bool {
	if stamp.Inode != j.stamp.Inode || stamp.Size <= j.stamp.Size {
		return false
	}
	for again, err := range readLines(j.path, j.last.offset) {
		return err == nil && again.crc == j.last.crc && again.end == j.last.end
	}
	return false
}

// append writes a line in place of a torn one. The caller holds the write lock and has caught up.
func (j *journal) append(fsys disk.FS, text []byte) error {
	terminated, err := j.endsInNewline()
	if err != nil {
		return err
	}
	if !terminated {
		text = append([]byte("\n"), text...)
	}
	file, err := fsys.Append(j.path)
	if err != nil {
		return err
	}
	if j.stamp.Size > j.last.end {
		err = file.Truncate(j.last.end)
	}
	if err == nil {
		_, err = file.Write(text)
	}
	return errors.Join(err, file.Close())
}

func (j *journal) endsInNewline() (bool, error) {
	if j.last.end == 0 {
		return true, nil
	}
	file, err := os.Open(j.path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	var last [1]byte
	_, err = file.ReadAt(last[:], j.last.end-1)
	return last[0] == '\n', err
}

// lacks counts the intact lines of the other that this one does not have.
func (j *journal) lacks(other *journal) (lacking int) {
	shared := 0
	for shared < len(j.crcs) && shared < len(other.crcs) && j.crcs[shared] == other.crcs[shared] {
		shared++
	}
	spare := map[uint32]int{}
	for _, crc := range j.crcs[shared:] {
		spare[crc]++
	}
	for _, crc := range other.crcs[shared:] {
		spare[crc]--
		if spare[crc] < 0 {
			lacking++
		}
	}
	return lacking
}

func recordAt(path string, offset int64) (Record, error) {
	for found, err := range readLines(path, offset) {
		if record, intact := found.record(); intact || err != nil {
			return record, err
		}
		break
	}
	return Record{}, fmt.Errorf("%s changed at byte %d after it was read", path, offset)
}
