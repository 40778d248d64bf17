package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

const (
	zipkinServer       = "io.zipkin:zipkin-server:3.5.1:slim"
	propertiesLauncher = "org.springframework.boot.loader.launch.PropertiesLauncher"
)

// zipkin is a host with Zipkin's server in its home, and a business jar that writes beside the server's jar.
type zipkin struct {
	*rig.Host
	classes []fixture.Entry
}

// unpackZipkin returns the server's libraries, and the rest as `<layout>ZIP</layout>` would have packed it.
func unpackZipkin(t *testing.T) (thin []byte, libraries []fixture.Entry) {
	server, err := zip.OpenReader(fixture.Artifact(t, zipkinServer))
	require.NoError(t, err)
	defer server.Close()
	var own []fixture.Entry
	for _, file := range server.File {
		content, err := file.Open()
		require.NoError(t, err)
		data, err := io.ReadAll(content)
		require.NoError(t, err)
		switch name := file.Name; {
		case name == "META-INF/MANIFEST.MF":
			own = append(own, fixture.Entry{Name: name, Data: bytes.Replace(data, []byte("JarLauncher"), []byte("PropertiesLauncher"), 1)})
		case strings.HasPrefix(name, "BOOT-INF/lib/") && strings.HasSuffix(name, ".jar"):
			libraries = append(libraries, fixture.Entry{Name: path.Base(name), Data: data})
		case !strings.HasSuffix(name, ".idx"):
			own = append(own, fixture.Entry{Name: name, Data: data})
		}
	}
	return fixture.Zip(t, own...), libraries
}

func (z zipkin) receipts(version string) string {
	return z.File("receipts-"+version+".jar", fixture.Jar(z.T, "com.example:receipts:"+version, append(slices.Clone(z.classes),
		fixture.Entry{Name: "receipts-version.txt", Data: []byte(version)},
		fixture.Entry{Name: "META-INF/spring.factories", Data: []byte("org.springframework.boot.env.EnvironmentPostProcessor=com.example.receipts.Receipts\n")},
	)...))
}

// installZipkin leaves the server's jar as Maven Central has it, or else moves its libraries to lib/.
func installZipkin(t *testing.T, asPublished bool) zipkin {
	z := zipkin{Host: rig.New(t)}
	thin, libraries := unpackZipkin(t)
	var spring []string
	for _, library := range libraries {
		if strings.HasPrefix(library.Name, "spring-") {
			spring = append(spring, z.File(library.Name, library.Data))
		}
		if !asPublished {
			fixture.WriteFile(t, z.Home+"/lib/"+library.Name, library.Data)
		}
	}
	if asPublished {
		thin = fixture.ReadFile(t, fixture.Artifact(t, zipkinServer))
	}
	z.classes = fixture.Entries(t, fixture.Compile(t, "testdata/receipts", spring...))
	fixture.WriteFile(t, z.Home+"/zipkin.jar", thin)
	fixture.WriteFile(t, z.Home+"/lib/biz/receipts-1.jar", fixture.ReadFile(t, z.receipts("1")))
	fixture.WriteFile(t, z.Home+"/lib/storage.password", []byte("s3cret"))
	shellInHome(z.Host, "chown -R --reference=. .; chmod 600 lib/storage.password")
	return z
}

func (z zipkin) javaLine(start string) string {
	return fmt.Sprintf("java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx256m -Dloader.path=lib/,lib/biz -Dserver.port=%d %s", z.Port, start)
}

// serves takes in a span and finds it again, and requires that the business jar has written where a plain start has it write.
func (z zipkin) serves(version string) {
	z.T.Helper()
	const trace = "00000000000000a1"
	span := `[{"traceId": "` + trace + `", "id": "` + trace + `", "name": "pay", "timestamp": 1, "localEndpoint": {"serviceName": "till"}}]`
	request, err := http.NewRequest(http.MethodPost, fmt.Sprintf("http://127.0.0.1:%d/api/v2/spans", z.Port), strings.NewReader(span))
	require.NoError(z.T, err)
	request.Header.Set("Content-Type", "application/json")
	require.Equal(z.T, http.StatusAccepted, rig.Do(request).Status)
	fixture.Eventually(z.T, "the span is stored", func() bool { return strings.Contains(z.Get("/api/v2/trace/"+trace).Body, `"pay"`) })

	receipt := z.Home + "/uploads/" + version
	assert.Equal(z.T, z.Home, string(fixture.ReadFile(z.T, receipt)), "the working directory")
	assert.Equal(z.T, fs.FileMode(0o600), modeOf(z.T, receipt), "the umask")
	assert.Zero(z.T, modeOf(z.T, z.Home+"/lib/storage.password")&0o077)
	require.NoError(z.T, os.Remove(receipt))
}

