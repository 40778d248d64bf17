package bench

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
	"oodrel/release"
)

// fatExample packs the example's tree into one jar, with that build of tax.
func (s *exampleSite) fatExample(tax string) string {
	tree := fixture.Finance(s.b).Tree
	libraries := []fixture.Entry{fixture.Nested("tax.jar", fixture.ReadFile(s.b, tax))}
	for _, entry := range fixture.Entries(s.b, tree+"/lib") {
		if name := path.Base(entry.Name); !strings.HasPrefix(name, "tax-") {
			libraries = append(libraries, fixture.Nested(name, entry.Data))
		}
	}
	return s.File("finance.jar", fixture.Fat(s.b, fixture.ReadFile(s.b, tree+"/app.jar"), libraries...))
}

// BenchmarkBootJarStart counts as BenchmarkRuntimeStart does, with the default settings.
func BenchmarkBootJarStart(b *testing.B) {
	s := exampleHost(b)
	jar := s.fatExample(s.jars[0])
	s.OK("deploy", "--boot-jar", jar)
	s.OK("stop")
	var ours, theirs []time.Duration
	for range 11 {
		steps := rig.JSON[api.Operation](s.Host, 0, "start").Steps
		waited := steps[slices.IndexFunc(steps, func(step release.Step) bool { return step.Name == "wait for health" })]
		ours = append(ours, time.Duration(waited.Seconds*float64(time.Second)))
		s.OK("stop")
		began := time.Now()
		jvm := s.startJava(s.Dir, slices.Concat(exampleOptions, []string{fmt.Sprint("-Dserver.port=", s.Port), "-jar", jar}))
		theirs = append(theirs, time.Since(began))
		jvm.End(syscall.SIGTERM)
	}
	b.Log(ours, theirs)
	ratio("a boot jar's start", median(ours), "`java -jar`", median(theirs), 1)
}

func BenchmarkBootJarReload(b *testing.B) {
	s := exampleHost(b, "strategy: reload")
	s.OK("deploy", "--boot-jar", s.fatExample(s.jars[0]))
	pid := s.Status().PID
	var times []time.Duration
	for range 11 {
		tax, answer := s.next()
		jar := s.fatExample(tax)
		began := time.Now()
		s.OK("deploy", "--boot-jar", jar)
		times = append(times, time.Since(began))
		require.Contains(b, s.way.Ask("GET "+taxPath).Body, answer)
		require.Equal(b, pid, s.Status().PID)
		require.NoError(b, os.Remove(jar))
	}
	row("`deploy --boot-jar` under `reload`, to the command's exit", millis(median(times)), "", true, false)
}
