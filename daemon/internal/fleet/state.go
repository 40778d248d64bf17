package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

const (
	stateFormat = 1
	// keptShipments is how far `fleet rollback` goes. An older one stays for as long as it is the last word on a jar.
	keptShipments, keptUndone = 30, 100
)

// state is one app's record.
type state struct {
	Format int `json:"format"`
	// Epoch is another if NATS has lost the record, whose revisions then begin again.
	Epoch   string       `json:"epoch"`
	Rollout *api.Rollout `json:"rollout,omitempty"`
	// Shipped holds the rollouts that have succeeded, oldest first. Together they are what the fleet wants.
	Shipped []api.Shipment `json:"shipped,omitempty"`
	// Undone holds what was taken back. A host takes back only what is named here, so a lost record undoes nothing.
	Undone []api.Shipment `json:"undone,omitempty"`
	// Left holds the rollouts that were given up, so that the hosts which have them go on standing out.
	Left []api.Shipment `json:"left,omitempty"`

	revision uint64
}

func decodeState(entry jetstream.KeyValueEntry) (s state, err error) {
	s.revision = entry.Revision()
	if entry.Operation() != jetstream.KeyValuePut {
		return s, nil
	}
	if err := json.Unmarshal(entry.Value(), &s); err != nil || s.Format != stateFormat {
		return state{}, fault.New(codes.NewerFormat, "the fleet's record %s is not of format %d, and is left alone", entry.Key(), stateFormat).
			WithHint("upgrade oodrel on this host")
	}
	if s.Rollout != nil {
		s.Rollout.Revision = s.revision
	}
	return s, nil
}

func (l *Link) load(ctx context.Context, app string) (state, error) {
	return call(ctx, l, func(ctx context.Context, b *buckets) (state, error) {
		entry, err := b.state.Get(ctx, token(app))
		if errors.Is(err, jetstream.ErrKeyNotFound) {
			return state{}, nil
		} else if err != nil {
			return state{}, err
		}
		return decodeState(entry)
	})
}

// store fails with errStale if anybody has written since the state was read.
func (l *Link) store(ctx context.Context, app string, s *state) (err error) {
	s.Format = stateFormat
	if s.Epoch == "" {
		s.Epoch = rand.Text()[:10]
	}
	s.Rollout.Revision, s.Rollout.Message = 0, describe(s.Rollout)
	data, _ := json.Marshal(s) // it came as JSON
	s.revision, err = call(ctx, l, func(ctx context.Context, b *buckets) (revision uint64, err error) {
		if s.revision == 0 {
			revision, err = b.state.Create(ctx, token(app), data)
		} else {
			revision, err = b.state.Update(ctx, token(app), data, s.revision)
		}
		if isConflict(err) {
			err = errStale
		}
		return revision, err
	})
	s.Rollout.Revision = s.revision
	return err
}

var errStale = fault.New(codes.Busy, "the rollout keeps changing").WithHint("try again")

func isConflict(err error) bool {
	refusal, _ := errors.AsType[*jetstream.APIError](err)
	return errors.Is(err, jetstream.ErrKeyExists) || (refusal != nil && strings.HasPrefix(refusal.Description, "wrong last sequence"))
}

// update changes the record, unless change says that there is nothing to write.
func (l *Link) update(ctx context.Context, app string, change func(*state) (write bool, err error)) (s state, err error) {
	for range 10 {
		write := false
		s, err = l.load(ctx, app)
		if err == nil {
			write, err = change(&s)
		}
		if err != nil || !write {
			return s, err
		}
		err = l.store(ctx, app, &s)
		if !errors.Is(err, errStale) {
			break
		}
	}
	return s, err
}

func (s state) clone() (other state) {
	data, _ := json.Marshal(s)       // it came as JSON
	_ = json.Unmarshal(data, &other) // it has just been written
	other.revision = s.revision
	return other
}

// follows reports whether the state is later than one that was seen before. A replica can answer with an earlier one.
func (s state) follows(earlier state) bool {
	return s.revision > earlier.revision || (s.Epoch != earlier.Epoch && s.Epoch != "")
}

