package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

const (
	limitMemory    = "memory"
	limitProcesses = "processes"
	// spareTasks lets the count pass the limit, so that the watchdog sees it; pid 1 needs some too.
	spareTasks = 24
)

// meter enforces the limits: each by a cgroup if one can be made, else by counting.
type meter struct {
	limits        Limits
	memory, pids  *cgroup
	proc, scratch *os.File // the box's own /proc and /tmp
}

func (m *meter) prepare(p *plan, pid int) {
	name := cgroupName()
	if m.limits.Memory > 0 {
		m.memory = newCgroup("memory", name, m.limits.Memory, p, pid)
		p.Watched = m.memory == nil
	}
	if m.limits.Processes > 0 {
		m.pids = newCgroup("pids", name, int64(m.limits.Processes), p, pid)
		if m.pids == nil {
			p.Tasks = uint64(m.limits.Processes + spareTasks + foreignTasks())
		}
	}
}

// foreignTasks bounds what else counts against RLIMIT_NPROC: before Linux 5.14, all of the user's.
func foreignTasks() int {
	var name unix.Utsname
	var major, minor int
	_ = unix.Uname(&name)
	_, _ = fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &major, &minor)
	if major > 5 || major == 5 && minor >= 14 {
		return 0
	}
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info)
	return int(info.Procs)
}

// exceeded names the limit that the box has run into, if any.
func (m *meter) exceeded() string {
	switch {
	case m.memory.hit():
		return limitMemory
	case m.pids.hit():
		return limitProcesses
	}
	limit := m.counted()
	if limit == limitMemory {
		// Between vfork and exec, a child shows all of its parent's memory as its own.
		time.Sleep(10 * time.Millisecond)
		return m.counted()
	}
	return limit
}

func (m *meter) counted() string {
	watchMemory, watchTasks := m.limits.Memory > 0 && m.memory == nil, m.limits.Processes > 0 && m.pids == nil
	if !watchMemory && !watchTasks {
		return ""
	}
	var memory, tasks int64
	for _, pid := range namesIn(m.proc, ".") {
		if pid == "1" || pid[0] > '9' {
			continue
		}
		status := readIn(m.proc, pid+"/status")
		threads := number(status, "Threads:")
		if threads > 1 && !bytes.Contains(status, []byte("\nRssAnon:")) {
			// The first thread has left, and only the others still show the memory.
			if others := namesIn(m.proc, pid+"/task"); len(others) > 0 {
				status = readIn(m.proc, pid+"/task/"+others[len(others)-1]+"/status")
			}
		}
		tasks += threads
		for _, kind := range []string{"RssAnon:", "RssShmem:", "VmSwap:", "VmPTE:"} {
			memory += number(status, kind) << 10
		}
	}
	var scratch unix.Statfs_t
	if unix.Fstatfs(int(m.scratch.Fd()), &scratch) == nil {
		memory += int64(scratch.Blocks-scratch.Bfree) * scratch.Bsize
	}
	switch {
	case watchTasks && tasks > int64(m.limits.Processes):
		return limitProcesses
	case watchMemory && memory > m.limits.Memory:
		return limitMemory
	}
	return ""
}

func (m *meter) close() {
	m.proc.Close()
	m.scratch.Close()
	m.memory.remove()
	m.pids.remove()
}

// number returns what follows the key at the start of a line, or 0.
func number(text []byte, key string) int64 {
	for line := range bytes.Lines(text) {
		if rest, ok := bytes.CutPrefix(line, []byte(key)); ok {
			digits, _, _ := bytes.Cut(bytes.TrimSpace(rest), []byte(" "))
			n, _ := strconv.ParseInt(string(digits), 10, 64)
			return n
		}
	}
	return 0
}
