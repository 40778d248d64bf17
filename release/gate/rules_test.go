package gate

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/release"
)

// ruleCase lists every finding of a release, as briefly writes them.
type ruleCase struct {
	name         string
	base, target layout
	want         []string
}

func says(findings ...string) []string { return findings }

func checkRules(t *testing.T, adjust func(*Input), cases []ruleCase) {
	t.Helper()
	for _, c := range cases {
		in := proposal(t, c.base, c.target)
		if adjust != nil {
			adjust(&in)
		}
		assert.Equal(t, c.want, briefly(new(Gate).Check(in)), c.name)
	}
}

func TestShadowing(t *testing.T) {
	v1, v2 := world(t)
	base := layout{"lib/core-1.jar": v1("core")}
	const clock = "com.acme.core.Clock is in "
	twins := base.with("lib/zeta-1.jar", v2("core"))
	checkRules(t, nil, []ruleCase{
		{"the same bytes", base, base.with(taxJar, v1("core")), nil},
		{"biz sorts before core", base, base.with(taxJar, v2("core")),
			says("error shadowed_class lib/biz/tax-1.jar: " + clock + "lib/biz/tax-1.jar, which wins, and with other bytes in lib/core-1.jar")},
		{"a capital sorts before biz", layout{"lib/Core-1.jar": v1("core")}, layout{"lib/Core-1.jar": v1("core"), taxJar: v2("core")},
			says("error shadowed_class lib/biz/tax-1.jar: " + clock + "lib/Core-1.jar, which wins, and with other bytes in lib/biz/tax-1.jar")},
		{"loader.path comes before BOOT-INF", base, base.with(release.AppJar, nestedJarOf(t, v2("core"))),
			says("error shadowed_class lib/core-1.jar: " + clock + "lib/core-1.jar, which wins, and with other bytes in app.jar!/BOOT-INF/lib/api-1.jar")},
		{"a loose class wins", base, base.with("lib/com/acme/core/Clock.class", verbatim(string(v2("core")[0].Data))),
			says("error shadowed_class lib/com/acme/core/Clock.class: " + clock + "lib/com/acme/core/Clock.class, which wins, and with other bytes in lib/core-1.jar")},
		{"two versions", base, base.with("lib/core-1.10.jar", v2("core")),
			says("error two_versions lib/core-1.jar: core is here as 1, and as 1.10 in lib/core-1.10.jar, which wins")},
		{"a classifier is no version", base, base.with("lib/core-1-linux.jar", textEntry("core.so", "")), nil},
		{"namesakes with nothing in common", base, base.with("lib/core-2.jar", v1("ledger")), nil},
		{"a first release only warns", nil, twins,
			says("warning shadowed_class lib/core-1.jar: " + clock + "lib/core-1.jar, which wins, and with other bytes in lib/zeta-1.jar")},
		{"the base had it", twins, twins.with("lib/other-1.jar", v1("ledger")), nil},
	})
}

func TestDirection(t *testing.T) {
	v1, _ := world(t)
	base := layout{ledgerJar: v1("ledger"), taxJar: v1("tax")}
	hook := "error wrong_direction lib/hook-1.jar: Object com.acme.hook.Hook.start() uses com.acme.ledger.Account from lib/domain/ledger-1.jar; platform code may not use the domain layer"
	checkRules(t, nil, []ruleCase{
		{"downwards and within the domain", nil, base.with("lib/domain/savings-1.jar", v1("savings")), nil},
		{"platform uses domain", base, base.with("lib/hook-1.jar", v1("hook")), says(hook)},
		{"on a first release too", nil, base.with("lib/hook-1.jar", v1("hook")), says(hook)},
		{"the domain supplies what the platform lacked", layout{"lib/hook-1.jar": v1("hook")}, base.with("lib/hook-1.jar", v1("hook")), says(hook)},
		{"domain uses biz", base, base.with("lib/domain/report-1.jar", v1("report")),
			says("error wrong_direction lib/domain/report-1.jar: Tax com.acme.report.Report.tax uses com.acme.tax.Tax from lib/biz/tax-1.jar; domain code may not use the biz layer")},
		{"biz uses biz", base, base.with("lib/biz/pay-1.jar", v1("pay")),
			says("error wrong_direction lib/biz/pay-1.jar: void com.acme.pay.Pay.pay() uses com.acme.tax.Tax from lib/biz/tax-1.jar; one business jar may not use another")},
		{"an annotation is a use", base, base.with("lib/biz/marked-1.jar", v1("marked")),
			says("error wrong_direction lib/biz/marked-1.jar: com.acme.marked.Marked uses com.acme.tax.Taxed from lib/biz/tax-1.jar; one business jar may not use another")},
		{"a copy of its own", base, base.with("lib/biz/pay-1.jar", v1("pay", "tax")), nil},
	})
	checkRules(t, func(in *Input) { in.ForbiddenTerms = []string{"tax", "税率", "lib"} }, []ruleCase{
		{"whole words in names and strings", base, base.with("lib/word-1.jar", v1("word")), says(
			`error forbidden_term lib/word-1.jar: com.acme.word.Label has the forbidden term "税率", in "增值税率"`,
			`error forbidden_term lib/word-1.jar: com.acme.word.Rates has the forbidden term "tax", in "getTaxRate"`)},
		{"the domain may say them", base, base.with("lib/domain/word-1.jar", v1("word")), nil},
		{"and so may a library", base, base.with("lib/lib-1.jar", v1("org.lib"), textEntry("META-INF/LICENSE", "")), nil},
	})
}

