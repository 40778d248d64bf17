package approval

import (
	"strings"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/releases/draft"
	"oodrel/daemon/internal/releases/policy"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Shipment is the move that puts the approved changes of a release into service: that release, or a new one if its base has moved.
func Shipment(op *apps.Operation, id string) (policy.Move, error) {
	target, err := op.App.Load(id)
	if err != nil {
		return policy.Move{}, err
	}
	request, hasAsked, err := askedBy(op.App, id)
	if err == nil && !hasAsked {
		err = fault.New(codes.NoSuchRequest, "no request for approval is for %s", id).WithHint("`%s` lists them", op.Command("approvals"))
	}
	if err != nil {
		return policy.Move{}, err
	}
	now, found, err := stillOpen(op.App, request)
	switch {
	case err != nil:
		return policy.Move{}, err
	case found.State == release.Rejected:
		return policy.Move{}, refuseRejected(op, id, found.Approval)
	case found.State != release.Approved:
		return policy.Move{}, fault.New(codes.NotApproved, "%s awaits approval from %s", id, Awaited(found.Approval)).
			WithHint("once `%s` has been run, repeat this", op.Command("approve "+id))
	case found.MovedTo == "":
		return policy.Move{Target: target, Whole: target.Base == "", Named: true}, nil
	}
	d, err := now.rebase(op, found)
	if err != nil {
		return policy.Move{}, err
	}
	return policy.Move{Target: d.Release, Draft: d, Removed: target.Removed}, nil
}

// rebase carries over all that the approvers were shown of the release. The gate judges it anew.
func (p present) rebase(op *apps.Operation, s standing) (*draft.Draft, error) {
	files, err := release.NewManifest(s.files)
	if err != nil {
		return nil, err
	}
	d := &draft.Draft{Release: apps.Release{Manifest: files}, BaseFiles: p.active.Manifest}
	id := rebasedID(s.Release, p.active.ID)
	earlier, known, err := p.app.Find(id)
	switch {
	case err != nil:
		return nil, err
	case known && earlier.Content != files.Content():
		return nil, fault.New(codes.IDReused, "%s already names other content", id).WithHint("deploy the same jars under a new id; that needs no second vote")
	case known && earlier.State != release.Pruned:
		d.Info, d.Exists = earlier, true
		return d, nil
	}
	from := s.target
	waive(op, from)
	d.Info, err = draft.NewInfo(op, id, p.active.Info)
	d.Irreversible, d.Follows, d.JudgedAgainst = s.Extent != nil && s.Extent.Irreversible, from.Follows, p.active.ID
	d.Removed, d.PutBack, d.Added, d.Origin, d.Source = from.Removed, from.PutBack, from.Added, from.Origin, from.Source
	d.Authors = map[string][]string{}
	for _, change := range s.Whole() {
		if change.To != nil {
			d.Authors[change.To.SHA256] = people(from.AuthorsOf([]release.Change{change}))
		}
	}
	d.Judged = new(p.app.GateInput(d.BaseFiles, files, p.app.Open))
	d.Judged.Removed = from.Removed
	return d, err
}

// rebasedID is the same in a dry run and in the run that follows it.
func rebasedID(id, base string) string {
	if name := id + "-on-" + base; release.CheckID(name) == nil {
		return name
	}
	return id[:min(len(id), 40)] + "-on-" + digest.Short(digest.Bytes([]byte(id+" "+base)))
}

// waive gives the operation the overrides that the release was made with.
func waive(op *apps.Operation, from release.Info) {
	if len(from.Allowed) == 0 {
		return
	}
	op.Override.Allow = draft.Union(op.Override.Allow, from.Allowed)
	op.Override.Reason = strings.TrimSuffix(from.Reason+"; "+op.Override.Reason, "; ")
	op.Update(func(operation *release.Operation) {
		operation.Allowed, operation.Reason = op.Override.Allow, op.Override.Reason
	})
}
