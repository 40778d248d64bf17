package approval

import (
	"encoding/json"
	"slices"
	"time"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/releases/policy"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/release"
)

// present is the active release, against which each request stands or falls.
type present struct {
	app    *apps.App
	active apps.Release
}

func look(app *apps.App) (present, error) {
	status, err := app.Status()
	files, _ := app.Manifest(status.Active) // if it is damaged, an activation asks for every file
	return present{app, apps.Release{Info: status.Active, Manifest: files}}, err
}

// standing is a request as it is now. Only the record goes into the journal.
type standing struct {
	release.Approval
	target release.Info
	// files are those of the active release, with the changes made. They are nil unless the request is open.
	files release.Manifest
}

func (s standing) isOpen() bool { return s.files != nil }

func (p present) standing(request release.Approval) (s standing, err error) {
	rules := rulesOf(p.app)
	hasRule := len(rules.Covered(request.Changes)) > 0
	spent := request.Shipped != "" && request.State == release.Approved
	s.Approval = request
	if hasRule { // else the record is all there is
		s.Approval = rules.Count(request, time.Now())
	}
	s.target, _, err = p.app.Find(request.Release)
	if err != nil {
		return s, err
	}
	if !p.active.Manifest.Admits(request.Changes) {
		return p.close(s, p.active.ID+" is active, and has changed the same files"), nil
	}
	switch {
	case spent:
		return p.close(s, ""), nil
	case !hasRule:
		return p.close(s, "no rule asks for approval of it any more"), nil
	case s.target.State == release.Pruned:
		return p.close(s, request.Release+" has been pruned"), nil
	}
	if s.Extent == nil {
		s.Extent = p.earlierExtent(s)
	}
	files, conflict := p.active.Manifest.With(s.Whole())
	if conflict != nil {
		return p.close(s, p.active.ID+" is active, and has changed "+conflict.Files()[0].Path+" too"), nil
	}
	return p.open(s, files)
}

func (p present) open(s standing, files release.Manifest) (standing, error) {
	s.files, s.Against = files, p.active.ID
	stale, err := policy.IsStale(p.app, p.active.Info, s.target)
	if (stale && s.target.Base != "") || files.Content() != s.target.Content {
		s.MovedTo = p.active.ID
	}
	asked, _ := json.Marshal([]any{s.ID, s.Release, s.Extent}) // plain data
	s.Review = digest.Short(digest.Bytes(asked))
	return s, err
}

// close keeps a request that cannot go into service from waiting.
func (p present) close(s standing, why string) standing {
	reflected := len(slices.DeleteFunc(slices.Clone(s.Changes), func(change release.Change) bool { return !p.active.Manifest.Reflects(change) }))
	s.InService = !p.active.Manifest.Admits(s.Changes) && (reflected == len(s.Changes) || (reflected > 0 && s.Shipped != ""))
	s.Awaits, s.Escalates = []string{}, time.Time{}
	switch {
	case s.State == release.Rejected:
	case s.Shipped != "":
		s.State = release.Approved
	case s.InService:
		s.State, s.Why = release.Overtaken, "the same files have gone into service with another release"
	default:
		s.State, s.Why = release.Overtaken, why
	}
	return s
}

// earlierExtent stands in for that of a request from before they were recorded. It is nil if a manifest cannot be read.
func (p present) earlierExtent(s standing) *release.Extent {
	before, baseErr := p.baseOf(s.target)
	files, err := p.app.Manifest(s.target)
	if err != nil || baseErr != nil {
		return nil
	}
	extent, _ := extentOf(p.app, p.active.Info, s.target, s.Changes, release.Diff(before, files)) // the journal has just been read
	return extent
}

// baseOf returns the files that tell a release's own changes: the active ones, unless others have shipped since it was made.
func (p present) baseOf(target release.Info) (release.Manifest, error) {
	stale, err := policy.IsStale(p.app, p.active.Info, target)
	base := target
	for seen := map[string]bool{}; stale && err == nil && base.Base != "" && !base.WentLive && !seen[base.ID]; {
		seen[base.ID] = true
		base, _, err = p.app.Find(base.Base)
	}
	if err != nil || base.ID == target.ID || base.State == release.Pruned {
		return p.active.Manifest, err
	}
	return p.app.Manifest(base)
}

func overtaken(app *apps.App, s standing) error {
	return fault.New(codes.NothingToDecide, "the request of %s is no longer open: %s", s.Release, sequel(s)).
		WithHint("`%s` lists what waits; a deploy of the same jars asks anew", app.Command("approvals"))
}

// sequel says what has become of a request that no longer waits.
func sequel(s standing) string {
	switch {
	case s.State == release.Rejected:
		return s.Release + " was rejected " + rejections(s.Approval)
	case s.State == release.Overtaken:
		return s.Release + " was overtaken: " + s.Why
	case s.Shipped != "":
		return s.Release + " was approved, and went into service as " + s.Shipped
	}
	return s.Release + " was approved"
}

// Update makes an operation that left a request unanswered tell what has become of it. Its outcome stays as it was.
func Update(app *apps.App, operation *release.Operation) error {
	then := operation.Approval
	if then == nil || !then.Unanswered() {
		return nil
	}
	request, known, err := app.Approval(then.ID)
	if err != nil || !known {
		return err
	}
	now, err := look(app)
	if err != nil {
		return err
	}
	s, err := now.standingFor(*then, request)
	if err != nil {
		return err
	}
	s.Changes, s.Extent = []release.Change{}, nil
	operation.Approval = &s.Approval
	if !s.Unanswered() {
		operation.Message = "since then, " + sequel(s)
	}
	return nil
}

// standingFor is that of the request, unless another release has taken it over from the one that asked then.
func (p present) standingFor(then, request release.Approval) (standing, error) {
	s, err := p.standing(request)
	if err != nil || request.Release == then.Release || s.State == release.Rejected || (request.Operation == then.Operation && !s.Unanswered()) {
		return s, err
	}
	earlier := standing{Approval: then}
	earlier.Awaits, earlier.Escalates = []string{}, time.Time{}
	earlier.target, _, err = p.app.Find(then.Release)
	if earlier.target.WentLive {
		earlier.State, earlier.Shipped = release.Approved, then.Release
	} else {
		earlier.State, earlier.Why = release.Overtaken, request.Release+" has asked in its place"
	}
	return earlier, err
}
