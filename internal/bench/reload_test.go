package bench

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// invoicePath is served by the tax jar's own controller and service.
const invoicePath = "/finance/tax/invoice?amount=100"

func BenchmarkReload(b *testing.B) {
	const warmUps, rounds = 5, 9
	peer := startKoupleless(rig.New(b))
	s, plain := newExample(b, "strategy: reload"), exampleHost(b)
	require.Contains(b, s.Get(invoicePath).Body, s.answers[0])
	rest := func() { awaitIdle(b, s.Status().PID, peer.jvm.Process.Pid) }

	var reloads, replacements, starts []time.Duration
	for range warmUps + rounds {
		rest()
		reloads = append(reloads, s.toFirstAnswer(invoicePath))
		rest()
		replacements = append(replacements, peer.toFirstAnswer())
		rest()
		starts = append(starts, plain.timePlainStart())
	}

	const work = "`reload`, from `deploy` to the first new answer"
	reload, replacement := median(reloads[warmUps:]), median(replacements[warmUps:])
	start := median(starts[warmUps:])
	ratio(work, reload, "a plain start", start, 0.1)
	ratio(work, reload, "Koupleless", replacement, 1)
	ratio("the same, against the aim", reload, "Koupleless", replacement, 0.5)
	ratio("a JVM's first `reload`", reloads[0], "a plain start", start, 0)
	ratio("a JVM's first `reload`", reloads[0], "Koupleless's first", replacements[0], 0)
	b.Log("\nreloads", reloads, "\nKoupleless", replacements, "\nstarts", starts)
}

// awaitIdle lets the JVMs finish compiling and collecting, so that no side pays for another's turn.
func awaitIdle(b *testing.B, pids ...int) {
	const window, idleShare = 200 * time.Millisecond, 0.1
	syscall.Sync()
	fixture.Eventually(b, "the JVMs are idle", func() bool {
		before := processorSeconds(b, pids)
		time.Sleep(window)
		return processorSeconds(b, pids)-before < idleShare*window.Seconds()
	})
}

func processorSeconds(b *testing.B, pids []int) (seconds float64) {
	for _, pid := range pids {
		process, err := procfs.NewProc(pid)
		require.NoError(b, err)
		stat, err := process.Stat()
		require.NoError(b, err)
		seconds += stat.CPUTime()
	}
	return seconds
}

func BenchmarkManyReloads(b *testing.B) {
	const early, reloads = 10, 200
	fixture.Tool(b, "wrk")
	fixture.Tool(b, "jcmd")
	properties := []string{payoutEverySecond, "spring.security.user.name=" + visitorName, "spring.security.user.password=" + visitorPassword}
	s, plain := exampleHost(b, "strategy: reload"), exampleHost(b)
	fixture.WriteFile(b, s.Home+"/application.properties", []byte(strings.Join(properties, "\n")))
	s.OK("deploy", "v0", "--dir", fixture.Finance(b).Tree)
	defer s.OK("stop") // only a clean exit removes the socket that jcmd attaches by
	plain.plainStart(properties...)

	// The plain JVM gets the same requests, so that its compiler has seen as much.
	load, plainLoad := s.startVisits(), plain.startVisits()
	replaced := s.reloadTimes(early)
	earlyHeap, earlyMetaspace := s.liveMemory()
	replaced += s.reloadTimes(reloads - early)
	heap, metaspace := s.liveMemory()
	visits := load.end()
	require.Empty(b, plainLoad.end().failures, "the load fails even without reloads")

	work := fmt.Sprintf("%d reloads under load", reloads)
	s.reportVisits(work, visits)
	none(work+": JVMs replaced", replaced, reloads)
	growth(fmt.Sprintf("live heap after %d reloads", reloads), heap, earlyHeap, early)
	growth(fmt.Sprintf("metaspace after %d reloads", reloads), metaspace, earlyMetaspace, early)
	ours, theirs := warmRates(s, plain)
	rateAtLeast(fmt.Sprintf("requests a second after %d reloads", reloads), median(ours), median(theirs), 0.95)
}

// reloadTimes counts the deploys that fell back to a new JVM, which would hide a leak.
func (s *exampleSite) reloadTimes(count int) (replaced int) {
	for range count {
		before := s.JVMs()
		s.toFirstAnswer(invoicePath)
		if !slices.Equal(before, s.JVMs()) {
			replaced++
		}
	}
	return replaced
}

func (s *exampleSite) reportVisits(work string, visits tally) {
	booked, ticks := s.Bookings(), s.Logged("job payout ")
	require.NotEmpty(s.b, ticks)
	require.GreaterOrEqual(s.b, len(booked)-repeats(booked), visits.booked, "the log lacks bookings that were answered")
	none(work+": failed requests", len(visits.failures), visits.requests)
	none(work+": duplicated POSTs", repeats(booked), visits.booked)
	none(work+": sessions lost", visits.lostSessions, busySessions+idleSessions)
	none(work+": ticks of a job run twice", repeats(ticks), len(ticks))
	if len(visits.failures) > 0 {
		s.b.Log("the first failures:", visits.failures[:min(len(visits.failures), 5)])
	}
}

func none(work string, count, of int) {
	row(work, fmt.Sprintf("%d of %d", count, of), "0", false, count == 0)
}

func growth(work string, bytes, earlyBytes float64, early int) {
	value := bytes / earlyBytes
	measured := fmt.Sprintf("%.1f MB, %.3f× that after %d (%.1f MB)", bytes/1e6, value, early, earlyBytes/1e6)
	row(work, measured, "1.25×", false, value <= 1.25)
}

// liveMemory is in bytes. What soft references still hold counts, as it does for a user.
func (s *exampleSite) liveMemory() (heap, metaspace float64) {
	// What one collection hands to cleaners, only the next can free. The histogram makes a third.
	s.jcmd("GC.run")
	s.jcmd("GC.run")
	heap = s.figure(`(?m)^Total +\d+ +(\d+)`, s.jcmd("GC.class_histogram"))
	metaspace = s.figure(`Both:.* (\d+) bytes[^,\n]* used`, s.jcmd("VM.metaspace", "scale=1"))
	return heap, metaspace
}

func (s *exampleSite) jcmd(args ...string) string {
	command := exec.Command("jcmd", append([]string{strconv.Itoa(s.Status().PID)}, args...)...)
	command.Dir = s.Dir
	if os.Geteuid() == 0 {
		owner := rig.Nobody(s.b)
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(owner.UID), Gid: uint32(owner.GID)}}
	}
	output, err := command.CombinedOutput()
	require.NoError(s.b, err, "%s\n%s", command, output)
	return string(output)
}

// figure is the number that the pattern's group matches in a tool's output.
func (s *exampleSite) figure(pattern, output string) float64 {
	match := regexp.MustCompile(pattern).FindStringSubmatch(output)
	require.NotNil(s.b, match, "no %s in:\n%s", pattern, output)
	value, err := strconv.ParseFloat(match[1], 64)
	require.NoError(s.b, err)
	return value
}
