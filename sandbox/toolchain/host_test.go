package toolchain

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/digest"
	"oodrel/internal/fixture"
)

func TestTheRelayTrustsWhatTheJDKTrusts(t *testing.T) {
	keytool := fixture.Tool(t, "keytool")
	server := httptest.NewUnstartedServer(http.HandlerFunc(echo))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	authority := t.TempDir() + "/ca.pem"
	fixture.WriteFile(t, authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	m := mirrors(t, oneMirror, server.URL)
	assert.Contains(t, ask(m, http.MethodGet, "/mirror/m/a").Body.String(), "unknown authority")

	for store, options := range map[string]string{
		"jre/lib/security/cacerts": "-storetype JKS -storepass another",
		"lib/security/jssecacerts": "-storetype PKCS12 -storepass changeit",
		"lib/security/cacerts":     "-storetype PKCS12 -storepass unused -J-Dkeystore.pkcs12.certProtectionAlgorithm=NONE -J-Dkeystore.pkcs12.macAlgorithm=NONE",
	} {
		m.jdk = t.TempDir()
		fixture.WriteFile(t, m.jdk+"/"+store, []byte("damaged"))
		_, err := trusted(m.jdk)
		require.ErrorContains(t, err, store)
		require.NoError(t, os.Remove(m.jdk+"/"+store))
		args := append(strings.Fields(options), "-importcert", "-noprompt", "-file", authority, "-keystore", m.jdk+"/"+store)
		output, err := exec.Command(keytool, args...).CombinedOutput()
		require.NoError(t, err, "%s", output)

		assert.Equal(t, http.StatusOK, ask(m, http.MethodGet, "/mirror/m/a").Code, store)
	}
}

func TestProfilesKeepTheirPropertiesButNoCredential(t *testing.T) {
	t.Setenv("REGION", "east")
	t.Setenv("CI_TOKEN", "leak-of-a-variable")
	m := mirrors(t, `<servers><server><id>s</id><password>leak-of-a-server</password></server></servers>
		<profiles><profile><id>p</id><properties>
		<region>${env.REGION} &amp; ${user.home}</region><use.token>true</use.token>
		<gpg.passphrase>leak</gpg.passphrase><apiKey>leak</apiKey><a>${env.CI_TOKEN}</a><b>x leak-of-a-server</b>
		<c>jdbc:mysql://db/x?password=leak</c><d>https://me:leak@db/</d><nexus>https://a.test/leak</nexus></properties>
		<repositories><repository><id>r</id><url>${nexus}/</url></repository></repositories></profile></profiles>`)

	var shared []string
	for _, one := range generated(t, m).Profiles[0].Properties.All {
		shared = append(shared, one.XMLName.Local+"="+one.Value)
	}
	assert.Equal(t, []string{"region=east & ${user.home}", "use.token=true"}, shared)
	assert.Equal(t, []string{"a", "apiKey", "b", "c", "d", "gpg.passphrase", "nexus"}, m.Withheld())
	assert.Contains(t, m.Describe(), "r (repository): https://a.test")
	m.AddPluginPortal()
	for _, data := range m.Files(81, "/h") {
		assert.NotContains(t, string(data), "leak")
	}
}

func TestConditionsOnTheHostAreSettledThere(t *testing.T) {
	t.Setenv("STAGE", "ci")
	for condition, want := range map[string]string{
		"<property><name>env.STAGE</name></property>":                   "<name>!oodrel.unset<",
		"<property><name>!env.STAGE</name></property>":                  "<name>oodrel.unset<",
		"<property><name>env.STAGE</name><value>ci</value></property>":  "<name>!oodrel.unset<",
		"<property><name>env.STAGE</name><value>!ci</value></property>": "<name>oodrel.unset<",
		"<property><name>quick</name></property>":                       "<name>quick<",
		"<file><exists>" + t.TempDir() + "</exists></file>":             "<exists>/<",
		"<file><missing>" + t.TempDir() + "</missing></file>":           "<missing>/<",
		"<file><exists>${basedir}/a</exists></file>":                    "<exists>${basedir}/a<",
		"<os><family>unix</family></os>":                                "<family>unix<",
	} {
		m := mirrors(t, "<profiles><profile><activation>%s</activation></profile></profiles>", condition)
		assert.Contains(t, string(m.Files(81, "/h")["settings.xml"]), want, condition)
	}
}

func TestGradlesPluginsComeFromCentralsMirrorAndThenThePortals(t *testing.T) {
	central, portal := t.TempDir(), t.TempDir()
	fixture.WriteFile(t, central+"/both", []byte("central"))
	fixture.WriteFile(t, portal+"/both", []byte("portal"))
	fixture.WriteFile(t, portal+"/plugin", []byte("portal"))
	m := mirrors(t, `<mirrors><mirror><id>c</id><mirrorOf>central</mirrorOf><url>file://%s</url></mirror>
		<mirror><id>p</id><mirrorOf>*,!own</mirrorOf><url>file://%s</url></mirror></mirrors>`, central, portal)
	m.AddPluginPortal()

	assert.Equal(t, "central", ask(m, http.MethodGet, "/mirror/p+central/both").Body.String())
	assert.Equal(t, "portal", ask(m, http.MethodGet, "/mirror/p+central/plugin").Body.String())
	assert.Equal(t, http.StatusNotFound, ask(m, http.MethodGet, "/mirror/p+central/neither").Code)
	for key, route := range map[string]value{portalURL: "p+central", centralURL: "c", "own": ""} {
		assert.Contains(t, string(m.gradleScript(81)), fmt.Sprintf("'%s': '%s'", digest.Bytes([]byte(key)), relayed(81, route)), key)
	}
}

func TestWrapperFiles(t *testing.T) {
	for content, want := range map[string]string{
		"\ufeffdistributionUrl=https\\://a.test/gradle-8.14-rc-1-all.zip\r\n": "Gradle 8.14-rc-1 https://a.test/gradle-8.14-rc-1-all.zip",
		"# 注释\ndistributionUrl = ../own.zip \n":                               "Gradle from own.zip file:///w/gradle/own.zip",
	} {
		w, err := parseWrapper(content, "/w", Gradle)
		require.NoError(t, err)
		assert.Equal(t, want, w.Name()+" "+w.URL.String())
	}
	for _, content := range []string{"", "distributionUrl=://", "distributionUrl=a.zip\ndistributionSha256Sum=abc"} {
		_, err := parseWrapper(content, "/w", Gradle)
		assert.Error(t, err, content)
	}
}

func FuzzWrapper(f *testing.F) {
	f.Add("distributionUrl=https\\://a.test/org/apache/maven/apache-maven/3/apache-maven-3-bin.zip")
	m := newMirrors(settings{})
	f.Fuzz(func(t *testing.T, content string) {
		if w, err := parseWrapper(content, "/w", Maven); err == nil {
			require.Regexp(t, `^\.oodrel/distributions/[0-9a-f]{24}$`, w.Dir())
			require.NotContains(t, w.Name(), "\n")
			require.NotEmpty(t, m.Sources(w, 81))
		}
	})
}
