package metrics

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"oodrel/selfcheck"
)

// checks collects what the last self-check of each app showed. A scrape sees one check whole.
type checks struct {
	ok, time, findings, source, jar, jarsOmitted, gave, release, stopped, starts *prometheus.Desc

	all []*prometheus.Desc

	mu    sync.Mutex
	byApp map[string]lastCheck
}

type lastCheck struct {
	series []prometheus.Metric
	// pid is that of the last JVM seen, which may be gone.
	pid, starts int
}

func newChecks() *checks {
	c := &checks{byApp: map[string]lastCheck{}}
	desc := func(name, help string, labels ...string) *prometheus.Desc {
		desc := prometheus.NewDesc(name, help, append([]string{"app"}, labels...), nil)
		c.all = append(c.all, desc)
		return desc
	}
	c.ok = desc("oodrel_selfcheck_ok", "1 if the last self-check found no error, else 0.")
	c.time = desc("oodrel_selfcheck_timestamp_seconds", "When the last self-check ran; 0 before the first.")
	c.findings = desc("oodrel_selfcheck_findings", "Findings of the last self-check.", "code", "severity")
	c.source = desc("oodrel_loader_path_source", "1 for where the JVM's loader.path came from.", "source")
	c.jar = desc("oodrel_jar_info", "1 for each domain and biz jar that the JVM loads from.", "layer", "name", "version")
	c.jarsOmitted = desc("oodrel_jar_info_omitted", "Jars that oodrel_jar_info leaves out to bound its size.")
	c.gave = desc("oodrel_jar_gave", "Beans, routes, jobs and listeners that Spring took from each domain and biz jar.", "layer", "name", "kind")
	c.release = desc("oodrel_release_info", "1 for the active release.", "release")
	c.stopped = desc("oodrel_app_stopped", "1 if the application was stopped on purpose, else 0.")
	c.starts = desc("oodrel_jvm_starts_total", "JVMs that the self-check has seen after the first.")
	return c
}

// begin has an app whose first check never ends count as stale too.
func (c *checks) begin(app string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byApp[app] = lastCheck{series: []prometheus.Metric{prometheus.MustNewConstMetric(c.time, prometheus.GaugeValue, 0, app)}}
}

func (c *checks) forget(app string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byApp, app)
}

func (c *checks) replace(app string, report selfcheck.Report, stopped bool) {
	series := c.seriesOf(app, report, stopped)
	c.mu.Lock()
	defer c.mu.Unlock()
	last := c.byApp[app]
	if report.PID != 0 {
		if last.pid != 0 && last.pid != report.PID {
			last.starts++
		}
		last.pid = report.PID
	}
	series = append(series, prometheus.MustNewConstMetric(c.starts, prometheus.CounterValue, float64(last.starts), app))
	last.series = series
	c.byApp[app] = last
}

func (c *checks) seriesOf(app string, report selfcheck.Report, stopped bool) (series []prometheus.Metric) {
	add := func(desc *prometheus.Desc, value float64, labels ...string) {
		series = append(series, prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{app}, labels...)...))
	}
	add(c.ok, number(report.OK))
	add(c.stopped, number(stopped))
	add(c.time, unixSeconds(report.CheckedAt))
	if report.Release != "" {
		add(c.release, 1, label(report.Release))
	}
	// A check that could not look says "none", which would read as a JVM without loader.path.
	if len(report.ClassPath) > 0 {
		add(c.source, 1, string(report.LoaderPath.Source))
	}
	type kind struct{ code, severity string }
	findings := map[kind]float64{}
	for _, finding := range report.Findings {
		findings[kind{finding.Code, string(finding.Severity)}]++
	}
	for kind, count := range findings {
		add(c.findings, count, kind.code, kind.severity)
	}
	jars, omitted := loadedJars(report.ClassPath)
	for _, jar := range jars {
		add(c.jar, 1, string(jar.layer), jar.name, jar.version)
	}
	add(c.jarsOmitted, float64(omitted))
	for key, count := range countGave(report.Spring, jars) {
		add(c.gave, count, string(key.layer), key.name, key.kind)
	}
	return series
}

func number(truth bool) float64 {
	if truth {
		return 1
	}
	return 0
}

func (c *checks) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range c.all {
		out <- desc
	}
}

func (c *checks) Collect(out chan<- prometheus.Metric) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, last := range c.byApp {
		for _, metric := range last.series {
			out <- metric
		}
	}
}
