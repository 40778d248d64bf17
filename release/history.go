package release

import "slices"

// History returns the last operations that ended, oldest first. A limit of 0 means all.
func (a *App) History(limit int) ([]Operation, error) {
	var offsets []int64
	err := a.read(func(l *ledger) error {
		offsets = l.ended
		if limit > 0 && limit < len(offsets) {
			offsets = offsets[len(offsets)-limit:]
		}
		offsets = slices.Clone(offsets)
		return nil
	})
	if err != nil {
		return nil, err
	}
	operations := make([]Operation, len(offsets))
	for i, offset := range offsets {
		record, err := recordAt(a.path(journalName), offset)
		if err != nil {
			return nil, err
		}
		operations[i] = *record.Operation
	}
	return operations, nil
}

// RecordByID returns the latest record of an operation, or nil.
func (a *App) RecordByID(id string) (*Record, error) { return a.recordBy(lookupKey("", id)) }

// RecordByKey returns the latest record of the operation that a caller sent with that key, or nil.
func (a *App) RecordByKey(principal, key string) (*Record, error) {
	return a.recordBy(lookupKey(principal, key))
}

func (a *App) recordBy(key [16]byte) (found *Record, err error) {
	err = a.read(func(l *ledger) error {
		offset, known := l.offsets[key]
		if !known {
			return nil
		}
		record, err := recordAt(a.path(journalName), offset)
		found = &record
		return err
	})
	return found, err
}
