// Package unpack writes a .zip or .tar.gz of a tree to a directory. It makes only directories and regular files.
package unpack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
)

// The limits of docs/artifacts.md. The first two leave room for what a daemon takes by default.
const (
	maxEntries = 20_000
	maxBytes   = 2 << 30
	maxRatio   = 100
	// anyRatioBytes is the size up to which the ratio does not matter.
	anyRatioBytes = 64 << 20
	maxNameBytes  = 1024
	maxLinkHops   = 8
)

// IsArchive goes by the name.
func IsArchive(name string) bool {
	name = strings.ToLower(name)
	return isZip(name) || strings.HasSuffix(name, ".tar.gz") || strings.HasSuffix(name, ".tgz")
}

func isZip(name string) bool { return strings.EqualFold(filepath.Ext(name), ".zip") }

// Tree unpacks an archive into an empty directory.
func Tree(ctx context.Context, archive, dir string) error {
	file, info, err := digest.OpenRegular(archive)
	if err != nil {
		return fault.New(codes.BadFile, "%w", err).WithHint("check the path; nothing was changed")
	}
	defer file.Close()
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	w := &writer{ctx: ctx, root: root, limit: min(maxBytes, max(anyRatioBytes, maxRatio*info.Size())), made: map[string]entry{".": {kind: directory}}}
	if isZip(archive) {
		err = w.addZip(file, info.Size())
	} else {
		err = w.addTarGz(file)
	}
	if err == nil {
		err = w.makeLinks()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", archive, err)
	}
	return nil
}

// Top returns the name of the one directory that holds all that was unpacked, or "". That is never lib/, which is part of the tree.
func Top(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) != 1 || !entries[0].IsDir() || entries[0].Name() == "lib" {
		return "", err
	}
	return entries[0].Name(), nil
}

type kind int

const (
	special kind = iota
	regular
	directory
	symbolicLink
	hardLink
)

type entry struct {
	kind         kind
	name, target string
	size         int64
}

type writer struct {
	ctx          context.Context
	root         *os.Root
	limit, bytes int64
	entries      int
	made         map[string]entry
	links        []entry
}

func (w *writer) add(e entry, content io.Reader) (err error) {
	if err := w.count(e.size); err != nil {
		return err
	}
	e.name, err = entryName(e.name)
	if err != nil || isFromMacOS(e.name) {
		return err
	}
	if e.kind == directory {
		return w.makeDir(e.name)
	}
	if _, taken := w.made[e.name]; taken {
		return duplicate(e.name)
	}
	if err := w.makeDir(path.Dir(e.name)); err != nil {
		return err
	}
	switch e.kind {
	case regular:
		err = w.write(e.name, content)
	case symbolicLink, hardLink:
		e.target, err = linkTarget(e)
		w.links = append(w.links, e)
	default:
		err = refuse(e.name, "is a device, a pipe or another special file")
	}
	w.made[e.name] = e
	return err
}

func (w *writer) count(size int64) error {
	w.entries++
	if w.entries > maxEntries || len(w.made) > maxEntries {
		return tooManyEntries()
	}
	return w.spend(size)
}

func (w *writer) spend(size int64) error {
	if size < 0 || size > w.limit-w.bytes {
		return w.tooLarge()
	}
	w.bytes += size
	return w.ctx.Err()
}

func (w *writer) makeDir(name string) error {
	if known, taken := w.made[name]; taken {
		if known.kind != directory {
			return refuse(name, "is both a directory and a file or link")
		}
		return nil
	}
	if err := w.makeDir(path.Dir(name)); err != nil {
		return err
	}
	w.made[name] = entry{kind: directory}
	return notWritten(name, w.root.Mkdir(name, 0o700))
}

func (w *writer) write(name string, content io.Reader) error {
	file, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return notWritten(name, err)
	}
	_, err = io.Copy(file, content)
	if failure, ok := errors.AsType[*fs.PathError](err); err != nil && (!ok || failure.Op != "write") {
		file.Close()
		return fmt.Errorf("the entry %.200q: %w", name, damaged(err))
	}
	return notWritten(name, errors.Join(err, file.Close()))
}

// makeLinks gives each link's file a second name, so nothing on the disk can lead elsewhere.
func (w *writer) makeLinks() error {
	for _, link := range w.links {
		target := link
		for hops := 0; hops < maxLinkHops && target.target != ""; hops++ {
			target = w.made[target.target]
		}
		if target.kind != regular {
			return refuse(link.name, "is a link to %.200q, which is no file in the archive", link.target)
		}
		if err := w.spend(target.size); err != nil {
			return err
		}
		if err := notWritten(link.name, w.root.Link(target.name, link.name)); err != nil {
			return err
		}
	}
	return nil
}
