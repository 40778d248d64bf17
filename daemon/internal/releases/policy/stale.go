package policy

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// checkBase refuses a release that would undo what somebody else shipped after it was prepared.
func checkBase(p Proposal) error {
	active := p.Status.Active
	if p.Whole || p.Retreats || p.Allows(api.AllowStaleBase) {
		return nil
	}
	if stale, err := IsStale(p.App, active, p.Target.Info); err != nil || !stale {
		return err
	}
	refusal := fault.New(codes.StaleBase, "%s was prepared from %s, but %s (by %s) is active now, and what was shipped or taken back since would be undone",
		p.Target.ID, p.Target.Base, active.ID, active.Actor).
		WithHint("send your jars again under a new id with `%s`, which builds on %s; or override with --allow %s",
			p.App.Command("deploy --biz JAR"), active.ID, api.AllowStaleBase)
	for _, change := range p.Changes {
		path := change.Files()[0].Path
		refusal = refusal.WithFindings(fault.Finding{
			Code: codes.WouldChange, Severity: fault.SeverityInfo, Path: path, Message: path + " would be " + string(change.Kind),
		})
	}
	return refusal
}

// IsStale reports a release that has never been live, and whose base lacks something of the active one.
func IsStale(app *apps.App, active, target release.Info) (bool, error) {
	if active.ID == "" || active.ID == target.ID || target.WentLive {
		return false, nil
	}
	descends, err := app.Descends(target.Base, active.ID)
	return !descends, err
}

// checkTree judges a whole tree again when it goes into service, since it has no base for checkBase to go by.
func checkTree(p Proposal) error {
	if !p.Whole || p.asksForItsJars() {
		return nil
	}
	return Rules{checkReplaced, checkDropped}.Check(p)
}

// checkReplaced refuses jars that somebody has replaced, and a tree's jars that are older than the ones in service.
func checkReplaced(p Proposal) error {
	_, stale, err := sortArrivals(p)
	if err != nil || len(stale) == 0 {
		return err
	}
	var findings []fault.Finding
	for _, file := range stale {
		finding, err := describeStale(p.App, file)
		if err != nil {
			return err
		}
		findings = append(findings, finding)
	}
	return fault.New(codes.StaleBase, "%s; nothing was changed", findings[0].Message).
		WithHint("send only what you have changed, or bring your copy up to date; to go back on purpose, add %s (or --allow %s for all)",
			putBackFlags(stale), api.AllowStaleBase).
		WithFindings(findings...)
}

// sortArrivals picks the jars that would come back: the paths of those that the caller wants, and the others.
func sortArrivals(p Proposal) (wanted []string, stale []arrival, err error) {
	for _, file := range p.arrivals {
		if namedIn(p.PutBack, file.File) || slices.Contains(p.Target.PutBack, file.Path) {
			wanted = append(wanted, file.Path)
			continue
		}
		alone := slices.Contains(p.From.Sent, file.SHA256)
		if file.Withdrawn != nil || (file.Replaced == nil && (alone || !file.isOlder())) { // checkWithdrawn has the first
			continue
		}
		own, err := replacedByOrigin(p, file)
		switch {
		case err != nil:
			return nil, nil, err
		// One token may serve many projects, so a tree's jars never count as a pipeline's own.
		case alone && (own || p.From.Chosen), p.Allows(api.AllowStaleBase):
			wanted = append(wanted, file.Path)
		default:
			stale = append(stale, file)
		}
	}
	return wanted, stale, nil
}

// NoteOrigin gives a new release what these rules will need to know of it later.
func NoteOrigin(p Proposal, info *release.Info) (err error) {
	info.Origin, info.Added = p.From.Origin, nil
	for _, file := range p.arrivals {
		if file.over == nil && file.Layer() != release.Biz && !file.Shipped() && slices.Contains(p.From.Sent, file.SHA256) {
			info.Added = append(info.Added, file.Artifact)
		}
	}
	info.PutBack, _, err = sortArrivals(p)
	return err
}

func replacedByOrigin(p Proposal, file arrival) (bool, error) {
	if file.Replaced == nil || p.From.Origin == "" {
		return false, nil
	}
	successor, _, err := p.App.Find(file.Replaced.Successor)
	if err != nil || successor.Origin != p.From.Origin || file.over == nil {
		return successor.Origin == p.From.Origin, err
	}
	// Somebody else may have shipped the jar since.
	shipper, err := p.App.Shipper(*file.over)
	return shipper == p.Caller.Name, err
}

func describeStale(app *apps.App, file arrival) (fault.Finding, error) {
	finding := fault.Finding{Code: codes.WouldUndo, Severity: fault.SeverityError, Path: file.Path}
	if file.over == nil {
		gone := file.Replaced
		finding.Message = fmt.Sprintf("%s would come back, which %s took out with %s at %s",
			file.Name(), gone.Actor, gone.Successor, gone.At.Format(time.RFC3339))
		return finding, nil
	}
	shipper, err := app.Shipper(*file.over)
	if gone := file.Replaced; shipper == "" && gone != nil {
		shipper = gone.Actor
	}
	finding.Message = fmt.Sprintf("the earlier %s would undo %s, which %s shipped",
		file.Name(), file.over.Name(), cmp.Or(shipper, "the active release"))
	return finding, err
}

// checkDropped refuses a tree that lacks a jar which somebody has added by itself. The gate does so for business jars.
func checkDropped(p Proposal) error {
	if !p.Whole {
		return nil
	}
	removed := slices.Concat(p.Target.Removed, p.Removed)
	for _, change := range p.Changes {
		if change.To != nil || change.Layer == release.Biz || namedIn(removed, *change.From) || p.Allows(api.AllowStaleBase) {
			continue
		}
		adder, err := p.App.AddedAlone(*change.From)
		if err != nil {
			return err
		}
		if adder != "" {
			return fault.New(codes.StaleBase, "the tree lacks %s, which %s added; nothing was changed", change.From.Path, adder).
				WithHint("bring your copy up to date; if the jar is to go, send the tree with --remove %s", change.From.Artifact)
		}
	}
	return nil
}

// checkPipeline keeps a pipeline that ends late from undoing a later one.
func checkPipeline(p Proposal) error {
	if p.Request == nil || p.Allows(api.AllowStaleBase) {
		return nil
	}
	later, err := p.App.LaterRun(release.PipelineOf(p.Request.Principal, p.Caller.Key), p.Request.Sends)
	if err != nil || later == nil || (later.Jar != release.WholeTree && slices.Contains(p.PutBack, later.Jar)) {
		return err
	}
	what := later.Jar
	if what == release.WholeTree {
		what = "a whole tree"
	}
	return fault.New(codes.StaleBase, "the later pipeline %s has sent %s already, and %s would undo that; nothing was changed",
		later.Key, what, p.Caller.Key).
		WithHint("`oodrel operation %s` shows what it shipped; to go back on purpose, or if the job counts from 1 again, add --allow %s once",
			later.Operation, api.AllowStaleBase)
}
