package release

import (
	"cmp"
	"time"
)

// Departure says how a file left service.
type Departure struct {
	// Release is the last one that had it, or the one that failed with it. Successor came after that.
	Release, Successor string
	Operation, Actor   string
	At                 time.Time
}

// Past is what has become of a file before. Each part is nil if it never happened.
type Past struct {
	// Replaced is the last time that a release without it took over.
	Replaced *Departure
	// Withdrawn is set if it was rolled back, and has not been in service since.
	Withdrawn *Departure
}

// Withdrawing is what a record says of files that were rolled back, or that go into service again, by Keys.
type Withdrawing struct {
	Release    string   `json:"release,omitempty"`
	Digests    []string `json:"digests,omitempty"`
	Reinstated []string `json:"reinstated,omitempty"`
}

// PastOf looks a file up by its Keys.
func (a *App) PastOf(keys []string) (past Past, err error) {
	err = a.read(func(l *ledger) error {
		for i, key := range keys {
			past.Replaced = cmp.Or(l.replaced[key], past.Replaced)
			if i == 0 || l.withdrawn[key] != nil {
				past.Withdrawn = l.withdrawn[key]
			}
		}
		return nil
	})
	return past, err
}

// Shipper names who put a file of the active release into service, if the history says.
func (a *App) Shipper(file File) (actor string, err error) {
	err = a.read(func(l *ledger) error {
		actor = l.shippers[file.SHA256]
		return nil
	})
	return actor, err
}

// AddedAlone names who added a jar of the active release by itself, and not in a tree. Else it returns "".
func (a *App) AddedAlone(file File) (actor string, err error) {
	err = a.read(func(l *ledger) error {
		actor = l.addedAlone[file.Artifact]
		return nil
	})
	return actor, err
}

// applyDepartures must see the record while the release that it replaces is still active.
func (l *ledger) applyDepartures(record Record) {
	operation := cmp.Or(record.Operation, &Operation{Actor: "somebody"}) // a rebuilt record has none
	departure := Departure{Release: l.active(), Operation: operation.ID, Actor: operation.Actor, At: operation.Started}
	if live := record.Live; live != nil && live.Release != l.active() {
		departure.Successor = live.Release
		for _, key := range live.Replaces {
			l.replaced[key] = &departure
		}
		if live.Release == operation.Release {
			l.applyChanges(operation, &departure)
		}
	}
	if change := record.Withdrawing; change != nil {
		withdrawal := departure
		withdrawal.Release = change.Release
		for _, key := range change.Digests {
			l.withdrawn[key] = &withdrawal
		}
		for _, key := range change.Reinstated {
			delete(l.withdrawn, key)
		}
	}
}

func (l *ledger) applyChanges(operation *Operation, departure *Departure) {
	shipper := operation.Actor
	if info := l.releases[operation.Release]; info != nil && !info.WentLive { // another may have activated it
		shipper = info.Actor
		for _, artifact := range info.Added {
			l.addedAlone[artifact] = shipper
		}
	}
	for _, change := range operation.Changes {
		if change.To == nil {
			delete(l.addedAlone, change.From.Artifact)
		}
		if change.From != nil {
			l.replaced[change.From.SHA256] = departure
			delete(l.shippers, change.From.SHA256)
		}
		if change.To != nil {
			l.shippers[change.To.SHA256] = shipper
		}
	}
}
