package rig

import (
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/proc"
)

// Status is the app's status.
func (h *Host) Status() api.AppStatus {
	h.T.Helper()
	return JSON[api.StatusOutput](h, 0, "status", "--app", "finance").Apps[0]
}

// Releases lists the kept releases as "id:state".
func (h *Host) Releases() (releases []string) {
	h.T.Helper()
	for _, release := range JSON[api.ListOutput](h, 0, "list").Releases {
		releases = append(releases, release.ID+":"+string(release.State))
	}
	return releases
}

// History lists every operation.
func (h *Host) History() []api.Operation {
	h.T.Helper()
	return JSON[api.HistoryOutput](h, 0, "history", "--limit", "0").Operations
}

// BizJars lists the business jars as a JVM started from the home directory would find them.
func (h *Host) BizJars() (names []string) {
	entries, err := os.ReadDir(h.Home + "/lib/biz")
	require.NoError(h.T, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// Codes lists the codes of findings.
func Codes(findings []fault.Finding) (codes []string) {
	for _, finding := range findings {
		codes = append(codes, finding.Code)
	}
	return codes
}

// Snapshot describes every file of the state and the home directory, except locks, caches and logs.
func (h *Host) Snapshot() map[string]string {
	files := map[string]string{}
	for _, root := range []string{h.State, h.Home} {
		require.NoError(h.T, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && (entry.Name() == "run" || entry.Name() == "logs" || path == h.State+"/audit"):
				return filepath.SkipDir
			case entry.Type().IsRegular() && entry.Name() != "lock":
				files[path] = digest.Bytes(fixture.ReadFile(h.T, path))
			case entry.Type() == fs.ModeSymlink:
				files[path], err = os.Readlink(path)
			}
			return err
		}))
	}
	return files
}

// JVMs lists the JVMs that run in the home directory.
func (h *Host) JVMs() []proc.ID {
	jvms, err := proc.JVMsIn(h.Home)
	require.NoError(h.T, err)
	return jvms
}

// Keepers lists the keepers of this host.
func (h *Host) Keepers() (keepers []proc.ID) {
	all, err := procfs.AllProcs()
	require.NoError(h.T, err)
	for _, process := range all {
		// A process may end between two looks.
		if line, _ := process.CmdLine(); len(line) == 3 && line[1] == "keeper" && strings.HasPrefix(line[2], h.Dir+"/") {
			if id, err := proc.Identify(process.PID); err == nil && id.Alive() {
				keepers = append(keepers, id)
			}
		}
	}
	return keepers
}

// Kill ends processes of this host with SIGKILL, and waits until they are gone.
func (h *Host) Kill(processes ...proc.ID) {
	for _, process := range processes {
		require.Greater(h.T, process.PID, 1, "a lower pid is init, or names a whole group")
		if process.Alive() {
			_ = syscall.Kill(process.PID, syscall.SIGKILL) // it may have just ended
		}
	}
	for _, process := range processes {
		require.True(h.T, process.AwaitEnd(time.Minute), "pid %d survives SIGKILL", process.PID)
	}
}

func (h *Host) killAll() {
	for _, process := range h.started {
		process.End(syscall.SIGKILL)
	}
	// A JVM that its keeper has just let through is not yet named java, so look until nothing is left.
	for left := h.leftovers(); len(left) > 0; left = h.leftovers() {
		h.Kill(left...)
	}
}

// leftovers lists the keepers, then whatever has the home as its directory, writes to the app's logs or makes its archive.
func (h *Host) leftovers() []proc.ID {
	left := h.Keepers()
	all, err := procfs.AllProcs()
	require.NoError(h.T, err)
	for _, process := range all {
		cwd, _ := process.Cwd()
		output, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/1", process.PID))
		line, _ := process.CmdLine()
		archives := len(line) > 2 && line[1] == "make-archive" && strings.HasPrefix(line[2], h.Dir+"/")
		ours := cwd == h.Home || strings.HasPrefix(output, h.Dir+"/") || archives
		if id, err := proc.Identify(process.PID); err == nil && id.Alive() && ours && !slices.Contains(left, id) {
			left = append(left, id)
		}
	}
	return left
}

// Reboot kills every process of the host, and takes away what holds for one boot only.
func (h *Host) Reboot() {
	h.killAll()
	records, err := filepath.Glob(h.AppPath("run", "jvm-*.json"))
	require.NoError(h.T, err)
	for _, record := range records {
		require.NoError(h.T, os.Rename(record, h.AppPath("run", "jvm-an-earlier-boot.json")))
	}
	require.NoError(h.T, os.RemoveAll(h.State+"/run/digests"))
	h.ageJournal()
}

// ageJournal has the journal name another boot, since the kernel's id cannot be changed.
func (h *Host) ageJournal() {
	boot, err := proc.BootID()
	require.NoError(h.T, err)
	journal, _ := os.ReadFile(h.AppPath("journal")) // there may be none
	aged := string(journal)
	for line := range strings.Lines(aged) {
		if _, record, _ := strings.Cut(line, `"record":`); strings.Contains(record, boot) {
			record = strings.ReplaceAll(strings.TrimSuffix(record, "}\n"), boot, strings.Repeat("0", len(boot)))
			aged = strings.Replace(aged, line, fmt.Sprintf(`{"crc":"%08x","record":%s}`+"\n", crc32.ChecksumIEEE([]byte(record)), record), 1)
		}
	}
	if aged != string(journal) {
		require.NoError(h.T, os.WriteFile(h.AppPath("journal"), []byte(aged), 0))
		require.NoError(h.T, os.WriteFile(h.AppPath("journal.copy"), []byte(aged), 0o600))
	}
}

func (h *Host) shutDown() {
	if h.T.Failed() {
		for _, process := range h.started {
			output := process.Output()
			h.T.Logf("%s:\n%s", process.Args, output[max(0, len(output)-4000):])
		}
	}
	h.killAll()
}

// Resident returns a process's resident memory now, and at its peak, in bytes.
func (h *Host) Resident(pid int) (now, peak uint64) {
	process, err := procfs.NewProc(pid)
	require.NoError(h.T, err)
	status, err := process.NewStatus()
	require.NoError(h.T, err)
	return status.VmRSS, status.VmHWM
}

// BytesRead is how much a process has read so far, from files and sockets alike.
func (h *Host) BytesRead(pid int) int64 {
	process, err := procfs.NewProc(pid)
	require.NoError(h.T, err)
	counters, err := process.IO()
	require.NoError(h.T, err)
	return int64(counters.RChar)
}

// Tool runs a program of the machine, which must succeed.
func (h *Host) Tool(name string, args ...string) {
	h.T.Helper()
	output, err := exec.Command(fixture.Tool(h.T, name), args...).CombinedOutput()
	require.NoError(h.T, err, "%s", output)
}
