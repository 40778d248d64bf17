package releases

import (
	"cmp"
	"slices"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/approval"
	"oodrel/daemon/internal/releases/draft"
	"oodrel/daemon/internal/releases/placement"
	"oodrel/daemon/internal/releases/policy"
	"oodrel/daemon/internal/releases/upload"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// preparation is a prepare or a deploy with its files examined.
type preparation struct {
	draft.Request
	// content is what the caller expects the release to have, or "".
	content string
	authors map[string][]string
	from    policy.Sender
	against release.Manifest
}

// NewUpload starts receiving the files of a prepare.
func (s *Service) NewUpload(caller auth.Caller) (*upload.Upload, error) {
	return upload.New(s.apps, caller)
}

// Prepare stores a release, and activates it if asked to. It closes the upload.
func (s *Service) Prepare(caller auth.Caller, in api.PrepareInput, files *upload.Upload) (release.Operation, error) {
	p, err := s.examine(caller, in, files)
	if err != nil {
		files.Close()
		return release.Operation{}, err
	}
	action := release.ActionPrepare
	if in.Activate {
		action = release.ActionDeploy
	}
	return s.submit(request{
		caller: caller, action: action, change: in.Change, particulars: p.Request, sends: &p.Request, override: in.Override, trial: in.Trial,
		wait: apps.QueueTime, plan: p.plan, upload: files,
	})
}

// CheckPrepare refuses what is wrong with a request, whatever its files.
func (*Service) CheckPrepare(caller auth.Caller, in api.PrepareInput) error {
	if in.Activate {
		if err := caller.Require(config.Operate); err != nil {
			return err
		}
	} else if in.Trial != (api.Trial{}) {
		return api.BadRequest("a canary and a bake belong to an activation").WithHint("add activate, or give them when you activate the release")
	}
	for _, id := range []string{in.Release, in.Follows} {
		if err := release.CheckID(id); id != "" && err != nil {
			return err
		}
	}
	return request{caller: caller, change: in.Change, override: in.Override, trial: in.Trial}.check()
}

func (s *Service) examine(caller auth.Caller, in api.PrepareInput, files *upload.Upload) (*preparation, error) {
	if err := s.CheckPrepare(caller, in); err != nil {
		return nil, err
	}
	app, err := s.apps.Find(caller, in.App)
	if err != nil {
		return nil, err
	}
	items, err := files.Items(app, in.Stored)
	if err != nil {
		return nil, err
	}
	p := &preparation{content: in.Content, authors: in.Authors, against: files.Against, Request: draft.Request{
		Release: in.Release, From: in.From, Irreversible: in.Irreversible, Activate: in.Activate, Follows: in.Follows,
		Exact: files.Chosen || in.Content != "" || len(in.Signatures) > 0, Intake: files.Intake, Source: files.Source, Diff: files.Diff,
	}}
	if p.Signatures, err = upload.PairSignatures(in.Signatures, items); err != nil {
		return nil, err
	}
	p.Edit, p.Ignored, err = placement.Sort(items, in.Remove, app.Config.Layout(), files.Intake.Open)
	p.Bare = p.Whole && in.Content != ""
	switch {
	case err != nil:
		return nil, err
	case p.Whole && in.From != "":
		return nil, api.BadRequest("a whole tree has no base to start from").WithHint("leave out either --dir or --from")
	case len(items) == 0 && len(in.Remove) == 0 && in.From == "":
		return nil, api.BadRequest("the request names no jar").WithHint("give --boot-jar, --biz, --domain, --platform, --file, --remove or --dir; with curl, a file is -F biz=@tax.jar")
	}
	p.from = senderOf(caller, files, p.SentAlone())
	return p, nil
}

func senderOf(caller auth.Caller, files *upload.Upload, jars []release.File) policy.Sender {
	from := policy.Sender{
		Origin: release.PipelineOf(caller.Principal(), caller.Key).Series,
		Chosen: files.Chosen || (caller.Token == nil && !api.IsGivenKey(caller.Key)),
	}
	if files.Source != nil {
		from.Origin = "workspace " + files.Source.Workspace
	}
	for _, jar := range jars {
		from.Sent = append(from.Sent, jar.SHA256)
	}
	return from
}

// plan runs under the lock, so a deploy's base is whatever is active when its turn has come.
func (p *preparation) plan(op *operation) (apps.Plan, error) {
	op.Note(p.Ignored...)
	d, err := p.Compose(op.Operation)
	if err != nil {
		return apps.Plan{}, err
	}
	p.NoteReused(op.Operation)
	if p.content != "" && p.content != d.Manifest.Content() {
		return apps.Plan{}, fault.New(codes.WrongContent, "the release would have the content %s, not %.64s", d.Manifest.Content(), p.content).
			WithHint("compare `oodrel show` on the other host with what was sent; nothing was stored").WithFindings(p.Ignored...)
	}
	if err := p.checkAgainst(d); err != nil {
		return apps.Plan{}, err
	}
	proposal, err := p.propose(op.Operation, d)
	switch {
	case err != nil:
		return apps.Plan{}, err
	case p.Activate:
		return p.planDeploy(op.Operation, d)
	}
	return planPrepare(op.Operation, proposal)
}

// checkAgainst refuses to replace a jar that has come since a build chose its own, as it may while the deploy waits for the lock.
func (p *preparation) checkAgainst(d *draft.Draft) error {
	if p.against == nil || d.Exists {
		return nil
	}
	for _, change := range release.Diff(d.BaseFiles, d.Manifest) {
		if change.From != nil && !slices.Contains(p.against, *change.From) {
			return fault.New(codes.StaleBase, "%s went into service while this was being built; nothing was changed", change.From.Name()).
				WithHint("run it again, which says whose that jar is and what to do")
		}
	}
	return nil
}

// propose judges the draft against the release that it is made of, and completes one that is new.
func (p *preparation) propose(op *apps.Operation, d *draft.Draft) (policy.Proposal, error) {
	move := policy.Move{Target: d.Release, Draft: d, Whole: p.Whole || p.NewPlatform, Removed: p.Remove, From: p.from}
	move.Target.PutBack, move.Target.Removed = nil, nil // only this request counts, not one for a pruned release of that id
	proposal, err := policy.Propose(op, move, d.BaseFiles)
	if err == nil {
		err = policy.Sending.Check(proposal)
	}
	if err != nil || d.Exists {
		return proposal, err
	}
	if err := policy.Creating.Check(proposal); err != nil {
		return proposal, err
	}
	d.Judged = new(op.App.GateInput(d.BaseFiles, d.Manifest, d.Opener(op.App)))
	d.Judged.Removed = p.Remove
	return proposal, cmp.Or(policy.NoteOrigin(proposal, &d.Info), approval.KeepAuthors(&d.Info, p.authors, proposal.Changes))
}

func planPrepare(op *apps.Operation, proposal policy.Proposal) (apps.Plan, error) {
	d := proposal.Draft
	op.Aim(d.ID, proposal.Changes)
	if err := policy.Preparing.Check(proposal); err != nil {
		return apps.Plan{}, err
	}
	approval.NoteAhead(op, d.ID, proposal.Changes)
	policy.NoteWithdrawn(proposal)
	if d.Irreversible {
		policy.NoteFinal(proposal)
	}
	return apps.Plan{Summary: "prepare " + d.ID, Run: func() error {
		switch err := d.Store(op); {
		case err != nil:
			return err
		case d.Exists:
			return op.Unchanged("%s exists already, with the same content", d.ID)
		}
		return op.Succeed(release.Record{Prepared: d.Prepared()}, "%s is prepared; `%s` puts it into service", d.ID, op.Command("activate "+d.ID))
	}}, nil
}

// planDeploy takes a release that was live before for a repeated CI job's. Unlike `activate`, that
// does not mean to undo what other teams have shipped since.
func (p *preparation) planDeploy(op *apps.Operation, d *draft.Draft) (apps.Plan, error) {
	active := op.Status.Active
	if d.Exists && !p.Whole && d.WentLive && d.ID != active.ID {
		if same, _, err := p.On(op.App, active); err == nil && same.Content() == active.Content {
			op.Aim(d.ID, nil)
			return apps.Plan{Summary: d.ID + " was deployed before, and the active release " + active.ID + " has its changes"}, confirmActive(op)
		}
	}
	move := policy.Move{Target: d.Release, Draft: d, Whole: p.Whole, Removed: p.Remove, From: p.from}
	move.Target.WentLive = false
	return planActivation(op, move, release.Live{})
}
