package unpack

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

const limitsHint = "docs/artifacts.md lists the limits; if this is the archive that you meant, unpack it and name the directory"

func refuse(name, problem string, args ...any) *fault.Error {
	return fault.New(codes.BadArchive, "the entry %.200q %s", name, fmt.Sprintf(problem, args...)).
		WithHint("pack the archive again without it; nothing was changed")
}

func duplicate(name string) error { return refuse(name, "is there twice") }

func damaged(err error) error {
	if fault.Is(err, codes.TooLarge) {
		return err
	}
	return fault.New(codes.BadArchive, "it is damaged, cut short or of another format: %w", err).WithHint("build or download it again; nothing was changed")
}

func tooManyEntries() error {
	return fault.New(codes.TooLarge, "it has more than %d entries", maxEntries).WithHint(limitsHint)
}

func (w *writer) tooLarge() error {
	if w.limit == maxBytes {
		return fault.New(codes.TooLarge, "it unpacks to more than %d GiB", maxBytes>>30).WithHint(limitsHint)
	}
	return fault.New(codes.TooLarge, "it unpacks to more than %d times its size", maxRatio).WithHint(limitsHint)
}

// notWritten leaves out the temporary path. Without an error it is nil.
func notWritten(name string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrExist):
		return refuse(name, "has a name that this file system cannot tell from another entry's")
	case errors.Is(err, syscall.ENAMETOOLONG):
		return refuse(name, "has a name that is too long for this file system")
	}
	return fault.New(codes.BadFile, "cannot unpack the entry %.200q: %w", name, err).WithHint("make room in the temporary directory, or name another in TMPDIR")
}
