package monitor

import (
	"oodrel/loader/runtime"
	"oodrel/release"
)

// CountRequests returns what tells the figures from now on. A JVM that cannot be found or read has had no request.
func (m *Monitor) CountRequests(app string) (since func() release.Figures) {
	read := func() (pid int, counts runtime.Requests) {
		process, _ := m.apps.ByName[app].Runner.Find()
		return process.PID, process.Requests()
	}
	firstPID, first := read()
	return func() release.Figures {
		pid, counts := read()
		if pid == firstPID {
			counts = counts.Since(first)
		}
		return figuresOf(counts)
	}
}
