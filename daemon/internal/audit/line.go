package audit

import (
	"bytes"
	"encoding/json"
	"time"

	"oodrel/daemon/api"
	"oodrel/internal/digest"
)

// A line is one JSON object that starts {"hash":"…", and the hash is of all that follows, with the
// line's end. So `cut -c76- | sha256sum` checks it.
const (
	hashOpen   = `{"hash":"`
	hashClose  = `",`
	hashLength = 64
	restOffset = len(hashOpen) + hashLength + len(hashClose)
)

// line carries all that the next append needs to know, so nothing beside the log can disagree with it.
type line struct {
	api.AuditEntry
	Prev string `json:"prev"`
	// Derived marks what can be made again from a journal. Any other line was synced, after all before it.
	Derived bool                `json:"derived,omitempty"`
	Apps    map[string]appState `json:"apps,omitempty"`
}

// appState is how far the log has followed one app.
type appState struct {
	Journal position `json:"journal,omitzero"`
	Drift   bool     `json:"drift,omitempty"`
}

// position is the last record of a journal that the log has. Its zero value stands before the first.
type position struct {
	Offset int64     `json:"offset"`
	CRC    string    `json:"crc"`
	Time   time.Time `json:"time"`
}

// seal gives the line its hash, and returns its bytes.
func (l *line) seal() ([]byte, error) {
	l.Hash = ""
	object, err := json.Marshal(l)
	if err != nil {
		return nil, err
	}
	object = append(object, '\n')
	l.Hash = digest.Bytes(object[1:])
	return append([]byte(hashOpen+l.Hash+hashClose), object[1:]...), nil
}

// decode also reads a line that was edited, for as long as it is an entry at all.
func decode(data []byte) (l line, readable bool) {
	return l, json.Unmarshal(data, &l) == nil && l.Seq > 0 && l.Seq < 1<<53
}

func intact(data []byte) bool {
	return len(data) > restOffset && bytes.HasPrefix(data, []byte(hashOpen+digest.Bytes(data[restOffset:])+hashClose))
}
