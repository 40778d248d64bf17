package gate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/internal/fault"
	"oodrel/internal/fixture"
)

const realEarlierBoot = "3.4.7"

func realEverything(t *testing.T, boot string) []string {
	return fixture.Platform(t, boot, fixture.JPA, fixture.MyBatis, fixture.Kafka, fixture.Redis)
}

func realChangeTax(t *testing.T, tree realTree) realTree {
	return tree.without(t, "lib/biz/tax-*").with("lib/biz", fixture.Finance(t).TaxChanged)
}

// realPasses also bounds the warnings, because nobody reads a flood of them. Those about size are plain facts.
func realPasses(t *testing.T, name string, base, target realTree, maxWarnings int) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		findings := slices.DeleteFunc(realCheck(t, base, target), func(f fault.Finding) bool { return f.Code == "biz_too_large" })
		assert.Empty(t, realOf(findings, fault.SeverityError))
		assert.LessOrEqual(t, len(realOf(findings, fault.SeverityWarning)), maxWarnings)
	})
}

func TestRealExampleHasNoFindings(t *testing.T) {
	example := realFinance(t)
	assert.Empty(t, realCheck(t, nil, example))
	assert.Empty(t, realCheck(t, example, realChangeTax(t, example)))
}

func TestRealLibrariesPassInEveryLayer(t *testing.T) {
	t.Parallel()
	example := realCore(t)
	for _, set := range []struct {
		name        string
		coordinates []string
		warnings    int
	}{
		{"jpa", fixture.JPA, 1}, // spring-orm has classes for Hibernate 5
		{"mybatis", fixture.MyBatis, 0},
		{"kafka", fixture.Kafka, 0},
		{"redis", fixture.Redis, 1}, // reactor-core has classes for Java 8
	} {
		libraries := example.lacking(fixture.Platform(t, fixture.Boot, set.coordinates))
		platform, domain, biz := example.with("lib", libraries...), example.with("lib/domain", libraries...), example.with("lib/biz", libraries...)
		realPasses(t, set.name+"/platform added", example, platform, 0)
		realPasses(t, set.name+"/domain first", nil, domain, set.warnings)
		realPasses(t, set.name+"/biz added", example, biz, set.warnings)
	}
}

// It has no licence file, and was compiled against Java 6.
func TestRealKotlinPasses(t *testing.T) {
	t.Parallel()
	example, kotlin := realFinance(t), fixture.Artifact(t, "org.jetbrains.kotlin:kotlin-stdlib:1.9.25")
	realPasses(t, "biz", example, example.with("lib/biz", kotlin), 1)
}

func TestRealLibrariesPassInsideTheApplicationJar(t *testing.T) {
	t.Parallel()
	example := realFinance(t)
	fat := example.on(t, realEverything(t, fixture.Boot)).fat(t)
	realPasses(t, "first", nil, fat, 0)
	realPasses(t, "added", example, fat, 0)
	realPasses(t, "changed tax", fat, realChangeTax(t, fat), 0)
	realRefuses(t, "spring-web removed", fat, example.without(t, "lib/spring-web-*").fat(t), "missing_class", "ResponseStatusException")
}

func TestRealUpgradePasses(t *testing.T) {
	t.Parallel()
	example := realFinance(t)
	earlier, later := realEverything(t, realEarlierBoot), realEverything(t, fixture.Boot)
	before, after := example.on(t, earlier), example.on(t, later)
	realPasses(t, "platform", before, after, 0)
	realPasses(t, "platform back again", after, before, 0)

	// The whole example's domain uses Spring Security, which could then not lie above it.
	core := realCore(t)
	before, after = core.on(t, earlier), core.on(t, later)
	// This version of Spring Security has no licence file, and Lettuce's next one drops some API.
	move := func(tree realTree, dir string, from []string) realTree {
		for _, artifact := range []string{"spring-security-web", "spring-kafka", "lettuce-core"} {
			tree = tree.without(t, "lib/"+artifact+"-[0-9]*").with(dir, realPick(t, from, artifact))
		}
		return tree
	}
	realPasses(t, "platform under libraries in biz", move(before, "lib/biz", earlier), move(after, "lib/biz", earlier), 0)
	realPasses(t, "libraries in biz", move(before, "lib/biz", earlier), move(after, "lib/biz", later), 0)
	realPasses(t, "libraries in domain", move(before, "lib/domain", earlier), move(after, "lib/domain", later), 1)
}

func realRefuses(t *testing.T, name string, base, target realTree, code, naming string) {
	t.Run(name, func(t *testing.T) {
		errors := realOf(realCheck(t, base, target), fault.SeverityError)
		assert.True(t, slices.ContainsFunc(errors, func(line string) bool {
			return strings.HasPrefix(line, code+" ") && strings.Contains(line, naming)
		}), "no %s that names %s", code, naming)
	})
}

func TestRealLossesAreRefused(t *testing.T) {
	t.Parallel()
	example := realFinance(t)
	noWeb, web5 := example.without(t, "lib/spring-web-*"), fixture.Artifact(t, "org.springframework:spring-web:5.3.39")
	realRefuses(t, "a library removed", example, noWeb, "missing_class", "ResponseStatusException")
	realRefuses(t, "a library missing from the start", nil, noWeb, "missing_class", "ResponseStatusException")
	realRefuses(t, "the library of a supertype removed", example, example.without(t, "lib/spring-core-*"), "missing_class", "NestedRuntimeException")
	realRefuses(t, "the platform's own need removed", example, example.without(t, "lib/spring-boot-3*"), "missing_class", "SpringApplication")
	realRefuses(t, "a library downgraded", example, noWeb.with("lib", web5), "missing_method", "ResponseStatusException(HttpStatusCode, String)")
	realRefuses(t, "an old version left behind", example, example.with("lib", web5), "two_versions", "spring-web")

	teams := example.with("lib/biz", example.lacking(fixture.Platform(t, fixture.Boot, fixture.Kafka))...)
	realRefuses(t, "a downgrade under a library in biz", teams, teams.without(t, "lib/spring-core-*").
		with("lib", fixture.Artifact(t, "org.springframework:spring-core:5.3.39")), "missing_method", "lib/biz/spring-messaging")
}
