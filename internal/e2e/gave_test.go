package e2e

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// packageJar holds one package of testdata/gave, and is named after it. Only flat lacks directory entries.
func packageJar(shop *rig.Shop, dir string) (name string, jar []byte) {
	libraries := fixture.Dependencies(shop.T, shop.App.Boot, fixture.Tomcat.Libraries...)
	entries := fixture.Entries(shop.T, fixture.Compile(shop.T, "testdata/gave", libraries...))
	entries = slices.DeleteFunc(entries, func(entry fixture.Entry) bool { return path.Dir(entry.Name) != dir })
	name = path.Base(dir)
	for ; dir != "." && name != "flat"; dir = path.Dir(dir) {
		entries = slices.Insert(entries, 0, fixture.Entry{Name: dir + "/"})
	}
	return name + "-1.0.jar", fixture.Jar(shop.T, "shop:"+name+":1.0", entries...)
}

func addPackages(shop *rig.Shop, layerDir string, dirs ...string) {
	for _, dir := range dirs {
		name, jar := packageJar(shop, dir)
		fixture.WriteFile(shop.T, layerDir+"/"+name, jar)
	}
}

// gaveByJar leaves the platform out.
func gaveByJar(spring api.Spring) map[string]string {
	byJar := map[string]string{}
	for _, jar := range spring.Jars {
		if jar.Layer != "platform" {
			byJar[jar.Artifact] = fmt.Sprint(jar.Beans, jar.Routes, jar.Jobs, jar.Listeners)
		}
	}
	return byJar
}

func TestWhatEachJarGave(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat)
	shop.Set("server.address=127.0.0.1")
	shop.Use(blueGreen, "bluegreen: {standby: 1h}")
	tree := shop.Tree()
	addPackages(shop, tree+"/lib/domain", "contracts", "ledger")
	addPackages(shop, tree+"/lib/biz", "shop/books", "shop/rates", "shop/optional", "stray", "shop/flat", "shop/offers")
	shop.Serve()
	first := rig.JSON[api.Operation](shop.Host, 0, "deploy", "v1", "--dir", tree,
		"--allow", "not_scanned", "--allow", "no_directory_entries", "--reason", "to see what the runtime says")
	assert.Contains(t, rig.Codes(first.Findings), "jar_gave_nothing")
	require.NotNil(t, first.Routes)
	assert.Subset(t, first.Routes.Came, []string{"GET /offers", "GET /biz/tax", "GET /client"})

	const nothing = "[] [] [] []"
	want := map[string]string{
		"tax": "[behaviours jobs taxController] [GET /biz/tax GET /header/{name} GET /pid GET /versions POST /book] " +
			"[Jobs.everySecond Jobs.hourly Jobs.often] [Behaviours.ready]",
		"offers": "[offers] [GET /offers] [] []", "books": "[books ledger] [] [] []", "ledger": "[ledger] [] [] []", "rates": "[rates] [] [] []",
		"contracts": nothing, "optional": nothing, "stray": nothing, "flat": nothing,
	}
	status := shop.Status()
	for _, args := range [][]string{{"check"}, {"check", "--pid", strconv.Itoa(status.PID)}} {
		report := rig.JSON[api.Report](shop.Host, 0, args...)
		assert.Equal(t, want, gaveByJar(report.Spring))
		require.Equal(t, []string{"jar_gave_nothing", "jar_gave_nothing"}, rig.Codes(report.Findings), report.Findings)
		assert.Regexp(t, `^flat-1.0.jar .*\(shop.flat.Flat\): the jar lacks directory entries`, report.Findings[0].Message)
		assert.Regexp(t, `^stray-1.0.jar .*\(stray.Stray\): the application does not scan stray`, report.Findings[1].Message)
	}
	assert.Regexp(t, `biz +offers-1.0.jar +beans +offers\n +routes +GET /offers\n`, shop.OK("check"))
	shop.AwaitMetric(`oodrel_jar_gave{app="finance",kind="jobs",layer="biz",name="tax"} 3`)
	shop.AwaitMetric(`oodrel_jar_gave{app="finance",kind="beans",layer="biz",name="stray"} 0`)

	address := fmt.Sprint("http://127.0.0.1:", shop.Port)
	assert.Equal(t, []string{address}, status.Addresses)
	assert.Equal(t, "Spring Boot "+fixture.Boot+" is ready; "+address+" takes connections", status.Proof)
	assert.Regexp(t, `proof +Spring Boot .*\n +listens on +`+address, shop.OK("status"))
	assert.Regexp(t, `runtime +ok +pid \d+ has it`, shop.OK("doctor"))

	assert.Regexp(t, `  route came +POST /quotes/\{id\}\n  route went +GET /offers\n`,
		shop.OK("deploy", "v2", "--biz", shop.File(packageJar(shop, "shop/quotes")), "--remove", "offers"))
	assert.Equal(t, want, gaveByJar(rig.JSON[api.ReportOutput](shop.Host, 0, "report", "v1").Spring))
	assert.Contains(t, shop.OK("report", "v1"), "| biz | `offers-1.0.jar` | `offers` | `GET /offers` |  |  |")

	back := rig.JSON[api.Operation](shop.Host, 0, "rollback")
	assert.Equal(t, status.PID, shop.Status().PID)
	assert.Equal(t, &api.RouteChanges{Came: []string{"GET /offers"}, Went: []string{"POST /quotes/{id}"}}, back.Routes)
	assert.Contains(t, shop.OK("operation", back.ID), "route came")
	assert.Contains(t, shop.OK("report", "v2"), "`POST /quotes/{id}`")
}

