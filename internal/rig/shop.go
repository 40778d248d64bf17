package rig

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

// Shop is a host for the Spring Boot application of that name.
type Shop struct {
	*Host
	App fixture.Shop
	// Java is run.java, unless it is "".
	Java string
	// RunKeys are more keys of `run`, each followed by a comma.
	RunKeys string
	// Way is how its clients connect.
	Way Way
}

// NewShop returns a host on which nothing is deployed yet.
func NewShop(t testing.TB, boot string, parts ...fixture.Part) *Shop {
	h := New(t)
	return &Shop{Host: h, App: fixture.Shop{Boot: boot, Parts: parts}, Way: Way{Port: h.Port}}
}

// Set writes the application's own properties, which oodrel does not read.
func (s *Shop) Set(properties ...string) {
	always := []string{"spring.main.banner-mode=off", "server.shutdown=graceful", "spring.task.scheduling.pool.size=3"}
	fixture.WriteFile(s.T, s.Home+"/application.properties", []byte(strings.Join(append(always, properties...), "\n")+"\n"))
}

// ServeTLS returns the properties for TLS and HTTP/2, and has the clients trust that.
func (s *Shop) ServeTLS() (properties []string) { return s.Way.ServeTLS(s.Host) }

// Use writes the configuration: the app's lines, and `run`.
func (s *Shop) Use(appLines ...string) {
	run := fmt.Sprintf(`run: {port: %d, %sjava: %q, %sjava_options: [-XX:TieredStopAtLevel=1, -XX:+UseSerialGC, -Xmx256m, "-Djava.io.tmpdir=%s"]}`,
		s.Port, UserKey(), cmp.Or(s.Java, "java"), s.RunKeys, s.Home)
	if s.As != nil {
		run = strings.Replace(run, UserKey(), "", 1)
	}
	if !slices.ContainsFunc(appLines, func(line string) bool { return strings.HasPrefix(line, "health:") }) {
		appLines = append(appLines, "health: {timeout: 3m}")
	}
	s.Configure(append(appLines, run)...)
}

// Tree writes the application, with tax 1.0.
func (s *Shop) Tree(behaviours ...string) string {
	s.App.Tree(s.T, s.Dir+"/tree", behaviours...)
	return s.Dir + "/tree"
}

// Tax writes a business jar.
func (s *Shop) Tax(version string, behaviours ...string) string {
	return s.File("tax-"+version+".jar", s.App.Jar(s.T, version, behaviours...))
}

// Serves requires that a new client gets that version.
func (s *Shop) Serves(version string) {
	s.T.Helper()
	require.Equal(s.T, Answer{200, version}, s.Way.Ask("GET /biz/tax"))
}

// Tick is one run of a job.
type Tick struct{ When, PID int64 }

// Ticks lists the runs of a job, in order.
func (s *Shop) Ticks(job string) (ticks []Tick) {
	for _, line := range s.Logged("tick " + job + " ") {
		var tick Tick
		_, err := fmt.Sscan(line, &tick.When, &tick.PID)
		require.NoError(s.T, err, line)
		ticks = append(ticks, tick)
	}
	return ticks
}

// AwaitTick waits until the job's last run is by that JVM.
func (s *Shop) AwaitTick(job string, pid int) {
	s.T.Helper()
	fixture.Eventually(s.T, fmt.Sprintf("pid %d runs the job %s", pid, job), func() bool {
		ticks := s.Ticks(job)
		return len(ticks) > 0 && ticks[len(ticks)-1].PID == int64(pid)
	})
}

// Workers lists the JVMs that have run the job, in their turns.
func (s *Shop) Workers(job string) (pids []int) {
	for _, tick := range s.Ticks(job) {
		pids = append(pids, int(tick.PID))
	}
	return slices.Compact(pids)
}

// TickedOnce requires that no two JVMs ran the job for the same moment.
func (s *Shop) TickedOnce(job string) {
	s.T.Helper()
	ticks := s.Ticks(job)
	require.NotEmpty(s.T, ticks, job)
	for i, tick := range ticks[1:] {
		assert.False(s.T, tick.When == ticks[i].When && tick.PID != ticks[i].PID, "%s ran twice at %d", job, tick.When)
	}
}
