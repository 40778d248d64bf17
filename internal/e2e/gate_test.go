package e2e

import (
	"encoding/xml"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// books are jars with real classes: tax and fees call the domain's Rates, and fees the platform's Money too.
type books struct {
	*rig.Host
	tree                                 string
	money1, money2, rates1, rates2, fees string
	tax1, tax2                           string
}

func classJar(h *rig.Host, artifact, version, class, body string, classPath ...string) string {
	source := h.File(class+".java", []byte("package acme."+artifact+"; public class "+class+" {"+body+"}"))
	classes := fixture.Compile(h.T, strings.TrimSuffix(source, class+".java"), classPath...)
	return h.File(artifact+"-"+version+".jar", fixture.Jar(h.T, "com.example:"+artifact+":"+version, fixture.Entries(h.T, classes)...))
}

func newBooks(t *testing.T, gateKeys string) *books {
	h := rig.New(t)
	h.Configure("strategy: swap", "gate: {jdk: "+fixture.JDKs(t)[0]+", "+gateKeys+"}")
	b := &books{Host: h, tree: h.PlainTree()}
	b.money1 = classJar(h, "money", "1.0", "Money", "public static long round(long cents) { return cents; }")
	b.money2 = classJar(h, "money", "2.0", "Money", "")
	b.rates1 = classJar(h, "rates", "1.0", "Rates", "public static int standard() { return 19; }")
	b.rates2 = classJar(h, "rates", "2.0", "Rates", "public static int standard() { return 19; } public static int of(String 国家) { return 7; }")
	b.fees = classJar(h, "fees", "1.0", "Fees", "long due() { return acme.money.Money.round(acme.rates.Rates.standard()); }", b.money1, b.rates1)
	b.tax1 = classJar(h, "tax", "1.0", "Tax", "int rate() { return acme.rates.Rates.standard(); }", b.rates1)
	b.tax2 = classJar(h, "tax", "2.0", "Tax", `int rate() { return acme.rates.Rates.of("DE"); }`, b.rates2)
	for path, jar := range map[string]string{"money-1.0.jar": b.money1, "domain/rates-1.0.jar": b.rates1, "biz/fees-1.0.jar": b.fees, "biz/tax-1.0.jar": b.tax1} {
		fixture.WriteFile(t, b.tree+"/lib/"+path, fixture.ReadFile(t, jar))
	}
	h.OK("deploy", "v1", "--dir", b.tree)
	return b
}

func (b *books) refused(args ...string) []fault.Finding {
	b.T.Helper()
	return fault.Errors(b.Fails(fault.Refused, "gate_refused", args...).Findings)
}

func TestGateRefusesAJarThatWouldNotLinkAndChangesNothing(t *testing.T) {
	t.Parallel()
	b := newBooks(t, "")
	before := b.Snapshot()
	for _, args := range [][]string{{"prepare", "v2"}, {"deploy"}, {"deploy", "--dry-run"}} {
		findings := b.refused(append(args, "--biz", b.tax2)...)
		require.Len(t, findings, 1)
		assert.Equal(t, []string{"missing_method", "linkage", "lib/biz/tax-2.0.jar", "acme.tax.Tax"}, []string{findings[0].Code, findings[0].Rule, findings[0].Path, findings[0].Class})
		assert.Contains(t, findings[0].Message, "Rates.of(")
	}
	assert.Equal(t, before, b.Snapshot())

	b.OK("deploy", "v2", "--biz", b.tax2, "--domain", b.rates2)
	diff := b.OK("diff", "v1", "v2")
	assert.Regexp(t, `replaced +acme.rates.Rates\n +adds .*Rates.of\(`, diff)
	assert.Regexp(t, `breaks .*Rates.of\(`, b.OK("diff", "v2", "v1"))
}

func TestOverridingTheGateNeedsOperateAndAReasonAndIsRecorded(t *testing.T) {
	t.Parallel()
	b := newBooks(t, "")
	b.Serve()
	b.Refused(http.StatusUnprocessableEntity, "gate_refused", rig.Do(b.Push("pusher", "biz=@"+b.tax2)))
	b.Refused(http.StatusForbidden, "forbidden", rig.Do(b.Push("pusher", "biz=@"+b.tax2, "allow=missing_method", "reason=x")))
	b.Fails(fault.Usage, "bad_allow", "deploy", "--biz", b.tax2, "--allow", "missing_method")
	b.Fails(fault.Usage, "bad_allow", "deploy", "--biz", b.tax2, "--allow", "missing_methods", "--reason", "x")
	b.refused("deploy", "--biz", b.tax2, "--allow", "missing_class", "--reason", "another code")

	done := rig.Decode[api.Operation](b.Host, http.StatusOK, rig.Do(b.Push("ci", "release=v2", "biz=@"+b.tax2, "allow=missing_method", "reason=dead code")))
	assert.Equal(t, []string{"missing_method"}, rig.Codes(done.Findings))
	b.OK("activate", "v2")
	assert.Contains(t, b.OK("history"), "[allowed missing_method] [because dead code]")
	assert.Contains(t, b.OK("show", "v2"), "missing_method: dead code")

	b.OK("deploy", "--biz", b.Jar("expenses", "2.0")) // what the base had wrong stops no other team
	b.refused("deploy", "--biz", classJar(b.Host, "fees", "2.0", "Fees", `int due() { return acme.rates.Rates.of("FR"); }`, b.rates2))
}

func TestEachRuleHasALevelPerApp(t *testing.T) {
	t.Parallel()
	b := newBooks(t, "rules: {linkage: warn, biz_removed: off, biz_downgrade: error}")
	warned := rig.JSON[api.Operation](b.Host, 0, "deploy", "--biz", b.tax2)
	assert.Equal(t, []string{"missing_method"}, rig.Codes(warned.Findings))
	assert.Equal(t, []string{"biz_downgraded"}, rig.Codes(b.refused("deploy", "--biz", b.tax1)))
	b.Configure("strategy: swap", "gate: {rules: {linkage: maybe}}")
	assert.Contains(t, b.Fails(fault.Usage, "bad_config", "status").Message, "gate.rules.linkage")
}

func TestWholeRollbackIsNeverGatedAndOneJarsIsCheckedForLinkage(t *testing.T) {
	t.Parallel()
	b := newBooks(t, "")
	b.OK("deploy", "v2", "--domain", b.rates2)
	b.OK("deploy", "v3", "--biz", b.tax2)
	assert.Equal(t, []string{"missing_method"}, rig.Codes(b.refused("rollback", "--jar", "rates")))
	b.OK("rollback", "--jar", "tax")
	b.OK("rollback", "--jar", "rates") // the domain shrinks, and nothing uses what goes
	b.OK("activate", "v3", "--allow", "rolled_back")
	b.OK("rollback", "v1")
}

func TestBusinessJarLeavesATreeOnlyWhenAskedTo(t *testing.T) {
	t.Parallel()
	b := newBooks(t, "")
	require.NoError(t, os.Remove(b.tree+"/lib/biz/fees-1.0.jar"))
	assert.Equal(t, []string{"biz_vanishes"}, rig.Codes(b.refused("deploy", "v2", "--dir", b.tree)))
	for range 2 {
		b.OK("deploy", "v2", "--dir", b.tree, "--remove", "fees")
	}
	assert.NotContains(t, b.BizJars(), "fees-1.0.jar")
}

func TestNewPlatformKeepsTheTeamsJarsAndReportsBreakageByJar(t *testing.T) {
	t.Parallel()
	b := newBooks(t, "")
	platform := b.Dir + "/platform"
	fixture.WriteFile(t, platform+"/lib/money-2.0.jar", fixture.ReadFile(t, b.money2))
	b.Fails(fault.Refused, "no_application_jar", "prepare", "v2", "--platform-dir", platform)
	fixture.WriteFile(t, platform+"/app.jar", fixture.Jar(t, "com.example:platform:2.0"))
	fixture.WriteFile(t, platform+"/lib/biz/stale-0.1.jar", fixture.BizJar(t, "stale", "0.1"))
	assert.Contains(t, b.Fails(fault.Refused, "gate_refused", "prepare", "v2", "--platform-dir", platform).Message, "1 error in lib/biz/fees-1.0.jar")

	done := rig.JSON[api.Operation](b.Host, 0, "deploy", "v2", "--platform-dir", platform, "--biz", classJar(b.Host, "fees", "2.0", "Fees", ""))
	assert.Equal(t, []string{"file_ignored"}, rig.Codes(done.Findings))
	var paths []string
	for _, file := range rig.JSON[api.ShowOutput](b.Host, 0, "show", "v2").Files {
		paths = append(paths, file.Path)
	}
	assert.Equal(t, []string{
		"app.jar", "lib/biz/expenses-1.0.jar", "lib/biz/fees-2.0.jar", "lib/biz/tax-1.0.jar", "lib/domain/contracts-1.0.jar", "lib/domain/rates-1.0.jar", "lib/money-2.0.jar",
	}, paths)
}

func TestGateSeesJarsThatLoaderPathAddsFromOutsideTheRelease(t *testing.T) {
	t.Parallel()
	b := newBooks(t, "")
	driver := classJar(b.Host, "driver", "1.0", "Driver", "")
	user := classJar(b.Host, "ledger", "1.0", "Ledger", "Object open() { return new acme.driver.Driver(); }", driver)
	fixture.WriteFile(t, b.Home+"/ext/driver-1.0.jar", fixture.ReadFile(t, driver))
	for entry, exit := range map[string]int{"config/": 3, "ext": 0, "ext/*": 0, "ext/driver-1.0.jar": 0, "${EXT}": 0} {
		b.Configure("strategy: swap", `loader_path: [lib/, "`+entry+`"]`)
		result := b.Run("deploy", "--dry-run", "--biz", user)
		assert.Equal(t, exit, result.Code, "%s: %v", entry, result)
	}
}

func TestGateCommandNeedsNoConfiguration(t *testing.T) {
	t.Parallel()
	b := newBooks(t, "")
	require.NoError(t, os.Remove(b.Config))
	assert.Contains(t, b.OK("gate", "--dir", b.tree), "gate: ok")
	assert.Contains(t, b.OK("gate", "--help"), "--reason TEXT")
	b.OK("gate", "--dir", b.tree, "--biz", b.tax2, "--domain", b.rates2)
	b.OK("gate", "--dir", b.tree, "--biz", b.tax2, "--rule", "linkage=warn", "--rule", "services=off", "--biz-size", "2MB")
	b.Fails(fault.Usage, "usage", "gate", "--dir", b.tree, "--rule", "links=off")
	b.Fails(fault.Usage, "no_java", "gate", "--dir", b.tree, "--jdk", b.Home)

	result := rig.JSON[api.GateOutput](b.Host, fault.Refused, "gate", "--dir", b.tree, "--biz", b.tax2, "--junit", "gate.xml")
	assert.Equal(t, []string{"missing_method"}, rig.Codes(result.Findings))
	var report struct {
		Suite struct {
			Failures int `xml:"failures,attr"`
			Cases    []struct {
				Failure string `xml:"failure"`
			} `xml:"testcase"`
		} `xml:"testsuite"`
	}
	require.NoError(t, xml.Unmarshal(fixture.ReadFile(t, b.Dir+"/gate.xml"), &report))
	assert.Equal(t, 1, report.Suite.Failures)
	assert.Len(t, report.Suite.Cases, len(result.Rules))
	assert.Contains(t, report.Suite.Cases[0].Failure, result.Findings[0].Message)

	fixture.CopyTree(t, b.tree, b.Dir+"/next")
	require.NoError(t, os.Remove(b.Dir+"/next/lib/biz/fees-1.0.jar"))
	assert.Equal(t, []string{"biz_vanishes"}, rig.Codes(rig.JSON[api.GateOutput](b.Host, fault.Refused, "gate", "--dir", "next", "--base", b.tree).Findings))
	b.OK("gate", "--dir", "next", "--base", b.tree, "--remove", "fees")
}

func TestGateKnowsThePropertiesOfTheHost(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat)
	shop.Set()
	shop.Use()
	shop.OK("prepare", "v1", "--dir", shop.Tree())
	jar := edited(shop, "2.0", "private ServerSocket ownPort;",
		`private ServerSocket ownPort; @org.springframework.beans.factory.annotation.Value("${shop.限额}") int limit;`)
	refused := shop.Run("prepare", "v2", "--from", "v1", "--biz", jar)
	assert.Equal(t, int(fault.Refused), refused.Code)
	assert.Contains(t, refused.Stderr, "shop.tax.Behaviours.limit takes the property shop.限额, which is set nowhere")

	fixture.WriteFile(t, shop.Home+"/config/application-prod.yml", []byte("\uFEFFshop:\r\n  限额: 3\r\n"))
	assert.NotContains(t, shop.OK("prepare", "v2", "--from", "v1", "--biz", shop.File("tax-2.0.jar", fixture.ReadFile(t, jar))), "missing_property")
	assert.Contains(t, shop.OK("diff", "v1", "v2"), "replaced  property version in tax.properties")
}
