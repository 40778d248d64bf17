package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/proc"
	"oodrel/internal/rig"
	"oodrel/selfcheck"
)

const reload = "strategy: reload"

// requireOpen requires a clean self-check that has that jar's bytes open, and no other version of it on the class path.
func requireOpen(shop *rig.Shop, jar string) {
	shop.T.Helper()
	report := rig.JSON[api.Report](shop.Host, 0, "check")
	assert.Empty(shop.T, report.Findings)
	biz := slices.DeleteFunc(report.ClassPath, func(entry selfcheck.Entry) bool { return entry.Artifact != "tax" })
	require.Len(shop.T, biz, 1)
	assert.Equal(shop.T, []any{digest.Bytes(fixture.ReadFile(shop.T, jar)), true}, []any{biz[0].SHA256, biz[0].Open})
}

// reloads requires that the command goes into the live JVM, with no warning.
func reloads(shop *rig.Shop, args ...string) {
	shop.T.Helper()
	before := shop.Status().PID
	for _, finding := range rig.JSON[api.Operation](shop.Host, 0, args...).Findings {
		require.Equal(shop.T, fault.SeverityInfo, finding.Severity, finding.Message)
	}
	require.Equal(shop.T, before, shop.Status().PID)
}

// visitor returns a client that keeps its session.
func visitor(shop *rig.Shop) (get func(path string) string) {
	client := shop.Way.Client()
	client.Jar, _ = cookiejar.New(nil) // it never fails
	return func(path string) string {
		response, err := client.Get(shop.Way.URL(path))
		require.NoError(shop.T, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(shop.T, err)
		require.Equal(shop.T, http.StatusOK, response.StatusCode, string(body))
		return string(body)
	}
}

// reloadStacks returns a sample, or under `make stacks` each generation of Boot on its oldest and newest JDK.
func reloadStacks() []stack {
	sample := []stack{{fixture.Boot2, "8", fixture.Tomcat, false, true}, {fixture.Boot4, "25", fixture.Tomcat, true, false}}
	if os.Getenv("OODREL_ALL_STACKS") == "" {
		return sample
	}
	return append(sample, stack{fixture.Boot2, "17", fixture.Tomcat, true, false}, stack{fixture.Boot, "17", fixture.Tomcat, true, true},
		stack{fixture.Boot, "25", fixture.Tomcat, false, false}, stack{fixture.Boot4, "17", fixture.Tomcat, false, true})
}

func TestReloadTakesOverWithoutAGap(t *testing.T) {
	t.Parallel()
	for _, stack := range reloadStacks() {
		t.Run(stack.String(), func(t *testing.T) {
			t.Parallel()
			shop, properties := stack.newShop(t, fixture.Actuator, fixture.Quartz, fixture.Basket)
			management := fixture.FreePort(t)
			shop.Set(append(properties, "server.address=127.0.0.1", fmt.Sprint("management.server.port=", management), "spring.mvc.async.request-timeout=1h")...)
			shop.Use(reload, "bluegreen: {drain_timeout: 5m}")
			shop.OK("deploy", "v1", "--dir", shop.Tree())
			alone, shopper := reachOf(shop, management), visitor(shop)
			assert.Equal(t, "{tea@1.0=1} {SHORT=1} visit 1", shopper("/basket?add=tea"))
			ways := []rig.Way{shop.Way, shop.Way}
			ways[1].HTTP2, ways[1].Fresh = stack.tls, !stack.tls
			load := shop.Load(ways...)

			gate, letFail := shop.Gate("runner")
			deploy := shop.Start("deploy", "broken", "--biz", shop.Tax("0.1", "wait-for="+gate, "fail=runner"))
			awaitRunner(shop, deploy, "0.1")
			shop.Serves("1.0")
			letFail()
			failed := deploy.Wait()
			assert.Equal(t, int(fault.RolledBack), failed.Code)
			assert.Contains(t, failed.Stderr, "v1 still serves: Spring's start failed in tax-0.1.jar: java.lang.IllegalStateException: tax 0.1 fails in its runner")

			exchanges, later := beginExchanges(shop), make(chan rig.Answer, 1)
			gate, answerLater := shop.Gate("later")
			go func() { later <- shop.Way.Ask("GET /later?until=" + gate) }()
			fixture.Eventually(t, "the asynchronous request has begun", func() bool { return len(shop.Logged("later ")) > 0 })
			jar := shop.Tax("2.0")
			reloads(shop, "deploy", "v2", "--biz", jar)
			shop.Serves("2.0")
			requireOpen(shop, jar)
			assert.Equal(t, []string{"runs 2.0 lib/biz/tax-2.0.jar [v2] serving:v2", "open 1.0 lib/biz/tax-1.0.jar [v1] serving:v2"},
				places(shop.Host, 0, "tax-", "--version", ">=1"))
			assert.Equal(t, "{tea@2.0=2} {SHORT=2} visit 2", shopper("/basket?add=tea"))
			exchanges.end(t, "1.0")
			answerLater()
			assert.Equal(t, rig.Answer{Status: 200, Body: "1.0"}, <-later)

			reloads(shop, "rollback")
			assert.Equal(t, "{tea@1.0=2, milk@1.0=1} {SHORT=2, LONG=1} visit 3", shopper("/basket?add=milk"))
			fixture.Eventually(t, "the retired generations have closed", func() bool { return len(ownListeners(shop)) == 2 })
			assert.Equal(t, alone, reachOf(shop, management))
			ticks := len(shop.Ticks("quartz"))
			fixture.Eventually(t, "the jobs go on", func() bool { return len(shop.Ticks("quartz")) > ticks+1 })
			assert.Equal(t, "{tea@1.0=3, milk@1.0=1} {SHORT=3, LONG=1} visit 4", shopper("/basket?add=tea"))
			load.End()
			assert.NotContains(t, load.Versions(), "0.1")
			assert.Len(t, shop.Ticks("hourly"), 3, "once for each generation that served")
			for _, job := range []string{"cron", "quartz"} {
				all := shop.Ticks(job)
				assert.Equal(t, slices.Compact(slices.Clone(all)), all, job)
			}
			assert.Empty(t, string(fixture.ReadFile(t, shop.AppPath("run", "keeper.log"))))
		})
	}
}

func ownListeners(shop *rig.Shop) []int { return proc.PortsOf(shop.Status().PID) }

func TestReloadThatFailsOrIsKilledLeavesTheOldCodeServing(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat)
	shop.Set()
	smoke := shop.File("smoke.sh", []byte(`test "$(curl -s "http://127.0.0.1:$OODREL_PORT/biz/tax")" != 6.6`))
	shop.Use(reload, "keep: 2", "health: {timeout: 3m, smoke: [sh, "+smoke+"]}")
	tree := shop.Tree()
	fixture.WriteFile(t, tree+"/lib/static/loose.txt", []byte("loose"))
	shop.OK("deploy", "v1", "--dir", tree)
	pid, load := shop.Status().PID, shop.Load(shop.Way)

	failure := shop.Fails(fault.RolledBack, "activation_failed", "deploy", "--biz", shop.Tax("6.6"))
	assert.Contains(t, failure.Message, "v1 still serves: health.smoke")
	assert.Contains(t, failure.Hint, "logs --release v1` has its log, since it was tried in the JVM that started with v1")
	assert.Contains(t, shop.Fails(fault.RolledBack, "activation_failed", "deploy", "--biz", shop.Tax("6.7", "exit=1")).Message, "called System.exit")
	never, _ := shop.Gate("never")
	deploy := shop.Start("deploy", "killed", "--biz", shop.Tax("6.8", "wait-for="+never))
	awaitRunner(shop, deploy, "6.8")
	deploy.End(syscall.SIGKILL)
	shop.OK("recover")
	fixture.Eventually(t, "the candidates have closed", func() bool { return len(ownListeners(shop)) == 1 })
	assert.Len(t, load.Versions(), 1)

	var jar string
	for _, version := range []string{"2.0", "3.0", "4.0"} {
		jar = shop.Tax(version)
		reloads(shop, "deploy", version, "--biz", jar)
	}
	assert.Equal(t, rig.Answer{Status: 200, Body: "loose"}, shop.Way.Ask("GET /loose.txt"))
	shop.OK("check", "--expect", "tax=4.0")
	rig.JSON[api.Report](shop.Host, fault.Refused, "check", "--expect", "tax=1.0")
	assert.Contains(t, shop.OK("logs", "--lines", "10000"), "tax 4.0 sha256:")
	goesOnIn := regexp.MustCompile("(?m)^\\S+ oodrel: loading release .*`oodrel (logs .* --release \\S+ --at \\d+)`$")
	pointer := goesOnIn.FindStringSubmatch(shop.OK("logs", "--release", "4.0"))
	require.NotNil(t, pointer, "a reloaded release's log leads to its JVM's, in the words that the console knows")
	assert.Regexp(t, `(?s)^[^\n]*\n?\S* ?oodrel: loading release 4.0\n.*tax 4.0 sha256:`, shop.OK(strings.Fields(pointer[1])...))
	load.End()

	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	fixture.Eventually(t, "the keeper restarts it", func() bool { now := shop.Status(); return now.Healthy && now.PID != pid })
	shop.Serves("4.0")
	requireOpen(shop, jar)

	reloads(shop, "deploy", "5.0", "--biz", shop.Tax("5.0"))
	overwrite(t, shop.Home+"/lib/biz/tax-5.0.jar", shop.App.Jar(t, "5.5"))
	assert.Contains(t, rig.Codes(rig.JSON[api.Report](shop.Host, fault.Refused, "check").Findings), "jar_overwritten")
}

