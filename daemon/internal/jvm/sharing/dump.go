package sharing

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/digest"
	"oodrel/internal/disk"
)

// Verb is the hidden verb that makes an archive.
const Verb = "make-archive"

const (
	// These are more than a JVM writes, and bound what its user can have read and copied.
	maxList    = 64 << 20
	maxArchive = 2 << 30
	// dumpTimeout allows for a busy host, where the dump gets only what is left.
	dumpTimeout = time.Hour
)

// job is all that making an archive needs.
type job struct {
	Java         string
	Options, Env []string
	User         *keeper.User
	// Jars are the application jar, and then jars in Tree.
	Tree string
	Jars []string
}

// key names all that the archive depends on. The JVM knows a jar by its inode and time, so equal bytes are not enough.
func (j job) key() (string, error) {
	java, err := filepath.EvalSymlinks(j.Java)
	if err != nil {
		return "", err
	}
	key := fmt.Appendf(nil, "%q %v", j.Options, j.User)
	for _, path := range append([]string{filepath.Dir(filepath.Dir(java)) + "/lib/modules"}, j.Jars...) {
		info, err := os.Stat(path)
		if err != nil {
			return "", err
		}
		key = fmt.Appendln(key, strings.TrimPrefix(path, j.Tree), digest.StampOf(info).Inode, info.Size(), info.ModTime().UnixNano())
	}
	return digest.Bytes(key)[:24], nil
}

// Main is the hidden verb. Its arguments are a list of classes in a slot, and the log to report to.
func Main(args []string) error {
	if len(args) != 2 {
		return errors.New("an archive is made by oodrel itself")
	}
	list, log := args[0], args[1]
	err := slot(filepath.Dir(list)).fill(list, log)
	if err != nil {
		Note(log, "no archive was made: %v", err)
	}
	return err
}

func (s slot) fill(list, log string) error {
	lock, err := os.Open(string(s))
	if err != nil {
		return err
	}
	defer lock.Close()
	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) || s.hasArchive() { // another JVM's list came first
		return nil
	}
	described, readErr := os.ReadFile(s.job())
	var job job
	if err := cmp.Or(err, readErr, json.Unmarshal(described, &job)); err != nil {
		return err
	}
	classes, err := readList(list)
	if err != nil {
		return err
	}
	defer classes.Close()
	classPath, err := s.link(job)
	if err != nil {
		return err
	}
	Note(log, "making an archive for the next start")
	dumped, err := job.dump(classes, classPath)
	if err != nil {
		return err
	}
	defer dumped.Close()
	if err := s.keep(dumped); err != nil {
		return err
	}
	Note(log, "the archive is ready")
	return nil
}

// readList copies the whole lines, since the JVM goes on writing.
func readList(path string) (*os.File, error) {
	list, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer list.Close()
	lines, err := io.ReadAll(io.LimitReader(list, maxList))
	if err != nil {
		return nil, err
	}
	lines = lines[:bytes.LastIndexByte(lines, '\n')+1]
	if len(lines) == 0 {
		return nil, errors.New("the JVM has listed no classes")
	}
	return memoryFile(lines)
}

// memoryFile can be handed to another user, who then needs no directory to write in.
func memoryFile(content []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("oodrel-sharing", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("memfd_create: %w", err)
	}
	file := os.NewFile(uintptr(fd), "memory")
	_, err = file.Write(content)
	return file, err
}

func (s slot) link(job job) (classPath []string, err error) {
	fsys := disk.Host()
	classPath = []string{job.Jars[0]}
	for _, jar := range job.Jars[1:] {
		link := string(s) + strings.TrimPrefix(jar, job.Tree)
		err := cmp.Or(disk.EnsureDirs(fsys, filepath.Dir(link), 0o711), fsys.Link(jar, link))
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		classPath = append(classPath, link)
	}
	return classPath, nil
}

// dump parses and verifies the classes, and runs none of the application's.
func (j job) dump(classes *os.File, classPath []string) (*os.File, error) {
	giveWay()
	dumped, err := memoryFile(nil)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), dumpTimeout)
	defer cancel()
	java := exec.CommandContext(ctx, j.Java, slices.Concat(j.Options, []string{
		"-XX:-AlwaysPreTouch", "-XX:+SuppressFatalErrorMessage", "-XX:-CreateCoredumpOnCrash", "-Xshare:dump",
		"-XX:SharedClassListFile=/proc/self/fd/3", useArchive + "/proc/self/fd/4", "-Djava.class.path=" + strings.Join(classPath, ":"),
	})...)
	// In the home, or with -cp, it would be taken for the application.
	java.Dir, java.Env, java.WaitDelay = "/", j.Env, time.Second
	java.ExtraFiles = []*os.File{classes, dumped}
	java.SysProcAttr = &syscall.SysProcAttr{Credential: j.User.Credential(), Pdeathsig: syscall.SIGKILL}
	output, err := java.CombinedOutput()
	if err != nil {
		end := string(output[max(0, len(output)-400):]) // hundreds of harmless warnings come first
		return nil, errors.Join(fmt.Errorf("java -Xshare:dump: %w %s", err, strings.Join(strings.Fields(end), " ")), dumped.Close())
	}
	return dumped, nil
}

// giveWay lets the application have the processor and the memory before what this goroutine starts.
// A step fails only where the priority is lower already, or the host has no such setting.
func giveWay() {
	const nice = 10
	runtime.LockOSThread() // a priority is one thread's
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, 0, nice)
	_ = os.WriteFile("/proc/self/autogroup", fmt.Append(nil, nice), 0) // some kernels share the cores out by session
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
}

// keep copies the dump out of the reach of the user who wrote it.
func (s slot) keep(dumped *os.File) error {
	fsys, staged := disk.Host(), s.archive()+".new"
	if err := disk.Discard(fsys, staged); err != nil {
		return err
	}
	err := disk.Fill(fsys, staged, 0o444, func(file disk.File) error {
		size, err := io.Copy(file, io.NewSectionReader(dumped, 0, maxArchive))
		if err == nil && size == 0 {
			return errors.New("java -Xshare:dump wrote nothing")
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := fsys.Sync(staged); err != nil {
		return err
	}
	return fsys.Rename(staged, s.archive())
}
