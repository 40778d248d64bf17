package agent

import (
	"context"
	"fmt"
	"math"
	"time"

	"oodrel/daemon/config"
	runner "oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/jvm/front"
	"oodrel/internal/fault"
	"oodrel/release"
)

const (
	// glance is how soon a canary or a bake hears of a decision.
	glance = 20 * time.Millisecond
	// shareLease is how long the front goes on with a canary that nobody watches any more.
	shareLease = 10 * time.Second
	// latencySlack keeps 2 ms against 5 ms from counting as slow.
	latencySlack = 20 * time.Millisecond
)

// canary gives the new JVM its share, and returns nil once it is to have all.
func (j *job) canary(jvm runner.Process, intent release.Intent) error {
	length := orConfigured(j.trial.CanaryTime, j.app.config.Canary.Time)
	intent.Watch = &release.Watch{Phase: release.Canary, Until: time.Now().Add(length).UTC()}
	if err := j.begin(intent, release.Record{}); err != nil {
		return fmt.Errorf("writing the journal: %w", err)
	}
	old, err := j.app.runner.Find()
	if err != nil {
		return err
	}
	j.step("canary with %d%% for %s", j.trial.Canary, length)
	for next := time.Now(); ; time.Sleep(glance) {
		decision, decided := j.decision(release.Canary)
		over := !time.Now().Before(intent.Watch.Until)
		if !decided && !over && !j.daemonStops() && time.Now().Before(next) {
			continue
		}
		next = time.Now().Add(250 * time.Millisecond)
		if !jvm.Alive() {
			return j.app.kept.Watch(jvm).Exited()
		}
		figures, err := j.measure(old, jvm, over)
		switch {
		case err != nil:
			return err
		case decided && decision.Promote:
			j.setVerdict(release.Promoted, "promoted by "+decision.Actor)
			return nil
		case decided:
			j.setVerdict(release.Aborted, "aborted by "+decision.Actor)
			return fault.New(fault.Failed, "aborted", "%s aborted the canary", decision.Actor)
		case figures.Verdict == release.Passed:
			return runner.Probe(context.Background(), j.app.config, jvm)
		case figures.Verdict == release.Worse:
			return fault.New(fault.Failed, "canary_failed", "the canary failed: %s", figures.Why)
		case figures.Verdict == release.Inconclusive:
			return fault.New(fault.Failed, "canary_inconclusive", "the canary was inconclusive: %s", figures.Why)
		case j.daemonStops():
			j.setVerdict(release.Aborted, "the daemon was stopped")
			return fault.New(fault.Failed, "aborted", "the daemon was stopped during the canary")
		}
	}
}

// measure renews the share, and judges what the front has counted.
func (j *job) measure(old, jvm runner.Process, over bool) (*release.CanaryReport, error) {
	if err := j.app.kept.Share(jvm, j.trial.Canary, j.trial.Sticky, shareLease); err != nil {
		return nil, err
	}
	traffic, err := j.app.kept.Traffic()
	if err != nil {
		return nil, err
	}
	figures := &release.CanaryReport{Percent: j.trial.Canary, Old: figuresOf(traffic.Main), New: figuresOf(traffic.Canary)}
	figures.Verdict, figures.Why = judge(j.app.config.Canary, traffic.Main, traffic.Canary, over)
	if figures.Verdict == release.Passed && !old.Alive() {
		figures.Verdict, figures.Why = release.Inconclusive, "the old JVM ended, so there was nothing sound to compare with"
	}
	j.update(func(operation *release.Operation) { operation.Canary = figures })
	return figures, nil
}

func (j *job) setVerdict(verdict release.Verdict, why string) {
	j.update(func(operation *release.Operation) {
		figures := *operation.Canary // a snapshot may hold the old one
		figures.Verdict, figures.Why, operation.Canary = verdict, why, &figures
	})
}

func figuresOf(stats front.Stats) release.Figures {
	return release.Figures{Requests: stats.Requests, Errors: stats.Errors, P50: stats.P50.Seconds(), P95: stats.P95.Seconds()}
}

// judge passes a canary only at the end, and on evidence. It fails one early where chance cannot be
// the cause. Latency waits for the end, since a new JVM is slow at first.
func judge(limits config.Canary, old, fresh front.Stats, over bool) (release.Verdict, string) {
	rate := func(s front.Stats) float64 { return 100 * float64(s.Errors) / float64(max(s.Requests, 1)) }
	rates := fmt.Sprintf("%.1f%% of its %d requests failed, against %.1f%% of the old JVM's %d", rate(fresh), fresh.Requests, rate(old), old.Requests)
	worse, score := rate(fresh)-rate(old) > limits.ExtraErrors, errorScore(old, fresh)
	switch {
	case worse && ((score > 4 && fresh.Errors >= 5) || (over && score > 2 && fresh.Errors >= 2)):
		return release.Worse, rates
	case !over:
		return release.Undecided, ""
	case min(old.Requests, fresh.Requests) < int64(limits.MinRequests):
		return release.Inconclusive, fmt.Sprintf("the new JVM had %d requests and the old one %d, and it takes %d each", fresh.Requests, old.Requests, limits.MinRequests)
	case fresh.P95 > time.Duration(float64(old.P95)*limits.Slowdown)+latencySlack:
		return release.Worse, fmt.Sprintf("95%% of its answers took up to %s, against %s on the old JVM", fresh.P95.Round(time.Millisecond), old.P95.Round(time.Millisecond))
	case max(rate(fresh), rate(old)) > 50:
		return release.Inconclusive, rates + ", which is too many to tell"
	case worse:
		return release.Inconclusive, rates + ", which may be chance"
	}
	return release.Passed, rates
}

// errorScore is the z score of the two error rates' difference.
func errorScore(old, fresh front.Stats) float64 {
	a, b := float64(old.Requests), float64(fresh.Requests)
	pooled := float64(old.Errors+fresh.Errors) / (a + b)
	if a == 0 || b == 0 || pooled == 0 || pooled >= 1 {
		return 0
	}
	return (float64(fresh.Errors)/b - float64(old.Errors)/a) / math.Sqrt(pooled*(1-pooled)*(1/a+1/b))
}
