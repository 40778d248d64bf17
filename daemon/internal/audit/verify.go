package audit

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// head names one entry, and through the chain all before it.
type head struct {
	seq  int64
	hash string
}

func parseHead(text string) (head, error) {
	if text == "" {
		return head{}, nil
	}
	number, hash, _ := strings.Cut(strings.ToLower(strings.Trim(text, "\uFEFF \t\r\n")), ":")
	seq, err := strconv.ParseInt(number, 10, 64)
	if _, notHex := hex.DecodeString(hash); err != nil || seq < 1 || notHex != nil || len(hash) != hashLength {
		return head{}, fault.New(codes.BadHead, "%.90q is not a head", text).WithHint("give it whole, as `oodrel audit --verify` printed it: SEQ:HASH")
	}
	return head{seq, hash}, nil
}

// Verify reads the whole log, and names the first entry that is not as it was written. A chain cannot
// show that its end was cut off, or that all of it was written again; a head that was kept elsewhere can.
func (l *Log) Verify(keptHead string) (api.AuditVerifyOutput, error) {
	kept, err := parseHead(keptHead)
	if err != nil {
		return api.AuditVerifyOutput{}, err
	}
	v, err := openView(l.Path())
	if err != nil {
		return api.AuditVerifyOutput{}, err
	}
	defer v.close()
	c := chain{kept: kept}
	if err := v.forward(0, c.take); err != nil {
		return api.AuditVerifyOutput{}, err
	}
	if c.code == "" && c.last.seq < kept.seq {
		c.fail(c.last.seq+1, codes.AuditCut, "the log ends at entry %d, and it once had %d: its end was cut off", c.last.seq, kept.seq)
	}
	out := api.AuditVerifyOutput{OK: c.code == "", Entries: c.last.seq, BadEntry: c.bad, Findings: []fault.Finding{}}
	switch {
	case !out.OK:
		out.Entries = c.bad - 1
		out.Findings = append(out.Findings, fault.Finding{
			Code: c.code, Severity: fault.SeverityError, Path: l.Path(), Message: c.message,
			Hint: "keep the file as evidence, and compare it with a backup; moving it away begins a new log from the journals",
		})
	case out.Entries > 0:
		// A head that a power cut could take back would later look like a cut.
		out.Head, err = fmt.Sprintf("%d:%s", c.last.seq, c.last.hash), l.Sync()
	}
	return out, err
}

// chain checks lines in order.
type chain struct {
	kept, last    head
	bad           int64
	code, message string
}

func (c *chain) fail(entry int64, code, format string, args ...any) {
	c.bad, c.code, c.message = entry, code, fmt.Sprintf(format, args...)
}

func (c *chain) take(data []byte, _ int64) (goOn bool) {
	l, readable := decode(data)
	if c.code != "" { // an entry is missing, and may yet come
		if l.Seq == c.bad {
			c.fail(c.bad, codes.AuditReordered, "entry %d was moved: it stands after later ones", c.bad)
		}
		return l.Seq != c.bad
	}
	switch due := c.last.seq + 1; {
	case bytes.IndexByte(data, 0) >= 0:
		c.fail(due, codes.AuditDamaged, "entry %d holds zero bytes, such as a failing disk leaves", due)
	case !readable || !intact(data):
		c.fail(due, codes.AuditEdited, "entry %d was edited or put in: line %[1]d does not match its hash", due)
	case l.Seq > due:
		c.fail(due, codes.AuditRemoved, "entry %d was removed: line %[1]d holds entry %d", due, l.Seq)
		return true
	case l.Seq < due:
		c.fail(due, codes.AuditReordered, "entry %d is not in its place: line %[1]d repeats the number %d", due, l.Seq)
	case l.Prev != c.last.hash:
		c.fail(max(due-1, 1), codes.AuditEdited, "entry %d was edited and given a new hash: entry %d names another before it", max(due-1, 1), due)
	case l.Seq == c.kept.seq && l.Hash != c.kept.hash:
		c.fail(due, codes.AuditRewritten, "entry %d has another hash than the head that was kept: it or one before it was changed, and the chain made again", due)
	default:
		c.last = head{l.Seq, l.Hash}
		return true
	}
	return false
}
