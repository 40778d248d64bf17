package strategy

import (
	"cmp"
	"context"
	"time"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/canary"
	"oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/jvm/front"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

const (
	// DecisionPoll is how soon a canary or a bake hears of a decision.
	DecisionPoll = 20 * time.Millisecond
	measureEvery = 250 * time.Millisecond
	// shareLease is how long the front goes on with a canary that nobody watches any more.
	shareLease = 10 * time.Second
)

// checkCanary refuses a canary that the chosen strategy cannot give. why says what ruled out the configured one.
func checkCanary(c *Change, chosen config.Strategy, why string) error {
	switch {
	case c.Trial.Canary == 0:
		return nil
	case chosen.Overlaps() && c.App.Config.Nginx() == nil && c.Running.PID != 0:
		why = jvm.WhyNoCanary(c.Running)
	default:
		why = cmp.Or(why, "it takes a JVM that serves, under the strategy bluegreen without nginx")
	}
	if why == "" {
		return nil
	}
	return fault.New(codes.NoCanary, "there can be no canary: %s", why).WithHint("leave --canary out; --bake watches a release under any strategy")
}

// runCanary gives the new JVM its share, and returns nil once it is to have all.
func runCanary(c *Change, fresh jvm.Process) error {
	length := c.Trial.CanaryTime.Or(c.App.Config.Canary.Time)
	intent := c.Intent
	intent.Watch = &release.Watch{Phase: release.Canary, Until: time.Now().Add(length).UTC()}
	if err := c.Amend(intent, release.Record{}); err != nil {
		return err
	}
	old, err := c.App.Runner.Find()
	if err != nil {
		return err
	}
	c.Step("canary with %d%% for %s", c.Trial.Canary, length)
	for next := time.Now(); ; time.Sleep(DecisionPoll) {
		decision, decided := c.Decision(release.Canary)
		over := !time.Now().Before(intent.Watch.Until)
		if !decided && !over && !c.App.Host.DaemonStops() && time.Now().Before(next) {
			continue
		}
		next = time.Now().Add(measureEvery)
		if !fresh.Alive() {
			return c.App.Kept.Watch(fresh).Exited()
		}
		figures, err := measure(c, old, fresh, over)
		switch {
		case err != nil:
			return err
		case decided && decision.Promote:
			setVerdict(c, figures, release.Promoted, "promoted by "+decision.Actor)
			return nil
		case decided:
			setVerdict(c, figures, release.Aborted, "aborted by "+decision.Actor)
			return fault.New(codes.Aborted, "%s aborted the canary", decision.Actor)
		case figures.Verdict == release.Passed:
			return jvm.Probe(context.Background(), c.App.Config, fresh)
		case figures.Verdict == release.Worse:
			return fault.New(codes.CanaryFailed, "the canary failed: %s", figures.Why)
		case figures.Verdict == release.Inconclusive:
			return fault.New(codes.CanaryInconclusive, "the canary was inconclusive: %s", figures.Why)
		case c.App.Host.DaemonStops():
			setVerdict(c, figures, release.Aborted, "the daemon was stopped")
			return fault.New(codes.Aborted, "the daemon was stopped during the canary")
		}
	}
}

// measure renews the share, and judges what the front has counted.
func measure(c *Change, old, fresh jvm.Process, over bool) (figures release.CanaryReport, err error) {
	if err := c.App.Kept.Share(fresh, c.Trial.Canary, c.Trial.Sticky, shareLease); err != nil {
		return figures, err
	}
	traffic, err := c.App.Kept.Traffic()
	if err != nil {
		return figures, err
	}
	verdict, why := canary.Judge(c.App.Config.Canary, figuresOf(traffic.Main), figuresOf(traffic.Canary), over)
	if verdict == release.Passed && !old.Alive() {
		verdict, why = release.Inconclusive, "the old JVM ended, so there was nothing sound to compare with"
	}
	figures = release.CanaryReport{Percent: c.Trial.Canary, Old: figuresOf(traffic.Main), New: figuresOf(traffic.Canary)}
	return setVerdict(c, figures, verdict, why), nil
}

// setVerdict works on a copy, since a snapshot may hold the earlier figures.
func setVerdict(c *Change, figures release.CanaryReport, verdict release.Verdict, why string) release.CanaryReport {
	figures.Verdict, figures.Why = verdict, why
	c.Update(func(operation *release.Operation) { operation.Canary = &figures })
	return figures
}

func figuresOf(stats front.Stats) release.Figures {
	return release.Figures{Requests: stats.Requests, Errors: stats.Errors, P50: stats.P50.Seconds(), P95: stats.P95.Seconds()}
}