func TestTheDomainOnlyGrows(t *testing.T) {
	v1, v2 := world(t)
	rates, next := textEntry("knowledge/rates.md", "19"), "lib/domain/ledger-2.jar"
	base := layout{ledgerJar: slices.Concat(v1("ledger"), rates), "lib/domain/terms.md": verbatim("net")}
	rest := base.without(ledgerJar)
	checkRules(t, nil, []ruleCase{
		{"more classes and other knowledge", base, rest.with(next, v1("ledger", "savings"), textEntry("knowledge/rates.md", "21")), nil},
		{"split over two jars", base, rest.with(next, v1("ledger.Rule")).with("lib/domain/accounts-1.jar", v1("ledger.Account"), rates), nil},
		{"members change", base, rest.with(next, v2("ledger"), rates), says(
			"error abstract_method_added "+next+": String com.acme.ledger.Rule.name() is abstract, and what implements com.acme.ledger.Rule so far has no code for it",
			"error api_changed "+next+": int com.acme.ledger.Account.id has become protected",
			"error api_removed "+next+": void com.acme.ledger.Account.book(int) is removed; there is void com.acme.ledger.Account.book(long)")},
		{"a class goes", base, rest.with(next, v1("ledger.Account"), rates), says("error api_removed " + next + ": com.acme.ledger.Rule is removed")},
		{"a class moves to biz", base, rest.with(next, v1("ledger.Account"), rates).with(taxJar, v1("ledger.Rule")),
			says("error api_removed " + next + ": com.acme.ledger.Rule has moved to lib/biz/tax-1.jar, where other teams may not use it")},
		{"knowledge in a jar goes", base, rest.with(next, v1("ledger")), says("error knowledge_removed " + next + ": the file knowledge/rates.md is removed")},
		{"loose knowledge changes", base, base.with("lib/domain/terms.md", verbatim("gross")), nil},
		{"loose knowledge goes", base, base.without("lib/domain/terms.md"), says("error knowledge_removed lib/domain/terms.md: the file lib/domain/terms.md is removed")},
	})
}

func TestBizJars(t *testing.T) {
	base, large := layout{"lib/biz/tax-1.10.jar": nil}, textEntry("stored.jar", string(make([]byte, DefaultBizSize)))
	checkRules(t, nil, []ruleCase{
		{"an upgrade", base, layout{"lib/biz/tax-1.11.jar": nil}, nil},
		{"a downgrade", base, layout{"lib/biz/tax-1.9.jar": nil}, says("warning biz_downgraded lib/biz/tax-1.9.jar: tax goes down from 1.10 to 1.9")},
		{"it vanishes", base, layout{}, says("error biz_vanishes lib/biz/tax-1.10.jar: the base has tax, and this release does not")},
		{"it is large", nil, layout{taxJar: large}, says("warning biz_too_large lib/biz/tax-1.jar: it has 1.0 MiB, and the limit is 1.0 MiB")},
		{"it was large", layout{taxJar: large}, layout{taxJar: large, "lib/biz/pay-1.jar": nil}, nil},
	})
	checkRules(t, func(in *Input) { in.Removed, in.BizSize = []string{"tax"}, 2*DefaultBizSize }, []ruleCase{
		{"its removal was asked for", base, layout{}, nil},
		{"a higher limit", nil, layout{taxJar: large}, nil},
	})
}

