package disktest

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"oodrel/internal/digest"
)

// node is an inode, as it is now and as it was when it was last synced. The model promises no more
// than POSIX: a file's bytes and each directory's entries become durable by their own sync alone.
type node struct {
	mode          fs.FileMode
	target        string
	data, durable []byte

	entries, durableEntries map[string]*node
	// pending holds the changes since the last sync. Each is atomic; a nil node removes a name.
	pending []map[string]*node
}

func newDir(mode fs.FileMode) *node {
	return &node{mode: mode | fs.ModeDir, entries: map[string]*node{}, durableEntries: map[string]*node{}}
}

func (n *node) sync() {
	if n != nil { // the directory above the followed one
		n.durable, n.durableEntries, n.pending = n.data, maps.Clone(n.entries), nil
	}
}

func apply(entries, change map[string]*node) {
	for name, child := range change {
		entries[name] = child
		if child == nil {
			delete(entries, name)
		}
	}
}

func (n *node) change(change map[string]*node) {
	apply(n.entries, change)
	n.pending = append(n.pending, change)
}

func scan(path string, inodes map[uint64]*node) (*node, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	number := digest.StampOf(info).Inode
	if known := inodes[number]; known != nil {
		return known, nil
	}
	n := &node{mode: info.Mode()}
	switch {
	case info.IsDir():
		n = newDir(info.Mode())
		var entries []os.DirEntry
		entries, err = os.ReadDir(path)
		for _, entry := range entries {
			if err == nil {
				n.entries[entry.Name()], err = scan(filepath.Join(path, entry.Name()), inodes)
			}
		}
	case info.Mode().Type() == fs.ModeSymlink:
		n.target, err = os.Readlink(path)
	default:
		n.data, err = os.ReadFile(path)
	}
	n.sync()
	inodes[number] = n
	return n, err
}

// find follows no links, and neither do the paths that oodrel changes.
func (d *Disk) find(path string) *node {
	rest, inside := strings.CutPrefix(path+"/", d.root+"/")
	if !inside {
		return nil
	}
	n := d.top
	for name := range strings.SplitSeq(rest, "/") {
		if n != nil && name != "" {
			n = n.entries[name]
		}
	}
	return n
}

func (d *Disk) set(path string, n *node) {
	d.find(filepath.Dir(path)).change(map[string]*node{filepath.Base(path): n})
}

// move is atomic within a directory. Across two, either half may be lost.
func (d *Disk) move(from, to string, leftBehind *node) {
	moved := d.find(from)
	if filepath.Dir(from) == filepath.Dir(to) {
		d.find(filepath.Dir(to)).change(map[string]*node{filepath.Base(from): leftBehind, filepath.Base(to): moved})
		return
	}
	d.set(from, leftBehind)
	d.set(to, moved)
}
