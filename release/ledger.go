package release

import (
	"cmp"
	"crypto/sha256"
	"slices"
)

// ledger is the journal folded into its present state.
type ledger struct {
	releases map[string]*Info
	kept     map[string]*Info // those not pruned
	// wayBack holds the releases that went live with success, the active one last.
	wayBack                 []string
	newest, proven          string
	ejected                 bool
	wanted                  bool
	pending                 *Record
	lastChange, lastFailure *Operation
	records                 int
	approvals               map[string]*Approval
	replaced, withdrawn     map[string]*Departure          // by Keys
	shippers                map[string]string              // of the files in service, by digest
	addedAlone              map[string]string              // by artifact
	pipelines               map[string]map[string]LaterRun // by series and jar
	decisions               map[[16]byte]Decision          // by key
	freeze                  *Freeze
	discards

	ended   []int64            // offsets of the records that end an operation
	offsets map[[16]byte]int64 // the latest record of each operation, by id and by key
}

func newLedger() *ledger {
	return &ledger{
		releases: map[string]*Info{}, kept: map[string]*Info{}, offsets: map[[16]byte]int64{},
		approvals: map[string]*Approval{}, discards: newDiscards(),
		replaced: map[string]*Departure{}, withdrawn: map[string]*Departure{}, shippers: map[string]string{}, addedAlone: map[string]string{},
		pipelines: map[string]map[string]LaterRun{}, decisions: map[[16]byte]Decision{},
	}
}

// take applies a line, and reports whether it holds a record.
func (l *ledger) take(next line) bool {
	record, intact := next.record()
	if intact {
		l.apply(record, next.offset)
	}
	return intact
}

// lookupKey is short and of fixed size, since the index grows with the history.
func lookupKey(principal, name string) [16]byte {
	sum := sha256.Sum256([]byte(principal + "\x00" + name))
	return [16]byte(sum[:16])
}

// apply tolerates records that name unknown releases: a line may be lost.
func (l *ledger) apply(record Record, offset int64) {
	l.records++
	l.applyDiscards(record)
	l.applyDepartures(record)
	if decision := record.Decision; decision != nil {
		l.decisions[lookupKey(decision.Principal, decision.Key)] = *decision
	}
	if record.Prepared != nil {
		info := *record.Prepared
		info.State, info.order, info.lastUsed = Prepared, l.records, l.records
		if earlier := l.releases[info.ID]; earlier != nil {
			info.WentLive, info.Base, info.order = earlier.WentLive, earlier.Base, earlier.order
		}
		l.releases[info.ID], l.kept[info.ID], l.newest = &info, &info, info.ID
	}
	if record.Rebuilt != nil && l.kept[record.Rebuilt.Release] != nil {
		l.kept[record.Rebuilt.Release].Tree = record.Rebuilt.Name
	}
	if record.Live != nil {
		l.goLive(*record.Live)
	}
	if info := l.kept[record.Failed]; info != nil && info.State != Active {
		info.State, info.lastUsed = Failed, l.records
	} else if info != nil && record.Live != nil {
		info.failing = true
	}
	if info := l.kept[record.Proven]; info != nil {
		info.failing = false
	}
	if active := l.kept[l.active()]; active != nil && record.Ejected {
		active.State, l.ejected = Superseded, true
	} else if active != nil && (record.Tracked != nil || record.Live != nil) {
		active.tracked = record.Tracked
	}
	l.proven = cmp.Or(record.Proven, l.proven)
	if record.Wanted != nil {
		l.wanted = *record.Wanted
	}
	for _, id := range append([]string{record.Lost}, record.Pruned...) {
		if info := l.kept[id]; info != nil {
			info.State, info.tracked = Pruned, nil
			delete(l.kept, id)
		}
	}
	l.applyHolds(record)
	if record.Live != nil && record.Operation != nil && record.Operation.Approval != nil && record.Live.Release == record.Operation.Release {
		if request := l.approvals[record.Operation.Approval.ID]; request != nil {
			request.Shipped = record.Live.Release
		}
	}
	if record.Operation != nil {
		l.note(record, offset)
	}
}

func (l *ledger) goLive(live Live) {
	info := l.kept[live.Release]
	if info == nil {
		return
	}
	if leaving := l.kept[l.active()]; leaving != nil {
		leaving.State = Superseded
		if leaving.failing {
			leaving.State = Failed
		}
	}
	l.ejected = false
	switch {
	case live.InPlaceOf != "":
		l.leaveWayBack(live.InPlaceOf)
	case live.Back: // one to a release that was itself rolled back goes forward: nothing leaves the way
		l.leaveWayBack(live.Release)
	}
	if l.active() != live.Release {
		l.wayBack = append(l.wayBack, live.Release)
	}
	info.State, info.WentLive, info.lastUsed = Active, true, l.records
}

// leaveWayBack takes a release off the way back, with all that came after it.
func (l *ledger) leaveWayBack(id string) {
	for i, other := range slices.Backward(l.wayBack) {
		if other != id {
			continue
		}
		for _, undone := range l.wayBack[i:] {
			if info := l.kept[undone]; info != nil && !info.failing {
				info.State = RolledBack
			}
		}
		l.wayBack = l.wayBack[:i]
		return
	}
}

func (l *ledger) note(record Record, offset int64) {
	operation := record.Operation
	l.offsets[lookupKey("", operation.ID)] = offset
	if record.Request != nil {
		l.offsets[lookupKey(record.Request.Principal, operation.Key)] = offset
		l.applyPipeline(record.Request, operation)
	}
	if !operation.Outcome.Final() {
		l.pending = &record
		return
	}
	began := l.pending != nil && l.pending.Operation.ID == operation.ID
	if began {
		l.pending = nil
	}
	l.ended = append(l.ended, offset)
	switched := record.Live != nil || record.Ejected || operation.Action == ActionStart || operation.Action == ActionStop
	if (operation.Outcome == OutcomeSucceeded && switched) || record.Live != nil {
		l.lastChange, l.lastFailure = operation, nil
	}
	if operation.Error != nil && began {
		l.lastFailure = operation
	}
}

func (l *ledger) active() string {
	if len(l.wayBack) == 0 || l.ejected {
		return ""
	}
	return l.wayBack[len(l.wayBack)-1]
}

// previous is where a rollback goes.
func (l *ledger) previous() string {
	active := l.kept[l.active()]
	for _, id := range slices.Backward(l.wayBack) {
		info := l.kept[id]
		if l.ejected || id == l.active() || info == nil || info.State == Failed {
			continue
		}
		// Taking a jar back may have made the very release that came before it.
		if active == nil || active.TookBack == nil || active.Content != info.Content {
			return id
		}
	}
	return ""
}

// crosses names the irreversible release that lies between two, if going from one to the other goes back across it.
func (l *ledger) crosses(from, to Info) string {
	for barrier := to.Barrier(); barrier != from.Barrier(); {
		info := l.releases[barrier]
		if barrier == to.ID { // it may not be recorded yet
			info = &to
		}
		if info == nil {
			return from.Barrier()
		}
		barrier = info.After
	}
	return ""
}

// descends reports whether a release was made, in any number of steps, from ancestor. The way must
// not lead through another release that has been live: somebody has taken that one back.
func (l *ledger) descends(id, ancestor string) bool {
	for info := l.releases[id]; info != nil; {
		if info.ID == ancestor {
			return true
		}
		base := l.releases[info.Base]
		if info.WentLive || base == nil || base.order >= info.order {
			break
		}
		info = base
	}
	return false
}
