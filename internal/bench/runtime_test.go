package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"oodrel/internal/fault"
	"oodrel/internal/fixture"
)

// newPlain has the example started with no runtime, and called healthy at the actuator's first answer.
func newPlain(b *testing.B) *exampleSite {
	s := exampleHost(b)
	s.Edit(s.Config, "run: {", "run: {runtime: false, ")
	s.Edit(s.Config, "health: {", "health: {await_runners: false, ")
	s.OK("reload")
	s.OK("deploy", "v0", "--dir", fixture.Finance(b).Tree)
	return s
}

func (s *exampleSite) rate(length string) float64 {
	output, err := exec.Command(fixture.Tool(s.b, "wrk"), "-t1", "-c32", "-d"+length, "--timeout", "1m", s.way.URL(taxPath)).Output()
	require.NoError(s.b, err)
	require.NotRegexp(s.b, "Non-2xx|Socket errors", string(output))
	value, err := strconv.ParseFloat(string(regexp.MustCompile(`Requests/sec: +(\S+)`).FindSubmatch(output)[1]), 64)
	require.NoError(s.b, err)
	return value
}

// BenchmarkRequests takes several pairs of JVMs, since no two compile the same code alike.
func BenchmarkRequests(b *testing.B) {
	const pairs = 3
	handed, plain := newExample(b, "strategy: bluegreen"), newPlain(b)
	var ours, theirs []float64
	for range pairs {
		for _, s := range []*exampleSite{handed, plain} {
			s.OK("restart")
			s.rate("60s") // until the JVM has compiled
		}
		for range slowRounds {
			ours, theirs = append(ours, handed.rate("2s")), append(theirs, plain.rate("2s"))
		}
	}
	value := median(ours) / median(theirs)
	fmt.Printf("| requests a second after a hand-over | %.0f, %.3f× a plain start (%.0f) | at least 0.97×: %s |\n",
		median(ours), value, median(theirs), verdict(value >= 0.97))
}

func BenchmarkRuntimeStart(b *testing.B) {
	sites := []*exampleSite{newExample(b, "strategy: restart"), newExample(b, "strategy: bluegreen"), newPlain(b)}
	var sides []side
	for _, s := range sites {
		sides = append(sides, func() func() {
			for _, other := range sites {
				other.OK("stop")
			}
			return s.timed("start")
		})
	}
	took := medians(21, sides...)
	ratio("`start` with the runtime, under `restart`", took[0], "without", took[2], 1.03)
	ratio("the same under `bluegreen`", took[1], "without", took[2], 1.03)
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
