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

func (f *Freeze) inForce() bool {
	return f != nil && f.Reason != "" && (f.Until.IsZero() || time.Now().Before(f.Until))
}

// Pin keeps a release from being pruned, or lets it go again.
type Pin struct {
	Release string `json:"release"`
	Pinned  bool   `json:"pinned"`
}

// Withdrawal says when some bytes were rolled back.
type Withdrawal struct {
	// Release is the one that was left, or that failed.
	Release   string
	Operation string
	At        time.Time
}

// Withdrawn returns those of the files that were rolled back and have not been in service since, by digest.
func (a *App) Withdrawn(files []File) (found map[string]Withdrawal, err error) {
	found = map[string]Withdrawal{}
	err = a.read(func(l *ledger) error {
		for _, file := range files {
			if withdrawal := l.withdrawn[file.SHA256]; withdrawal != nil {
				found[file.SHA256] = *withdrawal
			}
		}
		return nil
	})
	return found, err
}

// Withdrawing is what a record says of bytes that were rolled back, or that go into service again.
type Withdrawing struct {
	Release    string   `json:"release,omitempty"`
	Digests    []string `json:"digests,omitempty"`
	Reinstated []string `json:"reinstated,omitempty"`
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
	if change := record.Withdrawing; change != nil && record.Operation != nil {
		withdrawal := &Withdrawal{Release: change.Release, Operation: record.Operation.ID, At: record.Operation.Started}
		for _, sum := range change.Digests {
			l.withdrawn[sum] = withdrawal
		}
		for _, sum := range change.Reinstated {
			delete(l.withdrawn, sum)
		}
	}
}
