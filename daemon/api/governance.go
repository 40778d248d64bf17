package api

import (
	"time"

	"oodrel/daemon/config"
	"oodrel/release"
)

// These operations decide what may go into service.
var (
	Approvals = declare[ApprovalsInput, ApprovalsOutput](get, "approval/list", "List the requests for approval that could still go into service, oldest first.", config.Read, config.Approve)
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

// VoteInput names what is decided, by one of its two fields.
type VoteInput struct {
	Change
	Request string `json:"request,omitempty" jsonschema:"the request's id, which binds the vote to what the approver has seen"`
	Release string `json:"release,omitempty" jsonschema:"what this release changes from the active one"`
	Comment string `json:"comment,omitempty"`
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
