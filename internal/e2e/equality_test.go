package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

const releasesPerSequence = 3

// A subject is an application whose releases are compared.
type subject struct {
	family func(testing.TB) fixture.Family
	// script makes the same requests of every release, and returns a visitor who is logged in.
	script func(*rig.Visit, fixture.Mix) *rig.Visitor
	// sessionRequest has an answer whose body depends on the session, and not on the release.
	sessionRequest string
	properties     []string
	// override has the flags without which the gate refuses the first release.
	override []string
}

func (s subject) javaOptions(tempDir string) []string {
	return append([]string{
		"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx384m", "-Djava.io.tmpdir=" + tempDir,
		// The two JVMs have different environments.
		"-Dfile.encoding=UTF-8", "-Duser.language=en", "-Duser.country=US", "-Duser.timezone=UTC",
		"-Dserver.address=127.0.0.1",
	}, s.properties...)
}

// TestEqualityWithAColdStart takes one JVM through random releases, and compares each with a start that knows no oodrel.
func TestEqualityWithAColdStart(t *testing.T) {
	t.Parallel()
	subjects := map[string]subject{"finance": financeSubject, "library": librarySubject}
	sequences := int(numberFromEnv(t, "OODREL_RELOAD_SEQUENCES", 4))
	seed := numberFromEnv(t, "OODREL_RELOAD_SEED", 29) // whose short run has every variant and every command
	each := (sequences + len(subjects) - 1) / len(subjects)
	for name, app := range subjects {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			t.Logf("OODREL_RELOAD_SEED=%d OODREL_RELOAD_SEQUENCES=%d", seed, sequences)
			c := &comparison{subject: app, t: t, host: rig.New(t), releases: app.family(t), cold: map[string][]*rig.Exchange{}}
			c.run(planMoves(c.releases, seed, each*releasesPerSequence))
		})
	}
}

type comparison struct {
	subject
	t        *testing.T
	host     *rig.Host
	releases fixture.Family
	// cold holds the transcript of each mix.
	cold map[string][]*rig.Exchange
}

func (c *comparison) run(moves []move) {
	first := c.releases.Mixes[0]
	c.learn(first)
	for _, move := range moves {
		c.learn(move.mix)
	}

	c.deploy(first)
	pid := c.host.Status().PID
	regular := c.compare(first)
	for i, move := range moves {
		c.t.Logf("sequence %d: %s", i/releasesPerSequence+1, move)
		session := regular.Peek(c.sessionRequest)
		require.NotEmpty(c.t, session.Body(), "the visitor is logged in")
		operation := rig.JSON[api.Operation](c.host, 0, move.args...)
		// A fall-back is a cold start, and would be equal for nothing.
		require.NotContains(c.t, rig.Codes(operation.Findings), "other_strategy", "%v", operation.Findings)
		require.Equal(c.t, pid, c.host.Status().PID, "the JVM stays")
		require.Equal(c.t, session.Body(), regular.Peek(c.sessionRequest).Body(), "the session stays")
		regular = c.compare(move.mix)
	}
}

// learn records how a cold JVM answers, once for each mix.
func (c *comparison) learn(mix fixture.Mix) {
	if c.cold[mix.String()] != nil {
		return
	}
	visit := &rig.Visit{T: c.t, Port: fixture.FreePort(c.t)}
	stop := c.startCold(mix, visit.Port)
	defer stop()
	c.script(visit, mix)
	visit.Check("a cold start of " + mix.String())
	for other, transcript := range c.cold {
		alike := slices.EqualFunc(transcript, visit.Transcript, func(a, b *rig.Exchange) bool { return a.Text == b.Text })
		require.False(c.t, alike, "the script cannot tell %s from %s", mix, other)
	}
	c.cold[mix.String()] = visit.Transcript
}

func (c *comparison) startCold(mix fixture.Mix, port int) (stop func()) {
	dir := c.t.TempDir()
	c.releases.Tree(c.t, dir, mix)
	launch := []string{fmt.Sprint("-Dserver.port=", port), "-Dloader.path=lib/,lib/domain,lib/biz", "-jar", "app.jar"}
	command := exec.Command(fixture.Tool(c.t, "java"), append(c.javaOptions(dir), launch...)...)
	command.Dir = dir
	jvm := c.host.Spawn(command)
	fixture.Eventually(c.t, "a cold start of "+mix.String(), func() bool {
		require.False(c.t, jvm.Ended(), jvm.Output())
		return strings.Contains(jvm.Output(), "(process running for")
	})
	return func() {
		jvm.End(syscall.SIGKILL)
		assert.NoError(c.t, os.RemoveAll(dir))
	}
}

func (c *comparison) deploy(mix fixture.Mix) {
	h := c.host
	options := `"` + strings.Join(c.javaOptions(h.Home), `", "`) + `"`
	run := fmt.Sprintf("run: {port: %d, %sjava_options: [%s]}", h.Port, rig.UserKey(), options)
	// A leak shows as a fall-back within the short run too. Some releases hide a file on purpose.
	h.Configure(run, reload, "reload: {max_leaked: 5}", "gate: {rules: {resources: warn}}", "health: {timeout: 3m}")
	c.releases.Tree(c.t, h.Dir+"/tree", mix)
	h.OK(append([]string{"deploy", releaseID(0), "--dir", h.Dir + "/tree"}, c.override...)...)
}

// compare requires the answers of a cold start. It returns a visitor who is logged in.
func (c *comparison) compare(mix fixture.Mix) *rig.Visitor {
	visit := &rig.Visit{T: c.t, Port: c.host.Port}
	regular := c.script(visit, mix)
	cold := c.cold[mix.String()]
	require.Len(c.t, visit.Transcript, len(cold))
	equal := true
	for i, live := range visit.Transcript {
		equal = assert.Equal(c.t, cold[i].Text, live.Text, "request %d, %s", i+1, live.Request) && equal
	}
	require.True(c.t, equal, "%s differs from its cold start", mix)
	return regular
}

// Header lines for the scripts.
const (
	acceptHTML = "Accept: text/html"
	noToken    = "X-CSRF-TOKEN:"
)

// A variant is that of one jar. It helps a script to say what is right.
type variant int

// says picks what the variant 1 or 2 answers.
func (v variant) says(first, second string) string {
	if v == 1 {
		return first
	}
	return second
}

// or picks an answer by whether the release has the jar.
func (v variant) or(present, absent string) string {
	if v == fixture.Absent {
		return absent
	}
	return present
}

// serves wants that answer, or 404 of a release that lacks the jar.
func (v variant) serves(exchange *rig.Exchange, status int, parts ...string) {
	if v == fixture.Absent {
		exchange.Want(404)
		return
	}
	exchange.Want(status, parts...)
}