func modeOf(t testing.TB, path string) fs.FileMode {
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info.Mode().Perm()
}

func (z zipkin) startByHand(line string) {
	process := spawnAsApp(z.Host, "umask 077; exec "+line)
	fixture.Eventually(z.T, "Zipkin is up", func() bool {
		require.False(z.T, process.Ended(), process.Output())
		return z.Get("/health").Status == http.StatusOK
	})
}

func TestZipkinFromAdoptionToEjection(t *testing.T) {
	t.Parallel()
	for name, asPublished := range map[string]bool{"as published, with scripts": true, "with its libraries in lib, under the keeper": false} {
		t.Run(name, func(t *testing.T) {
			if !asPublished {
				onlyWithAllStacks(t)
			}
			t.Parallel()
			z := installZipkin(t, asPublished)
			line := z.javaLine("-jar zipkin.jar")
			starts := fmt.Sprintf(`run: {port: %d, %sjava_options: ["-XX:TieredStopAtLevel=1", -Xmx256m]}`, z.Port, rig.UserKey())
			if asPublished {
				line = z.javaLine("-cp zipkin.jar " + propertiesLauncher)
				writeScript(t, z.Home+"/start.sh", "nohup "+line+" > zipkin.log 2>&1 &")
				writeScript(t, z.Home+"/stop.sh", fmt.Sprintf(`for p in /proc/[0-9]*; do if grep -qs 'server.por[t]=%d' $p/cmdline; then kill ${p#/proc/}; fi; done`, z.Port))
				starts = fmt.Sprintf("service: {start: [./start.sh], stop: [./stop.sh], port: %d, %slog_file: zipkin.log}", z.Port, rig.UserKey())
			}
			z.Configure("jar: zipkin.jar", "loader_path: [lib/, lib/biz]", starts, "health: {path: /health, timeout: 5m}")
			z.startByHand(line)
			z.serves("1")

			running := z.JVMs()
			z.OK("adopt", "v1")
			z.OK("check")
			require.Equal(t, running, z.JVMs())

			z.OK("deploy", "v2", "--biz", z.receipts("2"))
			z.serves("2")
			z.OK("check")

			failure := z.Fails(fault.RolledBack, "activation_failed", "deploy", "v3", "--biz", z.receipts("3-broken"))
			assert.Contains(t, failure.Message, "cannot start")
			z.serves("2")

			running = z.JVMs()
			rewriteJournal(z.Host, damageLine(2))
			require.NoError(t, os.Remove(z.AppPath("journal.copy")))
			status, codes := statusFindings(z.Host)
			assert.Contains(t, codes, "journal_damaged")
			assert.True(t, status.Healthy)
			z.Fails(fault.Failed, "journal_damaged", "recover")
			z.Fails(fault.Failed, "journal_damaged", "prune")
			z.OK("verify", "--repair")
			z.OK("verify")
			require.Equal(t, running, z.JVMs())

			assert.Equal(t, "v1", rig.JSON[api.Operation](z.Host, 0, "rollback").Active)
			z.serves("1")

			z.OK("eject")
			z.OK("stop")
			assert.Equal(t, fs.FileMode(0o600), modeOf(t, z.Home+"/lib/storage.password"))
			leftovers, err := filepath.Glob(z.Home + "/.oodrel*")
			require.NoError(t, err)
			assert.Empty(t, leftovers)
			require.NoError(t, os.RemoveAll(z.State))
			z.startByHand(line)
			z.serves("1")
		})
	}
}