// replaces requires that the command takes a new JVM, for that reason.
func replaces(shop *rig.Shop, reason string, args ...string) {
	shop.T.Helper()
	before := shop.Status().PID
	findings := rig.JSON[api.Operation](shop.Host, 0, args...).Findings
	require.NotEmpty(shop.T, findings)
	assert.Equal(shop.T, "other_strategy", findings[0].Code)
	assert.Contains(shop.T, findings[0].Message, reason)
	require.NotEqual(shop.T, strconv.Itoa(before), shop.Way.Ask("GET /pid").Body)
}

func edited(shop *rig.Shop, version string, edits ...string) string {
	app := shop.App
	app.Edits = edits
	return shop.File("tax-"+version+".jar", app.Jar(shop.T, version))
}

func TestReloadFallsBackWhereItMightNotEqualAStart(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat, fixture.Basket)
	shop.Set()
	shop.Use(reload, "reload: {otherwise: bluegreen, max_leaked: 2}")
	shop.OK("deploy", "v1", "--dir", shop.Tree())
	load := shop.Load(shop.Way)

	setter := edited(shop, "1.1", `failIf("bean");`, `java.util.Locale.setDefault(java.util.Locale.CHINA);`)
	const sets = "shop.tax.Behaviours, in tax-1.1.jar, changes the whole JVM (java.util.Locale.setDefault)"
	assert.Contains(t, shop.OK("deploy", "--biz", setter, "--dry-run"), sets)
	assert.Contains(t, shop.OK("prepare", "setter", "--biz", setter), sets)
	gated := rig.JSON[api.GateOutput](shop.Host, 0, "gate", "--reload", "--dir", shop.Dir+"/tree", "--biz", setter)
	require.Len(t, gated.Findings, 1)
	assert.Contains(t, gated.Findings[0].Message, sets)

	visitor(shop)("/basket?add=tea")
	replaces(shop, "the session attribute basket cannot be carried over: shop.tax.Basket",
		"deploy", "--biz", edited(shop, "2.0", "private final TaxController tax;\n    private final Map", "int more;\nprivate final TaxController tax;\nprivate final Map"))

	reloads(shop, "deploy", "--biz", shop.Tax("3.0", "leak=1"))
	reloads(shop, "deploy", "--biz", shop.Tax("3.1", "leak=1"))
	assert.Equal(t, []string{"loaders_leaked"}, rig.Codes(rig.JSON[api.Operation](shop.Host, 0, "deploy", "--biz", shop.Tax("3.2")).Findings))
	replaces(shop, "the JVM has leaked 2 class loaders", "deploy", "--biz", shop.Tax("3.3"))

	shop.Set("server.tomcat.max-connections=99")
	replaces(shop, "Tomcat's setting endpoint.maxConnections changes", "deploy", "--biz", shop.Tax("4.0"))
	replaces(shop, "shop.tax.Behaviours has started the thread own-1", "deploy", "--biz", shop.Tax("5.0", "thread=1"))
	assert.Contains(t, shop.OK("deploy", "--biz", shop.Tax("6.0"), "--dry-run"), "has started the thread own-1")
	load.End()
}

