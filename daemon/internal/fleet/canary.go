package fleet

import (
	"slices"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/canary"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/wake"
	"oodrel/release"
)

// compare holds a rollout after its first wave, and judges those hosts against the ones that still wait.
func (d decision) compare(done entrants) (passed bool, failure *fault.Error) {
	others := d.live.at(api.StepPrepared)
	switch {
	case d.CanaryTime == nil || len(done) == 0 || (d.Canary != nil && d.Canary.Verdict == release.Passed):
		return true, nil
	case d.Canary == nil:
		d.Canary = &release.CanaryReport{Percent: 100 * len(done) / len(d.live), Verdict: release.Undecided}
		return false, nil
	}
	over := !slices.ContainsFunc(slices.Concat(done, others), func(host entrant) bool { return host.Traffic == nil || !host.Traffic.Over })
	report := release.CanaryReport{Percent: d.Canary.Percent, Old: others.figures(), New: done.figures()}
	report.Verdict, report.Why = canary.Judge(d.limits, report.Old, report.New, over)
	if report.Verdict != release.Undecided {
		d.Canary = &report
	}
	switch report.Verdict {
	case release.Worse:
		return false, fault.New(codes.CanaryFailed, "the canary %s failed: %s", done, report.Why).WithHint("`oodrel logs` there may tell why")
	case release.Inconclusive:
		return false, fault.New(codes.CanaryInconclusive, "the canary %s was inconclusive: %s", done, report.Why).
			WithHint("give it more time or traffic; only requests of Spring MVC count, and some hosts must be left to compare with")
	default:
		return report.Verdict == release.Passed, nil
	}
}

// figures adds up the requests, and takes the latency of the median host.
func (all entrants) figures() (sum release.Figures) {
	var medians, tails []float64
	for _, host := range all {
		if host.Traffic != nil && host.Traffic.Requests > 0 {
			sum.Requests, sum.Errors = sum.Requests+host.Traffic.Requests, sum.Errors+host.Traffic.Errors
			medians, tails = append(medians, host.Traffic.P50), append(tails, host.Traffic.P95)
		}
	}
	if len(tails) > 0 {
		sum.P50, sum.P95 = slices.Sorted(slices.Values(medians))[len(tails)/2], slices.Sorted(slices.Values(tails))[len(tails)/2]
	}
	return sum
}

// counting is this host's part in a comparison.
type counting struct {
	// progress begins it anew, so that a host which changes late counts nothing of its old release.
	progress progress
	until    time.Time
	since    func() release.Figures
}

// traffic goes by the host's own clock, from when it hears of the comparison.
func (m *member) traffic(r *api.Rollout, now progress) *api.Traffic {
	if !r.Open() || !(round{Rollout: r}).comparing() {
		return nil
	}
	if m.counting.progress != now || m.counting.since == nil {
		length := time.Duration(*r.CanaryTime)
		m.counting = counting{now, time.Now().Add(length), m.monitor.CountRequests(m.app)}
		time.AfterFunc(length, func() { wake.Up(m.toReport) })
	}
	return &api.Traffic{Figures: m.counting.since(), Over: !time.Now().Before(m.counting.until)}
}
