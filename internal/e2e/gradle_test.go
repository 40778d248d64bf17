package e2e

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func needSlowGradle(t *testing.T) {
	if os.Getenv("OODREL_GRADLE") == "" {
		t.Skip("a first Gradle build takes long; `make gradle` runs it")
	}
}

var quickGradle = "org.gradle.jvmargs=-Xmx512m " + strings.Join(fixture.QuickTool, " ") + "\n"

func jarsOf(job api.Job) (paths []string) {
	for _, jar := range job.Jars {
		paths = append(paths, jar.Path)
	}
	return paths
}

func firstDiagnostic(h *rig.Host, args ...string) api.Diagnostic {
	failure := rig.JSON[api.JobFailure](h, fault.Failed, args...)
	require.Len(h.T, failure.Diagnostics, 1, "%+v", failure)
	return failure.Diagnostics[0]
}

func TestAGradleProjectNeedsNoProjectFile(t *testing.T) {
	t.Parallel()
	h := newBuilder(t, "gradle: "+fixture.GradleHome(t))
	h.Serve()
	const tax = "tax/src/main/java/Tax.java"
	dir := h.Workspace("税务 项目", "gradle.properties", quickGradle,
		"settings.gradle", "include 'rates', 'tax'",
		"build.gradle", "subprojects { apply plugin: 'java' }\nproject(':tax') { dependencies { implementation project(':rates') } }",
		"rates/src/main/java/Rate.java", "public class Rate { public static int VALUE = 19; }",
		tax, "class Tax {\r\n\tint 税率 = Rate.VALU;\r\n}\r\n")

	broken := firstDiagnostic(h, "compile", dir)
	assert.Equal(t, []any{tax, 2, 15}, []any{broken.File, broken.Line, broken.Column})

	h.Edit(dir+"/"+tax, "VALU", "VALUE")
	compiled := rig.JSON[api.Job](h, 0, "compile", dir)
	assert.ElementsMatch(t, []string{dir + "/rates/build/classes/java/main", dir + "/tax/build/classes/java/main"}, compiled.Classes)
	assert.Empty(t, compiled.Diagnostics)

	built := rig.JSON[api.Job](h, 0, "build", dir)
	assert.Equal(t, []string{"rates/build/libs/rates.jar", "tax/build/libs/tax.jar"}, jarsOf(built))
	assert.Regexp(t, `, Gradle \d+\.\d+`, built.Source.Toolchain)
	assert.Empty(t, processesIn(t, dir), "a build ends the daemon of the compiles, and leaves none")
}

// processesIn finds the JVMs whose mounts show the workspace.
func processesIn(t *testing.T, dir string) (found []string) {
	all, err := filepath.Glob("/proc/[0-9]*")
	require.NoError(t, err)
	for _, process := range all {
		name, _ := os.ReadFile(process + "/comm") // it may have ended
		mounts, _ := os.ReadFile(process + "/mountinfo")
		if string(name) == "java\n" && strings.Contains(string(mounts), strings.ReplaceAll(dir, " ", `\040`)) {
			found = append(found, process)
		}
	}
	return found
}

func TestTheGradleExampleBuildsOfflineOnceProvisioned(t *testing.T) {
	t.Parallel()
	needSlowGradle(t)
	h := newBuilder(t, "gradle: "+fixture.GradleHome(t))
	h.Serve()
	dir := h.GradleWorkspace()
	h.Edit(dir+"/gradle.properties", "bootVersion", quickGradle+"bootVersion")
	h.Fails(fault.Failed, "dependencies_missing", "build", dir)

	h.OK("sandbox", "provision", dir)

	assert.Equal(t, []string{
		"biz/tax/build/libs/tax-1.0.0.jar", "domain/build/libs/domain-1.0.0.jar", "platform/build/libs/platform-plain.jar", "platform/build/libs/platform.jar",
	}, jarsOf(rig.JSON[api.Job](h, 0, "build", dir)))
	require.NoError(t, os.RemoveAll(dir+"/domain/build"))
	assert.Len(t, rig.JSON[api.Job](h, 0, "compile", dir, "--level", "read").Classes, 3)
	assert.NoDirExists(t, dir+"/domain/build")
	assert.NotEmpty(t, processesIn(t, dir), "the daemon stays warm in the worker")

	h.OK("deploy", "v1", "--dir", fixture.GradleTree(t))
	h.Edit(dir+"/biz/tax/src/main/java/com/example/tax/TaxController.java", "19", "20")
	shipped := rig.JSON[api.Job](h, 0, "build", dir, "--deploy")
	require.Len(t, shipped.Deployment.Changes, 1, "%+v", shipped.Findings)
	assert.Equal(t, "tax", shipped.Deployment.Changes[0].To.Artifact)
}

