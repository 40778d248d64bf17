// Package proc finds processes and the ports they listen on, through /proc.
package proc

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/procfs"
)

// BootID names this boot of the kernel.
var BootID = sync.OnceValues(func() (string, error) {
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id)), err
})

// ID names one process within one boot. The start time tells it from a later one with its pid.
type ID struct {
	PID   int    `json:"pid"`
	Start uint64 `json:"start"`
}

func stat(pid int) (procfs.ProcStat, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return procfs.ProcStat{}, err
	}
	return process.Stat()
}

// Identify returns the ID of the process that has the pid now.
func Identify(pid int) (ID, error) {
	status, err := stat(pid)
	return ID{PID: pid, Start: status.Starttime}, err
}

// Alive reports whether the process still runs. A zombie has let go of its port only once its
// last thread has ended.
func (id ID) Alive() bool {
	if id.PID == 0 {
		return false
	}
	status, err := stat(id.PID)
	return err == nil && status.Starttime == id.Start && (status.State != "Z" || status.NumThreads > 1)
}

// AwaitEnd waits for the process to end, and reports whether it did in time.
func (id ID) AwaitEnd(timeout time.Duration) bool {
	for deadline := time.Now().Add(timeout); id.Alive(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Started is when the process began, to about a second.
func (id ID) Started() (time.Time, error) {
	status, err := stat(id.PID)
	if err != nil {
		return time.Time{}, err
	}
	seconds, err := status.StartTime()
	return time.UnixMilli(int64(seconds * 1000)), err
}

// Describe names a process for a message.
func Describe(pid int) string {
	if status, err := stat(pid); err == nil {
		return fmt.Sprintf("pid %d (%s)", pid, status.Comm)
	}
	return fmt.Sprintf("pid %d", pid)
}

// Children lists the living children of a process.
func Children(parent int) (children []ID, err error) {
	all, err := procfs.AllProcs()
	for _, process := range all {
		if status, err := process.Stat(); err == nil && status.PPID == parent && status.State != "Z" { // else it has just ended
			children = append(children, ID{process.PID, status.Starttime})
		}
	}
	return children, err
}

// Title is the command line as a server such as nginx has set it, or "" if the process has ended.
func Title(id ID) string {
	line, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", id.PID))
	if err != nil || !id.Alive() {
		return ""
	}
	return strings.TrimRight(string(line), "\x00 ")
}

// Umask reads a process's file mode mask.
func Umask(pid int) (umask int, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, line, _ := strings.Cut(string(status), "\nUmask:")
	if _, err := fmt.Sscanf(line, "%o", &umask); err != nil {
		return 0, fmt.Errorf("the kernel does not tell the umask of pid %d", pid)
	}
	return umask, nil
}
