package proc

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/procfs"
)

// IsJVM reports whether the process is the java launcher.
func IsJVM(pid int) bool {
	name, err := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
	return err == nil && string(name) == "java\n"
}

// JVMsIn lists the JVMs that this user may look at whose working directory is dir.
func JVMsIn(dir string) ([]ID, error) {
	return jvmsWhere(dir, func(process procfs.Proc, home fs.FileInfo) bool { return leadsTo(process, ".", home) })
}

// JVMsOf is JVMsIn, and also the JVMs that run that jar in dir from elsewhere. With no jar, any in dir will do.
func JVMsOf(dir, jar string) ([]ID, error) {
	// The jar may be a link to a versioned file. If it is absent, its own name is all there is.
	target, _ := filepath.EvalSymlinks(filepath.Join(dir, jar))
	beside, _ := os.Stat(filepath.Join(dir, filepath.Dir(jar))) // then no JVM has a jar there
	_, jar = filepath.Split(jar)
	return jvmsWhere(dir, func(process procfs.Proc, home fs.FileInfo) bool {
		return leadsTo(process, ".", home) || slices.ContainsFunc(applicationJars(process), func(name string) bool {
			// What a JVM holds may have been deleted since, or renamed by an adoption.
			base, _, _ := strings.Cut(strings.TrimSuffix(filepath.Base(name), " (deleted)"), ".before-oodrel-")
			isCopy := strings.HasPrefix(base, ".oodrel-") && strings.HasSuffix(base, "-"+jar)
			if (jar == "" || base == jar || isCopy) && leadsTo(process, filepath.Dir(name), beside) {
				return true
			}
			info, err := os.Stat(target)
			return name == target && err == nil && leadsTo(process, name, info)
		})
	})
}

func jvmsWhere(dir string, fits func(procfs.Proc, fs.FileInfo) bool) ([]ID, error) {
	home, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	all, err := JVMs()
	return slices.DeleteFunc(all, func(jvm ID) bool {
		// Any process may end, or be another user's, between two looks: then it is no match.
		process, err := procfs.NewProc(jvm.PID)
		return err != nil || !fits(process, home)
	}), err
}

// lastSearch holds for as long as the kernel has started no task: a new JVM starts threads at once.
var lastSearch struct {
	sync.Mutex
	newestTask string
	at         time.Time
	jvms       []ID
}

// JVMs lists the host's living JVMs, by pid.
func JVMs() ([]ID, error) {
	lastSearch.Lock()
	defer lastSearch.Unlock()
	load, _ := os.ReadFile("/proc/loadavg") // without it, the time decides
	newestTask := string(load[bytes.LastIndexByte(load, ' ')+1:])
	// A container may show a loadavg that is made up, so only a burst of looks shares one search.
	if newestTask != lastSearch.newestTask || time.Since(lastSearch.at) > 50*time.Millisecond {
		jvms, err := searchJVMs()
		if err != nil {
			return nil, err
		}
		lastSearch.newestTask, lastSearch.at, lastSearch.jvms = newestTask, time.Now(), jvms
	}
	return slices.DeleteFunc(slices.Clone(lastSearch.jvms), func(jvm ID) bool { return !jvm.Alive() }), nil
}

func searchJVMs() (found []ID, err error) {
	all, err := procfs.AllProcs()
	for _, process := range all {
		if !IsJVM(process.PID) {
			continue
		}
		if id, err := Identify(process.PID); err == nil && id.Alive() {
			found = append(found, id)
		}
	}
	slices.SortFunc(found, func(a, b ID) int { return a.PID - b.PID })
	return found, err
}

// leadsTo resolves the name as the process would, so that the same path in a container is no match.
func leadsTo(process procfs.Proc, name string, want fs.FileInfo) bool {
	start := "cwd"
	if filepath.IsAbs(name) {
		start = "root"
	}
	info, err := os.Stat(fmt.Sprintf("/proc/%d/%s/%s", process.PID, start, name))
	return err == nil && os.SameFile(info, want)
}

// applicationJars returns the jars that may hold the main class. A jar that is only an argument of
// some tool is not among them.
func applicationJars(process procfs.Proc) (jars []string) {
	args, _ := process.CmdLine() // one that has ended has none
	for _, option := range []string{"-jar", "-cp", "-classpath", "--class-path"} {
		if i := slices.Index(args, option); i >= 0 && i+1 < len(args) && jars == nil {
			jars = filepath.SplitList(args[i+1])
		}
	}
	// An argument file is another user's to write, so the open files stand in for what it says.
	if jars == nil && slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "@") }) {
		jars, _ = process.FileDescriptorTargets()
	}
	return slices.DeleteFunc(jars, func(name string) bool { return !strings.Contains(filepath.Base(name), ".jar") })
}

// Mentions reports whether an argument of the process holds any of the words.
func Mentions(pid int, words ...string) bool {
	line, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return err == nil && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(string(line), word) })
}
