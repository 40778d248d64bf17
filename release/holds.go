package release

import (
	"slices"
	"time"
)

// Freeze stops activations. One without a reason is the end of a freeze.
type Freeze struct {
	Reason string    `json:"reason"`
	Actor  string    `json:"actor"`
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until,omitzero" jsonschema:"left out if it lasts until somebody ends it"`
}

// InForce is false of nil.
func (f *Freeze) InForce() bool {
	return f != nil && f.Reason != "" && (f.Until.IsZero() || time.Now().Before(f.Until))
}

// Pin keeps a release from being pruned, or lets it go again.
type Pin struct {
	Release string `json:"release"`
	Pinned  bool   `json:"pinned"`
}

// OnWayBack reports whether rolling back step by step would come to that release.
func (a *App) OnWayBack(id string) (on bool, err error) {
	err = a.read(func(l *ledger) error {
		on = slices.Contains(l.wayBack, id)
		return nil
	})
	return on, err
}

func (l *ledger) applyHolds(record Record) {
	if record.Approval != nil {
		l.approvals[record.Approval.ID] = record.Approval.withVotesOf(l.approvals[record.Approval.ID])
	}
	if record.Freeze != nil {
		l.freeze = record.Freeze
	}
	if pin := record.Pin; pin != nil && l.kept[pin.Release] != nil {
		l.kept[pin.Release].Pinned = pin.Pinned
	}
}
