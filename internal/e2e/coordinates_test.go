package e2e

import (
	"crypto/sha1"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/user"
	"path"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// The password, as `mvn --encrypt-password` writes it under this made-up master password.
const (
	repositoryPassword = "swordfish"
	encryptedPassword  = "{zZcKfMFBiPUHYvvwQrmK5tOizBF8El6rYepkFbuD87E=}"
	settingsSecurity   = "<settingsSecurity><master>{OoeRz5FGazMHHIKNxsZ6zdyWXJzc/SIHIcuIrqM5mKU=}</master></settingsSecurity>"
)

// The repository is reached only through its mirror, and asks for no checksums. Central serves only plugins.
const mavenSettings = `<settings>
  <localRepository>%s</localRepository>
  <servers><server><id>nexus</id><username>ci</username><password>%s</password></server></servers>
  <mirrors><mirror><id>nexus</id><mirrorOf>team</mirrorOf><url>%s</url></mirror></mirrors>
  <profiles><profile><id>team</id><repositories>
    <repository><id>team</id><url>%[3]s/unused</url><releases><checksumPolicy>ignore</checksumPolicy></releases></repository>
    <repository><id>central</id><url>%[3]s/unused</url><releases><enabled>false</enabled></releases><snapshots><enabled>false</enabled></snapshots></repository>
  </repositories></profile></profiles>
  <activeProfiles><activeProfile>team</activeProfile></activeProfiles>
</settings>`

// repository is a Maven repository with basic authentication, and a host whose user has settings for it.
type repository struct {
	*rig.Host
	files                      fstest.MapFS
	url, local, settings, temp string
	stalled                    chan struct{}
}

func newRepository(t *testing.T) *repository {
	fixture.Tool(t, "mvn")
	r := &repository{Host: rig.NewSwap(t), files: fstest.MapFS{}, local: t.TempDir(), stalled: make(chan struct{}, 1)}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.url = server.URL
	r.settings = fmt.Sprintf(mavenSettings, r.local, encryptedPassword, r.url)
	r.temp = ownTempDir(r.Host)
	r.Env = append(r.Env, "MAVEN_OPTS="+fixture.MavenOptions()+" -Dsettings.security="+r.File("security.xml", []byte(settingsSecurity)))
	// The links save downloading the plugin. Java takes the home directory from the account.
	account, err := user.Current()
	require.NoError(t, err)
	shared := account.HomeDir + "/.m2/repository/"
	groups, _ := os.ReadDir(shared)
	for _, group := range groups {
		require.NoError(t, os.Symlink(shared+group.Name(), r.local+"/"+group.Name()))
	}
	return r
}

func (r *repository) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	switch name, password, _ := request.BasicAuth(); {
	case name != "ci" || password != repositoryPassword:
		w.Header().Set("WWW-Authenticate", `Basic realm="team"`)
		w.WriteHeader(http.StatusUnauthorized)
	case strings.Contains(request.URL.Path, "/stalls/"):
		r.stalled <- struct{}{}
		<-request.Context().Done()
	default:
		http.FileServerFS(r.files).ServeHTTP(w, request)
	}
}

func (r *repository) publish(name string, data []byte) {
	r.files["oodreltest/"+name] = &fstest.MapFile{Data: data}
	r.files["oodreltest/"+name+".sha1"] = &fstest.MapFile{Data: fmt.Appendf(nil, "%x", sha1.Sum(data))}
}

// install leaves other bytes in the local repository, as `mvn install` would.
func (r *repository) install(name string) {
	fixture.WriteFile(r.T, r.local+"/oodreltest/"+name, []byte("installed"))
	fixture.WriteFile(r.T, r.local+"/oodreltest/"+path.Dir(name)+"/_remote.repositories", []byte(path.Base(name)+">=\n"))
}

// with adds the flag for the settings, after replacing pairs of strings in them.
func (r *repository) with(args []string, pairs ...string) []string {
	settings := r.File("我的 settings.xml", []byte(strings.NewReplacer(pairs...).Replace(r.settings)))
	return append(args, "--maven-settings", settings)
}

func TestCoordinatesShipWhatTheRepositoryHasAndNotWhatIsInstalled(t *testing.T) {
	t.Parallel()
	r := newRepository(t)
	tax, fees := fixture.Jar(t, "oodreltest:tax:1.1"), fixture.Jar(t, "oodreltest:fees:2-SNAPSHOT")
	r.publish("tax/1.1/tax-1.1-cn.jar", tax)
	r.publish("fees/2-SNAPSHOT/fees-2-20250102.030405-7.jar", fees)
	r.publish("fees/2-SNAPSHOT/maven-metadata.xml", []byte(
		"<metadata><versioning><snapshot><timestamp>20250102.030405</timestamp><buildNumber>7</buildNumber></snapshot></versioning></metadata>"))
	r.install("tax/1.1/tax-1.1-cn.jar")
	r.install("fees/2-SNAPSHOT/fees-2-SNAPSHOT.jar")
	fixture.WriteFile(t, r.Dir+"/.mvn/maven.config", []byte("--offline")) // above the temporary directory

	output := r.OK(r.with([]string{"deploy", "v2", "--biz", "oodreltest:tax:1.1:cn", "oodreltest:fees:2-SNAPSHOT"})...)

	assert.Contains(t, output, "oodreltest:tax:1.1:cn is tax-1.1-cn.jar from the repository nexus")
	assert.Contains(t, output, "oodreltest:fees:2-SNAPSHOT is fees-2-20250102.030405-7.jar from the repository nexus")
	assert.Equal(t, tax, fixture.ReadFile(t, r.Home+"/lib/biz/tax-1.1-cn.jar"))
	assert.Equal(t, fees, fixture.ReadFile(t, r.Home+"/lib/biz/fees-2-SNAPSHOT.jar"))
	assert.Empty(t, fixture.Entries(t, r.temp))
}

