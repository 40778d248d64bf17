package release

import (
	"errors"
	"slices"
	"time"

	"oodrel/internal/digest"
)

// ApprovalState is where a request for approval stands.
type ApprovalState string

// The states of a request. Only people's votes lead to the last two.
const (
	Waiting   ApprovalState = "waiting"
	Escalated ApprovalState = "escalated"
	Approved  ApprovalState = "approved"
	Rejected  ApprovalState = "rejected"
)

// Overtaken is what a list says of a request that can no longer go into service.
const Overtaken ApprovalState = "overtaken"

// Needed is what a dry run says where no request exists yet.
const Needed ApprovalState = "needed"

// Approval is a request to let some changes go into service, whichever release carries them.
type Approval struct {
	ID        string        `json:"id" jsonschema:"made from the paths and digests of the changes"`
	State     ApprovalState `json:"state" jsonschema:"waiting, escalated, approved, rejected or overtaken; or needed, if a dry run would open the request"`
	Release   string        `json:"release" jsonschema:"the last release that asked"`
	Operation string        `json:"operation" jsonschema:"the operation that opened the request"`
	Requested time.Time     `json:"requested,omitzero"`
	Authors   []string      `json:"authors" jsonschema:"who may not decide"`
	Changes   []Change      `json:"changes" jsonschema:"those that a rule covers"`
	Votes     []Vote        `json:"votes" jsonschema:"each approver's latest"`
	Awaits    []string      `json:"awaits" jsonschema:"whose answer is missing"`
	Escalates time.Time     `json:"escalates,omitzero" jsonschema:"when it escalates, or did, if it is not answered"`
	Tallies   []Tally       `json:"tallies,omitempty" jsonschema:"one for each rule that applies"`
	Lapsed    []Vote        `json:"lapsed,omitempty" jsonschema:"approvals that were given before a release asked for more"`
	// Extent is in no operation and no status. A request from before it was recorded has none.
	Extent *Extent `json:"extent,omitempty"`
	// Shipped is the release with which the changes went into service.
	Shipped string `json:"shipped,omitempty"`
	// Announced is set once the escalation is in the history.
	Announced bool `json:"announced,omitempty"`

	// The rest is added when requests are listed, and is never in the journal.
	Why       string     `json:"why,omitempty" jsonschema:"what has overtaken it"`
	MovedTo   string     `json:"moved_to,omitempty" jsonschema:"the active release, if the one that asked does not build on it; approval/ship then makes one that does"`
	InService bool       `json:"in_service,omitempty"`
	Against   string     `json:"against,omitempty" jsonschema:"the active release, which approval/review compares with"`
	Review    string     `json:"review,omitempty" jsonschema:"changes whenever what is asked for does; set while it could go into service"`
	Evidence  []Evidence `json:"evidence,omitempty" jsonschema:"of the jars that oodrel has built"`
}

// Tally is the count for one rule.
type Tally struct {
	Layers    []string `json:"layers,omitempty" jsonschema:"absent for a rule about any change"`
	Needed    int      `json:"needed"`
	Approvals int      `json:"approvals"`
	Deciders  []string `json:"deciders" jsonschema:"who may vote now"`
}

// Extent is what goes into service along with the changes of a request. A vote is for all of it.
type Extent struct {
	Others       []Change `json:"others,omitempty" jsonschema:"the changes that no rule covers"`
	Irreversible bool     `json:"irreversible,omitempty"`
	Waivers      []Waiver `json:"overrides,omitempty"`
}

// Waiver is somebody's override of checks.
type Waiver struct {
	Actor   string   `json:"actor"`
	Allowed []string `json:"allowed,omitempty"`
	PutBack []string `json:"put_back,omitempty" jsonschema:"jars that come back on purpose"`
	Reason  string   `json:"reason,omitempty"`
}

// Unanswered reports whether the request still waits.
func (a Approval) Unanswered() bool { return a.State == Waiting || a.State == Escalated }

// Whole lists every change of the release that asked.
func (a Approval) Whole() []Change {
	if a.Extent == nil {
		return a.Changes
	}
	return slices.Concat(a.Changes, a.Extent.Others)
}

// Vote is one approver's word.
type Vote struct {
	Actor   string    `json:"actor"`
	Approve bool      `json:"approve"`
	Comment string    `json:"comment,omitempty"`
	At      time.Time `json:"at"`
}

// withVotesOf keeps the votes that were cast while an operation held the request as it was before.
func (a Approval) withVotesOf(earlier *Approval) *Approval {
	if earlier == nil || earlier.Operation != a.Operation {
		return &a
	}
	a.Votes = slices.Clone(a.Votes)
	for _, vote := range earlier.Votes {
		i := slices.IndexFunc(a.Votes, func(other Vote) bool { return other.Actor == vote.Actor })
		if i < 0 {
			a.Votes = append(a.Votes, vote)
		} else if vote.At.After(a.Votes[i].At) {
			a.Votes[i] = vote
		}
	}
	return &a
}

// ApprovalID names a set of changes. Other bytes, before or after, make another id.
func ApprovalID(changes []Change) string {
	var text []byte
	for _, change := range changes {
		for _, file := range []*File{change.From, change.To} {
			if file != nil {
				text = append(text, file.SHA256+" "+file.Path...)
			}
			text = append(text, 0)
		}
	}
	return digest.Bytes(text)[:32]
}

// SameEffect reports whether both bring the same bytes, or remove the same file.
func (c Change) SameEffect(other Change) bool {
	if c.To == nil || other.To == nil {
		return c.To == other.To && (c.From.Path == other.From.Path || c.From.sameArtifact(*other.From))
	}
	return c.To.SHA256 == other.To.SHA256
}

// AuthorsOf names who has made a release, and on another host what it brings with these changes.
func (i Info) AuthorsOf(changes []Change) []string {
	names := []string{i.Actor, i.Author}
	for _, change := range changes {
		if change.To != nil {
			names = append(names, i.Authors[change.To.SHA256]...)
		}
	}
	return names
}

// Approval returns a request as it was last recorded.
func (a *App) Approval(id string) (request Approval, known bool, err error) {
	err = a.read(func(l *ledger) error {
		if found := l.approvals[id]; found != nil {
			request, known = *found, true
		}
		return nil
	})
	return request, known, err
}

// OpenApprovals lists the requests whose changes could still be made to the active release.
func (a *App) OpenApprovals() ([]Approval, error) {
	requests, err := a.approvals(func(l *ledger, request *Approval) bool {
		info := l.kept[request.Release]
		return info != nil && (request.Shipped == "" || request.State != Approved)
	})
	status, statusErr := a.Status()
	active, _ := a.Manifest(status.Active) // if it is damaged, an activation asks for every file
	return slices.DeleteFunc(requests, func(request Approval) bool { return !active.Admits(request.Changes) }), errors.Join(err, statusErr)
}

// Approvals lists every request as it was last recorded, oldest first.
func (a *App) Approvals() ([]Approval, error) {
	return a.approvals(func(*ledger, *Approval) bool { return true })
}

func (a *App) approvals(wanted func(*ledger, *Approval) bool) (all []Approval, err error) {
	err = a.read(func(l *ledger) error {
		for _, request := range l.approvals {
			if wanted(l, request) {
				all = append(all, *request)
			}
		}
		return nil
	})
	slices.SortFunc(all, func(a, b Approval) int { return a.Requested.Compare(b.Requested) })
	return all, err
}
