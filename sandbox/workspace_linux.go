package sandbox

import (
	"os"
	"path/filepath"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// Workspace is a directory that the allowlist admitted. It is held open, so it stays the same
// directory whatever happens to its name.
type Workspace struct {
	Path string // without links
	Root *os.Root

	dir *os.File
}

// OpenWorkspace opens dir if it lies at or below one of the roots, after resolving links.
func OpenWorkspace(roots []string, dir string) (*Workspace, error) {
	path, err := realPath(dir)
	if err != nil {
		// The answer must not tell which paths exist outside the roots.
		if _, _, ok := rootOf(roots, nearestReal(dir)); !ok {
			return nil, notAllowed(dir)
		}
		return nil, noWorkspace(dir, err)
	}
	root, below, ok := rootOf(roots, path)
	if !ok {
		return nil, notAllowed(dir)
	}
	w, err := openBelow(root, below)
	if err != nil {
		return nil, noWorkspace(dir, err)
	}
	return w, nil
}

// Close releases the directory. Boxes that have started are not affected.
func (w *Workspace) Close() error {
	w.dir.Close()
	return w.Root.Close()
}

func openBelow(root, below string) (*Workspace, error) {
	path := filepath.Join(root, below)
	dir, err := openWithoutLinks(path)
	if err != nil {
		return nil, err
	}
	opened, err := os.OpenRoot(path)
	if err == nil {
		err = sameDirectory(opened, dir)
		if err == nil {
			return &Workspace{Path: path, Root: opened, dir: dir}, nil
		}
		opened.Close()
	}
	dir.Close()
	return nil, err
}

func sameDirectory(root *os.Root, dir *os.File) error {
	a, err := root.Stat(".")
	if err != nil {
		return err
	}
	if b, err := dir.Stat(); err != nil || !os.SameFile(a, b) {
		return errMoved
	}
	return nil
}

func rootOf(roots []string, path string) (root, below string, ok bool) {
	for _, root := range roots {
		if !filepath.IsAbs(root) {
			continue
		}
		root = nearestReal(root)
		if within(root, path) {
			return root, strings.TrimPrefix(path, root), true
		}
	}
	return "", "", false
}

func within(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

func realPath(path string) (string, error) {
	if path == "" {
		return "", os.ErrNotExist
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// nearestReal resolves the links in as much of the path as exists.
func nearestReal(path string) string {
	if resolved, err := realPath(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(nearestReal(parent), filepath.Base(path))
	}
	return path
}

func notAllowed(dir string) error {
	return fault.New(codes.WorkspaceNotAllowed, "%s is not below any of sandbox.workspace_roots", dir).
		WithHint("move it below one of them, or add its parent to sandbox.workspace_roots in the configuration")
}

func noWorkspace(dir string, err error) error {
	return fault.New(codes.NoWorkspace, "%s cannot be opened as a workspace: %w", dir, err).
		WithHint("name an existing directory on the daemon's host")
}
