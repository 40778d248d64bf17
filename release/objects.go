package release

import (
	"crypto/rand"
	"errors"
	"os"

	"github.com/gofrs/flock"

	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
)

func (s *Store) objectPath(sum string) string { return s.path("objects", sum) }

// objectsLock is shared by whoever adds objects, and exclusive for whoever collects them.
func (s *Store) objectsLock() *flock.Flock { return flock.New(s.path("run", "objects.lock")) }

// has reports whether the object is there and intact. A damaged one counts as lacking, so that
// sending the file again mends it.
func (s *Store) has(sum string) bool {
	actual, err := s.digests.Sum(s.objectPath(sum))
	return err == nil && actual == sum
}

// Open opens the stored bytes of a file.
func (a *App) Open(file File) (*os.File, error) { return a.store.openBytes(file, nil) }

// Open opens a file that was received.
func (in *Intake) Open(file File) (*os.File, error) { return in.store.openBytes(file, in) }

func (s *Store) openBytes(file File, intake *Intake) (*os.File, error) {
	switch {
	case intake.Brings(file.SHA256):
		return os.Open(intake.staged[file.SHA256])
	case s.has(file.SHA256):
		return os.Open(s.objectPath(file.SHA256))
	}
	return nil, errors.New("its stored copy is damaged")
}

// Lacking returns the digests that the store has no intact object for.
func (s *Store) Lacking(sums []string) ([]string, error) {
	lacking := []string{}
	for _, sum := range sums {
		if err := checkDigest(sum); err != nil {
			return nil, err
		}
		if !s.has(sum) {
			lacking = append(lacking, sum)
		}
	}
	return lacking, nil
}

// checkDigest keeps a client's text from becoming a path.
func checkDigest(sum string) error {
	if digest.Valid(sum) {
		return nil
	}
	return fault.New(codes.BadRequest, "%.80q is not a SHA-256 digest", sum).WithHint("write 64 lower-case hexadecimal digits")
}

// admit moves the received files that a manifest needs into the objects, and returns their digests.
// Their bytes are synced before they get their name; the caller syncs the directory.
func (in *Intake) admit(manifest Manifest) (admitted []string, err error) {
	var temporaries []string
	for _, file := range manifest {
		temporary, sent := in.staged[file.SHA256]
		if !sent {
			continue
		}
		delete(in.staged, file.SHA256)
		// Reading the old object again finds damage that left no trace in its stamp.
		if actual, err := in.store.digests.Rehash(in.store.objectPath(file.SHA256)); err != nil || actual != file.SHA256 {
			admitted, temporaries = append(admitted, file.SHA256), append(temporaries, temporary)
		}
	}
	if err := in.syncs.Wait(); err != nil {
		return nil, err
	}
	for i, sum := range admitted {
		if err := in.store.place(temporaries[i], sum); err != nil {
			return nil, err
		}
	}
	return admitted, nil
}

func (s *Store) place(temporary, sum string) error {
	if err := s.fs.Rename(temporary, s.objectPath(sum)); err != nil {
		return err
	}
	return s.remember(s.objectPath(sum), sum)
}

func (s *Store) remember(path, sum string) error {
	info, err := os.Lstat(path)
	if err == nil {
		s.digests.Remember(info, sum)
	}
	return err
}

// restoreObject copies an intact file of some tree over a damaged object.
func (s *Store) restoreObject(source, sum string) error {
	lock := s.objectsLock()
	if err := lock.RLock(); err != nil {
		return err
	}
	defer lock.Close()
	temporary := s.path("tmp", rand.Text())
	if err := disk.Clone(s.fs, source, temporary, objectFile); err != nil {
		return err
	}
	err := s.fs.Sync(temporary)
	if err == nil {
		err = s.place(temporary, sum)
	}
	if err != nil {
		return errors.Join(err, disk.Discard(s.fs, temporary))
	}
	return s.fs.Sync(s.path("objects"))
}
