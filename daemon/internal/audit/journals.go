package audit

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/release"
)

// JournalEntry is a journal's record that belongs in the log.
type JournalEntry struct {
	Entry api.AuditEntry
	release.Placed
}

// Walk visits all that an app's journal has to tell.
func Walk(name string, journal *release.App, visit func(JournalEntry)) error {
	return walk(name, journal, 0, time.Time{}, visit)
}

// walk starts at a line's offset. last is the time of what came before.
func walk(name string, journal *release.App, offset int64, last time.Time, visit func(JournalEntry)) error {
	// A prune that was asked for is its operation's to tell. Any other follows an activation at once.
	var pruning *release.Placed
	tellPruning := func() {
		visit(JournalEntry{Placed: *pruning, Entry: api.AuditEntry{
			Time: last, App: name, Actor: auth.Itself.Name, Action: release.ActionPrune, Outcome: release.OutcomeSucceeded,
			Message: clip("pruned "+strings.Join(pruning.Pruned, ", "), 2000), Pruned: pruning.Pruned,
		}})
	}
	for placed, err := range journal.Records(offset) {
		if err != nil {
			return err
		}
		operation := placed.Operation
		if pruning != nil && (operation == nil || !slices.Equal(operation.Pruned, pruning.Pruned)) {
			tellPruning()
		}
		pruning = nil
		switch {
		case operation != nil && operation.Outcome.Final():
			last = operation.Finished
			visit(JournalEntry{Of(*operation), placed})
		case operation == nil && len(placed.Pruned) > 0:
			pruning = &placed
		}
	}
	if pruning == nil {
		return nil
	}
	// The size is read last: an operation that has let go of the lock has written its record.
	if holder, held := journal.Holder(); (!held || holder.Brief || holder.Action != release.ActionPrune) && journal.JournalSize() == pruning.End {
		tellPruning()
	}
	return nil
}

func (h JournalEntry) position() position { return position{h.Offset, h.CRC, h.Entry.Time} }

// follow appends what the journals have gained since the log's last line.
func follow(w *writer, journals map[string]*release.App) (failures error) {
	for _, name := range slices.Sorted(maps.Keys(journals)) {
		if err := followApp(w, name, journals[name]); err != nil {
			failures = errors.Join(failures, fmt.Errorf("reading the journal of %s: %w", name, err))
		}
	}
	return failures
}

func followApp(w *writer, name string, journal *release.App) error {
	state := w.last.Apps[name]
	offset, found := after(journal, state.Journal)
	if !found {
		nearest, err := relocate(name, journal, state.Journal)
		if err != nil {
			return err
		}
		state.Journal, offset = nearest.position(), nearest.End
		w.add(api.AuditEntry{
			Time: time.Now().UTC(), App: name, Actor: auth.Itself.Name, Action: actionGap, Outcome: release.OutcomeFailed, Code: codes.JournalChanged,
			Message: "the journal is not as it was when it was last read: it was edited, restored or removed",
		}, true, state)
	}
	return walk(name, journal, offset, state.Journal.Time, func(h JournalEntry) {
		state.Journal = h.position()
		w.add(h.Entry, true, state)
	})
}

// after returns where the record after the position starts, if that one is still in its place.
func after(journal *release.App, m position) (offset int64, found bool) {
	if m.CRC == "" {
		return 0, true
	}
	for placed, err := range journal.Records(m.Offset) {
		return placed.End, err == nil && placed.CRC == m.CRC
	}
	return 0, false
}

// relocate finds the marked record in a journal that was changed by hand, or else the last one that is no newer.
func relocate(name string, journal *release.App, m position) (nearest JournalEntry, err error) {
	exact := false
	err = Walk(name, journal, func(h JournalEntry) {
		if same := h.CRC == m.CRC; same || (!exact && !h.Entry.Time.After(m.Time)) {
			nearest, exact = h, same
		}
	})
	return nearest, err
}
