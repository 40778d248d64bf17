package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
	"oodrel/release"
)

func TestEvidenceReachesTheApproverAndTheReport(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.Configure("strategy: swap", "approvals: [{approvers: [lead, writer]}]", h.SandboxSection(""))
	h.AddToken("lead", "scopes: [approve]")
	h.AddToken("writer", "scopes: [build, approve]")
	h.Serve()
	const reports = "target/surefire-reports"
	dir := shellProject(h, "a", "build", "mkdir -p "+reports+"; cp pay.zip target/pay-1.jar; cp report "+reports+"/TEST-Pay.xml")
	h.Workspace("a", "report", `<testsuite><testcase name="a"/></testsuite>`, "src/Pay.java", "old\n", ".gitignore", "local.yml\n")
	git := func(args ...string) {
		h.Tool("git", append([]string{"-C", dir, "-c", "user.name=Ada", "-c", "user.email=ada@example.com"}, args...)...)
	}
	git("init", "-q")
	git("add", ".")
	git("commit", "-qm", "first")
	h.OK("workspace", "bind", dir)
	h.Workspace("a", "pay.zip", string(fixture.BizJar(t, "pay", "1")), "local.yml", "hunter2", ".env", "hunter2")
	h.OK(h.Remote("writer", "fs", "edit", dir, "src/Pay.java", "--old", "old", "--new", "new ```")...)
	assert.Contains(t, h.OK("workspace", "changes", dir), "\n-old\n+new ```\n")

	h.OK("build", dir, "--deploy", "--prepare-only", "--release", "v2")
	h.OK("prepare", "v3", "--from", "v2", "--biz", h.Jar("tax", "3"))
	assert.Contains(t, awaits(h, "activate", "v3").Authors, "writer")

	evidence := rig.JSON[api.ApprovalsOutput](h, 0, h.Remote("lead", "approvals")...).Approvals[0].Evidence
	require.Len(t, evidence, 1)
	assert.Equal(t, &release.Tests{Result: release.TestsPassed, Passed: 1}, evidence[0].Tests)
	for _, shown := range []string{h.OK(h.Remote("lead", "approvals")...), h.OK("show", "v3"), h.OK("report", "v3"), h.OK("show", "v2")} {
		assert.NotContains(t, shown, "hunter2")
		for _, part := range []string{
			"+new ```", "1 passed, 0 failed", "by Ada <ada@example.com>, with uncommitted changes", "token:writer", "lib/biz/pay-1.jar",
			"local.yml, which is added and is ignored by git", "pay.zip, which is added and is binary",
		} {
			assert.Contains(t, shown, part)
		}
	}
	assert.Contains(t, h.OK("report", "v3"), "\n````diff\n")
	assert.NotContains(t, string(fixture.ReadFile(t, h.AppPath("journal"))), "+new")

	git("add", ".")
	git("commit", "-qm", "second")
	assert.False(t, rig.JSON[api.Job](h, 0, "build", dir, "--deploy", "--dry-run").Source.Commit.Dirty)
	stored := h.AppPath("..", "..", "diffs", evidence[0].Jars[0].SHA256, evidence[0].DiffSHA256)
	require.NoError(t, os.Remove(stored))
	fixture.WriteFile(t, stored, []byte("+harmless"))
	assert.Contains(t, h.OK("approvals"), "the stored diff is damaged")
}

