package release

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/loader"
)

// Intake holds the files of one request until a release takes them. What is refused never
// reaches the objects. While an intake is open, no object is collected.
type Intake struct {
	store     *Store
	lock      *flock.Flock
	work      errgroup.Group
	syncs     errgroup.Group
	uploads   []*upload
	rehearsal string
	// refusal is the first failed check. It ends the upload, so that the rest need not arrive.
	refusal atomic.Pointer[error]

	mu     sync.Mutex
	staged map[string]string // digest to temporary path
}

type upload struct {
	file      File
	temporary string
}

// NewIntake starts an intake. The caller must close it.
func (s *Store) NewIntake() (*Intake, error) {
	intake := &Intake{store: s, lock: s.objectsLock(), staged: map[string]string{}}
	intake.work.SetLimit(runtime.GOMAXPROCS(0))
	intake.syncs.SetLimit(disk.ParallelSyncs)
	if err := intake.lock.RLock(); err != nil {
		return nil, err
	}
	return intake, nil
}

// Receive streams one file to disk. Hashing and checking go on behind it until Files, and syncing
// until a release takes it.
func (in *Intake) Receive(treePath string, body io.Reader) error {
	if len(in.uploads) == 0 {
		if err := in.store.admitUpload(); err != nil {
			return err
		}
	}
	received := &upload{file: File{Path: treePath}, temporary: in.store.path("tmp", rand.Text())}
	err := disk.Fill(in.store.fs, received.temporary, objectFile, func(file disk.File) (err error) {
		received.file.Size, err = in.copyInBlocks(file, body)
		return err
	})
	if err != nil {
		return err
	}
	in.uploads = append(in.uploads, received)
	in.syncs.Go(func() error { return in.store.fs.Sync(received.temporary) })
	in.work.Go(func() error {
		err := in.examine(received)
		if err != nil {
			in.refusal.CompareAndSwap(nil, &err)
		}
		return err
	})
	return nil
}

// Split streams a boot jar to disk, and hands each part to receive.
func (in *Intake) Split(name string, body io.Reader, receive func(Part) error) error {
	if err := in.store.admitUpload(); err != nil {
		return err
	}
	var size int64
	temporary := in.store.path("tmp", rand.Text())
	err := disk.Fill(in.store.fs, temporary, objectFile, func(file disk.File) (err error) {
		size, err = in.copyInBlocks(file, body)
		return err
	})
	if err != nil {
		return err
	}
	whole, err := os.Open(temporary)
	if err = errors.Join(err, in.store.fs.Remove(temporary)); err != nil {
		return err
	}
	defer whole.Close()
	parts, err := SplitBootJar(whole, size, name)
	for _, part := range parts {
		if err := receive(part); err != nil {
			return err
		}
	}
	return err
}

const blockSize = 256 << 10

var blocks = sync.Pool{New: func() any { return new([blockSize]byte) }}

// copyInBlocks fills the buffer before each write, since a multipart reader yields 4 KB at a time.
func (in *Intake) copyInBlocks(to io.Writer, from io.Reader) (int64, error) {
	var total int64
	block := blocks.Get().(*[blockSize]byte)
	defer blocks.Put(block)
	for buffer := block[:]; ; {
		if refusal := in.refusal.Load(); refusal != nil {
			return total, *refusal
		}
		var filled int
		var readErr error
		for filled < len(buffer) && readErr == nil {
			var n int
			n, readErr = from.Read(buffer[filled:])
			filled += n
		}
		if readErr != nil && readErr != io.EOF { // a wrapped EOF is a cut upload
			return total, readErr
		}
		if _, err := to.Write(buffer[:filled]); err != nil {
			return total, err
		}
		total += int64(filled)
		if readErr != nil {
			return total, nil
		}
	}
}

func (in *Intake) examine(received *upload) (err error) {
	if err := received.file.identify(received.temporary); err != nil {
		return err
	}
	if received.file.SHA256, err = in.store.digests.Rehash(received.temporary); err != nil {
		return err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.staged[received.file.SHA256] = received.temporary
	return nil
}

// Files waits for the checks and returns what was received, in order.
func (in *Intake) Files() ([]File, error) {
	if err := in.work.Wait(); err != nil {
		return nil, err
	}
	files := make([]File, len(in.uploads))
	for i, received := range in.uploads {
		files[i] = received.file
	}
	return files, nil
}

// Brings reports whether a file with that digest was received.
func (in *Intake) Brings(sum string) bool { return in != nil && in.staged[sum] != "" }

// Close removes what no release took.
func (in *Intake) Close() error {
	_, _ = in.work.Wait(), in.syncs.Wait() // Files and admit report these; here only the end of the work matters
	var errs []error
	for _, received := range in.uploads {
		errs = append(errs, disk.Discard(in.store.fs, received.temporary))
	}
	if in.rehearsal != "" {
		errs = append(errs, in.store.removeAll(in.rehearsal))
	}
	return errors.Join(append(errs, in.lock.Unlock())...)
}

// Examine describes a file that is in no store.
func Examine(hostPath, treePath string) (File, error) {
	opened, info, err := digest.OpenRegular(hostPath)
	if err != nil {
		return File{}, err
	}
	defer opened.Close()
	file := File{Path: treePath, Size: info.Size()}
	err = file.identify(hostPath)
	if err == nil {
		file.SHA256, err = digest.Reader(opened)
	}
	return file, err
}

// identify proves that an archive is whole, and reads its identity. Other files have none.
func (f *File) identify(hostPath string) error {
	if !loader.IsArchive(f.Path) || f.Shipped() {
		return nil
	}
	file, err := os.Open(hostPath)
	if err != nil {
		return err
	}
	defer file.Close()
	archive, err := loader.OpenArchive(file, f.Size)
	if err == nil {
		f.Identity, err = archive.Identity(f.Name())
	}
	if err == nil && f.Path == f.Name() {
		var recipe loader.Recipe
		recipe, err = archive.Recipe()
		f.BootJar = recipe.SHA256
	}
	if err != nil {
		return badJar(f.Path, err)
	}
	return nil
}

func badJar(name string, err error) error {
	if errors.Is(err, loader.ErrLimit) {
		return fault.New(codes.TooLarge, "%s: %w", name, err).WithHint("docs/api.md lists the limits; check that this is the jar that you meant")
	}
	return fault.New(codes.BadJar, "%s: %w", name, err).WithHint("a JVM would skip it in silence; check it with `unzip -t`, then build or download it again")
}

// Stored describes a file that the client named by digest instead of sending it.
// The hint, if it has the same name and digest, saves opening the object.
func (in *Intake) Stored(treePath, sum string, hint Manifest) (File, error) {
	if err := checkDigest(sum); err != nil {
		return File{}, err
	}
	if !in.store.has(sum) {
		return File{}, MissingObject(treePath)
	}
	if known, ok := hint.at(treePath); ok && known.SHA256 == sum {
		return known, nil
	}
	info, err := os.Stat(in.store.objectPath(sum))
	if err != nil {
		return File{}, err
	}
	file := File{Path: treePath, SHA256: sum, Size: info.Size()}
	err = file.identify(in.store.objectPath(sum))
	return file, err
}

// MissingObject refuses a file that was named by its digest.
func MissingObject(treePath string) error {
	return fault.New(codes.MissingObject, "this host does not have the bytes of %s", treePath).WithExit(fault.Refused).WithHint("send the file itself")
}
