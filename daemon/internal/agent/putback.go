package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/mavenversion"
	"oodrel/release"
)

// arrival is a file that a change brings into service, with what became of it before.
type arrival struct {
	release.File
	release.Past
	keys []string
	// over is the file that it replaces, or nil.
	over *release.File
}

func (j *job) arrivals(changes []release.Change, d *draft) ([]arrival, error) {
	open := j.opener(d)
	var leaving []string
	for _, change := range changes {
		if change.From != nil {
			leaving = append(leaving, open.Entries(*change.From))
		}
	}
	var arrivals []arrival
	for _, change := range changes {
		if change.To == nil {
			continue
		}
		keys := open.Keys(*change.To)
		if slices.Contains(leaving, keys[len(keys)-1]) { // it is in service, under another name or from another build
			continue
		}
		past, err := j.app.PastOf(keys)
		if err != nil {
			return nil, err
		}
		arrivals = append(arrivals, arrival{File: *change.To, Past: past, keys: keys, over: change.From})
	}
	return arrivals, nil
}

func (j *job) opener(d *draft) release.Opener {
	if d != nil && d.intake != nil {
		return d.intake.Open
	}
	return j.app.Open
}

func namedIn(names []string, file release.File) bool {
	return slices.ContainsFunc(names, func(name string) bool { return len(release.Manifest{file}.Named(name)) > 0 })
}

func putBackFlags(files []arrival) string {
	var flags []string
	for _, file := range files[:min(len(files), 5)] {
		flags = append(flags, "--put-back "+cmp.Or(file.Artifact, file.Path))
	}
	return strings.Join(flags, " ")
}

// checkPutBack refuses a move that would bring back, unasked, what somebody has replaced or withdrawn.
func (j *job) checkPutBack(active release.Info, m *move, changes []release.Change) error {
	arrivals, err := j.arrivals(changes, m.draft)
	if err != nil {
		return err
	}
	if err := j.checkWithdrawn(m, arrivals); err != nil {
		return err
	}
	m.replaces = j.leavingKeys(active, m.manifest, m.draft)
	if m.retreats {
		m.withdrawing.Release, m.withdrawing.Digests = active.ID, m.replaces
	}
	// Whoever goes back to a release, or names one that was live, asks for its jars.
	if m.retreats || m.target.WentLive {
		return nil
	}
	if m.whole { // it has no base for checkBase to go by
		if _, err := j.checkReplaced(m.target, arrivals, m.from); err != nil {
			return err
		}
		if err := j.checkDropped(changes, union(m.target.Removed, m.removed)); err != nil {
			return err
		}
	}
	return j.checkSentAgain(active, arrivals)
}

// sender is what is known of how a request came by its files.
type sender struct {
	// origin is the series of pipelines, or the workspace. Each may go back on its own changes.
	origin string
	// sent holds the digests of the jars that came one by one, and not in a tree.
	sent []string
	// chosen is set if a person has picked those, so that none is the leftover of an old job.
	chosen bool
}

// checkReplaced refuses jars that somebody has replaced, and a tree's jars that are older than the
// ones in service. It returns the paths of those that the caller wants all the same.
func (j *job) checkReplaced(target release.Info, arrivals []arrival, from sender) (wanted []string, err error) {
	var stale []arrival
	var findings []fault.Finding
	for _, file := range arrivals {
		if namedIn(j.override.PutBack, file.File) || slices.Contains(target.PutBack, file.Path) {
			wanted = append(wanted, file.Path)
			continue
		}
		alone := slices.Contains(from.sent, file.SHA256)
		if file.Withdrawn != nil || (file.Replaced == nil && (alone || !file.isOlder())) { // checkWithdrawn has the first
			continue
		}
		own, err := j.replacedByOrigin(file, from.origin)
		if err != nil {
			return nil, err
		}
		// One token may serve many projects, so a tree's jars never count as a pipeline's own.
		if (alone && (own || from.chosen)) || j.allows(api.AllowStaleBase) {
			wanted = append(wanted, file.Path)
			continue
		}
		finding, err := j.describeStale(file)
		if err != nil {
			return nil, err
		}
		stale, findings = append(stale, file), append(findings, finding)
	}
	if len(stale) == 0 {
		return wanted, nil
	}
	return nil, fault.New(fault.Refused, api.AllowStaleBase, "%s; nothing was changed", findings[0].Message).
		WithHint("send only what you have changed, or bring your copy up to date; to go back on purpose, add %s (or --allow %s for all)", putBackFlags(stale), api.AllowStaleBase).
		WithFindings(findings...)
}