func TestRoutesOfALazyApplicationAreNotClaimed(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot2, fixture.Tomcat) // later ones map their routes at the start all the same
	shop.Set("spring.main.lazy-initialization=true")
	shop.Use()
	assert.Nil(t, rig.JSON[api.Operation](shop.Host, 0, "deploy", "v1", "--dir", shop.Tree()).Routes)
	report := rig.JSON[api.Report](shop.Host, 0, "check")
	assert.Empty(t, report.Findings)
	assert.Contains(t, report.Spring.Unlisted, "lazily")
	assert.Contains(t, gaveByJar(report.Spring)["tax"], "taxController] [] [Jobs.")
}

func TestAServiceGetsTheRuntimeAndGivesItBack(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot2, fixture.Tomcat)
	h := shop.Host
	h.Env = []string{"SYSTEMD_UNIT_PATH=" + h.Dir + "/units"}
	require.NoError(t, os.Remove(h.Config))
	shop.App.Tree(t, h.Home)
	addPackages(shop, h.Home+"/lib/biz", "shop/offers")
	scriptedService(h, "")
	option := "-javaagent:" + h.State + "/runtime.jar"

	assert.Contains(t, h.OK("init", "--home", h.Home, "--state-dir", h.State, "--dry-run"), "once `oodrel doctor` has put the file there")
	assert.NoDirExists(t, h.State)
	_, described := initialised(h, "--home", h.Home)
	assert.Contains(t, fmt.Sprint(described.Findings), "before -jar: "+option)
	require.NoError(t, os.Remove(h.State+"/runtime.jar"))
	assert.Contains(t, h.OK("doctor"), "before -jar: "+option+"\n")
	require.FileExists(t, h.State+"/runtime.jar")

	script := strings.Replace(string(fixture.ReadFile(t, h.Home+"/start.sh")), " -jar ", " "+option+" -jar ", 1)
	require.NoError(t, os.WriteFile(h.Home+"/start.sh", []byte(script), 0o755))
	h.Configure(fmt.Sprintf("service: {start: [./start.sh], stop: [./stop.sh], port: %d, %slog_file: app.log}", h.Port, rig.UserKey()), "health: {timeout: 3m}")
	h.OK("adopt", "v1")
	h.OK("start")
	assert.Regexp(t, `runtime +ok +pid \d+ has it`, h.OK("doctor"))

	// An upgrade of oodrel replaces the jar under the JVM.
	fixture.WriteFile(t, h.State+"/newer.jar", fixture.ReadFile(t, h.State+"/runtime.jar"))
	require.NoError(t, os.Rename(h.State+"/newer.jar", h.State+"/runtime.jar"))
	report := rig.JSON[api.Report](h, 0, "check")
	assert.Empty(t, report.Findings)
	assert.Equal(t, "[offers] [GET /offers] [] []", gaveByJar(report.Spring)["offers"])

	// With no JVM to ask, the routes from before are those of the last run.
	h.OK("stop")
	h.OK("prepare", "v2", "--remove", "offers")
	assert.Equal(t, &api.RouteChanges{Came: []string{}, Went: []string{"GET /offers"}}, rig.JSON[api.Operation](h, 0, "activate", "v2").Routes)
	assert.Regexp(t, `route came +GET /offers\n`, h.OK("rollback"))

	ejected := rig.JSON[api.Operation](h, 0, "eject")
	require.Equal(t, []string{"runtime_still_named"}, rig.Codes(ejected.Findings))
	assert.Equal(t, fault.SeverityWarning, ejected.Findings[0].Severity)
	assert.Contains(t, ejected.Findings[0].Hint, "take "+option+" out")
	report = rig.JSON[api.Report](h, 0, "check")
	assert.Equal(t, []string{"not_adopted"}, rig.Codes(report.Findings))
	assert.Equal(t, "[offers] [GET /offers] [] []", gaveByJar(report.Spring)["offers"])

	// As a JVM that was started by hand, it needs no word on health, and oodrel adds the runtime itself.
	described = rig.JSON[api.InitOutput](h, 0, "init", "--pid", strconv.Itoa(report.PID), "--dry-run")
	assert.Contains(t, described.Config, fixture.QuickJVM[0])
	assert.NotContains(t, described.Config, "-javaagent")
	assert.NotContains(t, described.Config, "health")
}

func TestWithoutTheRuntimeNothingIsClaimed(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure(scriptedService(h, ""), "health: {timeout: 3m}")
	assert.Nil(t, rig.JSON[api.Operation](h, 0, "deploy", "v1", "--dir", h.LightTree()).Routes)
	assert.Equal(t, api.Spring{Unlisted: "the JVM does not have oodrel's runtime"}, rig.JSON[api.Report](h, 0, "check").Spring)
	assert.Contains(t, h.OK("report", "v1"), "Not known")
	assert.Contains(t, h.Status().Proof, "the JVM has no runtime, so Spring is not asked")
	assert.Regexp(t, `(?s)runtime +ok +pid \d+ does not have it.*before -jar: -javaagent:`, h.OK("doctor"))
}