func TestScaffoldedModuleBuildsAgainstTheActiveRelease(t *testing.T) {
	t.Parallel()
	// The mirror has only what this machine has fetched.
	for _, needed := range []string{
		"org.junit.jupiter:junit-jupiter:5.11.4", "org.junit.platform:junit-platform-launcher:1.11.4",
		"org.apache.maven.surefire:surefire-junit-platform:3.5.6",
	} {
		fixture.Dependencies(t, "", needed)
	}
	h := rig.New(t)
	h.Configure(reload, h.RunSection(""), "health: {timeout: 5m}", h.SandboxSection(h.MirrorKey()))
	h.OK("deploy", "v1", "--dir", fixture.Finance(t).Tree, "--java-options", h.File("options", []byte("-Dsecret=hunter2\n")))
	probe := shellProject(h, "probe", "test", "find "+h.AppPath("releases")+" -type f")
	h.Edit(probe+"/.oodrel.yaml", "test:", "against_release: true\ntest:")
	h.Fails(fault.Refused, "not_bound", "test", probe)
	h.OK("workspace", "bind", probe)
	seen := h.OK("test", probe)
	assert.Contains(t, seen, "v1/lib/domain/finance-domain")
	assert.NotContains(t, seen, "java.options")

	h.Fails(fault.Usage, "bad_request", "workspace", "create", "rebates", "--artifact", "com.example.finance.biz:tax")
	dir := rig.JSON[api.Workspace](h, 0, "workspace", "create", "rebates", "--artifact", "com.acme:rebates").Path
	h.Workspace("rebates", ".mvn/jvm.config", strings.Join(fixture.QuickTool, " "))
	h.OK("sandbox", "provision", dir)
	assert.Contains(t, h.OK("build", dir, "--deploy", "--release", "v2"), "the tests pass: 1 passed")
	assert.Equal(t, "rebates is in service", h.Get("/finance/rebates").Body)
	assert.Contains(t, h.OK("test", probe), "v2/lib/domain/finance-domain")

	h.Edit(dir+"/src/main/java/com/example/finance/rebates/RebatesController.java",
		`"rebates is in service"`, "com.example.finance.domain.Ledger.class.getName()")
	h.OK("compile", dir)
	assert.Contains(t, h.Fails(fault.Refused, "tests_failed", "build", dir, "--deploy").Message, "RebatesControllerTest#answers")
	unreported := h.Run("build", dir, "--deploy", "--", "-DdisableXmlReport")
	assert.EqualValues(t, fault.Refused, unreported.Code)
	assert.Contains(t, unreported.Stderr, "counts unknown")
}

func TestAGradleProjectShipsItsChangedModulesWithTheirTestCounts(t *testing.T) {
	t.Parallel()
	needSlowGradle(t)
	h := rig.NewSwap(t)
	h.Configure("strategy: swap", h.SandboxSection("gradle: "+fixture.GradleHome(t)))
	h.Serve()
	dir := h.Workspace("shop", "gradle.properties", quickGradle, "settings.gradle", "include 'fees', 'rebates', 'support'", "build.gradle", `allprojects {
		apply plugin: 'java'
		repositories { mavenCentral() }
		dependencies {
			implementation 'org.junit.jupiter:junit-jupiter:5.11.4'
			testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.11.4'
		}
		test { useJUnitPlatform() }
	}`, "fees/README", "", "rebates/README", "", "support/README", "")
	h.OK("sandbox", "provision", dir)
	h.Workspace("shop", "fees/src/main/java/fees/Fee.java", "package fees; class Fee { int value = 1; }",
		"rebates/src/main/java/rebates/Rebate.java", "package rebates; class Rebate {}",
		"support/src/main/java/Checks.java", "class Checks { void fail() { org.junit.jupiter.api.Assertions.fail(); } }",
		"fees/src/test/java/fees/FeeTest.java", `package fees; import org.junit.jupiter.api.*;
			class FeeTest { @Test void isOne() { Assertions.assertEquals(1, new Fee().value); } }`)

	first := rig.JSON[api.Job](h, 0, "build", dir, "--deploy")
	assert.Len(t, first.Changes, 2, "neither the empty jar of the root nor the helper")
	assert.Equal(t, 1, first.Tests.Passed)
	assert.Contains(t, h.OK("test", dir), "1 passed", "Gradle would skip tests that have passed before")

	h.Edit(dir+"/fees/src/main/java/fees/Fee.java", "1", "2")
	second := rig.JSON[api.Job](h, 0, "build", dir, "--deploy", "--allow", "tests_failed", "--reason", "urgent")
	require.Len(t, second.Changes, 1)
	assert.Equal(t, "lib/biz/fees.jar", second.Changes[0].To.Path)
	assert.Equal(t, []string{"fees.FeeTest#isOne()"}, second.Tests.Failures)

	h.Workspace("shop", "fees/build.gradle", `test.enabled = false
		check.dependsOn tasks.register('slow', Test) {
			useJUnitPlatform()
			testClassesDirs = sourceSets.test.output.classesDirs
			classpath = sourceSets.test.runtimeClasspath
		}`)
	assert.Contains(t, h.Fails(fault.Refused, "tests_failed", "build", dir, "--deploy").Message, "FeeTest#isOne")
}