func TestReloadSeesWorkAndClassesThatWouldOutlastIt(t *testing.T) {
	onlyWithAllStacks(t)
	t.Parallel()
	const async = "@org.springframework.scheduling.annotation."
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat)
	shop.Set()
	shop.Use(reload)
	shop.OK("deploy", "v1", "--dir", shop.Tree())

	task, endTask := shop.Gate("task")
	loop, endLoop := shop.Gate("loop")
	reloads(shop, "deploy", "--biz", edited(shop, "2.0",
		"public class Behaviours", async+"EnableAsync(proxyTargetClass = true) public class Behaviours",
		`failIf("listener");`, fmt.Sprintf(`Tax.await(%q); }
			final Runnable late = () -> Tax.await(%q);
			final java.util.concurrent.Executor threads = new SimpleAsyncTaskExecutor("late-");
			@jakarta.annotation.PreDestroy public void end() { threads.execute(late);`, task, loop),
		"@EventListener", async+"Async @EventListener"))
	assert.Regexp(t, `shop.tax.Behaviours\S* keeps the thread \S+ at work`, shop.OK("deploy", "--biz", shop.Tax("3.0"), "--dry-run"))
	endTask()
	reloads(shop, "deploy", "--biz", shop.Tax("3.0"))
	fixture.Eventually(t, "the self-check sees the old code", func() bool { return strings.Contains(shop.Run("check").Stdout, "has started the thread late-1") })
	endLoop()
	fixture.Eventually(t, "the self-check is clean", func() bool { return shop.Run("check").Code == 0 })

	replaces(shop, "has loaded shop.tax.Behaviours$Cloned, and would keep it", "deploy", "--biz", shop.Tax("4.0", "clone=1"))
	shop.OK("deploy", "--biz", edited(shop, "5.0", `failIf("bean");`,
		`new org.springframework.scheduling.concurrent.ConcurrentTaskScheduler().scheduleAtFixedRate(() -> {}, java.time.Duration.ofHours(1));`))
	assert.Contains(t, shop.OK("deploy", "--biz", shop.Tax("6.0"), "--dry-run"), "shop.tax.Behaviours gives a TaskScheduler a recurring task")
}
