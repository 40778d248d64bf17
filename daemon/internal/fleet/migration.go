package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/wake"
	"oodrel/release"
)

// A record of format 1 holds the jars of each rollout, and no whole release. Only hosts have those, so they complete it.

func migrateRecord(value []byte) (state, error) {
	var old struct {
		state
		Undone, Left []api.Shipment
	}
	if err := json.Unmarshal(value, &old); err != nil {
		return state{}, err
	}
	s, r := old.state, old.Rollout
	s.Format, s.Shipped = stateFormat, append([]api.Shipment{}, s.Shipped...)
	note := func(shipments []api.Shipment, phase api.Phase, failure string) {
		for _, shipment := range shipments {
			request := requestOf(&api.Rollout{Shipment: shipment})
			s.Past = append(s.Past, ended{
				ID: shipment.ID, Actor: shipment.Actor, Select: shipment.Select, Request: request, Phase: phase, Started: shipment.Started, Failure: failure,
			})
		}
	}
	note(old.Undone, api.TakenBack, "it was taken back")
	note(old.Left, api.GivenUp, "it was left as it stood")
	note(s.Shipped, api.Succeeded, "")
	if r == nil {
		return state{}, errors.New("it has no rollout")
	}
	r.Reached, r.Hosts, r.Batch, r.Asked, r.Away, r.Awaiting = len(r.Asked), []string{}, nil, nil, nil, nil
	interrupted := fault.New(codes.Interrupted, "the fleet was upgraded while it ran")
	switch {
	case !r.Open() || r.Phase == api.TakingBack && r.Undoes == "":
	case r.Undoes != "":
		r.Failure, r.Message = interrupted, "the rollback of "+r.Undoes+" was cut short by an upgrade; run it again"
		s.finish(api.GivenUp, r.Started)
	default:
		r.Phase, r.Failure, r.Halted, r.Paused = api.Preparing, interrupted, true, false
	}
	return s, nil
}

func withoutUndone(shipped []api.Shipment, rollback *api.Rollout) []api.Shipment {
	if rollback.Jar != "" {
		return nil // what is left of them would not describe the releases
	}
	return slices.DeleteFunc(shipped, func(shipment api.Shipment) bool { return shipment.ID == rollback.Undoes })
}

// migrate makes releases of the rollouts that this host has had, unless another with the same ones has made as many.
func (m *member) migrate(ctx context.Context, s state, here host) error {
	own := slices.DeleteFunc(slices.Clone(s.Shipped), func(shipment api.Shipment) bool { return !selects(shipment.Select, m.labels) })
	if len(own) == 0 || m.migrated == here.content {
		return nil
	}
	made, err := m.releasesOf(ctx, own, here)
	if err != nil || len(made) == 0 {
		m.migrated = here.content
		return err
	}
	isTwin := func(other fleetRelease) bool { return other.Found && other.Select == made[0].Select }
	order := func(r fleetRelease) int {
		return slices.IndexFunc(s.Shipped, func(shipment api.Shipment) bool { return shipment.ID == r.ID })
	}
	now, err := m.link.update(ctx, m.app, func(now *state) (bool, error) {
		others := slices.DeleteFunc(slices.Clone(now.Releases), isTwin)
		if now.Rollout.Open() || len(now.Shipped) != len(s.Shipped) || len(now.Releases)-len(others) >= len(made) {
			return false, nil
		}
		// Of two groups' releases for one rollout, the narrower must be the later.
		now.Releases = slices.SortedStableFunc(slices.Values(append(others, made...)), func(a, b fleetRelease) int {
			return cmp.Or(cmp.Compare(order(a), order(b)), cmp.Compare(len(a.Select), len(b.Select)))
		})
		return true, nil
	})
	if err != nil {
		return err
	}
	m.migrated = here.content
	m.observe(now)
	wake.Up(m.toWork)
	return errStale
}

// releasesOf goes back from the active release, rollout by rollout, for as long as the host has what each has replaced.
// It returns none if the host lacks the last word on a jar.
func (m *member) releasesOf(ctx context.Context, own []api.Shipment, here host) (made releases, err error) {
	var selectors []string
	seen := map[string]bool{}
	for _, shipment := range slices.Backward(own) {
		selectors = append(selectors, strings.Split(shipment.Select, ",")...)
		for _, jar := range shipment.Jars {
			held := versionsOf(jar, here.files)
			if !seen[jar.Key()] && (len(held) > 0 || jar.SHA256 != "") && !slices.ContainsFunc(held, func(f release.File) bool { return f.SHA256 == jar.SHA256 }) {
				return nil, nil
			}
			seen[jar.Key()] = true
		}
	}
	selector, _ := cleanSelector(strings.Trim(strings.Join(slices.Compact(slices.Sorted(slices.Values(selectors))), ","), ",")) // each part was clean
	listed, err := m.upload(ctx, here.Active, func(release.File) bool { return true })
	for i := len(own) - 1; err == nil; i-- {
		next := fleetRelease{ID: "before-" + fmt.Sprintf("%.50s", own[0].ID), Select: selector, Content: listed.Files.Content(), Found: true, First: i < 0}
		if i >= 0 {
			next.ID, next.Bake, next.Irreversible = own[i].ID, own[i].Bake, own[i].Irreversible
		}
		made, err = append(releases{next}, made...), m.link.putDocument(ctx, listingName(next.Content), listed)
		if err != nil || i < 0 {
			break
		}
		var found bool
		if listed, found, err = m.before(ctx, own[i], listed); !found {
			break
		}
	}
	return made, err
}

// before takes a rollout's jars out of a listing, and puts in those that they have replaced on this host.
func (m *member) before(ctx context.Context, shipment api.Shipment, after listing) (_ listing, found bool, err error) {
	info, _, err := m.releases.Known(m.app, shipment.ID)
	base, known, baseErr := m.releases.Known(m.app, info.Base)
	if err := cmp.Or(err, baseErr); err != nil || !known || info.Actor != actor || base.State == release.Pruned {
		return listing{}, false, err
	}
	among := func(files release.Manifest) (changed release.Manifest) {
		for _, jar := range shipment.Jars {
			changed = append(changed, versionsOf(jar, files)...)
		}
		return changed
	}
	earlier, err := m.upload(ctx, base.ID, func(file release.File) bool { return len(among(release.Manifest{file})) > 0 })
	if err != nil {
		return listing{}, false, err
	}
	listed, err := after.with(among(after.Files), among(earlier.Files), earlier)
	listed.Follows = earlier.Follows
	return listed, err == nil, err
}
