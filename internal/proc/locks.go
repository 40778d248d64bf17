package proc

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// LockedFiles lists the files on which a process holds an exclusive lock, as far as they can be seen.
func LockedFiles(pid int) (paths []string) {
	// Most processes have none, which this tells without a look at each descriptor.
	table, _ := os.ReadFile("/proc/locks")
	if !strings.Contains(string(table), fmt.Sprintf(" WRITE %d ", pid)) {
		return nil
	}
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	for _, entry := range entries {
		path, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%s", pid, entry.Name()))
		if !strings.HasPrefix(path, "/") {
			continue
		}
		if info, _ := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%s", pid, entry.Name())); strings.Contains(string(info), " WRITE ") {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