func TestCoordinatesAreResolvedForTheGateAndForARollout(t *testing.T) {
	t.Parallel()
	r, f := newRepository(t), newSwapFleet(t, "labels: {env: prod}")
	r.publish("fees/2-SNAPSHOT/fees-2-20250102.030405-7.jar", fixture.Jar(t, "oodreltest:fees:2-SNAPSHOT"))
	jar := r.with([]string{"--biz", "oodreltest:fees:2-20250102.030405-7"})
	f.Env = append(f.Env, r.Env...)

	assert.Contains(t, r.OK(append([]string{"gate", "--dir", r.PlainTree()}, jar...)...), "info resolved: oodreltest:fees")
	rollout := rig.JSON[struct {
		api.Rollout
		Findings []fault.Finding
	}](f.Host, 0, append([]string{"fleet", "deploy"}, jar...)...)

	assert.EqualValues(t, "succeeded", rollout.Phase)
	require.Len(t, rollout.Findings, 1)
	assert.Equal(t, "resolved", rollout.Findings[0].Code)
	assert.FileExists(t, f.Hosts[0].Home+"/lib/biz/fees-2-20250102.030405-7.jar")
}

func TestCoordinatesThatCannotBeVerifiedAreRefusedWithoutShowingCredentials(t *testing.T) {
	onlyWithAllStacks(t)
	t.Parallel()
	r := newRepository(t)
	for _, version := range []string{"good", "altered", "bare"} {
		r.publish("tax/"+version+"/tax-"+version+".jar", fixture.Jar(t, "oodreltest:tax:"+version))
	}
	r.files["oodreltest/tax/altered/tax-altered.jar"].Data = fixture.Jar(t, "oodreltest:other:1")
	delete(r.files, "oodreltest/tax/bare/tax-bare.jar.sha1")
	r.publish("tax/moved/tax-moved.pom", []byte(`<project><modelVersion>4.0.0</modelVersion>
		<groupId>oodreltest</groupId><artifactId>tax</artifactId><version>moved</version>
		<distributionManagement><relocation><version>good</version></relocation></distributionManagement></project>`))
	r.install("tax/missing/tax-missing.jar")
	for _, c := range []struct {
		version    string
		edits      []string
		exit       fault.Exit
		code, says string
	}{
		{"altered", nil, fault.Refused, "bad_checksum", "expected"},
		{"bare", nil, fault.Refused, "bad_checksum", "no checksums available"},
		{"missing", []string{r.url, strings.Replace(r.url, "//", "//ci:swordfish@", 1) + "/swordfish"}, fault.Failed, "not_resolved", "Could not find"},
		{"moved", nil, fault.Failed, "not_resolved", "relocates"},
		{"good", []string{encryptedPassword, "not-swordfish"}, fault.Failed, "not_resolved", "<server>"},
		{"good", []string{"<servers>", "<offline>true</offline><servers>"}, fault.Failed, "not_resolved", "<offline>"},
		{"good", []string{encryptedPassword, "swordfish&swordfish "}, fault.Failed, "bad_maven_settings", "settings.xml line 3"},
		{"[1,2)", nil, fault.Usage, "bad_coordinates", "does not name one version"},
	} {
		failure := r.Fails(c.exit, c.code, r.with([]string{"deploy", "--biz", "oodreltest:tax:" + c.version}, c.edits...)...)
		assert.Contains(t, failure.Message+failure.Hint, c.says)
		assert.NotContains(t, failure.Message, repositoryPassword)
	}
	r.Fails(fault.Usage, "bad_file", "deploy", "--biz", "oodreltest:tax:good", "--maven-settings", "missing.xml")
	r.Env = append(r.Env, "PATH="+r.temp)
	r.Fails(fault.Usage, "no_maven", "fleet", "deploy", "--biz", "oodreltest:tax:good")
	assert.Empty(t, fixture.Entries(t, r.temp))
}

func TestASignalEndsADownloadAndLeavesNothing(t *testing.T) {
	t.Parallel()
	r := newRepository(t)
	archive := r.File("tree.zip", fixture.Zip(t, fixture.Entries(t, r.PlainTree())...))
	gate := r.Start(r.with([]string{"gate", "--dir", archive, "--biz", "oodreltest:stalls:1"})...)
	fixture.Eventually(t, "Maven asks for the jar", func() bool { return len(r.stalled) > 0 || gate.Ended() })
	require.NotEmpty(t, fixture.Entries(t, r.temp), gate.Output())

	assert.Equal(t, rig.Result{Code: 128 + int(syscall.SIGTERM)}, gate.End(syscall.SIGTERM))

	assert.Empty(t, fixture.Entries(t, r.temp)) // and the server can close only once Maven has gone
}
