package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func leftOut(findings []fault.Finding) (names []string) {
	for _, finding := range findings {
		if finding.Code == "file_ignored" {
			names = append(names, filepath.Base(finding.Path))
		}
	}
	return names
}

func TestGlobOverABuildShipsOnlyTheCode(t *testing.T) {
	t.Parallel()
	b := newBooks(t, "")
	b.Serve()
	code := classJar(b.Host, "tax", "1.1", "Tax", "")
	target := filepath.Dir(code)
	sources := fixture.Jar(t, "com.example:tax:1.1", fixture.Entry{Name: "acme/tax/Tax.java"})
	byProducts := map[string][]byte{
		"original-tax-1.1.jar": fixture.ReadFile(t, code), "tax-1.1-plain.jar": fixture.ReadFile(t, code),
		"tax-1.1-sources.jar": sources, "tax-1.1-tests.jar": sources, "tax-1.1-javadoc.jar": fixture.Zip(t, fixture.Entry{Name: "index.html"}),
	}
	for name, data := range byProducts {
		fixture.WriteFile(t, target+"/"+name, data)
	}
	b.Fails(fault.Refused, "no_code", "deploy", "--biz", target+"/tax-1.1-sources.jar")
	b.Fails(fault.Refused, "no_code", "deploy", "--biz", b.File("tax-1.1.jar", sources))

	quoted := rig.JSON[api.Operation](b.Host, 0, "prepare", "quoted", "--biz", target+"/*.jar")
	assert.Len(t, leftOut(quoted.Findings), len(byProducts))
	expanded, err := filepath.Glob(target + "/*.jar")
	require.NoError(t, err)
	done := rig.JSON[api.Operation](b.Host, 0, b.Remote("tax", append([]string{"deploy", "--biz"}, expanded...)...)...)
	assert.Len(t, leftOut(done.Findings), len(byProducts))
	assert.Equal(t, quoted.Changes, done.Changes)
	assert.Equal(t, []string{"expenses-1.0.jar", "fees-1.0.jar", "tax-1.1.jar"}, b.BizJars())

	// Gradle's pair, of which only the plain jar loads from lib/.
	executable := b.File("tax-1.2.jar", fixture.AppJar(t))
	b.OK("deploy", "--biz", b.File("tax-1.2-plain.jar", fixture.ReadFile(t, classJar(b.Host, "tax", "1.2", "Tax", ""))), executable)
	assert.Equal(t, []string{"expenses-1.0.jar", "fees-1.0.jar", "tax-1.2-plain.jar"}, b.BizJars())
}

func TestNextVersionReplacesAnAdoptedApplicationJarWithoutAPom(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	fixture.LightTree(t, h.Home)
	require.NoError(t, os.Rename(h.Home+"/app.jar", h.Home+"/billing-1.0.jar"))
	h.Configure("strategy: swap", "jar: billing-1.0.jar")
	h.OK("adopt", "v1")

	next := append(fixture.AppJar(t), "1.1"...)
	h.OK("deploy", "--platform", h.File("billing-1.1.jar", next))
	assert.Equal(t, next, fixture.ReadFile(t, h.Home+"/billing-1.0.jar"))
	assert.NoFileExists(t, h.Home+"/lib/billing-1.1.jar")

	tree := h.LightTree()
	require.NoError(t, os.Rename(tree+"/app.jar", tree+"/billing-1.2.jar"))
	h.OK("deploy", "--dir", tree)
	assert.Equal(t, fixture.AppJar(t), fixture.ReadFile(t, h.Home+"/billing-1.0.jar"))
}

func TestEachFileOfATreeIsShippedOrNamed(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	tree := h.PlainTree()
	for _, name := range []string{"application.yml", "config/logback.xml", "lib/rates.properties"} {
		fixture.WriteFile(t, tree+"/"+name, []byte("a: b"))
	}
	want := []string{"application.yml", "config"}
	assert.Equal(t, want, leftOut(rig.JSON[api.GateOutput](h, 0, "gate", "--dir", tree).Findings))
	assert.Equal(t, want, leftOut(rig.JSON[api.Operation](h, 0, "prepare", "v2", "--platform-dir", tree).Findings)[3:])
	assert.Equal(t, want, leftOut(rig.JSON[api.Operation](h, 0, "deploy", "--dir", tree).Findings))
	assert.FileExists(t, h.Home+"/lib/rates.properties")
}

func TestJarThatPacksACompressedZipIsSound(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	fixture.LightTree(t, h.Home)
	fixture.WriteFile(t, h.Home+"/lib/h2.jar", fixture.ReadFile(t, fixture.Artifact(t, "com.h2database:h2:2.3.232")))
	h.Configure(h.RunSection(""), "loader_path: [lib/h2.jar, lib/]")
	startByHand(h, "java "+strings.Join(fixture.QuickJVM, " ")+" -Dloader.path=lib/h2.jar,lib/ -Dserver.port="+strconv.Itoa(h.Port)+" -jar app.jar")
	assert.NotContains(t, h.OK("check"), "data.zip")
	h.OK("adopt", "v1")
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	h.Serves("tax", "2")
}
