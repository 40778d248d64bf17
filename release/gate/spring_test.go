package gate_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/release"
	"oodrel/release/gate"
	"oodrel/release/properties"
)

// between returns the gate's input for two changes of the application in testdata/mutations.
func between(t *testing.T, on platform, from, to change) gate.Input {
	m := newMutator(t, []mutation{{twin: from, bad: to}})
	return realInput(t, m.tree(t, on, "twin0", from), m.tree(t, on, "bad0", to))
}

func TestWhatTheHostHasDecides(t *testing.T) {
	t.Parallel()
	const conditional = `@Service @ConditionalOnExpression("true") class B { B(%s) {} }`
	in := between(t, "", java(fmt.Sprintf(conditional, "")), java(fmt.Sprintf(conditional, "Ledger l")+`@Service class A { @Value("${acme.limit}") int n; }`))
	findings := realGate.Check(in)
	require.Len(t, findings, 1)
	assert.Equal(t, fault.SeverityWarning, findings[0].Severity)
	assert.Contains(t, findings[0].Message, "takes the property acme.limit, which is set nowhere (not sure, since the host's")

	limit := []properties.Source{properties.OfCommand(nil, []string{"ACME_LIMIT=3"})}
	in.Host = func() gate.Host { return gate.Host{Properties: limit} }
	assert.Empty(t, realGate.Check(in))

	in.Host = func() gate.Host { return gate.Host{Properties: limit, Beans: map[string][]string{"tax-1.jar": {"b"}}} }
	errors := realOf(realGate.Check(in), fault.SeverityError)
	require.Len(t, errors, 1)
	assert.Contains(t, errors[0], "the constructor of com.acme.bad0.B needs a bean of the type com.acme.rates.Ledger")
}

func TestAnImportLoadsAFile(t *testing.T) {
	t.Parallel()
	to := java(`@Service class A { @Value("${acme.limit}") int n; }`)
	to.files = map[string]string{"own.properties": "acme.limit=3", "application.yml": "spring.config.import: optional:classpath:own.properties"}
	assert.Empty(t, realGate.Check(between(t, "", change{}, to)))
}

func TestAConflictIsBlamedOnTheJarThatIsSent(t *testing.T) {
	t.Parallel()
	findings := realGate.Check(between(t, "", change{}, java(`@RestController class A { @GetMapping("/tax/{id}") void x() {} }`)))
	require.Len(t, findings, 1)
	assert.Regexp(t, `^lib/biz/added-1.jar: .* maps GET /tax/\{id\}, .*; one of them is in lib/biz/tax-1.jar$`, findings[0].Message)
}

func TestAFaultThatTheBaseHadDoesNotCount(t *testing.T) {
	t.Parallel()
	in := between(t, "", change{}, asking("/x", answersOK).elsewhere())
	in.Base = in.Target
	assert.Empty(t, realGate.Check(in))
}

func TestHintsForANativeImageMayNameAnyLayer(t *testing.T) {
	t.Parallel()
	inPlatform := java(`class Hints implements org.springframework.aot.hint.RuntimeHintsRegistrar {
		public void registerHints(org.springframework.aot.hint.RuntimeHints hints, ClassLoader loader) { hints.reflection().registerType(com.acme.tax.Tax.class); } }`)
	inPlatform.tree = func(t *testing.T, tree realTree) realTree {
		return tree.without(t, "lib/biz/added-1.jar").with("lib", tree["lib/biz/added-1.jar"])
	}
	assert.Empty(t, realGate.Check(between(t, "", change{}, inPlatform)))
}

func TestARepositoryInTheDomainMayGainAFinder(t *testing.T) {
	t.Parallel()
	libraries := fixture.Platform(t, fixture.Boot, fixture.JPA)
	domain := func(super, methods string) realTree {
		dir := t.TempDir()
		fixture.WriteFile(t, dir+"/Claims.java", fmt.Appendf(nil, "package com.example.books; public interface Claims %s { %s }", super, methods))
		jar := fixture.Zip(t, fixture.Entries(t, fixture.Compile(t, dir, realPick(t, libraries, "spring-data-commons")))...)
		return realFinance(t).with("lib/domain", realWrite(t, "books-1.jar", jar))
	}
	const repository, finder = "extends org.springframework.data.repository.CrudRepository<String, Long>", "String findByName(String name);"
	assert.Empty(t, realCheck(t, domain(repository, ""), domain(repository, finder)))
	assert.Len(t, realOf(realCheck(t, domain("", ""), domain("", finder)), fault.SeverityError), 1)
}

func TestADiffNamesRoutesBeansPropertiesAndFiles(t *testing.T) {
	t.Parallel()
	from, to := asking("/x", answersOK), java(`@RestController class A { @PostMapping("/y") void y() {} @Bean Long n() { return 1L; } }`)
	const flow = `{"definitionId": "pay", "activities": [{"activityId": "check", "agentType": "LLM", "prompt": "%s"}]}`
	from.files = map[string]string{"application.yml": "a: 1\nb: secret", "static/a.css": "a"}
	to.files = map[string]string{"application.yml": "a: 1\nb: other", "static/a.css": "b", "db/migration/V4__a.sql": "drop table a;", "a-dictionary.txt": "报销人=user"}
	from.files["pay.json"], to.files["pay.json"] = fmt.Sprintf(flow, "doubt"), fmt.Sprintf(flow, "approve")
	in := between(t, withFlyway, from, to)
	changes := release.Diff(in.Base.Files, in.Target.Files)
	realGate.Describe(in, changes)
	require.Len(t, changes, 1)
	var lines []string
	for _, part := range changes[0].Parts {
		lines = append(lines, fmt.Sprint(part.Kind, " ", part.What, " ", part.Name))
	}
	assert.Equal(t, []string{
		"removed route GET /x", "added route POST /y", "added bean n", "replaced property b in application.yml", "added migration db/migration/V4__a.sql",
		"replaced step pay/check (LLM)", "added word 报销人=user", "replaced resource static/a.css",
	}, lines)
	assert.Contains(t, fmt.Sprint(realOf(realGate.Check(in), fault.SeverityWarning)), "one_way_migration lib/biz/added-1.jar: db/migration/V4__a.sql has drop table")
}

func TestADiffNamesAChangedItemOfAList(t *testing.T) {
	t.Parallel()
	lists := func(item string) change {
		return change{files: map[string]string{"application.yml": "a: [" + item + "]", "own.properties": "b[0]=" + item}}
	}
	in := between(t, "", lists("x"), lists("y"))
	changes := release.Diff(in.Base.Files, in.Target.Files)
	realGate.Describe(in, changes)
	require.Len(t, changes, 1)
	assert.Equal(t, []release.PartChange{
		{Kind: release.Replaced, What: "property", Name: "a in application.yml"}, {Kind: release.Replaced, What: "property", Name: "b[0] in own.properties"},
	}, changes[0].Parts)
}
