package fleet

import (
	"slices"
	"strings"
	"time"

	"oodrel/daemon/api"
)

// explain gives each host the name of what it serves and of what it is to serve, and one sentence on why they differ.
func explain(hosts []api.FleetHost, s state) {
	var now round
	var waves map[string]int
	if s.Rollout != nil {
		waves = newRound(s.Rollout, hosts).waves()
	}
	if s.Rollout.Open() {
		now = newRound(s.Rollout, hosts)
	}
	changing := now.batch().String()
	for i := range hosts {
		host := &hosts[i]
		labels := labelsOf(host.Name, host.Labels)
		host.Wanted, host.Wave = s.Releases.wanted(labels).ID, waves[host.Name]
		for _, known := range s.Releases {
			if known.Content == host.Content && selects(known.Select, labels) {
				host.Release = known.ID
			}
		}
		inRollout := now.Rollout != nil && selects(now.Select, labels)
		if inRollout && now.Content != "" && host.Content == now.Content {
			host.Release = now.ID
		}
		waits := host.Why
		host.Why = ""
		switch {
		case host.Silent && inRollout && slices.Contains(now.Awaiting, host.Name):
			host.Why = "unreachable since " + host.Seen.Format(time.RFC3339) + "; its approval is awaited until `oodrel fleet forget " + host.Name + "`"
		case host.Silent:
			host.Why = "unreachable since " + host.Seen.Format(time.RFC3339)
		case host.Stopped:
			host.Why = host.Problem
		case inRollout && waits != "" && host.Rollout == now.ID:
			host.Why = "it tries again: " + waits
		case inRollout:
			host.Why = now.whyWaiting(*host, changing)
		case len(host.Drift) > 0:
			host.Why = host.Drift[0].Why
		case host.Down():
			host.Why = host.Problem
		case host.Error != nil && s.Rollout != nil && host.Rollout == s.Rollout.ID:
			host.Why = host.Rollout + " failed here: " + host.Error.Message
		case s.Rollout != nil && s.Rollout.Failure != nil && slices.Contains(s.Rollout.Failed, host.Name):
			host.Why = s.Rollout.ID + " failed on " + s.Rollout.Failure.Message
		}
	}
}

func (r round) whyWaiting(host api.FleetHost, changing string) string {
	step := host.Step
	if host.Rollout != r.ID || host.Attempt != r.Attempt {
		step = ""
	}
	switch {
	case step == api.StepFailed && host.Error != nil:
		return r.ID + " failed here: " + host.Error.Message
	case step == api.StepAwaiting:
		return "it waits for an approver on the host"
	case step == api.StepActivating:
		return "it is changing"
	case step != "" && step != api.StepPrepared:
		return ""
	case r.Halted || r.Paused:
		return "it waits for `oodrel fleet resume`"
	case step == "":
		return "it is preparing"
	case r.Phase == api.Preparing:
		return "it waits for the others to prepare"
	case r.comparing():
		return "it waits for the canary's verdict"
	}
	return strings.TrimSuffix("it waits for its turn, after "+changing, ", after ")
}
