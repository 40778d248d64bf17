package builds

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/release"
)

func TestWhatIsSaidOfTests(t *testing.T) {
	w := sandboxed(t)
	w.installMaven(`. ./script`)
	w.write("pom.xml", "<project/>")
	says := func(script, want string) {
		t.Helper()
		w.write("script", script)
		done, _ := w.Test(operator, w.input())
		assert.Equal(t, want, done.Message)
	}
	report := func(body string) string {
		return `mkdir -p target/surefire-reports; echo '<testsuite><testcase classname="T" name="a">` + body +
			`</testcase></testsuite>' >target/surefire-reports/TEST-T.xml`
	}
	says("", "there are no tests")
	w.write("src/test/java/T.java", "")
	says(report(""), "the tests pass: 1 passed, 0 failed, 0 skipped")
	says("", "the tests were not run")
	says(report("<skipped/>"), "the tests were not run: 0 passed, 0 failed, 1 skipped")
	says(report("<failure/>"), "the tests fail: 0 passed, 1 failed, 0 skipped (T#a)")
	says("echo '[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0'", "the tests ran, but wrote no report: counts unknown")
	says("echo '[ERROR] Tests run: 2, Failures: 0, Errors: 1, Skipped: 0'", "the tests fail: counts unknown (Tests run: 2, Failures: 0, Errors: 1, Skipped: 0)")
	says("exit 1", "the test step ended with exit status 1")
	w.declare(map[string][]string{"test": {"true"}})
	says("", "the tests ran, but wrote no report: counts unknown")
}

func TestFailingTestsShipOnlyForAnApproverWithAReason(t *testing.T) {
	w := ofAllModules(t)
	w.declare(map[string][]string{"build": {"cp", "-R", ".gradle/.", "."}, "test": {"false"}})
	w.bindNow().module("biz/tax", "tax.txt=2")
	in := w.deployInput()
	w.refuses("tests_failed", "--allow tests_failed")

	lead := token("lead", config.Token{Scopes: []config.Scope{config.Build, config.Push, config.Operate, config.Approve}})
	in.Allow = []string{api.AllowTestsFailed}
	assert.Equal(t, "bad_allow", refusal(w.Deploy(lead, in)))
	in.Reason = "flaky"
	assert.Equal(t, "forbidden", refusal(w.Deploy(agent, in)))
	done, err := w.Deploy(lead, in)
	require.NoError(t, err)
	assert.Equal(t, release.TestsFailed, done.Source.Tests.Result)
	assert.Contains(t, done.Source.Tests.String(), "allowed by token:lead: flaky")
}

func TestTestsThatFailWithNoReportRefuseADeploy(t *testing.T) {
	w := sandboxed(t)
	w.serve()
	w.write("pom.xml", "<project/>")
	w.write(".gradle/tax-2.jar", string(w.jar("tax", "2", "tax.txt")))
	w.installMaven(`case "$*" in
*failure.ignore*) mkdir -p target; cp .gradle/tax-2.jar target/;;
*) echo '[ERROR] Failed to execute goal org.apache.maven.plugins:maven-surefire-plugin:3.2.5:test (default-test) on project tax:'; exit 1;;
esac`)
	in := w.deployInput()
	assert.Equal(t, "tests_failed", refusal(w.Deploy(operator, in)))

	in.Allow, in.Reason = []string{api.AllowTestsFailed}, "urgent"
	done, err := w.Deploy(operator, in)

	require.NoError(t, err)
	assert.Equal(t, "v2", done.Active)
	assert.Contains(t, done.Source.Tests.String(), "the tests fail: counts unknown")
}