func TestRequirements(t *testing.T) {
	needing := func(requirement, provider string) layout {
		return layout{taxJar: manifestWith("Oodrel-Requires: " + requirement), "lib/domain/" + provider: nil}
	}
	const span, unmet = "finance-domain >= 2.1, < 3", " unmet_requirement lib/biz/tax-1.jar: it requires "
	checkRules(t, nil, []ruleCase{
		{"met", nil, needing(span+"; tax", "finance-domain-2.10.jar"), nil},
		{"too old", nil, needing(span, "finance-domain-2.0.jar"), says("error" + unmet + span + ", and lib/domain/finance-domain-2.0.jar is 2.0")},
		{"the domain outgrows it", needing(span, "finance-domain-2.1.jar"), needing(span, "finance-domain-3.0.jar"),
			says("error" + unmet + span + ", and lib/domain/finance-domain-3.0.jar is 3.0")},
		{"absent", nil, needing("com.acme:rates", "other-1.jar"), says("error" + unmet + "com.acme:rates, which the release does not have")},
		{"no version", nil, needing(span, "finance-domain.jar"), says("warning" + unmet + span + ", and lib/domain/finance-domain.jar has no version that could be compared")},
		{"unreadable", nil, needing(">= 2", "other-1.jar"), says(`error bad_requirement lib/biz/tax-1.jar: its requirement ">= 2" cannot be read: it does not start with an artifact`)},
	})
}

func TestServices(t *testing.T) {
	v1, _ := world(t)
	const (
		services = "META-INF/services/java.lang.Runnable"
		imports  = "META-INF/spring/org.springframework.boot.autoconfigure.AutoConfiguration.imports"
		gone     = " names com.acme.timer.Gone, which is missing"
		finding  = " missing_service_class lib/biz/tax-1.jar: "
	)
	naming := func(file, text string) layout {
		return layout{taxJar: slices.Concat(v1("timer.Job", "timer.Job$Inner"), textEntry(file, text))}
	}
	split := layout{taxJar: textEntry(services, "com.acme.timer.Job"), "lib/job-1.jar": v1("timer.Job")}
	checkRules(t, nil, []ruleCase{
		{"comments and blanks", nil, naming(services, "# com.acme.No\r\n\r\n com.acme.timer.Job # why"), nil},
		{"a service", nil, naming(services, "com.acme.timer.Job\ncom.acme.timer.Gone"), says("error" + finding + services + gone)},
		{"a service that nothing can ask for", nil, naming("META-INF/services/org.No", "com.acme.timer.Gone"), says("warning" + finding + "META-INF/services/org.No" + gone)},
		{"an auto-configuration", nil, naming(imports, "com.acme.timer.Job.Inner\ncom.acme.timer.Gone"), says("error" + finding + imports + gone)},
		{"a factory", nil, naming("META-INF/spring.factories", "org.springframework.context.ApplicationListener=\\\n com.acme.timer.Job,\\\n com.acme.timer.Gone"),
			says("error" + finding + "META-INF/spring.factories" + gone)},
		{"the platform drops the class", split, split.without("lib/job-1.jar"), says("error" + finding + services + " names com.acme.timer.Job, which is missing")},
	})
}

func TestMigrationsAreNoted(t *testing.T) {
	first := textEntry("db/migration/V1__tax.sql", "create")
	base, next := layout{taxJar: first}, "lib/biz/tax-2.jar"
	checkRules(t, nil, []ruleCase{
		{"none is new", base, layout{next: slices.Concat(first, textEntry("CHANGELOG.md", ""), textEntry("a__b.sql", ""))}, nil},
		{"a first release", nil, base, nil},
		{"Flyway", base, layout{next: slices.Concat(first, textEntry("db/migration/V1.1__vat.sql", ""))},
			says("warning migration " + next + ": db/migration/V1.1__vat.sql is a new database migration")},
		{"changed", base, layout{next: textEntry("db/migration/V1__tax.sql", "drop")},
			says("warning migration " + next + ": the database migration db/migration/V1__tax.sql has changed")},
		{"Liquibase in the application", base, base.with(release.AppJar, textEntry(bootClasses+"db/changelog/2.yaml", "")),
			says("warning migration app.jar!/BOOT-INF/classes: db/changelog/2.yaml is a new database migration")},
	})
}

func TestOnlyBuildRecordsAreNoKnowledge(t *testing.T) {
	for name, lost := range map[string]bool{
		"rates.csv": true, "META-INF/knowledge/b.csv": true, "license-fees.csv": true,
		"META-INF/maven/g/a/pom.properties": false, "META-INF/A.SF": false, "META-INF/spring.components": false, "META-INF/NOTICE": false,
	} {
		next := layout{ledgerJar: textEntry("META-INF/LICENSE", "")}
		got := briefOutcome(t, next.with(ledgerJar, next[ledgerJar], textEntry(name, "")), next)
		assert.Equal(t, lost, slices.Contains(got, "error knowledge_removed"), name)
	}
}
