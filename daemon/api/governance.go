package api

import (
	"time"

	"oodrel/daemon/config"
	"oodrel/internal/fault"
	"oodrel/release"
)

// These operations decide what may go into service.
var (
	Approvals = declare[ApprovalsInput, ApprovalsOutput](get, "approval/list", "List the requests for approval that could still go into service, oldest first.", config.Read, config.Approve)
	Review    = declare[ReviewInput, ReviewOutput](get, "approval/review", "Show all that would go into service with a request.", config.Read, config.Approve).forPrograms()
	Ship      = declare[ShipInput, Operation](post, "approval/ship", "Put an approved request into service, on top of what is active now.", config.Operate)
	Approve   = declare[VoteInput, Operation](post, "approval/approve", "Approve the changes of a request, as a named approver. It activates nothing.", config.Approve)
	Reject    = declare[VoteInput, Operation](post, "approval/reject", "Reject the changes of a request, as a named approver.", config.Approve)
	Freeze    = declare[FreezeInput, Operation](post, "release/freeze", "Stop activations. Rollbacks go on.", config.Operate).needs(WholeApp)
	Unfreeze  = declare[Change, Operation](post, "release/unfreeze", "End a freeze.", config.Operate).needs(WholeApp)
	Pin       = declare[PinInput, Operation](post, "release/pin", "Keep a release from being pruned.", config.Operate).needs(WholeApp)
	Unpin     = declare[PinInput, Operation](post, "release/unpin", "Let a pinned release be pruned again.", config.Operate).needs(WholeApp)
)

// Approval is a request for approval.
type Approval = release.Approval

// ApprovalsInput selects requests.
type ApprovalsInput struct {
	AppInput
	All bool `json:"all,omitempty" jsonschema:"include those that are done with"`
}

// ApprovalsOutput lists requests.
type ApprovalsOutput struct {
	Approvals []Approval `json:"approvals"`
}

// ReviewInput names a request.
type ReviewInput struct {
	AppInput
	Request string `json:"request"`
	Path    string `json:"path,omitempty" jsonschema:"list only the change of this file, with nothing omitted"`
}

// ReviewOutput compares the active release with what the request would make of it.
type ReviewOutput struct {
	Review   string          `json:"review" jsonschema:"a vote that sends this as reviewed counts only for what is shown here"`
	Against  string          `json:"against"`
	Changes  []FileChange    `json:"changes"`
	Findings []fault.Finding `json:"findings" jsonschema:"the gate's, and whether a jar was rejected or rolled back before"`
}

// ShipInput names the release that has asked.
type ShipInput struct {
	Change
	Override
	Trial
	Release string `json:"release"`
}

// VoteInput names what is decided, by one of its two fields.
type VoteInput struct {
	Change
	Request  string `json:"request,omitempty" jsonschema:"the request's id"`
	Release  string `json:"release,omitempty" jsonschema:"what this release changes from the active one"`
	Comment  string `json:"comment,omitempty"`
	Reviewed string `json:"reviewed,omitempty" jsonschema:"the request's review; refuses the vote if something else is asked for by now"`
}

// FreezeInput says why, and for how long.
type FreezeInput struct {
	Change
	Reason string    `json:"reason"`
	Until  time.Time `json:"until,omitzero"`
}

// PinInput names a release.
type PinInput struct {
	Change
	Release string `json:"release"`
}
