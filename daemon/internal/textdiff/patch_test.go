package textdiff

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/internal/digest"
)

func sides(form string) (before, after *string) {
	return new(strings.ReplaceAll(form, "@@", "hunter1")), new(strings.ReplaceAll(form, "@@", "hunter2"))
}

func TestConfigurationShowsItsChangedLinesAndNoOthers(t *testing.T) {
	patch, withheld := OfConfiguration("config/a.properties", new("host=inner\nrate=19\nport=1\n"), new("host=inner\nrate=21\nport=1\n"))
	assert.Empty(t, withheld)
	assert.Equal(t, "--- a/config/a.properties\n+++ b/config/a.properties\n@@ -2 +2 @@\n-rate=19\n+rate=21\n", patch)
}

func TestConfigurationKeepsItsSecretsUnderAnyName(t *testing.T) {
	for name, forms := range map[string][]string{
		"a.properties": {"shown.password=@@", "shown=9f8e7d6c@@5b4a", "shown=https://hooks.test/T0/x9Y8z7@@w6V5", "shown=ENC(a1B2@@c3D4e5==)"},
		"a.yml":        {"shown: 1 # it was @@", "shown:  a1b2c3d4@@e5", "shown: &pw @@\npassword: *pw", `shown: "Bearer @@"`, "shown密码: @@"},
		"b.yml":        {"shown: jdbc:sqlserver://db;password={a;@@}}b@@};user=sa"},
		"a.xml":        {"<shown/><!-- @@ -->"},
		"java.options": {"-Dshown.key=@@", "-javaagent:shown.jar=token=@@", "-Dshown.password={noop}@@"},
	} {
		for _, form := range forms {
			before, after := sides(form)
			patch, _ := OfConfiguration(name, before, after)
			assert.NotContains(t, patch, "hunter", form)
			assert.Regexp(t, `(?m)^\+.*shown.*\[masked-\d\]`, patch, form)
		}
	}
	for name, form := range map[string]string{"licence.txt": "@@", "secrets.yml": "a: @@", "a.yml": "a: -----BEGIN PRIVATE KEY-----@@"} {
		before, after := sides(form)
		patch, withheld := OfConfiguration(name, before, after)
		assert.Empty(t, patch, name)
		assert.NotEmpty(t, withheld, name)
	}
}

func TestAValueBelowItsNameIsMasked(t *testing.T) {
	for _, name := range []string{"pwd", "keystore-passphrase", "db-pass", "auth"} {
		patch, _ := OfResource("a.yml", nil, new(name+":\n  hunter\nlogin:\n  page: /shown\n"))
		assert.NotContains(t, patch, "hunter", name)
		assert.Contains(t, patch, "page: /shown", name)
	}
}

func TestAMigrationKeepsItsPasswords(t *testing.T) {
	before, after := sides("create user shown identified by '@@';\nalter role shown PASSWORD 'it''s @@';\n")
	patch, _ := OfResource("db/migration/V2__users.sql", before, after)
	assert.NotContains(t, patch, "hunter")
	assert.Contains(t, patch, "+create user shown identified by [masked-3];")
}

func FuzzMask(f *testing.F) {
	f.Add("key: |\n  a\nurl=a://b:c@d?pwd=e\\\n<a name=\"token\">b</a> # c")
	f.Fuzz(func(t *testing.T, text string) {
		secret := digest.Bytes([]byte(text))
		for _, name := range []string{"a.properties", "a.yml", "a.xml"} {
			assert.NotContains(t, masks{}.apply(name, "pwd="+secret+"\n"+text), secret)
			assert.NotContains(t, masks{}.applyStrictly(name, "pwd="+secret+"\n"+text), secret)
		}
		assert.NotContains(t, masks{}.apply("a.sql", "password '"+secret+"'\n"+text), secret)
	})
}

func TestAScriptAndAURLKeepTheirPasswords(t *testing.T) {
	script := "export DB_PASSWORD=hunter1\ncurl https://u:hunter2@x/\nTOKEN=$(fetch token)\n"
	patch, _ := OfResource("scripts/load.sh", nil, &script)
	assert.NotContains(t, patch, "hunter")
	assert.Contains(t, patch, "TOKEN=$(fetch token)")
	patch, _ = OfResource("application.properties", nil, new("url=jdbc:oracle:thin:scott/hunter3@db\n"))
	assert.Contains(t, patch, "scott/[masked-1]@db")
}
