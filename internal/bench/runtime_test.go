package bench

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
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
func (s *exampleSite) plainStart(properties ...string) *rig.Process {
	args := slices.Concat(exampleOptions, []string{"-Dloader.path=lib/,lib/domain,lib/biz", fmt.Sprint("-Dserver.port=", s.Port)})
	for _, property := range properties {
		args = append(args, "-D"+property)
	}
	return s.startJava(fixture.Finance(s.b).Tree, append(args, "-jar", "app.jar"))
}

func (s *exampleSite) startJava(dir string, args []string) *rig.Process {
	command := exec.Command("java", args...)
	command.Dir = dir
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // as under the keeper, since the kernel shares the cores out by session
	jvm := s.Spawn(command)
	for s.Get("/actuator/health").Status != http.StatusOK {
		require.False(s.b, jvm.Ended(), jvm.Output())
		time.Sleep(20 * time.Millisecond)
	}
	return jvm
}

func (s *exampleSite) timePlainStart() time.Duration {
	began := time.Now()
	jvm := s.plainStart()
	took := time.Since(began)
	jvm.End(syscall.SIGTERM)
	return took
}

func (s *exampleSite) rate(connections, length string) float64 {
	output, err := exec.Command(fixture.Tool(s.b, "wrk"), "-t1", "-c"+connections, "-d"+length, "--timeout", "1m", s.way.URL(taxPath)).Output()
	require.NoError(s.b, err)
	require.NotRegexp(s.b, "Non-2xx|Socket errors", string(output))
	return s.figure(`Requests/sec: +(\S+)`, string(output))
}

// warmRates warms two JVMs alike, and then takes their requests a second in turns.
func warmRates(managed, plain *exampleSite) (ours, theirs []float64) {
	// One connection leaves the compiler a core. Under full load it would take many minutes.
	for range 3 {
		for _, s := range []*exampleSite{managed, plain} {
			s.rate("1", "15s")
			s.rate("32", "3s")
			s.Get("/actuator/health") // as the daemon asks only one of them, and a new path undoes compiled code
		}
	}
	for range slowRounds {
		ours = append(ours, managed.rate("32", "2s"))
		theirs = append(theirs, plain.rate("32", "2s"))
	}
	managed.b.Log(ours, theirs)
	return ours, theirs
}

func rateAtLeast(work string, ours, theirs, atLeast float64) {
	value := ours / theirs
	fmt.Printf("| %s | %.0f, %.3f× a plain start (%.0f) | at least %g×: %s |\n", work, ours, value, theirs, atLeast, verdict(value >= atLeast))
}

// BenchmarkRequests takes several pairs of JVMs, since no two compile the same code alike.
func BenchmarkRequests(b *testing.B) {
	const pairs = 3
	handed, plain := newExample(b, "strategy: bluegreen"), exampleHost(b)
	var ours, theirs []float64
	for range pairs {
		handed.OK("restart")
		jvm := plain.plainStart()
		handedRates, plainRates := warmRates(handed, plain)
		ours, theirs = append(ours, handedRates...), append(theirs, plainRates...)
		jvm.End(syscall.SIGTERM)
	}
	rateAtLeast("requests a second after a hand-over", median(ours), median(theirs), 0.97)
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
		theirs = append(theirs, s.timePlainStart())
	}
	ratio("a start with the runtime, under `bluegreen`", median(ours), "`java -jar`", median(theirs), 1.03)
}

func BenchmarkStandby(b *testing.B) {
	s := newExample(b, "strategy: bluegreen", "bluegreen: {standby: 1h}")
	took := medians(slowRounds, func() func() { s.toFirstAnswer(taxPath); return s.timed("rollback") })[0]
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