// wantedJar is one jar of one shipment.
type wantedJar struct {
	api.FleetJar
	from *api.Shipment
}

func (w wantedJar) isAmong(wanted []wantedJar) bool {
	return slices.ContainsFunc(wanted, func(other wantedJar) bool { return other.Key() == w.Key() && other.SHA256 == w.SHA256 })
}

func hasKey(jars []api.FleetJar, like api.FleetJar) bool {
	return slices.ContainsFunc(jars, func(jar api.FleetJar) bool { return jar.Key() == like.Key() })
}

func wantedOf(shipment *api.Shipment) (wanted []wantedJar) {
	for _, jar := range shipment.Jars {
		wanted = append(wanted, wantedJar{jar, shipment})
	}
	return wanted
}

// wanted gives the last word on each jar, for a host with these labels.
func (s state) wanted(labels map[string]string) (wanted []wantedJar) {
	for i := range slices.Backward(s.Shipped) {
		for _, next := range wantedOf(&s.Shipped[i]) {
			if selects(next.from.Select, labels) && !slices.ContainsFunc(wanted, func(later wantedJar) bool { return later.Key() == next.Key() }) {
				wanted = append(wanted, next)
			}
		}
	}
	return wanted
}

func (s *state) ship(shipment api.Shipment) {
	s.Shipped = append(s.Shipped, shipment)
	for i := len(s.Shipped) - keptShipments - 1; i >= 0; i-- {
		old, later := &s.Shipped[i], s.Shipped[i+1:]
		old.Jars = slices.DeleteFunc(old.Jars, func(jar api.FleetJar) bool {
			return slices.ContainsFunc(later, func(next api.Shipment) bool {
				return (next.Select == "" || next.Select == old.Select) && hasKey(next.Jars, jar)
			})
		})
	}
	s.dropEmpty()
}

func (s *state) undo(id string, jars []api.FleetJar) {
	for i := range s.Shipped {
		if s.Shipped[i].ID == id {
			s.Shipped[i].Jars = slices.DeleteFunc(s.Shipped[i].Jars, func(jar api.FleetJar) bool { return hasKey(jars, jar) })
		}
	}
	undone := api.Shipment{ID: id, Select: s.Rollout.Select, Override: s.Rollout.Override, Jars: slices.Clone(jars)}
	for i := range undone.Jars {
		undone.Jars[i].Signature = nil
	}
	s.Undone = append(s.Undone[max(0, len(s.Undone)+1-keptUndone):], undone)
	s.dropEmpty()
}

// left includes the latest rollout.
func (s state) left() []api.Shipment {
	if r := s.Rollout; r != nil && r.Phase == api.GivenUp && r.Undoes == "" {
		return append(slices.Clip(s.Left[max(0, len(s.Left)+1-keptShipments):]), r.Shipment)
	}
	return s.Left
}

func (s *state) dropEmpty() {
	s.Shipped = slices.DeleteFunc(s.Shipped, func(shipment api.Shipment) bool { return len(shipment.Jars) == 0 })
}

func selects(selector string, labels map[string]string) bool {
	for term := range strings.SplitSeq(selector, ",") {
		if key, value, _ := strings.Cut(term, "="); labels[key] != value {
			return false
		}
	}
	return true
}

// mayOverlap reports whether one host could meet both selectors.
func mayOverlap(a, b string) bool {
	labels := map[string]string{}
	for term := range strings.SplitSeq(a+","+b, ",") {
		key, value, _ := strings.Cut(term, "=")
		labels[key] = value
	}
	return selects(a, labels)
}

// cleanSelector writes a selector in the one way that it is compared in.
func cleanSelector(selector string) (string, error) {
	var terms []string
	for term := range strings.SplitSeq(selector, ",") {
		key, value, _ := strings.Cut(term, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if selector != "" && (release.CheckID(key) != nil || release.CheckID(value) != nil) {
			return "", api.BadRequest("%.80q is not a label with its value", term).WithHint("write it like env=prod,zone=a or %s=web1", config.HostLabel)
		} else if selector != "" {
			terms = append(terms, key+"="+value)
		}
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(terms))), ","), nil
}
