package evidence

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/internal/digest"
	"oodrel/internal/fixture"
	"oodrel/release"
)

const suite = "\uFEFF" + `<?xml version="1.1" encoding="UTF-8"?><testsuite tests="9">
<testcase classname="税" name="a"/><testcase name="retried"><flakyFailure/></testcase><testcase name="off"><skipped/></testcase>
<testcase classname="税" name="b"><failure/><rerunFailure/></testcase><testcase classname="T" name="c"><error>x</error></testcase></testsuite>`

func TestOnlyFreshReportsCount(t *testing.T) {
	dir := t.TempDir()
	root, err := os.OpenRoot(dir)
	require.NoError(t, err)
	defer root.Close()
	fixture.WriteFile(t, dir+"/old/target/surefire-reports/TEST-T.xml", []byte(suite))
	before, err := FindReports(t.Context(), root)
	require.NoError(t, err)
	for name, data := range map[string]string{
		"a/build/junit/TEST-T.xml": suite, "target/test-classes/TEST-T.xml": suite, "target/failsafe-reports/TEST-cut.xml": "<testsuite>",
		"src/test/resources/TEST-T.xml": suite, ".oodrel/forks/a/target/surefire-reports/TEST-T.xml": suite,
	} {
		fixture.WriteFile(t, dir+"/"+name, []byte(data))
	}
	after, err := FindReports(t.Context(), root)
	require.NoError(t, err)

	tests := after.Since(before).Count(root)

	assert.Equal(t, []int{2, 3, 1}, []int{tests.Passed, tests.Failed, tests.Skipped})
	assert.Equal(t, []string{"税#b", "T#c"}, tests.Failures[:2])
	assert.Contains(t, tests.Failures[2], "TEST-cut.xml cannot be read")
}

func FuzzCount(f *testing.F) {
	f.Add([]byte(suite))
	f.Fuzz(func(t *testing.T, data []byte) {
		var tests release.Tests
		_ = count(data, &tests)
		assert.LessOrEqual(t, tests.Passed+tests.Failed+tests.Skipped, len(data)/len("<testcase/>"))
		assert.Len(t, tests.Failures, min(tests.Failed, maxFailures))
	})
}

func TestADiffNamesAllThatItLeavesOut(t *testing.T) {
	texts := workspaces.Texts(t.TempDir())
	kept := func(text string) string {
		require.NoError(t, texts.Keep([]byte(text)))
		return digest.Bytes([]byte(text))
	}
	changes := []Change{
		{Path: "big.txt", To: kept(strings.Repeat("line\n", 60_000))},
		{Path: "税 率.txt", From: kept("a\r\n"), To: kept("b\r\n")},
		{Path: "conf/.env", To: kept("hunter2")},
		{Path: "Tax.java.bak", To: kept("hunter2")},
		{Path: "local.yml", From: kept("hunter2"), Withheld: "is ignored by git"},
		{Path: "logo.png", To: digest.Bytes([]byte{0})},
	}
	for i := range MaxFiles {
		changes = append(changes, Change{Path: fmt.Sprint(i), To: kept("")})
	}

	diff, leftOut := Diff(changes, texts)

	assert.Equal(t, 5+6, leftOut)
	assert.NotContains(t, diff, "hunter2")
	for _, part := range []string{
		"big.txt, which is added and is cut", "+++ b/税 率.txt\n@@ -1 +1 @@\n-a\r\n+b\r\n", "conf/.env, which is added and may hold a secret",
		"local.yml, which is deleted and is ignored by git", "logo.png, which is added and is binary", "+++ b/0\n", "6 more files",
	} {
		assert.Contains(t, diff, part)
	}
}

func TestADiffShowsThatACredentialChangedButNotToWhat(t *testing.T) {
	texts := workspaces.Texts(t.TempDir())
	diffOf := func(name, form string) string {
		var sums []string
		for _, value := range []string{"hunter1", "hunter2"} {
			data := []byte(strings.ReplaceAll(form, "@@", value))
			require.NoError(t, texts.Keep(data))
			sums = append(sums, digest.Bytes(data))
		}
		diff, _ := Diff([]Change{{Path: name, From: sums[0], To: sums[1]}}, texts)
		return diff
	}
	for name, forms := range map[string][]string{
		"application-prod.properties": {
			"\uFEFFspring.datasource.password=a @@\r\nshown=1\r\n", "db.pwd @@\nshown=1", "#api-key: @@\nshown=1", "jwt.secret=a\\\n  @@\nshown=1",
			"url=jdbc:mysql://shown/db?password=@@&a=b", "url=redis://me:@@@shown", "a=${DB_PASSWORD:@@}\napp.auth.origin=shown", "pwd=@@\ntoken=${shown}",
		},
		"application.yml": {
			"db:\n  password: '@@'\n  user: shown", "private-key: |\n  a: b\n\n  @@\nshown: 1", "secrets:\n  shown: @@", "tokens:\n- @@\nshown: 1",
			"db: {password: @@, user: shown}", "- name: DB_PASSWORD\n  value: @@\n- name: shown", "auth:\n  url: shown\n  pass: @@", "- pwd: @@\n  shown: 1",
		},
		"a.json": {`{"clientSecret":"a\"@@","b":"shown"}`},
		"a.xml":  {"<shown><password>\n@@</password></shown>", `<property name="password" value="@@"/><a key="shown"/>`, `<shown password="@@"/>`},
	} {
		for _, form := range forms {
			diff := diffOf(name, form)
			assert.NotContains(t, diff, "hunter", form)
			assert.Regexp(t, `(?m)^\+.*\[masked-\d\]`, diff, form)
			assert.Contains(t, diff, "shown", form)
		}
	}
	assert.Contains(t, diffOf("src/Secrets.java", "token = @@();"), "+token = hunter2();")
	assert.Contains(t, diffOf("secrets.yml", "a: @@"), "may hold a secret")
}
