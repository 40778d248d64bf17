package toolchain

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

const (
	hostSettings = `<servers><server><id>公司 nexus</id><username>me</username><password>secret</password></server></servers>
<mirrors><mirror><id>公司 nexus</id><mirrorOf>central</mirrorOf><url>%s</url></mirror></mirrors>
<profiles><profile><id>p</id><repositories><repository><id>team</id><url>file://%s</url></repository></repositories></profile></profiles>
<activeProfiles><activeProfile>p</activeProfile></activeProfiles>`
	pom = `<project><modelVersion>4.0.0</modelVersion><groupId>t</groupId><artifactId>%s</artifactId><version>1</version>%s</project>`
	// The parent is only in the profile's repository, and its parent only in the pom's own.
	parent = `<parent><groupId>t</groupId><artifactId>%s</artifactId><version>1</version><relativePath/></parent>`
)

func port(server *httptest.Server) int { return server.Listener.Addr().(*net.TCPAddr).Port }

func TestMavenFetchesThroughRelayAndProxyThenBuildsOffline(t *testing.T) {
	fixture.Tool(t, "mvn")
	repository, err := url.Parse(fixture.Mirror(t))
	require.NoError(t, err)
	tools, findings := Find("", "")
	require.Empty(t, findings)
	assert.Regexp(t, `^\d+\.\d+\.\d+`, tools.MavenVersion)
	guarded := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "secret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		httputil.NewSingleHostReverseProxy(repository).ServeHTTP(w, r)
	})
	home, team := t.TempDir(), t.TempDir()
	m := mirrors(t, hostSettings, guarded.URL, team)
	relay := m.Relay(nil)
	daemon := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !r.URL.IsAbs():
			relay.ServeHTTP(w, r)
		case r.URL.Path == "/own/t/root/1/root-1.pom":
			fmt.Fprintf(w, pom, "root", "<packaging>pom</packaging>")
		default:
			http.NotFound(w, r)
		}
	})
	settingsPath := filepath.Join(home, "settings.xml")
	fixture.WriteFile(t, settingsPath, m.Files(port(daemon), home)["settings.xml"])
	fixture.WriteFile(t, filepath.Join(team, "t/team/1/team-1.pom"), fmt.Appendf(nil, pom, "team", fmt.Sprintf(parent, "root")+"<packaging>pom</packaging>"))
	fixture.WriteFile(t, filepath.Join(home, "app/src/main/resources/a.txt"), []byte("a"))
	fixture.WriteFile(t, filepath.Join(home, "app/pom.xml"), fmt.Appendf(nil, pom, "app", fmt.Sprintf(parent+
		"<repositories><repository><id>own</id><url>http://localhost:%d/own</url></repository></repositories>", "team", port(daemon))))
	plugins, err := filepath.Glob(filepath.Join(userHome(), ".m2/repository/org/apache/maven/plugins/maven-resources-plugin/*/*.jar"))
	require.NoError(t, err)
	require.NotEmpty(t, plugins)
	// The newest is the one that the example has fetched whole.
	goal := "org.apache.maven.plugins:maven-resources-plugin:" + filepath.Base(filepath.Dir(plugins[len(plugins)-1])) + ":resources"

	build := func(online bool) {
		require.NoError(t, os.RemoveAll(filepath.Join(home, "app/target")))
		args := append(MavenArgs(tools, online), goal)
		for i := range args {
			args[i] = strings.Replace(args[i], SettingsPath, settingsPath, 1)
		}
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir = filepath.Join(home, "app")
		cmd.Env = append(Env(tools, port(daemon), online), "JAVA_TOOL_OPTIONS="+strings.Join(fixture.QuickJVM, " "))
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
		assert.NotRegexp(t, "\x1b|effective settings", string(output))
		assert.FileExists(t, filepath.Join(home, "app/target/classes/a.txt"))
	}
	build(true)
	assert.FileExists(t, filepath.Join(home, ".m2/repository/t/root/1/root-1.pom"))
	daemon.Close()
	build(false)
}
