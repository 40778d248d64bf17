package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// plan is all that pid 1 needs to know. The caller works it out while pid 1 starts up.
type plan struct {
	Argv, Env words
	Dir       string
	UID, GID  int
	Binds     []bind // parents first
	Links     map[string]string
	Files     map[string][]byte
	Blanked   []string // files that may hold passwords
	Covered   words    // sockets and FIFOs of the host
	Writable  []string
	Scratch   int64  // bytes, for /tmp, /dev/shm and a home that is not kept
	FileSize  int64  // RLIMIT_FSIZE, or 0
	Tasks     uint64 // RLIMIT_NPROC, if no cgroup counts them
	Watched   bool   // memory is counted by the watchdog
	Cgroups   []int  // passed "tasks" files to join
	Listen    bool

	passed   []*os.File // the first is the plan itself
	idMapped bool
}

// bind shows something of the host inside.
type bind struct {
	Source, Target string // an empty source is an empty directory
	Writable       bool
	Device         bool
	Tree           int    // a passed mount to attach instead of the source
	Dev, Ino       uint64 // what the source must be, if not zero
}

const basePath = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"

func newPlan(spec Spec) (*plan, error) {
	p := &plan{
		Argv: toWords(spec.Argv), Env: toWords(environment(spec.Env)), Dir: HomeDir,
		UID: os.Geteuid(), GID: os.Getegid(), Listen: spec.Serve != nil,
		Links: map[string]string{}, Files: map[string][]byte{}, passed: []*os.File{nil},
		Writable: []string{"/tmp", "/dev/shm", HomeDir},
		Scratch:  cmp.Or(spec.Limits.Memory/2, 1<<30),
		FileSize: spec.Disk.Quota,
	}
	if isRoot() {
		p.UID, p.GID = spec.UID, spec.UID
	}
	p.addSystem()
	// The workspace comes first, because it may decide the uid.
	if err := p.addWorkspace(spec.Workspace, spec.Writable); err != nil {
		return p, err
	}
	if spec.Workspace != nil && !spec.OwnCode {
		p.Covered = toWords(endpoints(spec.Workspace))
	}
	if err := p.addHome(spec.Home); err != nil {
		return p, unavailable(hintPaths, "the build's home cannot be made: %w", err)
	}
	for _, tool := range spec.Tools {
		if err := p.addTool(tool, spec.Workspace); err != nil {
			return p, unavailable(hintPaths, "the tool directory %s cannot be shown: %w", tool, err)
		}
	}
	for path, content := range spec.Files {
		if path != filepath.Clean(path) || !strings.HasPrefix(path, ownDir+"/") || within(Self, path) {
			return p, unavailable("name a file below "+ownDir, "%s cannot be given to the sandbox", path)
		}
		p.Files[path] = content
	}
	p.addMadeFiles()
	slices.SortStableFunc(p.Binds, func(a, b bind) int { return len(a.Target) - len(b.Target) })
	return p, nil
}

func environment(added []string) (env []string) {
	for _, entry := range append([]string{"PATH=" + basePath, "HOME=" + HomeDir, "LANG=C.UTF-8", "TMPDIR=/tmp"}, added...) {
		name, _, _ := strings.Cut(entry, "=")
		env = append(slices.DeleteFunc(env, func(e string) bool { return strings.HasPrefix(e, name+"=") }), entry)
	}
	return env
}

func (p *plan) addWorkspace(w *Workspace, writable bool) error {
	if w == nil {
		return nil
	}
	var stat unix.Stat_t
	err := unix.Fstat(int(w.dir.Fd()), &stat)
	if err = cmp.Or(err, showable(w.Path)); err != nil {
		return unavailable(hintPaths, "the workspace %s cannot be shown: %w", w.Path, err)
	}
	b := bind{Source: w.Path, Target: w.Path, Writable: writable, Dev: stat.Dev, Ino: stat.Ino}
	if isRoot() && int(stat.Uid) != p.UID {
		tree, err := idMappedTree(w.dir, &stat, p.UID, p.GID)
		switch {
		case err == nil:
			b.Tree, p.idMapped = p.pass(tree), true
		case stat.Uid != 0:
			p.UID, p.GID = int(stat.Uid), cmp.Or(int(stat.Gid), p.GID)
		default:
			return unavailable(fmt.Sprintf(hintIDMap, p.UID, w.Path),
				"root owns %s, and no id-mapped mount of it can be made: %w", w.Path, err)
		}
	}
	p.Binds, p.Dir = append(p.Binds, b), w.Path
	if writable {
		p.Writable = append(p.Writable, w.Path)
	}
	return nil
}

func (p *plan) addHome(home string) error {
	if home == "" {
		return nil
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	home, err := realPath(home)
	if err != nil {
		return err
	}
	p.Binds = append(p.Binds, bind{Source: home, Target: HomeDir, Writable: true})
	if info, err := os.Stat(home); err != nil || !isRoot() || int(info.Sys().(*syscall.Stat_t).Uid) == p.UID {
		return err
	}
	// It is new, or was filled under another uid. The top comes last, as the mark that all is done.
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		return root.Lchown(path, p.UID, p.GID)
	})
	if err != nil {
		return err
	}
	return root.Lchown(".", p.UID, p.GID)
}

func (p *plan) addTool(tool string, w *Workspace) error {
	tool, err := filepath.Abs(tool)
	// In the workspace it is visible already, and a build may have made it a link.
	if err != nil || w != nil && within(w.Path, tool) {
		return err
	}
	path, err := realPath(tool)
	if err != nil || path == "/usr" || w != nil && within(w.Path, path) {
		return err
	}
	if err := showable(path); err != nil {
		return err
	}
	dir, err := walk(path, false, false) // an application's jar is shown by itself
	if err != nil {
		return err
	}
	defer dir.Close()
	b := bind{Source: path, Target: path}
	var stat unix.Stat_t
	if isRoot() && unix.Fstat(int(dir.Fd()), &stat) == nil && stat.Mode&0o005 != 0o005 {
		// Closed to others, as a release tree is. If this fails, so will the build's reading of it.
		if tree, err := idMappedTree(dir, &stat, p.UID, p.GID); err == nil {
			b.Tree = p.pass(tree)
		}
	}
	if tool != path {
		p.Links[tool] = path
	}
	p.Binds, p.Blanked = append(p.Binds, b), append(p.Blanked, path+"/conf/settings.xml")
	return nil
}

func (p *plan) pass(file *os.File) int {
	p.passed = append(p.passed, file)
	return len(p.passed) - 1
}

// sendTo puts the plan in a file, because Spec.Files may be larger than a packet.
func (p *plan) sendTo(w wire) error {
	fd, err := unix.MemfdCreate("plan", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	p.passed[0] = os.NewFile(uintptr(fd), "plan")
	if err := json.NewEncoder(p.passed[0]).Encode(p); err != nil {
		return err
	}
	if _, err := p.passed[0].Seek(0, 0); err != nil {
		return err
	}
	return w.send(message{Kind: sayPlan}, p.passed...)
}

func isRoot() bool { return os.Geteuid() == 0 }
