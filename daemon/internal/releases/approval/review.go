package approval

import (
	"slices"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/policy"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/release/gate"
)

// Review compares the active release with what an open request would make of it, also where its own base has moved.
func Review(app *apps.App, caller auth.Caller, in api.ReviewInput) (api.ReviewOutput, error) {
	request, err := recorded(app, in.Request)
	if err != nil {
		return api.ReviewOutput{}, err
	}
	now, found, err := stillOpen(app, request)
	if err != nil {
		return api.ReviewOutput{}, err
	}
	out := api.ReviewOutput{Review: found.Review, Against: now.active.ID, Findings: []fault.Finding{}}
	out.Changes = app.DiffLines(caller, now.active.Manifest, found.files, in.Path)
	if in.Path != "" {
		return out, nil
	}
	findings, err := now.findings(found)
	out.Findings = append(out.Findings, findings...)
	return out, err
}

func stillOpen(app *apps.App, request release.Approval) (present, standing, error) {
	now, err := look(app)
	if err != nil {
		return now, standing{}, err
	}
	found, err := now.standing(request)
	if err == nil && !found.isOpen() {
		err = overtaken(app, found)
	}
	if err == nil && found.Extent == nil {
		_, err = app.Manifest(found.target)
	}
	return now, found, err
}

// findings asks the gate anew, since the journal has only some of what it said, and that was of another base.
func (p present) findings(s standing) ([]fault.Finding, error) {
	in := p.app.GateInput(p.active.Manifest, s.files, p.app.Open)
	in.Removed = s.target.Removed
	findings := p.app.Host.Gate.Check(in)
	gate.Allow(findings, s.target.Allowed)

	withdrawn, err := policy.Withdrawn(p.app, s.Whole())
	if err != nil {
		return nil, err
	}
	rejected, warnings, err := rejectedAmong(p.app, s.Whole())
	for _, other := range rejected {
		for _, change := range other.Changes {
			if other.ID != s.ID {
				warnings = append(warnings, rejectedBefore(change, other))
			}
		}
	}
	for i := range findings {
		if findings[i].Severity != fault.SeverityError {
			findings[i].Hint = "" // it is for the sender, who has acted on it or not
		}
	}
	return slices.Concat(findings, withdrawn, warnings), err
}
