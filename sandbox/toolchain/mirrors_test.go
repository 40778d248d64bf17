package toolchain

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"oodrel/internal/fixture"
)

const sample = `<?xml version="1.0" encoding="UTF-8"?>
<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
<!-- 公司仓库 <mirror><id>old</id></mirror> -->
<servers><server><id>公司</id><username>me</username><password><![CDATA[secret&]]></password></server></servers>
<mirrors><mirror><id>
  公司
</id><mirrorOf>external:*,!own</mirrorOf><url>https://a.test/secret/</url></mirror></mirrors>
<proxies><proxy><host>p.test</host><username>me</username><password>secret</password><nonProxyHosts>*.b.test</nonProxyHosts></proxy></proxies>
<profiles><profile><id>on</id><properties><key>secret</key></properties><repositories>
<repository><id>own</id><url>https://me:secret@x.b.test/</url><snapshots><enabled>false</enabled></snapshots></repository>
<repository><id>covered</id><url>https://c.test/secret</url></repository></repositories></profile>
<profile><id>off</id><repositories><repository><id>own</id><url>https://d.test</url></repository></repositories></profile></profiles>
<activeProfiles><activeProfile>on</activeProfile></activeProfiles>
</settings>`

func read(t *testing.T, content string) (*Mirrors, error) {
	path := filepath.Join(t.TempDir(), "settings.xml")
	fixture.WriteFile(t, path, []byte(content))
	return ReadMirrors(path, Tools{})
}

func mirrors(t *testing.T, format string, args ...any) *Mirrors {
	m, err := read(t, "<settings>"+fmt.Sprintf(format, args...)+"</settings>")
	require.NoError(t, err)
	return m
}

func generated(t *testing.T, m *Mirrors) settings {
	parsed, err := parseSettings(string(m.Files(81, "/h")["settings.xml"]))
	require.NoError(t, err)
	return parsed
}

func TestSettingsAsPeopleSaveThem(t *testing.T) {
	gbk, err := simplifiedchinese.GBK.NewEncoder().String(strings.Replace(sample, "UTF-8", "GBK", 1))
	require.NoError(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(sample, "UTF-8", "UTF-16", 1))
	require.NoError(t, err)
	for _, content := range []string{sample, "\ufeff" + sample, strings.ReplaceAll(sample, "\n", "\r\n"), gbk, utf16, strings.Replace(sample, "<!--", "<!-- \xb9\xab", 1)} {
		m, err := read(t, content)
		require.NoError(t, err)
		assert.Equal(t, []string{
			"公司 (mirror of external:*,!own): https://a.test, with credentials, through the proxy p.test:8080",
			"own (repository): https://x.b.test, with credentials",
			"own-2 (repository): https://d.test, through the proxy p.test:8080",
		}, m.Describe())
		assert.NotRegexp(t, `secret|\.test`, string(m.Files(81, "/h")["settings.xml"]))
		assert.Equal(t, []repository{
			{ID: "own", URL: "http://127.0.0.1:81/mirror/own/", Snapshots: &policy{Enabled: "false"}},
			{ID: "covered", URL: "http://127.0.0.1:81/mirror/%E5%85%AC%E5%8F%B8/"},
		}, generated(t, m).Profiles[0].Repositories)
	}
	for content, cause := range map[string]string{
		"":                                     "no <settings>",
		"<project/>":                           "<project>",
		"<settings>\n<a>x&secret</a>":          "line 2 has an &",
		"<settings><a>\xb9\xab</a>":            "invalid UTF-8",
		`<?xml version="1.0" encoding="odd"?>`: "odd",
	} {
		_, err := read(t, content)
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestDefaultsAndGlobalSettings(t *testing.T) {
	home, tools := t.TempDir(), Tools{Maven: t.TempDir()}
	t.Setenv("HOME", home)
	m, err := ReadMirrors("", tools)
	require.NoError(t, err)
	assert.Equal(t, []mirror{{ID: "central", MirrorOf: "central", URL: "http://127.0.0.1:81/mirror/central/"}}, generated(t, m).Mirrors)
	_, err = ReadMirrors(filepath.Join(home, "absent.xml"), tools)
	require.ErrorContains(t, err, "absent.xml")

	fixture.WriteFile(t, filepath.Join(home, ".m2/settings.xml"),
		[]byte(`<settings><mirrors><mirror><id>a</id><mirrorOf>*</mirrorOf><url>file://${user.home}/r</url></mirror></mirrors></settings>`))
	fixture.WriteFile(t, filepath.Join(tools.Maven, "conf/settings.xml"), []byte(`<settings><mirrors><mirror><id>a</id></mirror>
		<mirror><id>b</id><mirrorOf>x</mirrorOf><blocked>true</blocked></mirror></mirrors></settings>`))
	m, err = ReadMirrors("", tools)
	require.NoError(t, err)
	assert.Equal(t, []string{"a (mirror of *): " + home + "/r", "b (mirror of x): blocked by the Maven settings"}, m.Describe())
}

func TestProfileReplacesCentral(t *testing.T) {
	m := mirrors(t, `<profiles><profile><activation><activeByDefault>true</activeByDefault></activation>
		<repositories><repository><id>central</id><url>https://a.test</url></repository></repositories></profile></profiles>`)
	got := generated(t, m)
	assert.Empty(t, got.Mirrors)
	assert.Equal(t, "central (repository): https://a.test", m.Describe()[0])
	assert.EqualValues(t, "http://127.0.0.1:81/mirror/central-2/", got.Profiles[0].PluginRepositories[0].URL)
}

func FuzzSettings(f *testing.F) {
	f.Add(sample)
	f.Add(`<settings><mirrors><mirror><id>..</id><url>file:/a</url></mirror><mirror/></mirrors></settings>`)
	f.Fuzz(func(t *testing.T, content string) {
		if host, err := parseSettings(content); err == nil {
			m := newMirrors(host)
			require.NotContains(t, strings.Join(m.Describe(), ""), "\n")
			require.Empty(t, generated(t, m).Servers)
		}
	})
}
