package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// A workspace is the build's own, and the daemon walks it unconfined. So each walk is bounded.
const (
	maxEntries   = 200_000
	maxDepth     = 64
	maxPathBytes = 1024
)

// TooLarge refuses a workspace that has too much of something.
func TooLarge(what string) error {
	return fault.New(codes.TooLarge, "the workspace has %s", what).WithHint("name the project's own directory, or clear it out")
}

// Tree is a workspace: an os.Root, or inside a sandbox the working directory.
type Tree interface {
	OpenFile(name string, flag int, mode fs.FileMode) (*os.File, error)
	Lstat(name string) (fs.FileInfo, error)
}

// products maps a build's own directories to the files beside which they are that. Elsewhere `build` may be a Java package.
var products = map[string][]string{
	"target": {"pom.xml", "src", ".oodrel.yaml"}, "build": {"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", ".oodrel.yaml"},
}

// IsForeign marks the directories that hold neither sources nor jars.
func IsForeign(name string) bool {
	return slices.Contains([]string{".git", ".gradle", ".kotlin", ".idea", "node_modules", OwnDir}, path.Base(name))
}

// IsProduct marks the directories that hold no sources.
func IsProduct(tree Tree, name string) bool {
	has := func(name string) bool {
		_, err := tree.Lstat(name)
		return err == nil
	}
	beside := func(marker string) bool { return has(path.Join(path.Dir(name), marker)) }
	// A module of a Gradle project needs no script of its own.
	return IsForeign(name) || name == "target" || slices.ContainsFunc(products[path.Base(name)], beside) ||
		path.Base(name) == "build" && beside("src") && (has("settings.gradle") || has("settings.gradle.kts"))
}

type walker struct {
	ctx  context.Context
	root Tree
	// visit sees each entry in order, and may answer fs.SkipDir.
	visit func(name string, entry fs.DirEntry) error
	seen  int
}

// Walk goes through all below a directory. It follows no link and waits on no pipe.
func Walk(ctx context.Context, root Tree, dir string, visit func(string, fs.DirEntry) error) error {
	return (&walker{ctx: ctx, root: root, visit: visit}).dir(dir, 0)
}

func (w *walker) dir(dir string, depth int) error {
	entries, err := w.list(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if depth > maxDepth || len(name) > maxPathBytes {
			return TooLarge(fmt.Sprintf("a path of more than %d levels or %d bytes: %.100s", maxDepth, maxPathBytes, name))
		}
		err = context.Cause(w.ctx)
		if err == nil {
			err = w.visit(name, entry)
		}
		if err == nil && entry.IsDir() {
			err = w.dir(name, depth+1)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

func (w *walker) list(dir string) (entries []fs.DirEntry, err error) {
	file, err := w.root.OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for {
		more, err := file.ReadDir(1000)
		w.seen, entries = w.seen+len(more), append(entries, more...)
		if w.seen > maxEntries {
			return nil, TooLarge(fmt.Sprintf("more than %d files", maxEntries))
		}
		if errors.Is(err, io.EOF) {
			slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
			return entries, nil
		}
		if err := cmp.Or(err, context.Cause(w.ctx)); err != nil {
			return nil, err
		}
	}
}
