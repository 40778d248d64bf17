package bench

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
	"oodrel/release/gate"
)

// realBiz plays the business jar: 1 MB of real classes, which use much of the platform.
const realBiz, realBizPackage = "spring-security-web", "org.springframework.security.web"

// optionalParts need libraries that the platform lacks, which a team's own code may not.
var optionalParts = regexp.MustCompile(`(?i)webauthn|/reactive/|ReactivePasswordChecker|ThreadLocalAccessor`)

// realTree writes the example's core on a platform of more than 100 jars, and returns the business jar apart.
// The whole example would be refused, because its domain uses that jar.
func realTree(b *testing.B) (tree, biz string) {
	tree = fixture.PublicDir(b)
	for name, file := range fixture.FinanceCore(b) {
		fixture.WriteFile(b, filepath.Join(tree, name), fixture.ReadFile(b, file))
	}
	for _, jar := range fixture.Platform(b, fixture.Boot, fixture.JPA, fixture.MyBatis, fixture.Kafka, fixture.Redis) {
		if name := filepath.Base(jar); strings.HasPrefix(name, realBiz) {
			biz = jar
		} else {
			fixture.WriteFile(b, tree+"/lib/"+name, fixture.ReadFile(b, jar))
		}
	}
	platform, err := filepath.Glob(tree + "/lib/*.jar")
	require.NoError(b, err)
	require.GreaterOrEqual(b, len(platform), 100)
	return tree, biz
}

// nextBuild writes the jar again, with a digest that nobody has seen.
func (s *site) nextBuild(jar string) string {
	original, err := zip.OpenReader(jar)
	require.NoError(s.b, err)
	defer original.Close()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, entry := range original.File {
		if optionalParts.MatchString(entry.Name) {
			continue
		}
		if entry.FileInfo().IsDir() { // Copy refuses the deflated ones that Gradle writes, and Spring scans no jar without them
			_, err = archive.Create(entry.Name)
		} else {
			err = archive.Copy(entry)
		}
		require.NoError(s.b, err)
	}
	s.versions++
	_, err = archive.Create(fmt.Sprint("build-", s.versions))
	require.NoError(s.b, err)
	require.NoError(s.b, archive.Close())
	return s.File(filepath.Base(jar), data.Bytes())
}

func BenchmarkGate(b *testing.B) {
	tree, biz := realTree(b)
	home := fixture.JDKs(b)[0]
	jdeps := func() func() {
		classPath := fmt.Sprintf("%[1]s/app.jar:%[1]s/lib/*:%[1]s/lib/domain/*:%[1]s/lib/biz/*", tree)
		return process(b, exec.Command(home+"/bin/jdeps", "--multi-release", "17", "--missing-deps", "--class-path", classPath, biz))
	}
	var off []string
	for _, rule := range gate.Rules() {
		off = append(off, string(rule)+": off")
	}
	gated := siteWith(b, tree, "gate: {jdk: "+home+", own_packages: [com.example, "+realBizPackage+"]}")
	ungated := siteWith(b, tree, "gate: {jdk: "+home+", rules: {"+strings.Join(off, ", ")+"}}")
	biz = gated.nextBuild(biz) // so that the peer reads the same classes
	deploy := func(s *site) side {
		return func() func() { return s.timed("deploy", "--biz", s.nextBuild(biz)) }
	}
	var peak int64
	cold := func() func() {
		// A child's peak starts at its parent's, so this process forgets its own.
		debug.FreeOSMemory()
		require.NoError(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
		command := gated.Command("gate", "--dir", tree, "--biz", biz, "--jdk", home)
		return func() {
			process(b, command)()
			peak = max(peak, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss*1024)
		}
	}

	took := medians(slowRounds, deploy(gated), deploy(ungated), cold, jdeps)
	const work, limit = "what the gate adds to `deploy --biz`", 150 * time.Millisecond
	added := took[0] - took[1]
	row(work, fmt.Sprintf("%s (%s in all)", millis(added), millis(took[0])), millis(limit), false, added <= limit)
	ratio(work, added, "`jdeps --missing-deps`", took[3], 0.1)
	ratio("cold `gate --dir --biz`", took[2], "`jdeps --missing-deps`", took[3], 1)
	bytesAtMost("cold `gate --dir --biz`, peak resident", peak, 300_000_000)
}
