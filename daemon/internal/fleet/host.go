package fleet

import (
	"cmp"
	"slices"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// recentHistory is how many operations are searched for who has changed or stopped the host.
const recentHistory = 200

// host is this host's app at one moment. Its content is "" until it has a release.
type host struct {
	api.AppStatus
	files   release.Manifest
	content string
}

func (m *member) appInput() api.AppInput { return api.AppInput{App: m.app} }

func (m *member) look() (host, error) {
	status, err := m.monitor.Status(m.caller(nil), m.appInput())
	if err != nil {
		return host{}, err
	}
	here := host{AppStatus: status.Apps[0]}
	if here.Active == "" {
		return here, nil
	}
	active, err := m.releases.Active(m.caller(nil), m.app)
	if err == nil && active.ID != here.Active { // else somebody's new release would pass for the fleet's earlier one
		return m.look()
	}
	here.files, here.content = active.Files, active.Files.Content()
	return here, err
}

func (h host) isStopped() bool { return h.Stopped && h.Active != "" }

func (m *member) lastOperation(fits func(release.Operation) bool) (release.Operation, error) {
	history, err := m.releases.History(m.caller(nil), api.HistoryInput{AppInput: m.appInput(), Limit: recentHistory})
	for _, done := range slices.Backward(history.Operations) {
		if fits(done) {
			return done, err
		}
	}
	return release.Operation{}, err
}

// lastChange is the operation that has made the active release so.
func (m *member) lastChange(here host) (release.Operation, error) {
	return m.lastOperation(func(done release.Operation) bool { return done.Active == here.Active && done.Active != done.From })
}

func isByHand(done release.Operation) bool {
	return done.From != "" && done.Actor != actor && done.Actor != auth.Itself.Name
}

// ownWork returns an error if what the host serves is somebody's doing on the host, which the fleet does not undo unasked.
func (m *member) ownWork(s state, here host) error {
	wanted := s.Releases.wanted(m.labels)
	if here.content == "" || here.content == wanted.Content {
		return nil
	}
	done, err := m.lastChange(here)
	active, _, findErr := m.releases.Known(m.app, here.Active)
	if err := cmp.Or(err, findErr); err != nil {
		return err
	}
	// Under format 1, a release of the fleet's making could hold a host's own jars too.
	isFleets := s.Releases.has(here.content) || (active.Actor == actor && s.Shipped == nil)
	isFirst := done.ID != "" && done.From == "" && wanted.Content != "" && !wanted.Found
	isLater := isByHand(done) && done.Started.After(s.last(m.labels, ended.decided).Started)
	if (isFleets || isFirst) && !isLater {
		return nil
	}
	who := active.Actor
	if isByHand(done) {
		who = done.Actor
	}
	return fault.New(codes.ChangedLocally, "%s has made %s active on the host itself, and the fleet leaves it so", who, here.Active).
		WithHint("ship that change to all; or to replace it, run `oodrel fleet deploy --allow %s`", api.AllowStaleBase)
}

// stored finds the host's release with that content: one that has been live if there is any, and else the latest.
func (m *member) stored(content string) (found release.Info, err error) {
	listed, err := m.releases.List(m.caller(nil), api.ListInput{AppInput: m.appInput()})
	for _, info := range listed.Releases {
		if info.Content == content && info.State != release.Pruned && (info.WentLive || !found.WentLive) {
			found = info
		}
	}
	return found, err
}
