package fleet

import (
	"maps"
	"slices"
	"strings"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// commonest finds a host with the value that most have.
func (all entrants) commonest(value func(entrant) string) (first entrant) {
	counts := map[string]int{}
	for _, host := range all {
		counts[value(host)]++
	}
	most := 0
	for _, host := range all {
		if counts[value(host)] > most {
			first, most = host, counts[value(host)]
		}
	}
	return first
}

// disagreement refuses a change that would leave the hosts with different releases. So no host's own work is undone unasked.
func (d decision) disagreement() *fault.Error {
	if d.Phase != api.Preparing || len(d.live.at("")) > 0 {
		return nil
	}
	usual := d.live.commonest(func(host entrant) string { return host.Prepared.Content })
	others := d.live.where(func(host entrant) bool { return host.Prepared.Content != usual.Prepared.Content })
	if len(others) == 0 {
		return nil
	}
	return fault.New(codes.HostsDiffer, "%s would have other files than %s, since they differ in %s", others, usual.Name, differences(usual, others[0])).
		WithHint("ship that difference too, or a whole tree; --select takes one group, and --allow %s builds on the fleet's release", api.AllowStaleBase)
}

func differences(a, b entrant) string {
	keys := map[string]bool{}
	for _, jar := range slices.Concat(a.Jars, b.Jars) {
		same := func(other api.FleetJar) bool { return other.SHA256 == jar.SHA256 }
		if !slices.ContainsFunc(a.Jars, same) || !slices.ContainsFunc(b.Jars, same) {
			keys[jar.Key()] = true
		}
	}
	names := slices.Sorted(maps.Keys(keys))
	if a.Platform != b.Platform || len(names) == 0 {
		names = append(names, "the platform or the configuration")
	}
	return strings.Join(names[:min(len(names), 10)], ", ")
}

// published has one host publish the release, and with it what the hosts serve now if that is no release of the fleet yet.
func (d decision) published() bool {
	i := slices.IndexFunc(d.live, func(host entrant) bool { return host.Name == d.Publisher && host.Step != "" })
	if i < 0 || d.Content != d.live[i].Prepared.Content {
		publisher, found := d.choosePublisher()
		d.Content, d.Publisher, d.Found = publisher.Prepared.Content, publisher.Name, found
		return false
	}
	publisher := d.live[i]
	if !publisher.Prepared.Published {
		return false
	}
	found := fleetRelease{ID: publisher.Prepared.BaseRelease, Select: d.Select, Content: publisher.Prepared.Base, Found: true}
	switch {
	case !d.Found:
	case d.state.Releases.wanted(publisher.labels).Content == "": // below the others, whose hosts keep theirs
		found.First = true
		d.state.Releases = append(releases{found}, d.state.Releases...)
	default:
		d.state.ByHand = releases{found}
	}
	return true
}

func (d decision) choosePublisher() (publisher entrant, found bool) {
	wanted := func(host entrant) string { return d.state.Releases.wanted(host.labels).Content }
	changing := d.live.where(func(host entrant) bool {
		return host.Prepared.Base != "" && host.Prepared.Base != host.Prepared.Content
	})
	candidates := changing.where(func(host entrant) bool { return wanted(host) == "" })
	following := slices.Concat(
		d.live.where(func(host entrant) bool { return host.Prepared.Base == wanted(host) }),
		d.away.where(func(host entrant) bool { return host.Content == wanted(host) }),
	)
	if len(candidates) == 0 && len(following) == 0 {
		candidates = changing // all have been changed by hand
	}
	if len(candidates) == 0 {
		return d.live[0], false
	}
	return candidates.commonest(func(host entrant) string { return host.Prepared.Base }), true
}
