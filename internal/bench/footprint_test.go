package bench

import (
	"archive/zip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func BenchmarkBytesAndDisk(b *testing.B) {
	tree := bulkyTree(b, 1)
	s := siteWith(b, tree)
	jar := fixture.ReadFile(b, s.nextJar())
	fixture.WriteFile(b, tree+"/lib/biz/tax.jar", jar)
	url, sent := s.CountingRelay()
	s.OK("deploy", "--dir", tree, "--host", url, "--token-file", s.TokenFile("ci"))
	bytesAtMost("bytes sent by `--host --dir`, one jar changed", sent.Load(), int64(len(jar))+100_000)

	const releases = 20
	before := diskUsage(b, s.State)
	for range releases {
		s.deploy()()
	}
	bytesAtMost("disk for each further release", (diskUsage(b, s.State)-before)/releases, 2*int64(len(jar))+200_000)
}

func diskUsage(b *testing.B, dir string) int64 {
	output, err := exec.Command("du", "-s", "--block-size=1", dir).Output()
	require.NoError(b, err)
	used, err := strconv.ParseInt(strings.Fields(string(output))[0], 10, 64)
	require.NoError(b, err)
	return used
}

func BenchmarkMemory(b *testing.B) {
	s := siteWith(b, bulkyTree(b, 1))
	time.Sleep(10 * time.Second) // being idle is what is measured
	idle, _ := s.Resident(s.daemon.Process.Pid)
	bytesAtMost("idle daemon, resident", int64(idle), 30_000_000)

	file, err := os.Create(s.Dir + "/huge-1.jar")
	require.NoError(b, err)
	archive := zip.NewWriter(file)
	entry, err := archive.CreateHeader(&zip.FileHeader{Name: "noise.bin"})
	require.NoError(b, err)
	_, err = io.CopyN(entry, rand.NewChaCha8([32]byte{}), 1<<30)
	require.NoError(b, err)
	require.NoError(b, archive.Close())
	require.NoError(b, file.Close())
	s.OK(s.Remote("ci", "prepare", "huge", "--platform", file.Name())...)
	_, peak := s.Resident(s.daemon.Process.Pid)
	bytesAtMost("daemon's peak, with a 1 GiB upload", int64(peak), 64_000_000)
}

// BenchmarkIdleApps has the core itself for its peer.
func BenchmarkIdleApps(b *testing.B) {
	const apps, span = 30, time.Minute
	h := rig.New(b)
	for i := range apps - 1 {
		home := fmt.Sprint(h.Dir, "/home", i)
		require.NoError(b, os.Mkdir(home, 0o755))
		h.Edit(h.Config, "apps:\n", fmt.Sprintf("apps:\n  app%d: {home: %s, run: {%sport: %d}}\n", i, home, rig.UserKey(), fixture.FreePort(b)))
	}
	for range 200 { // as many as a small server has
		h.Spawn(exec.Command("sleep", "600"))
	}
	daemon, err := procfs.NewProc(h.Serve().Process.Pid)
	require.NoError(b, err)
	used := func() float64 {
		stat, err := daemon.Stat()
		require.NoError(b, err)
		return stat.CPUTime()
	}
	time.Sleep(5 * time.Second)
	before := used()
	time.Sleep(span) // being idle is what is measured
	share := (used() - before) / span.Seconds()
	row("idle daemon, 30 apps with no JVM, among 200 processes", fmt.Sprintf("%.1f%% of a core", 100*share), "2%", false, share <= 0.02)
}
