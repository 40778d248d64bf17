// Package metrics serves /metrics. A scrape only reads what the last operations and checks left
// here: it never hashes, and never looks at a JVM.
package metrics

import (
	"net/http"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"oodrel/release"
	"oodrel/selfcheck"
)

// Metrics is the daemon's monitor.Observer.
type Metrics struct {
	registry   *prometheus.Registry
	operations *operations
	checks     *checks
	healthy    *prometheus.GaugeVec
	access     access

	// mu keeps an operation that outlasts its app from bringing that app's series back.
	mu   sync.Mutex
	apps []string
}

// New returns metrics that know of no check yet.
func New(version string, apps []string) *Metrics {
	registry := prometheus.NewRegistry()
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "oodrel_build_info", Help: "The daemon's version.", ConstLabels: prometheus.Labels{"version": label(version)},
	})
	build.Set(1)
	m := &Metrics{registry: registry, operations: newOperations(registry), checks: newChecks(), access: newAccess(registry)}
	m.healthy = prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "oodrel_app_healthy", Help: "1 if the JVM passed its last health probe, else 0.",
	}, []string{"app"})
	registry.MustRegister(m.checks, m.healthy, build, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{Namespace: "oodrel"}))
	m.keepOnly(apps)
	return m
}

// keepOnly begins the series of new apps, and drops those of apps that are gone, whose alerts would fire for ever.
func (m *Metrics) keepOnly(apps []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, app := range m.apps {
		if !slices.Contains(apps, app) {
			m.operations.forget(app)
			m.checks.forget(app)
			m.healthy.DeleteLabelValues(app)
		}
	}
	for _, app := range apps {
		if !slices.Contains(m.apps, app) {
			m.operations.begin(app)
			m.checks.begin(app)
		}
	}
	m.apps = apps
}

func (m *Metrics) ifConfigured(app string, note func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if slices.Contains(m.apps, app) {
		note()
	}
}

// Handler serves the series of the apps that a reader sees. For those of the host, it is asked about the app "".
// They are small, and a compressor would stay resident.
func (m *Metrics) Handler(sees func(app string) bool) http.Handler {
	gather := func() ([]*dto.MetricFamily, error) {
		families, err := m.registry.Gather()
		for _, family := range families {
			family.Metric = slices.DeleteFunc(family.Metric, func(series *dto.Metric) bool { return !sees(appOf(series)) })
		}
		return slices.DeleteFunc(families, func(family *dto.MetricFamily) bool { return len(family.Metric) == 0 }), err
	}
	return promhttp.HandlerFor(prometheus.GathererFunc(gather), promhttp.HandlerOpts{DisableCompression: true})
}

// Everything is what a reader without limits sees.
func Everything(string) bool { return true }

func appOf(series *dto.Metric) string {
	for _, pair := range series.GetLabel() {
		if pair.GetName() == "app" {
			return pair.GetValue()
		}
	}
	return ""
}

// Operation counts an operation that has ended.
func (m *Metrics) Operation(operation release.Operation) {
	m.ifConfigured(operation.App, func() { m.operations.count(operation) })
}

// Check replaces all that the last check of the app showed.
func (m *Metrics) Check(app string, report selfcheck.Report, stopped bool) {
	m.ifConfigured(app, func() { m.checks.replace(app, report, stopped) })
}

// Health notes the result of a health probe.
func (m *Metrics) Health(app string, healthy bool) {
	m.ifConfigured(app, func() { m.healthy.WithLabelValues(app).Set(number(healthy)) })
}