// checkDropped refuses a tree that lacks a jar which somebody has added by itself. The gate does so for business jars.
func (j *job) checkDropped(changes []release.Change, removed []string) error {
	for _, change := range changes {
		if change.To != nil || change.Layer == release.Biz || namedIn(removed, *change.From) || j.allows(api.AllowStaleBase) {
			continue
		}
		adder, err := j.app.AddedAlone(*change.From)
		if err != nil {
			return err
		}
		if adder != "" {
			return fault.New(fault.Refused, api.AllowStaleBase, "the tree lacks %s, which %s added; nothing was changed", change.From.Path, adder).
				WithHint("bring your copy up to date; if the jar is to go, send the tree with --remove %s", change.From.Artifact)
		}
	}
	return nil
}

// isOlder leaves the platform out, whose libraries do go down a version on purpose.
func (a arrival) isOlder() bool {
	return a.over != nil && a.Layer() != release.Platform && a.Same(a.over.Identity) && mavenversion.Older(a.Version, a.over.Version)
}

func (j *job) replacedByOrigin(file arrival, origin string) (bool, error) {
	if file.Replaced == nil || origin == "" {
		return false, nil
	}
	successor, _, err := j.app.Find(file.Replaced.Successor)
	if err != nil || successor.Origin != origin || file.over == nil {
		return successor.Origin == origin, err
	}
	// Somebody else may have shipped the jar since.
	shipper, err := j.app.Shipper(*file.over)
	return shipper == j.caller.Name, err
}

func (j *job) describeStale(file arrival) (fault.Finding, error) {
	finding := fault.Finding{Code: "would_undo", Severity: fault.SeverityError, Path: file.Path}
	if file.over == nil {
		gone := file.Replaced
		finding.Message = fmt.Sprintf("%s would come back, which %s took out with %s at %s", file.Name(), gone.Actor, gone.Successor, gone.At.Format(time.RFC3339))
		return finding, nil
	}
	shipper, err := j.app.Shipper(*file.over)
	if gone := file.Replaced; shipper == "" && gone != nil {
		shipper = gone.Actor
	}
	finding.Message = fmt.Sprintf("the earlier %s would undo %s, which %s shipped", file.Name(), file.over.Name(), cmp.Or(shipper, "the active release"))
	return finding, err
}

// checkSentAgain treats a jar from before an irreversible release as a rollback to there.
func (j *job) checkSentAgain(active release.Info, arrivals []arrival) error {
	if j.allows(api.AllowIrreversible) {
		return nil
	}
	for _, file := range arrivals {
		if file.Replaced == nil {
			continue
		}
		last, _, err := j.app.Find(file.Replaced.Release)
		if err != nil {
			return err
		}
		if last.ID == "" {
			continue
		}
		last.ID = file.Name()
		if err := j.checkBarrier(active, last); err != nil {
			return err
		}
	}
	return nil
}

// checkPipeline keeps a pipeline that ends late from undoing a later one.
func (j *job) checkPipeline() error {
	if j.request == nil || j.allows(api.AllowStaleBase) {
		return nil
	}
	later, err := j.app.LaterRun(release.PipelineOf(j.request.Principal, j.caller.Key), j.request.Sends)
	if err != nil || later == nil || (later.Jar != release.WholeTree && slices.Contains(j.override.PutBack, later.Jar)) {
		return err
	}
	what := later.Jar
	if what == release.WholeTree {
		what = "a whole tree"
	}
	return fault.New(fault.Refused, api.AllowStaleBase, "the later pipeline %s has sent %s already, and %s would undo that; nothing was changed", later.Key, what, j.caller.Key).
		WithHint("`oodrel operation %s` shows what it shipped; to go back on purpose, or if the job counts from 1 again, add --allow %s once", later.Operation, api.AllowStaleBase)
}
