package bench

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// BenchmarkClassSharing times the whole of `oodrel start`, so the proof of the class path and the self-check are paid for.
func BenchmarkClassSharing(b *testing.B) {
	const rounds = 5
	build, s := fixture.Finance(b), &exampleSite{site: &site{Host: rig.New(b), b: b}}
	s.Configure(fmt.Sprintf("run: {port: %d, %sjava_options: [-Xmx256m, -XX:-UsePerfData], class_sharing: true}", s.Port, rig.UserKey()), "health: {timeout: 5m}")
	s.daemon = s.Serve()
	s.OK("deploy", "v0", "--dir", build.Tree)
	archive := s.AwaitArchive()
	s.OK("deploy", "--biz", build.TaxChanged)
	require.Contains(b, s.OK("logs", "-n", "1000"), " uses "+archive)
	require.NotContains(b, s.OK("logs", "-n", "1000"), "left out of the archive")

	var plain *rig.Process
	took := medians(rounds, func() func() {
		s.OK("stop")
		return func() { plain = s.plainStart() }
	}, func() func() {
		plain.End(syscall.SIGTERM)
		return s.timed("start")
	})
	ratio("`start` with the platform's archive, after a business release", took[1], "`java -jar`", took[0], 0.7)
}
