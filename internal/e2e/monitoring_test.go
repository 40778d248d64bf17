package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

const (
	prometheusDir = "../../configs/prometheus/"
	dashboardFile = "../../configs/grafana/oodrel.json"
)

type alertRule struct {
	Alert, Expr string
	Labels      struct{ Severity string }
	Annotations struct {
		NextStep string `yaml:"next_step"`
	}
}

func alertRules(t *testing.T) (rules []alertRule) {
	var file struct{ Groups []struct{ Rules []alertRule } }
	require.NoError(t, yaml.Unmarshal(fixture.ReadFile(t, prometheusDir+"alerts.yml"), &file))
	for _, group := range file.Groups {
		rules = append(rules, group.Rules...)
	}
	require.NotEmpty(t, rules)
	return rules
}

func promtool(t *testing.T, input string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), fixture.Tool(t, "promtool"), args...)
	command.Dir, command.Stdin = prometheusDir, strings.NewReader(input)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s\n%s", command, output)
}

func TestPromtoolPassesTheSampleAndTheAlerts(t *testing.T) {
	t.Parallel()
	promtool(t, "", "check", "config", "--lint-fatal", samplePrometheus(t, t.TempDir(), 7878))
	promtool(t, "", "test", "rules", "alerts_test.yml")
}

func TestEveryAlertIsTestedDocumentedAndHasANextStep(t *testing.T) {
	t.Parallel()
	read := func(path string) string { return string(fixture.ReadFile(t, path)) }
	tests, page := read(prometheusDir+"alerts_test.yml"), read("../../docs/monitoring.md")
	knownCodes := read("../../docs/selfcheck.md") + read("../../docs/commands.md")
	for _, rule := range alertRules(t) {
		assert.NotEmpty(t, rule.Annotations.NextStep, rule.Alert)
		assert.Regexp(t, `alertname: `+rule.Alert+`\s+exp_alerts:`, tests, "a test in which it fires")
		assert.Contains(t, tests, "alertname: "+rule.Alert+"}", "a test in which it does not")
		assert.Contains(t, page, fmt.Sprintf("| `%s` | %s |", rule.Alert, rule.Labels.Severity))
		for _, matcher := range regexp.MustCompile(`code[=!~]+"(.*?)"`).FindAllStringSubmatch(rule.Expr, -1) {
			for code := range strings.SplitSeq(matcher[1], "|") {
				assert.True(t, strings.Contains(knownCodes, "`"+code+"`"), "%s names the unknown code %s", rule.Alert, code)
			}
		}
	}
}

// prometheus is a real server on the sample configuration.
type prometheus struct {
	t   *testing.T
	url string
}

// samplePrometheus sets the sample up as the manual says, and returns its path.
func samplePrometheus(t *testing.T, dir string, port int) string {
	config := string(fixture.ReadFile(t, prometheusDir+"prometheus.yml"))
	for from, to := range map[string]string{`["127.0.0.1:7878"]`: fmt.Sprintf(`["127.0.0.1:%d"]`, port), "_interval: 30s": "_interval: 1s"} {
		require.Contains(t, config, from)
		config = strings.ReplaceAll(config, from, to)
	}
	fixture.WriteFile(t, dir+"/prometheus.yml", []byte(config))
	fixture.WriteFile(t, dir+"/prometheus.token", []byte(rig.Secret("scraper")+"\n"))
	fixture.WriteFile(t, dir+"/alerts.yml", fixture.ReadFile(t, prometheusDir+"alerts.yml"))
	return dir + "/prometheus.yml"
}

func startPrometheus(t *testing.T, h *rig.Host) prometheus {
	dir, address := h.Dir+"/prometheus", fmt.Sprintf("127.0.0.1:%d", fixture.FreePort(t))
	server := h.Spawn(exec.Command(fixture.Tool(t, "prometheus"),
		"--config.file="+samplePrometheus(t, dir, h.APIPort), "--storage.tsdb.path="+dir+"/data", "--web.listen-address="+address))
	p := prometheus{t, "http://" + address}
	fixture.Eventually(t, "Prometheus is ready", func() bool {
		require.False(t, server.Ended(), server.Output())
		return rig.Fetch(p.url+"/-/ready").Status == http.StatusOK
	})
	return p
}

