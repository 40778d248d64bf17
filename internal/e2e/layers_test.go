package e2e

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestTheManualQuotesTheRecipesAsTheyAreBuilt(t *testing.T) {
	t.Parallel()
	docs := filepath.Join(fixture.ModuleRoot(t), "docs")
	page := fixture.ReadFile(t, filepath.Join(docs, "layers.md"))
	squeeze := func(text []byte) string { return strings.Join(strings.Fields(string(text)), "") }
	quotes := regexp.MustCompile("(?s)\\]\\((\\.\\./examples/[^)]+)\\):\n\n```\\w+\n(.*?)```").FindAllSubmatch(page, -1)
	require.Len(t, quotes, len(regexp.MustCompile("```(xml|groovy)").FindAll(page, -1)), "each quote follows the link to its file")
	require.NotEmpty(t, quotes)
	for _, quote := range quotes {
		assert.Contains(t, squeeze(fixture.ReadFile(t, filepath.Join(docs, string(quote[1])))), squeeze(quote[2]))
	}
}

// assertInLayers checks what both recipes promise.
func assertInLayers(t *testing.T, h *rig.Host, tree, summary string) {
	app, err := zip.OpenReader(tree + "/app.jar")
	require.NoError(t, err)
	defer app.Close()
	for _, file := range app.File {
		assert.NotEqual(t, ".jar", filepath.Ext(file.Name), file.Name)
	}
	assert.Contains(t, h.OK("gate", "--dir", tree), "gate: ok")
	proposal := rig.JSON[daemon.Proposal](h, 0, "split", tree)
	assert.Contains(t, proposal.Summary, "nothing would move; "+summary)
	assert.Empty(t, proposal.Wrong)
}

// TestFinanceFromPushToRollback deploys this tree.
func TestTheMavenRecipeBuildsLayers(t *testing.T) {
	t.Parallel()
	assertInLayers(t, rig.New(t), fixture.Finance(t).Tree, "2 business jars")
}

func TestTheGradleRecipeBuildsLayersThatServe(t *testing.T) {
	t.Parallel()
	needSlowGradle(t)
	tree, h := fixture.GradleTree(t), rig.New(t)
	assertInLayers(t, h, tree, "1 business jar")
	h.Configure(h.RunSection("", "-Dserver.address=127.0.0.1", "-Djava.io.tmpdir="+h.Home), "health: {timeout: 3m}")
	h.OK("deploy", "v1", "--dir", tree)
	assert.JSONEq(t, `{"cents":190}`, h.Get("/tax?cents=1000").Body)
	assert.Regexp(t, `biz +tax-1.0.0.jar`, h.OK("check"))
	h.OK("stop")
}

func TestSplitFindsTheExamplesLayersInItsFatJar(t *testing.T) {
	t.Parallel()
	tree, h := fixture.Finance(t).Tree, rig.New(t)
	thin, err := zip.OpenReader(tree + "/app.jar")
	require.NoError(t, err)
	defer thin.Close()
	var fat bytes.Buffer
	writer := zip.NewWriter(&fat)
	require.NoError(t, writer.AddFS(thin))
	for _, jar := range fixture.Entries(t, tree+"/lib") {
		nested, err := writer.CreateHeader(&zip.FileHeader{Name: "BOOT-INF/lib/" + filepath.Base(jar.Name), Method: zip.Store})
		require.NoError(t, err)
		_, err = nested.Write(jar.Data)
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	jar := h.File("财务 1.0.jar", fat.Bytes())

	assert.Regexp(t, `platform +com.example.platform.Platform +1 +the main class
domain +finance-domain-1.0.0.jar +\d+ +used by expenses and tax.*
biz +expenses-1.0.0.jar .*
biz +tax-1.0.0.jar .*

references that point the wrong way: 0
`, h.OK("split", jar))
	beside, err := os.ReadDir(filepath.Dir(jar))
	require.NoError(t, err)
	assert.Len(t, beside, 1, "it writes nothing")
}

func TestSplitRefusesWhatIsNoApplication(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	manifest := fixture.Entry{Name: "META-INF/MANIFEST.MF", Data: []byte("Start-Class: acme.Main\n")}
	h.Fails(fault.Usage, "bad_file", "split", h.Dir+"/absent.jar")
	h.Fails(fault.Usage, "bad_file", "split", t.TempDir())
	h.Fails(fault.Refused, "bad_jar", "split", h.File("cut.jar", []byte("PK")))
	h.Fails(fault.Refused, "bad_jar", "split", h.File("a.jar", fixture.Zip(t, manifest, fixture.Entry{Name: "BOOT-INF/lib/cut.jar"})))
	h.Fails(fault.Refused, "no_application_jar", "split", h.File("library.jar", fixture.Jar(t, "acme:library:1.0")))
	h.Fails(fault.Refused, "no_application_jar", "split", h.File("a.war", fixture.Zip(t, manifest, fixture.Entry{Name: "WEB-INF/classes/acme/Main.class"})))
	h.Fails(fault.Usage, "usage", "split", h.Dir, "--own-package", "com acme")

	tree := h.LightTree()
	fixture.WriteFile(t, tree+"/libs/more.jar", fixture.Jar(t, "acme:more:1.0"))
	assert.Contains(t, h.OK("split", tree), "libs is left out")
}