const kotlinScript = `plugins {
    java
    id("io.spring.dependency-management") version "1.1.7"
}
repositories { maven { url = uri("https://repository.invalid/libraries") } }
dependencyManagement { imports { mavenBom("org.junit:junit-bom:5.12.2") } }
dependencies {
    testImplementation("org.junit.jupiter:junit-jupiter")
    testRuntimeOnly("org.junit.platform:junit-platform-launcher")
}
tasks.test { useJUnitPlatform() }
`

// The project's repository does not exist, and its plugin is the portal's: the host's mirror stands in for both.
func TestAGradleWrapperProjectInKotlinIsBuiltFromTheMirrors(t *testing.T) {
	t.Parallel()
	needSlowGradle(t)
	h := rig.New(t)
	var distribution bytes.Buffer
	archive := zip.NewWriter(&distribution)
	for _, entry := range fixture.Entries(t, fixture.GradleHome(t)) {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: "gradle/" + entry.Name, Method: zip.Store})
		require.NoError(t, err)
		_, err = file.Write(entry.Data)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	zips := filepath.Dir(h.File("zips/company-gradle.zip", distribution.Bytes()))
	settings := h.File("settings.xml", []byte(`<settings><mirrors>
		<mirror><id>zips</id><mirrorOf>gradle-distributions</mirrorOf><url>file://`+zips+`</url></mirror>
		<mirror><id>all</id><mirrorOf>*</mirrorOf><url>https://repo.maven.apache.org/maven2</url></mirror></mirrors></settings>`))
	h.Configure("strategy: swap", h.SandboxSection("maven_settings: "+settings))
	h.Serve()
	dir := h.Workspace("kotlin", "gradle.properties", quickGradle, "settings.gradle.kts", `include("tax")`, "tax/build.gradle.kts", kotlinScript,
		"gradle/wrapper/gradle-wrapper.properties", `distributionUrl=https\://downloads.invalid/company-gradle.zip`,
		"tax/src/main/java/Tax.java", "class Tax { int }")

	h.OK("sandbox", "provision", dir) // with no test yet, and sources that do not compile

	h.Workspace("kotlin", "tax/src/main/java/Tax.java", "class Tax {}", "tax/src/test/java/TaxTest.java", `import org.junit.jupiter.api.*;
		class TaxTest { @Test void mocked() { Assertions.assertTrue(Boolean.getBoolean("mock")); } @Test void wrong() { Assertions.fail(); } }`)
	const report = "/tax/build/test-results/test/TEST-TaxTest.xml"
	assert.Contains(t, h.Fails(fault.Failed, "build_failed", "test", dir).Message, "1 failed")
	assert.Contains(t, string(fixture.ReadFile(t, dir+report)), `tests="2" skipped="0" failures="1"`)
	h.OK("test", dir, "--", "-Dtest=TaxTest#mocked")
	assert.Contains(t, string(fixture.ReadFile(t, dir+report)), `tests="1" skipped="0" failures="0"`)
	h.OK("deploy", "v1", "--dir", h.PlainTree())
	h.Fails(fault.Refused, "tests_failed", "build", dir, "--deploy")

	h.Edit(dir+"/tax/build.gradle.kts", "useJUnitPlatform", "useNothing")
	broken := firstDiagnostic(h, "compile", dir)
	assert.Equal(t, []any{"tax/build.gradle.kts", 11}, []any{broken.File, broken.Line})
}
