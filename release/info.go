package release

import (
	"time"
)

// State is where a release stands.
type State string

// The states of a release.
const (
	Prepared   State = "prepared"
	Active     State = "active"
	Superseded State = "superseded"
	RolledBack State = "rolled_back"
	Failed     State = "failed"
	Pruned     State = "pruned"
)

// Info is what is known of a release without reading its manifest. It outlives pruning, so an id
// is never reused for other content.
type Info struct {
	ID            string              `json:"id"`
	State         State               `json:"state"`
	Base          string              `json:"base,omitempty" jsonschema:"the release it was made from; a whole tree has none"`
	Content       string              `json:"content" jsonschema:"one digest of all paths and bytes"`
	Created       time.Time           `json:"created"`
	Actor         string              `json:"actor"`
	Author        string              `json:"author,omitempty" jsonschema:"who the note author named"`
	WentLive      bool                `json:"went_live"`
	Tree          string              `json:"tree" jsonschema:"its directory's name below releases/"`
	TookBack      *TookBack           `json:"took_back,omitempty"`
	Irreversible  bool                `json:"irreversible,omitempty" jsonschema:"earlier releases cannot run once this one has"`
	After         string              `json:"after,omitempty" jsonschema:"the last irreversible release that this one builds on"`
	Authors       map[string][]string `json:"authors,omitempty" jsonschema:"who else has made each changed file, by digest: on the host that it was copied from, or in a workspace"`
	Follows       string              `json:"follows,omitempty" jsonschema:"the irreversible release of another host for whose sake this one is irreversible"`
	Allowed       []string            `json:"allowed,omitempty" jsonschema:"the checks that were overridden to prepare it"`
	Reason        string              `json:"reason,omitempty"`
	JudgedAgainst string              `json:"judged_against,omitempty" jsonschema:"the release that the gate compared it with"`
	Removed       []string            `json:"removed,omitempty" jsonschema:"the jars whose removal was asked for"`
	PutBack       []string            `json:"put_back,omitempty" jsonschema:"the jars that it brings back on purpose"`
	Added         []string            `json:"added,omitempty" jsonschema:"the domain and platform jars that it adds one by one"`
	Origin        string              `json:"origin,omitempty" jsonschema:"the series of pipelines, or the workspace, that sent it"`
	Pinned        bool                `json:"pinned,omitempty" jsonschema:"it is never pruned"`
	Source        *Source             `json:"source,omitempty" jsonschema:"set if oodrel built its jars"`

	order    int // of preparation
	lastUsed int // order of the last record that named it
	tracked  *Tracked
	// failing is set for an active release that never came up.
	failing bool
}

// Barrier names the last irreversible release that this one is, or builds on.
func (i Info) Barrier() string {
	if i.Irreversible {
		return i.ID
	}
	return i.After
}

// Tracked returns the configuration that the release last went into service with, or nil.
func (i Info) Tracked() *Tracked { return i.tracked }

// TookBack marks a release that a rollback has made: to take one jar back, or to keep one out that was.
type TookBack struct {
	Jar    string `json:"jar"`
	From   string `json:"from,omitempty" jsonschema:"the release that the earlier jar comes from"`
	SHA256 string `json:"sha256" jsonschema:"the bytes that were taken back; empty if the jar's removal was"`
}
