package workbench

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/sandbox/files"
)

func withoutApps(cfg *config.Config) { cfg.Apps = nil }

func TestTheGuardrailsJudgeEachChange(t *testing.T) {
	w := sandboxed(t)
	const settings, settingsText = "biz/application.properties", "spring.datasource.url=a\ntax.rate=19\n"
	for name, c := range map[string]struct{ file, before, after, rule string }{
		"a changed platform":      {platformFile, platformText, "class Boot {}", "platform-is-read-only"},
		"an added platform file":  {"platform/new.txt", absent, "x", "platform-is-read-only"},
		"a path through biz":      {"biz/../" + platformFile, platformText, "class Boot {}", "platform-is-read-only"},
		"a changed domain method": {domainFile, domainText, "class Invoice { int total() { return 2; } }", "domain-only-grows"},
		"a deleted domain file":   {domainFile, domainText, absent, "domain-only-grows"},
		"an added domain method":  {"domain/Order.java", "class Order { }", "class Order { void pay() {} }", ""},
		"a changed biz file":      {"biz/Fee.java", "class Fee { void a() {} }", "class Fee { void b() {} }", ""},
		"a deleted biz file":      {bizFile, bizText, absent, "biz-keeps-its-files"},
		"a guarded key":           {settings, settingsText, "spring.datasource.url=b\ntax.rate=19\n", "own-database"},
		"another key":             {settings, settingsText, "spring.datasource.url=a\ntax.rate=21\n", ""},
	} {
		if c.before != absent {
			w.put(c.file, c.before)
		}
		if c.after == absent {
			assert.Equal(t, c.rule, refusal(w.Delete(agent, w.file(c.file))), name)
		} else {
			assert.Equal(t, c.rule, refusal(w.write(c.file, c.after)), name)
		}
		want := c.before
		if c.rule == "" {
			want = c.after
		}
		assert.Equal(t, want, w.text(c.file), name)
	}
}

func TestARestoreIsJudgedSinceABuildCanWriteABackup(t *testing.T) {
	w := sandboxed(t)
	w.put(files.BackupOf(platformFile), "class Boot {}")
	assert.Equal(t, "platform-is-read-only", refusal(w.Restore(agent, w.file(platformFile))))
	assert.Equal(t, platformText, w.text(platformFile))
}

func TestWhatWasAddedMayBeMendedUntilItsModuleIsReleased(t *testing.T) {
	w := sandboxed(t)
	w.serve("1")
	const name = "api/src/Order.java" // only its pom tells the layer
	w.put("api/pom.xml", "<project><groupId>g</groupId><artifactId>contracts</artifactId></project>")
	w.put(name, "class Order { int id() { return 1; } }")
	assert.Equal(t, "domain-only-grows", refusal(w.edit(name, "return 1", "return 2")))

	w.mustWrite(name, "class Order { int id() { return 1; } int due() { return 30; } }")
	assert.Empty(t, refusal(w.edit(name, "30", "60")))
	assert.Empty(t, refusal(w.edit(name, "60", "70")))

	w.serve("2")
	assert.Equal(t, "domain-only-grows", refusal(w.edit(name, "70", "90")))
}

func TestAnExceptionLiftsTheRulesWhileItLasts(t *testing.T) {
	w := sandboxed(t)
	w.allow(agent, domainFile, nil)
	assert.Equal(t, "domain-only-grows", refusal(w.edit(domainFile, "return 1", "return 2")), "a token's own does not count")

	w.allow(operator, "domain", nil)
	assert.Empty(t, refusal(w.edit(domainFile, "return 1", "return 2")))
	assert.Equal(t, "platform-is-read-only", refusal(w.edit(platformFile, "return 1", "return 2")))

	w.allow(operator, "domain", new(api.Duration(0)))
	assert.Equal(t, "domain-only-grows", refusal(w.edit(domainFile, "return 2", "return 3")))
	assert.Empty(t, refusal(w.edit(domainFile, "} }", "} void pay() {} }")), "what it let through is not held against an addition")
}

func TestOnlyAWholeBoundWorkspaceCanBeChanged(t *testing.T) {
	w := sandboxed(t)
	assert.Equal(t, "not_bound", refusal(w.at(w.mkdir("work/free")).write("a.txt", "x")))
	assert.Equal(t, "not_bound", refusal(w.at(w.dir+"/platform").write("Boot.java", "class Boot {}")))
	assert.Equal(t, "forbidden", refusal(w.Delete(token("bob", config.Token{Apps: []string{"payroll"}}), w.file(bizFile))))
}

func TestAHostWithoutAppsHasNoGuardrails(t *testing.T) {
	w := sandboxed(t, withoutApps)
	w.mustWrite(platformFile, "class Boot {}")
	assert.Equal(t, "class Boot {}", w.text(platformFile))
}

func TestThePolicyReadLetsNothingChange(t *testing.T) {
	w := sandboxed(t, readOnly)
	assert.Equal(t, "level_refused", refusal(w.write(bizFile, "class Tax {}")))
	assert.Equal(t, "level_refused", refusal(w.push(changed("a.txt", absent, "x"))))
	assert.Equal(t, "level_refused", refusal(w.Create(agent, api.CreateInput{AppInput: finance, Name: "new"})))
	assert.Equal(t, "level_refused", refusal(w.Fork(agent, api.ForkInput{WorkspaceInput: w.in(), Name: "task"})))

	excerpt, err := w.Read(agent, api.FileReadInput{WorkspaceInput: w.in(), Read: files.Read{Path: bizFile}})
	require.NoError(t, err)
	assert.Equal(t, bizText, excerpt.Text)
}
