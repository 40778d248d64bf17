package audit

import (
	"slices"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// Filter selects entries. What is left empty matches all.
type Filter struct {
	App, Actor, Action, Outcome, Release string
	Since, Until                         time.Time
	Before                               int64
	// OwnOnly leaves out what a journal has too.
	OwnOnly bool
	Visible func(api.AuditEntry) bool
}

func (f Filter) matches(l line) bool {
	is := func(wanted, value string) bool { return wanted == "" || wanted == value }
	// "ci" finds token:ci, and "dba" finds "dba as root".
	person, _, _ := strings.Cut(strings.TrimPrefix(l.Actor, "token:"), " as ")
	return is(f.App, l.App) && is(f.Action, string(l.Action)) && is(f.Outcome, string(l.Outcome)) &&
		(is(f.Actor, l.Actor) || f.Actor == person) && (f.Release == "" || Concerns(l.AuditEntry, f.Release)) &&
		!l.Time.Before(f.Since) && (f.Until.IsZero() || l.Time.Before(f.Until)) && (f.Before == 0 || l.Seq < f.Before) &&
		(!f.OwnOnly || !l.Derived) && (f.Visible == nil || f.Visible(l.AuditEntry))
}

// Concerns reports whether an entry aims at a release, takes it out of service or prunes it.
func Concerns(entry api.AuditEntry, id string) bool {
	return entry.Release == id || (entry.From == id && entry.Active != id) || slices.Contains(entry.Pruned, id)
}

// Last returns the last entries that match, oldest first. It reads from the end, and no further than it must.
func (l *Log) Last(filter Filter, limit int) (api.AuditOutput, error) {
	out := api.AuditOutput{Entries: []api.AuditEntry{}, Findings: []fault.Finding{}}
	v, err := openView(l.Path())
	if err != nil {
		return out, err
	}
	defer v.close()
	damaged := false
	err = v.backward(func(data []byte, _ int64) bool {
		damaged = damaged || !intact(data)
		if read, readable := decode(data); readable && filter.matches(read) {
			out.More = len(out.Entries) == limit
			if !out.More {
				out.Entries = append(out.Entries, read.AuditEntry)
			}
		}
		return !out.More
	})
	slices.Reverse(out.Entries)
	if damaged {
		out.Findings = append(out.Findings, fault.Finding{
			Code: codes.AuditDamaged, Severity: fault.SeverityWarning, Path: l.Path(),
			Message: "some entries do not match their hashes", Hint: "`oodrel audit --verify` names the first",
		})
	}
	return out, err
}

// Cursor is a reader's place: just after one entry.
type Cursor struct {
	Offset int64  `json:"offset"`
	Hash   string `json:"hash"`
	// Floor hides all that is no newer, such as a history that is copied from a journal for the first time.
	Floor time.Time `json:"floor"`
	// Latest is the newest time that the reader has passed.
	Latest time.Time `json:"latest,omitzero"`
}

// Advance moves the cursor over the entries that follow it, until take refuses one. take is given
// the cursor past its entry. If the cursor's own entry is gone, as in a log that was begun anew, all
// entries that are newer follow it.
func (l *Log) Advance(cursor *Cursor, take func(api.AuditEntry, Cursor) bool) error {
	v, err := openView(l.Path())
	if err != nil {
		return err
	}
	defer v.close()
	var start int64
	err = v.forward(max(cursor.Offset, 0), func(data []byte, offset int64) bool {
		if read, readable := decode(data); readable && read.Hash == cursor.Hash {
			start = offset + int64(len(data))
		}
		return false
	})
	if err != nil {
		return err
	}
	if start == 0 && cursor.Latest.After(cursor.Floor) {
		cursor.Floor = cursor.Latest
	}
	return v.forward(start, func(data []byte, offset int64) bool {
		read, readable := decode(data)
		if !readable {
			return true
		}
		next := Cursor{offset, read.Hash, cursor.Floor, cursor.Latest}
		if read.Time.After(next.Latest) {
			next.Latest = read.Time
		}
		if read.Time.After(cursor.Floor) && !take(read.AuditEntry, next) {
			return false
		}
		*cursor = next
		return true
	})
}

// Drifts reports whether the log's last word on an app is that a drift began.
func (l *Log) Drifts(app string) (bool, error) {
	v, err := openView(l.Path())
	if err != nil {
		return false, err
	}
	defer v.close()
	return v.last.Apps[app].Drift, nil
}
