package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"oodrel/daemon/api"
	"oodrel/internal/text"
)

// printFleet has a column for each jar, with ! where a host has drifted.
func printFleet(p *printer, fleet api.FleetOutput) {
	var columns []string
	for _, host := range fleet.Hosts {
		for _, jar := range host.Jars {
			columns = append(columns, jar.Key())
		}
	}
	columns = slices.Compact(slices.Sorted(slices.Values(columns)))
	p.row(slices.Concat([]string{"HOST", "STATE", "RELEASE", "PLATFORM"}, columns, []string{"LABELS"})...)
	for _, host := range fleet.Hosts {
		cells := []string{host.Name, hostState(host, fleet.Rollout), orDash(cmp.Or(host.Release, host.Active)), host.Platform[:min(len(host.Platform), 8)]}
		for _, column := range columns {
			cell := "-"
			if i := slices.IndexFunc(host.Jars, func(jar api.FleetJar) bool { return jar.Key() == column }); i >= 0 {
				cell = host.Jars[i].SHA256[:min(len(host.Jars[i].SHA256), 8)]
			}
			if slices.ContainsFunc(host.Drift, func(drift api.Drift) bool { return drift.Jar == column }) {
				cell += " !"
			}
			cells = append(cells, cell)
		}
		var labels []string
		for _, key := range slices.Sorted(maps.Keys(host.Labels)) {
			labels = append(labels, key+"="+host.Labels[key])
		}
		p.row(append(cells, strings.Join(labels, ","))...)
	}
	for _, host := range fleet.Hosts {
		if host.Why != "" {
			p.line("%s: %s", host.Name, text.Escape(host.Why, ""))
		}
		for _, drift := range host.Drift {
			if drift.Jar == "" && drift.Why != host.Why {
				p.line("%s: %s", host.Name, text.Escape(drift.Why, ""))
			}
		}
	}
	if r := fleet.Rollout; r != nil {
		p.line("rollout by %s at %s: %s", r.Actor, when(r.Started), r.Message)
	}
	p.line("%s: %s (hosts: %d)", fleet.App, verdict(fleet.OK), len(fleet.Hosts))
}

func hostState(host api.FleetHost, rollout *api.Rollout) string {
	switch {
	case host.Silent:
		return "SILENT"
	case host.Stopped:
		return "STOPPED"
	case rollout.Open() && host.Rollout == rollout.ID:
		return cmp.Or(string(host.Step), "preparing")
	case rollout.Open() && slices.Contains(rollout.Hosts, host.Name):
		return "awaited"
	case len(host.Drift) > 0:
		return "DRIFT"
	case !host.Healthy:
		return "unhealthy"
	}
	return "ok"
}
