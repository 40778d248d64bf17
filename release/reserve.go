package release

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"oodrel/internal/disk"
)

// The reserve is ballast. On a full disk it is given up, so that a rollback can still write its
// journal records, its link and the keeper's record. It is many files so that it frees inodes too.
const (
	reserveFiles    = 16
	reserveFileSize = 64 << 10
)

// reserveIsFull looks at the last file only: the reserve fills from the first, and empties from the last.
func (s *Store) reserveIsFull() bool { return s.reserveLacks(reserveFiles-1) == 0 }

func (s *Store) reserveLacks(i int) int64 {
	info, err := os.Lstat(s.reservePath(i))
	if err != nil {
		return reserveFileSize
	}
	return max(0, reserveFileSize-info.Size())
}

// fillReserve runs before anything new is stored: new releases never use the room that a rollback needs.
// If it fails, it keeps what it got.
func (s *Store) fillReserve() error {
	if s.reserveIsFull() {
		return nil
	}
	ballast := make([]byte, reserveFileSize)
	for i := range reserveFiles {
		lacking := s.reserveLacks(i)
		if lacking == 0 {
			continue
		}
		file, err := s.fs.Append(s.reservePath(i))
		if err != nil {
			return err
		}
		_, err = file.Write(ballast[:lacking])
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// admitUpload refuses while the reserve is given up and there is no room to spare. An upload holds no
// app's lock, so it would take what was freed for a rollback that is under way.
func (s *Store) admitUpload() error {
	if s.reserveIsFull() {
		return nil
	}
	space, err := disk.FreeSpace(s.dir)
	if err != nil {
		return err
	}
	if space.Bytes < 2*reserveFiles*reserveFileSize || space.FewInodes {
		return fmt.Errorf("what is left in %s is kept for a rollback: %w", s.dir, syscall.ENOSPC)
	}
	return nil
}

// makeRoom gives up half of the reserve if the disk is full. The other half serves a second try,
// in case another writer takes the room first.
func (s *Store) makeRoom() error {
	if full, err := s.isFull(); !full {
		return err
	}
	for i, freed := reserveFiles-1, 0; i >= 0 && freed < reserveFiles/2; i-- {
		if err := s.fs.Remove(s.reservePath(i)); err == nil {
			freed++
		} else if !os.IsNotExist(err) {
			return err
		}
	}
	return nil
}

func (s *Store) isFull() (bool, error) {
	space, err := disk.FreeSpace(s.dir)
	return err == nil && (space.Bytes < 4*reserveFileSize || space.FewInodes), err
}

// admitRelease refuses a new release whose first record would give the reserve up.
func (s *Store) admitRelease() error {
	if err := s.fillReserve(); err != nil {
		return err
	}
	full, err := s.isFull()
	if full {
		return fmt.Errorf("what is left in %s is kept for a rollback: %w", s.dir, syscall.ENOSPC)
	}
	return err
}

func (s *Store) reservePath(i int) string { return s.path("reserve", strconv.Itoa(i)) }
