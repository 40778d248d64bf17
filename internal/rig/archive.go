package rig

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

var archiveLock sync.Mutex

// archivePath lies beside the binary, where any user can read it.
func archivePath() string { return filepath.Join(filepath.Dir(binary), "light.jsa") }

// archiveOptions shorten each of the hundreds of starts in a test run. A benchmark, and a test
// of oodrel's own class sharing, must do without. Until the file is there, a JVM ignores it.
func (h *Host) archiveOptions(runKeys string) []string {
	if h.inBenchmark() || strings.Contains(runKeys, "class_sharing") {
		return nil
	}
	return []string{"-XX:SharedArchiveFile=" + archivePath()}
}

// AwaitArchive returns an archive of class sharing once the background has made it.
func (h *Host) AwaitArchive() (path string) {
	h.T.Helper()
	var archives []string
	for deadline := time.Now().Add(10 * time.Minute); len(archives) == 0; time.Sleep(250 * time.Millisecond) {
		require.NotContains(h.T, h.OK("logs"), "no archive was made")
		require.True(h.T, time.Now().Before(deadline), "no archive was made in time")
		archives, _ = filepath.Glob(h.AppPath("sharing", "*", "platform.jsa")) // the pattern is well formed
	}
	return archives[0]
}

func (h *Host) inBenchmark() bool {
	_, is := h.T.(*testing.B)
	return is
}

func (h *Host) provideArchive() {
	archiveLock.Lock()
	defer archiveLock.Unlock()
	if _, err := os.Stat(archivePath()); err != nil {
		// Another test process may share the directory, and a JVM must never see half a file.
		partial := archivePath() + "." + filepath.Base(h.Dir)
		fixture.WriteFile(h.T, partial, fixture.ReadFile(h.T, fixture.LightArchive(h.T)))
		require.NoError(h.T, os.Rename(partial, archivePath()))
	}
}
