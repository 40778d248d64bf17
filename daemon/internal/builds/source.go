package builds

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/internal/digest"
	"oodrel/sandbox/files"
)

const maxSourceBytes = 4 << 30

// digestSources sums up the names of the sources, and what describe says of each. It follows no link. It fills each, unless that is nil.
func digestSources(ctx context.Context, root *os.Root, describe func(name string, info fs.FileInfo) (string, error), each workspaces.Listing) (string, error) {
	listing := sha256.New()
	var bytes int64
	err := files.Walk(ctx, root, ".", func(name string, entry fs.DirEntry) error {
		if entry.IsDir() && files.IsProduct(root, name) {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil || entry.IsDir() {
			return err
		}
		bytes += info.Size()
		if bytes > maxSourceBytes {
			return files.TooLarge("more than 4 GiB of sources")
		}
		what := "special"
		if info.Mode().IsRegular() {
			what, err = describe(name, info)
		} else if info.Mode().Type() == fs.ModeSymlink {
			what, err = root.Readlink(name)
		}
		if each != nil && info.Mode().IsRegular() {
			each[name] = what
		} else if each != nil {
			each[name] = workspaces.LinkMark + what
		}
		fmt.Fprintf(listing, "%q %s %q\n", name, info.Mode().Type(), what)
		return err
	})
	return hex.EncodeToString(listing.Sum(nil)), err
}

// openRegular leaves the workspace by no link, and waits on no pipe.
func openRegular(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, nil, fmt.Errorf("%s is not a regular file", name)
	}
	return file, info, nil
}

// Stamp reads no source, so that it can be asked often.
func (s *Service) Stamp(caller auth.Caller, in api.StampInput) (out api.StampOutput, err error) {
	workspace, err := s.Open(caller, in.Workspace)
	if err != nil {
		return out, err
	}
	defer workspace.Close()
	out.NewBase = s.newBaseOf(caller, workspace.Path)
	out.Against = s.measuredAgainst(caller, workspace.Path)
	s.stamping.Lock()
	defer s.stamping.Unlock()
	out.Stamp, out.Names, err = stampsOf(s.open, workspace.Root)
	return out, err
}

func stampOf(ctx context.Context, root *os.Root) (string, error) {
	stamp, _, err := stampsOf(ctx, root)
	return stamp, err
}

// stampsOf also gives a stamp of the plain files' names alone.
func stampsOf(ctx context.Context, root *os.Root) (stamp, names string, err error) {
	named := sha256.New()
	describe := func(name string, info fs.FileInfo) (string, error) {
		fmt.Fprint(named, name, "\x00")
		return fmt.Sprint(digest.StampOf(info)), nil
	}
	for range 5 { // an editor's temporary file may vanish under the walk
		named.Reset()
		stamp, err = digestSources(ctx, root, describe, nil)
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return stamp, hex.EncodeToString(named.Sum(nil)), err
}