// query returns the labels of each series in the result.
func (p prometheus) query(expr string) (series []map[string]string) {
	p.t.Helper()
	answer := rig.Fetch(p.url + "/api/v1/query?query=" + url.QueryEscape(expr))
	require.Equal(p.t, http.StatusOK, answer.Status, "%s\n%s", expr, answer.Body)
	var body struct {
		Data struct {
			Result []struct{ Metric map[string]string }
		}
	}
	require.NoError(p.t, json.Unmarshal([]byte(answer.Body), &body))
	for _, result := range body.Data.Result {
		series = append(series, result.Metric)
	}
	return series
}

func (p prometheus) await(expr string) {
	p.t.Helper()
	fixture.Eventually(p.t, "Prometheus has "+expr, func() bool { return len(p.query(expr)) > 0 })
}

// hasLabels requires that the query has a result, with every label that the pattern finds in text.
func (p prometheus) hasLabels(expr, pattern, text string) {
	p.t.Helper()
	series := p.query(expr)
	if !assert.NotEmpty(p.t, series, expr) {
		return
	}
	for _, name := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		assert.Contains(p.t, slices.Collect(maps.Keys(series[0])), name[1], expr)
	}
}

// The rules' own tests make up their series, so only this shows that the daemon exports them.
func (p prometheus) answersTheRules() {
	selector := regexp.MustCompile(`\b(oodrel_\w+|up)\b(\{[^}]*\})?`)
	for _, rule := range alertRules(p.t) {
		p.query(rule.Expr)
		selectors := selector.FindAllStringSubmatch(rule.Expr, -1)
		require.NotEmpty(p.t, selectors, rule.Alert)
		for _, parts := range selectors {
			p.hasLabels(parts[1], `(\w+)[=!~]+"`, parts[2])
		}
	}
}

