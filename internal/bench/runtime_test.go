package bench

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
	"oodrel/release"
)

// plainStart runs the example with `java -jar`, and returns at the actuator's first answer.
func (s *exampleSite) plainStart() *rig.Process {
	command := exec.Command("java", "-Xmx256m", "-XX:-UsePerfData", "-Dloader.path=lib/,lib/domain,lib/biz", fmt.Sprint("-Dserver.port=", s.Port), "-jar", "app.jar")
	command.Dir = fixture.Finance(s.b).Tree
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // as under the keeper, since the kernel shares the cores out by session
	jvm := s.Spawn(command)
	for s.Get("/actuator/health").Status != http.StatusOK {
		require.False(s.b, jvm.Ended(), jvm.Output())
		time.Sleep(20 * time.Millisecond)
	}
	return jvm
}

func (s *exampleSite) rate(connections, length string) float64 {
	output, err := exec.Command(fixture.Tool(s.b, "wrk"), "-t1", "-c"+connections, "-d"+length, "--timeout", "1m", s.way.URL(taxPath)).Output()
	require.NoError(s.b, err)
	require.NotRegexp(s.b, "Non-2xx|Socket errors", string(output))
	value, err := strconv.ParseFloat(string(regexp.MustCompile(`Requests/sec: +(\S+)`).FindSubmatch(output)[1]), 64)
	require.NoError(s.b, err)
	return value
}

// BenchmarkRequests takes several pairs of JVMs, since no two compile the same code alike.
func BenchmarkRequests(b *testing.B) {
	const pairs = 3
	handed, plain := newExample(b, "strategy: bluegreen"), exampleHost(b)
	var ours, theirs []float64
	for range pairs {
		handed.OK("restart")
		jvm := plain.plainStart()
		// One connection leaves the compiler a core. Under full load it would take many minutes.
		for range 3 {
			for _, s := range []*exampleSite{handed, plain} {
				s.rate("1", "15s")
				s.rate("32", "3s")
				s.Get("/actuator/health") // as the daemon asks only one of them, and a new path undoes compiled code
			}
		}
		for range slowRounds {
			ours, theirs = append(ours, handed.rate("32", "2s")), append(theirs, plain.rate("32", "2s"))
		}
		b.Log(ours[len(ours)-slowRounds:], theirs[len(theirs)-slowRounds:])
		jvm.End(syscall.SIGTERM)
	}
	value := median(ours) / median(theirs)
	fmt.Printf("| requests a second after a hand-over | %.0f, %.3f× a plain start (%.0f) | at least 0.97×: %s |\n",
		median(ours), value, median(theirs), verdict(value >= 0.97))
}

// BenchmarkRuntimeStart counts from the JVM's launch to its first healthy answer, so the runtime is charged with oodrel's probes too.
func BenchmarkRuntimeStart(b *testing.B) {
	s := newExample(b, "strategy: bluegreen")
	s.OK("stop")
	var ours, theirs []time.Duration
	for range 21 {
		steps := rig.JSON[api.Operation](s.Host, 0, "start").Steps
		waited := steps[slices.IndexFunc(steps, func(step release.Step) bool { return step.Name == "wait for health" })]
		ours = append(ours, time.Duration(waited.Seconds*float64(time.Second)))
		s.OK("stop")

		began := time.Now()
		jvm := s.plainStart()
		theirs = append(theirs, time.Since(began))
		jvm.End(syscall.SIGTERM)
	}
	ratio("a start with the runtime, under `bluegreen`", median(ours), "`java -jar`", median(theirs), 1.03)
}

func BenchmarkStandby(b *testing.B) {
	s := newExample(b, "strategy: bluegreen", "bluegreen: {standby: 1h}")
	took := medians(slowRounds, func() func() { s.toFirstAnswer(); return s.timed("rollback") })[0]
	row("`rollback` to a standby JVM", millis(took), "100 ms", false, took < 100*time.Millisecond)
}

// BenchmarkFailedStart counts from the moment at which the JVM first logs the cause.
func BenchmarkFailedStart(b *testing.B) {
	s := newExample(b, "strategy: bluegreen")
	var times []time.Duration
	for round := range slowRounds {
		id := fmt.Sprint("broken", round)
		deploy := s.Start("deploy", id, "--biz", s.nextBuild(fixture.Finance(b).TaxBroken))
		for log := []byte{}; !bytes.Contains(log, []byte("Exception encountered during context initialization")); time.Sleep(2 * time.Millisecond) {
			require.False(b, deploy.Ended(), deploy.Output())
			log, _ = os.ReadFile(s.AppPath("logs", id+".log")) // it appears with the JVM
		}
		failed := time.Now()
		require.Equal(b, int(fault.RolledBack), deploy.Wait().Code, deploy.Output())
		times = append(times, time.Since(failed))
	}
	row("from a failed start to the command's exit", millis(median(times)), "1 s", false, median(times) < time.Second)
}
