package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// access is about the daemon's configuration and its listener.
type access struct {
	reloadOK, loadedAt, expiry prometheus.Gauge
	refusals                   *prometheus.CounterVec
}

func newAccess(registry prometheus.Registerer) access {
	register := promauto.With(registry)
	gauge := func(name, help string) prometheus.Gauge {
		return register.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	a := access{
		reloadOK: gauge("oodrel_config_reload_ok", "0 if the last reload was refused, else 1."),
		loadedAt: gauge("oodrel_config_loaded_timestamp_seconds", "When the configuration in force was read."),
		expiry:   gauge("oodrel_tls_expiry_timestamp_seconds", "When the listener's certificate expires; 0 without TLS."),
		refusals: register.NewCounterVec(prometheus.CounterOpts{
			Name: "oodrel_access_refusals_total", Help: "Requests and handshakes that were refused before their sender was known.",
		}, []string{"code"}),
	}
	for _, code := range []string{"unauthorized", "too_many_failures", "cross_site", "tls_handshake"} {
		a.refusals.WithLabelValues(code)
	}
	return a
}

// Loaded notes a configuration that has come into force. Without TLS, the expiry is zero.
func (m *Metrics) Loaded(apps []string, expiry time.Time) {
	m.keepOnly(apps)
	m.access.reloadOK.Set(1)
	m.access.loadedAt.SetToCurrentTime()
	m.access.expiry.Set(max(0, unixSeconds(expiry)))
}

// NotLoaded notes a reload that was refused.
func (m *Metrics) NotLoaded() { m.access.reloadOK.Set(0) }

// Refused counts a stranger who was turned away.
func (m *Metrics) Refused(code string) { m.access.refusals.WithLabelValues(code).Inc() }
