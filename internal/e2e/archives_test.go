package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// ownTempDir gives the host's commands a temporary directory that the test can look into.
func ownTempDir(h *rig.Host) string {
	dir := h.Dir + "/temp"
	require.NoError(h.T, os.Mkdir(dir, 0o755))
	h.Env = append(h.Env, "TMPDIR="+dir)
	return dir
}

const (
	assemblyPOM = `<project><modelVersion>4.0.0</modelVersion>
  <groupId>acme</groupId><artifactId>finance</artifactId><version>1</version><packaging>pom</packaging>
  <build><plugins><plugin><artifactId>maven-assembly-plugin</artifactId><version>3.7.1</version>
    <configuration><descriptors><descriptor>assembly.xml</descriptor></descriptors></configuration>
  </plugin></plugins></build></project>`
	assemblyDescriptor = `<assembly><id>bin</id><formats><format>zip</format><format>tar.gz</format></formats>
  <fileSets><fileSet><directory>tree</directory><outputDirectory>.</outputDirectory></fileSet></fileSets></assembly>`
)

func TestAnAssemblyIsTheSameReleaseAsItsDirectory(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	temp, project := ownTempDir(h), t.TempDir()
	fixture.CopyTree(t, h.PlainTree(), project+"/tree")
	tax := fixture.Jar(t, "acme:tax:1")
	for name, data := range map[string]string{
		"pom.xml": assemblyPOM, "assembly.xml": assemblyDescriptor, "tree/bin/start.sh": "java", "tree/lib/biz/税 1.jar": string(tax),
	} {
		fixture.WriteFile(t, project+"/"+name, []byte(data))
	}
	mvn := exec.Command(fixture.Tool(t, "mvn"), "--batch-mode", "--quiet", "org.apache.maven.plugins:maven-assembly-plugin:3.7.1:single")
	mvn.Dir, mvn.Env = project, append(os.Environ(), "LC_ALL=C.UTF-8", "MAVEN_OPTS="+fixture.MavenOptions())
	output, err := mvn.CombinedOutput()
	require.NoError(t, err, string(output))
	zip, tar := project+"/target/finance-1-bin.zip", project+"/target/finance-1-bin.tar.gz"

	assert.Contains(t, h.OK("deploy", "v2", "--dir", zip), "bin is left out")
	assert.Equal(t, tax, fixture.ReadFile(t, h.Home+"/lib/biz/税 1.jar"))
	// An id is never taken for other content.
	h.OK("prepare", "v2", "--dir", tar)
	h.OK("prepare", "v2", "--dir", project+"/tree")
	h.OK("deploy", "v3", "--platform-dir", h.File("platform.zip", fixture.Zip(t, fixture.Entries(t, h.PlainTree())...)))
	assert.FileExists(t, h.Home+"/lib/biz/税 1.jar")
	assert.True(t, rig.JSON[api.GateOutput](h, 0, "gate", "--dir", tar, "--base", zip).OK)

	left, err := filepath.Glob(temp + "/*")
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestARefusedArchiveIsNamedAndLeavesNothing(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	temp := ownTempDir(h)
	for _, c := range []struct{ entry, code, says string }{
		{"../app.jar", "bad_archive", `"../app.jar" has .. in its path`},
		{"README", "bad_file", "it holds neither"},
		{"finance/README", "bad_file", "finance holds neither"},
		{"finance/lib/biz", "bad_file_name", "must be a directory"},
	} {
		archive := h.File("tree.zip", fixture.Zip(t, fixture.Entry{Name: c.entry}))
		failure := h.Fails(fault.Usage, c.code, "deploy", "--dir", archive)
		assert.Regexp(t, "^"+archive+": .*"+c.says, failure.Message)
		assert.NotContains(t, failure.Message, temp)
	}
	assert.Contains(t, h.Fails(fault.Usage, "bad_file", "deploy", "--dir", h.File("tree.7z", nil)).Hint, ".tar.gz")
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)
}