func (p prometheus) answersTheDashboard() {
	var dashboard struct {
		Templating struct {
			List []struct{ Name, Type, Query, AllValue string }
		}
		Panels []struct {
			Title   string
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	require.NoError(p.t, json.Unmarshal(fixture.ReadFile(p.t, dashboardFile), &dashboard))
	var all []string
	expand := func(expr string) string { return strings.NewReplacer(all...).Replace(expr) }
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			parts := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`).FindStringSubmatch(variable.Query)
			require.NotNil(p.t, parts, variable.Query)
			p.hasLabels(expand(parts[1]), `(\w+)`, parts[2])
			all = append(all, "$"+variable.Name, variable.AllValue)
		}
	}
	require.NotEmpty(p.t, dashboard.Panels)
	for _, panel := range dashboard.Panels {
		require.NotEmpty(p.t, panel.Targets, panel.Title)
		for _, target := range panel.Targets {
			p.hasLabels(expand(target.Expr), `\{\{(\w+)\}\}`, target.LegendFormat)
		}
	}
}

func TestPrometheusScrapesTheDaemonAndAnswersEveryQuery(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure(h.RunSection(""), "/check_interval: 200ms")
	p := startPrometheus(t, h)
	tree := h.LightTree()
	odd := fixture.Entry{Name: "META-INF/maven/g/odd/pom.properties", Data: []byte("groupId=g\nartifactId=odd\n" + `version=1"\\\u7a0e`)}
	fixture.WriteFile(t, tree+"/lib/domain/odd.jar", fixture.Zip(t, odd))
	h.OK("deploy", "v1", "--dir", tree)
	h.Serve()
	p.await(`oodrel_selfcheck_ok{app="finance"} == 1`)
	var jars []string
	for _, jar := range p.query("oodrel_jar_info") {
		jars = append(jars, jar["layer"]+" "+jar["name"]+" "+jar["version"])
	}
	assert.ElementsMatch(t, []string{"biz tax 1.0", "biz expenses 1.0", "domain contracts 1.0", `domain odd 1"\税`}, jars)
	assert.Len(t, p.query(`oodrel_loader_path_source{source="system-property"}`), 1)
	assert.Empty(t, p.query(`ALERTS{alertname!~"OodrelDaemonDown|OodrelNotScraped|OodrelCheckStale"}`), "only the daemon's late start may be pending")

	// A failed release and a damaged jar give every metric a series.
	h.Fails(fault.RolledBack, "activation_failed", "deploy", "--biz", h.Jar("tax", "2", "crash"))
	flipByte(t, h.Home+"/lib/biz/tax-1.0.jar")
	p.await(`ALERTS{alertname="OodrelActivationFailed", alertstate="firing", app="finance", outcome="rolled_back"}`)
	p.await(`ALERTS{alertname="OodrelSelfCheckFailing", app="finance", code="jar_overwritten"}`)
	p.await(`oodrel_jvm_starts_total == 1`)

	promtool(t, h.Scrape("scraper").Body, "check", "metrics")
	p.answersTheRules()
	p.answersTheDashboard()
}

func TestMetricsNeedReadUnlessAnOpenListenerIsAskedFor(t *testing.T) {
	t.Parallel()
	open := fmt.Sprint("127.0.0.1:", fixture.FreePort(t))
	h := rig.NewSwap(t, "/metrics_listen: "+open)
	h.Serve()
	h.Refused(http.StatusUnauthorized, "unauthorized", rig.Fetch(h.URL("/metrics")))
	h.Refused(http.StatusForbidden, "forbidden", h.Scrape("pusher"))
	assert.Contains(t, h.Scrape("reader").Body, `app="finance"`)
	assert.Contains(t, rig.Fetch("http://"+open+"/metrics").Body, `app="finance"`)
	assert.Equal(t, http.StatusNotFound, rig.Fetch("http://"+open+"/api/codeagent/status").Status)
	h.Edit(h.Config, "metrics_listen:", "# metrics_listen:")
	assert.Contains(t, h.Fails(fault.Refused, "restart_needed", "reload").Message, "metrics_listen")
}

func TestAnUnhealthyJVMShowsThoughItRunsTheRightJars(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t, "/check_interval: 200ms", "strategy: swap", "health: {timeout: 5s}")
	h.Serve()
	h.AwaitMetric(`oodrel_app_healthy{app="finance"} 0`)
	h.Run("start") // on a busy machine, it may be healthy only after the timeout
	h.AwaitMetric(`oodrel_app_healthy{app="finance"} 1`)

	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2", "unhealthy"))
	assert.NotZero(t, h.Run("restart").Code)
	h.AwaitMetric(`oodrel_jar_info{app="finance",layer="biz",name="tax",version="2"} 1`)
	h.AwaitMetric(`oodrel_selfcheck_ok{app="finance"} 1`)
	h.AwaitMetric(`oodrel_app_healthy{app="finance"} 0`)
}

func TestAScrapeNeverHashes(t *testing.T) {
	t.Parallel()
	const size = 4 << 20
	ballast := make([]byte, size)
	rand.Read(ballast)
	h := rig.NewRunning(t, "/check_interval: 1h")
	h.OK("deploy", "v2", "--biz", h.File("big-1.jar", fixture.Jar(t, "com.example:big:1", fixture.Entry{Name: "ballast", Data: ballast})))
	daemon, err := procfs.NewProc(h.Serve().Process.Pid)
	require.NoError(t, err)
	bytesRead := func() uint64 {
		io, err := daemon.IO()
		require.NoError(t, err)
		return io.RChar
	}
	h.AwaitMetric(`oodrel_selfcheck_ok{app="finance"} 1`)

	// The checks that follow the daemon's start may spoil a round. Scrapes that hash would spoil all.
	var before uint64
	fixture.Eventually(t, "scrapes leave a changed jar unread", func() bool {
		before = bytesRead()
		flipByte(t, h.Home+"/lib/biz/big-1.jar") // no cached digest fits it now
		for range 10 {
			require.Equal(t, http.StatusOK, h.Scrape("scraper").Status)
		}
		return bytesRead()-before < size/4
	})
	assert.EqualValues(t, fault.Refused, h.Run("check").Code)
	assert.Greater(t, bytesRead()-before, uint64(size), "hashing shows in the bytes read")
	h.AwaitMetric(`oodrel_selfcheck_ok{app="finance"} 0`)
}
