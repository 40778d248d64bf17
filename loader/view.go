package loader

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"oodrel/internal/digest"
)

// The limits of Linux on one path.
const (
	maxLinks     = 40
	maxPathBytes = 4096
)

// HostPath returns the path at which this process can open a file that the JVM names. The file
// must exist, because each link on the way is resolved inside Root.
func (l Launch) HostPath(jvmPath string) (string, error) {
	files := newView(l)
	found := files.stat(jvmPath)
	if found.err != nil {
		return "", &fs.PathError{Op: "resolve", Path: jvmPath, Err: found.err}
	}
	return files.host(found.real), nil
}

// view is the file system as one JVM sees it, for the length of one Resolve.
type view struct {
	root, dir string
	known     map[string]*node
}

// node is what a path leads to.
type node struct {
	real string
	info fs.FileInfo
	err  error
	// links counts the links that were followed on the way.
	links int
	// dangling is set where the last name is a link that leads nowhere.
	dangling bool
}

func (n *node) isDir() bool { return n.err == nil && n.info.IsDir() }

func newView(l Launch) *view {
	return &view{root: strings.TrimSuffix(l.Root, "/"), dir: l.Dir, known: map[string]*node{}}
}

func (v *view) host(real string) string { return v.root + filepath.FromSlash(real) }

// absolute drops "." and doubled slashes. It keeps "..", whose meaning depends on links.
func (v *view) absolute(name string) string {
	if !path.IsAbs(name) {
		name = v.dir + "/" + name
	}
	for strings.Contains(name, "/./") {
		name = strings.ReplaceAll(name, "/./", "/")
	}
	if strings.HasSuffix(name, "/.") {
		name = name[:len(name)-1]
	}
	return javaFile(name)
}

// javaFile normalises a path as java.io.File does: it touches only slashes.
func javaFile(name string) string {
	for strings.Contains(name, "//") {
		name = strings.ReplaceAll(name, "//", "/")
	}
	if name == "/" {
		return name
	}
	return strings.TrimSuffix(name, "/")
}

func (v *view) stat(name string) *node { return v.follow(v.absolute(name), 0) }

// follow resolves one name at a time, since the kernel would take an absolute link out of the root.
func (v *view) follow(name string, depth int) *node {
	if found, ok := v.known[name]; ok {
		return found
	}
	if len(name) >= maxPathBytes {
		return &node{err: syscall.ENAMETOOLONG}
	}
	found := v.lookUp(name, depth)
	v.known[name] = found
	return found
}

func (v *view) lookUp(name string, depth int) *node {
	found := &node{real: "/"}
	if directory, base := path.Split(name); directory != "" && base != "" {
		parent := v.follow(javaFile(directory), depth)
		if parent.err != nil {
			return &node{err: parent.err}
		}
		if !parent.isDir() {
			return &node{err: syscall.ENOTDIR}
		}
		found.real, found.links = path.Join(parent.real, base), parent.links
	}
	info, err := os.Lstat(v.host(found.real))
	if err != nil {
		return &node{err: withoutPath(err)}
	}
	found.info = info
	if info.Mode()&fs.ModeSymlink == 0 {
		return found
	}
	target, err := os.Readlink(v.host(found.real))
	if err != nil {
		return &node{err: withoutPath(err)}
	}
	if !path.IsAbs(target) {
		target = path.Dir(found.real) + "/" + target
	}
	linked := node{err: syscall.ELOOP}
	if depth < maxLinks {
		linked = *v.follow(v.absolute(target), depth+1)
	}
	linked.links += found.links + 1
	if linked.links > maxLinks {
		linked = node{err: syscall.ELOOP}
	}
	linked.dangling = linked.err != nil
	return &linked
}

// withoutPath drops the host's name for a file, which means nothing to the JVM's operator.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// open refuses a pipe or a device before opening it, since the opening alone can have effects.
func (v *view) open(file *node) (*os.File, fs.FileInfo, error) {
	if file.err != nil {
		return nil, nil, file.err
	}
	if !file.info.Mode().IsRegular() {
		return nil, nil, errNotRegular
	}
	opened, info, err := digest.OpenRegular(v.host(file.real))
	return opened, info, withoutPath(err)
}

func (v *view) read(file *node, limit int64) ([]byte, error) {
	opened, info, err := v.open(file)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	if info.Size() > limit {
		return nil, fmt.Errorf("it is %w: %d bytes, where %d are allowed", ErrLimit, info.Size(), limit)
	}
	return io.ReadAll(io.LimitReader(opened, info.Size()))
}

// list returns at most limit of a directory's entries, in the order that the kernel gives.
func (v *view) list(directory *node, limit int) ([]fs.DirEntry, error) {
	// The trailing slash makes the open fail, not block, if a pipe has taken the directory's place.
	opened, err := os.Open(v.host(directory.real) + "/")
	if err != nil {
		return nil, withoutPath(err)
	}
	defer opened.Close()
	entries, err := opened.ReadDir(limit)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return entries, withoutPath(err)
}
