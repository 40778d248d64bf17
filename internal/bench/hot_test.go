package bench

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

const (
	taxPath           = "/finance/tax?amount=100"
	payoutEverySecond = "expenses.payout.cron=* * * * * *"
)

// exampleOptions are those of every JVM that runs the example, ours or a peer's.
var exampleOptions = []string{"-Xmx256m", "-XX:-UsePerfData"}

// exampleSite runs the example, and changes its tax back and forth.
type exampleSite struct {
	*site
	jars, answers [2]string
	way           rig.Way
}

func newExample(b *testing.B, appLines ...string) *exampleSite {
	s := exampleHost(b, appLines...)
	s.OK("deploy", "v0", "--dir", fixture.Finance(b).Tree)
	return s
}

// exampleHost has a daemon, and no release yet.
func exampleHost(b *testing.B, appLines ...string) *exampleSite {
	build := fixture.Finance(b)
	s := &exampleSite{site: &site{Host: rig.New(b), b: b}, jars: [2]string{build.Tree + "/lib/biz/tax-1.0.0.jar", build.TaxChanged}, answers: [2]string{"19.00", "21.00"}}
	run := fmt.Sprintf("run: {port: %d, %sjava_options: [%s]}", s.Port, rig.UserKey(), strings.Join(exampleOptions, ", "))
	s.Configure(append(appLines, run, "keep: 300", "log: {max_size: 1GB}", "health: {timeout: 5m}")...)
	s.daemon = s.Serve()
	s.way.Port = s.Port
	return s
}

// next returns a jar that nobody has seen, and what it answers.
func (s *exampleSite) next() (jar, answer string) {
	turn := (s.versions + 1) % 2
	return s.nextBuild(s.jars[turn]), s.answers[turn]
}

// toFirstAnswer times a deploy up to the first new answer.
func (s *exampleSite) toFirstAnswer(path string) time.Duration {
	jar, answer := s.next()
	began := time.Now()
	deploy := s.Start("deploy", "--biz", jar)
	for {
		ended := deploy.Ended()
		got := s.way.Ask("GET " + path)
		if strings.Contains(got.Body, answer) {
			break
		}
		require.False(s.b, ended, "%v after:\n%s", got, deploy.Output())
		time.Sleep(5 * time.Millisecond)
	}
	took := time.Since(began)
	require.Zero(s.b, deploy.Wait().Code, deploy.Output())
	return took
}

// mixedLoad alternates GET and POST. Each POST has a reference of its own, which the example logs.
const mixedLoad = `
local sent = 0
function delay() return 5 end
function request()
  sent = sent + 1
  if sent % 2 == 0 then return wrk.format("GET") end
  return wrk.format("POST", wrk.path .. "&reference=r" .. sent, nil, "")
end
function done(summary)
  local e = summary.errors
  print("answered " .. summary.requests .. " failed " .. e.connect + e.read + e.write + e.status + e.timeout)
end`

func BenchmarkCutOvers(b *testing.B) {
	const count = 50
	for _, tls := range []bool{false, true} {
		b.Run(fmt.Sprintf("bluegreen,tls=%t", tls), func(b *testing.B) {
			s, properties := exampleHost(b, "strategy: bluegreen"), []string{payoutEverySecond}
			if tls {
				properties = append(properties, s.way.ServeTLS(s.Host)...)
			}
			fixture.WriteFile(b, s.Home+"/application.properties", []byte(strings.Join(properties, "\n")))
			s.Edit(s.Config, "java_options: [", "java_options: [-XX:TieredStopAtLevel=1, ") // two JVMs that optimise would triple its length
			s.OK("reload")
			s.OK("deploy", "v0", "--dir", fixture.Finance(b).Tree)
			s.cutOvers(fmt.Sprintf("%d `bluegreen` cut-overs, TLS %t", count, tls), count)
		})
	}
}

func (s *exampleSite) cutOvers(work string, count int) {
	script := s.File("load.lua", []byte(mixedLoad))
	load := s.Spawn(exec.Command(fixture.Tool(s.b, "wrk"), "-t1", "-c8", "-d60m", "--timeout", "1m", "-s", script, s.way.URL(taxPath)))
	for range count {
		s.toFirstAnswer(taxPath)
		s.daemon.End(syscall.SIGTERM)
		s.daemon = s.Serve()
	}
	require.False(s.b, load.Ended(), load.Output())
	counts := regexp.MustCompile(`answered (\d+) failed (\d+)`).FindStringSubmatch(load.End(syscall.SIGINT).Stdout)
	require.NotNil(s.b, counts, load.Output())
	booked, ticks := s.Bookings(), s.Logged("job payout ")
	require.NotEmpty(s.b, booked)
	measured := fmt.Sprintf("%s requests: %s failed, %d duplicated; %d ticks, %d twice", counts[1], counts[2], repeats(booked), len(ticks), repeats(ticks))
	row(work, measured, "0", false, counts[2] == "0" && repeats(booked)+repeats(ticks) == 0)
}

func repeats(sorted []string) int { return len(sorted) - len(slices.Compact(slices.Clone(sorted))) }

func BenchmarkOwnTime(b *testing.B) {
	restarting := newExample(b, "strategy: restart")
	restarting.ownTime("restart")
	restarting.OK("stop")
	newExample(b, "strategy: bluegreen").ownTime("bluegreen")
}

// ownTime is the whole command less its waits for the JVM. It is charged the longest that a probe can come late.
func (s *exampleSite) ownTime(strategy string) {
	const probeInterval = 20 * time.Millisecond
	var ours, theirs []time.Duration
	for range slowRounds {
		jar, _ := s.next()
		began, jvm := time.Now(), -probeInterval
		operation := rig.JSON[api.Operation](s.Host, 0, "deploy", "--biz", jar)
		whole := time.Since(began)
		for _, step := range operation.Steps {
			if slices.Contains([]string{"stop", "wait for health", "move the background work", "drain and stop the other JVM"}, step.Name) {
				jvm += time.Duration(step.Seconds * float64(time.Second))
			}
		}
		ours, theirs = append(ours, whole-jvm), append(theirs, jvm)
	}
	ratio("`"+strategy+"`, oodrel's own time", median(ours), "the JVM's start and stop", median(theirs), 0.05)
}
