package policy

import (
	"cmp"
	"slices"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/draft"
	"oodrel/internal/fault"
	"oodrel/internal/mavenversion"
	"oodrel/release"
)

// Move is the release that a request asks for, and how it asks.
type Move struct {
	Target apps.Release
	// Draft is set if the target must be stored first.
	Draft *draft.Draft
	// Whole is set for a request that sent a whole tree.
	Whole bool
	// Removed holds the names that the request gave to --remove.
	Removed []string
	// From is set for a request that brings files, and Named for one that gave the target's id.
	From  Sender
	Named bool
	// Retreats is set for a rollback that does not go forward again, to a release that was itself rolled back.
	Retreats bool
}

// Sender is what is known of how a request came by its files.
type Sender struct {
	// Origin is the series of pipelines, or the workspace. Each may go back on its own changes.
	Origin string
	// Sent holds the digests of the jars that came one by one, and not in a tree.
	Sent []string
	// Chosen is set if a person has picked those, so that none is the leftover of an old job.
	Chosen bool
}

// Reporter takes what a rule has to say besides a refusal.
type Reporter interface {
	Step(format string, args ...any)
	Note(...fault.Finding)
}

// Proposal is all that a rule may know. It has no session, so a rule cannot write.
type Proposal struct {
	Move
	Reporter
	api.Override
	App     *apps.App
	Status  release.Status
	Caller  auth.Caller
	Action  release.Action
	Request *release.Request
	// Changes lead from the files of Base to the target's.
	Base    release.Manifest
	Changes []release.Change

	arrivals []arrival
}

// Propose compares the move with the files of a base: the active release, or the one that a new release is made of.
func Propose(op *apps.Operation, move Move, base release.Manifest) (p Proposal, err error) {
	p = Proposal{
		Move: move, Reporter: op.Progress, Override: op.Override, App: op.App, Status: op.Status, Caller: op.Caller, Action: op.Action(), Request: op.Request,
		Base: base, Changes: release.Diff(base, move.Target.Manifest),
	}
	p.arrivals, err = arrivalsOf(p.App, p.Changes, move.Draft.Opener(p.App))
	return p, err
}

// asksForItsJars is true of whoever goes back to a release, or names one that was live.
func (p Proposal) asksForItsJars() bool { return p.Retreats || p.Target.WentLive }

// arrival is a file that a change brings into service, with what became of it before.
type arrival struct {
	release.File
	release.Past
	keys []string
	// over is the file that it replaces, or nil.
	over *release.File
}

func arrivalsOf(app *apps.App, changes []release.Change, open release.Opener) ([]arrival, error) {
	var leaving []string
	for _, change := range changes {
		if change.From != nil {
			leaving = append(leaving, open.Entries(*change.From))
		}
	}
	var arrivals []arrival
	for _, change := range changes {
		if change.To == nil || change.To.Nested() { // the application jar stands for those
			continue
		}
		keys := open.Keys(*change.To)
		if slices.Contains(leaving, keys[len(keys)-1]) { // it is in service, under another name or from another build
			continue
		}
		past, err := app.PastOf(keys)
		if err != nil {
			return nil, err
		}
		arrivals = append(arrivals, arrival{File: *change.To, Past: past, keys: keys, over: change.From})
	}
	return arrivals, nil
}

// isOlder leaves the platform out, whose libraries do go down a version on purpose.
func (a arrival) isOlder() bool {
	return a.over != nil && a.Layer() != release.Platform && a.Same(a.over.Identity) && mavenversion.Older(a.Version, a.over.Version)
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
