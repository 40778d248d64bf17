package metrics

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"oodrel/release"
)

var (
	activations = []release.Action{release.ActionDeploy, release.ActionActivate, release.ActionRollback}
	failures    = []release.Outcome{release.OutcomeFailed, release.OutcomeRolledBack, release.OutcomeDown, release.OutcomeInterrupted}
)

type operations struct {
	ended     *prometheus.CounterVec
	durations *prometheus.HistogramVec
	// failedAt is for alerts. A counter hides a step that precedes the first scrape, such as a recovery's.
	failedAt *prometheus.GaugeVec
}

func newOperations(registry prometheus.Registerer) *operations {
	register := promauto.With(registry)
	return &operations{
		ended: register.NewCounterVec(prometheus.CounterOpts{
			Name: "oodrel_operations_total", Help: "Operations that have ended.",
		}, []string{"app", "action", "outcome"}),
		durations: register.NewHistogramVec(prometheus.HistogramOpts{
			Name: "oodrel_operation_duration_seconds", Help: "How long operations took, with their wait for the lock.",
			Buckets: []float64{0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 120, 300},
		}, []string{"app", "action"}),
		failedAt: register.NewGaugeVec(prometheus.GaugeOpts{
			Name: "oodrel_operation_failure_timestamp_seconds", Help: "When an operation last ended in this failure.",
		}, []string{"app", "action", "outcome"}),
	}
}

// begin sets counters to zero: increase() cannot see a first step unless it has seen that.
func (o *operations) begin(app string) {
	for _, action := range activations {
		o.durations.WithLabelValues(app, string(action))
		for _, outcome := range append([]release.Outcome{release.OutcomeSucceeded}, failures...) {
			o.ended.WithLabelValues(app, string(action), string(outcome))
		}
	}
}

func (o *operations) forget(app string) {
	for _, family := range []*prometheus.MetricVec{o.ended.MetricVec, o.durations.MetricVec, o.failedAt.MetricVec} {
		family.DeletePartialMatch(prometheus.Labels{"app": app})
	}
}

func (o *operations) count(operation release.Operation) {
	app, action, outcome := operation.App, string(operation.Action), string(operation.Outcome)
	o.ended.WithLabelValues(app, action, outcome).Inc()
	if slices.Contains(failures, operation.Outcome) {
		o.failedAt.WithLabelValues(app, action, outcome).Set(unixSeconds(operation.Finished))
	}
	// A refusal did no work, and an interrupted operation ends only when somebody recovers it.
	if operation.Outcome != release.OutcomeRefused && operation.Outcome != release.OutcomeInterrupted {
		o.durations.WithLabelValues(app, action).Observe(max(0, operation.Finished.Sub(operation.Started).Seconds()))
	}
}

func unixSeconds(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }
