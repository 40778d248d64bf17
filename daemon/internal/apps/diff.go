package apps

import (
	"slices"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/textdiff"
	"oodrel/release"
	"oodrel/release/gate"
)

// Diff lists what differs between two releases, class by class unless the second is a first release.
func (a *App) Diff(from, to release.Manifest) []release.Change {
	changes := release.Diff(from, to)
	if from != nil {
		a.Host.Gate.Describe(a.GateInput(from, to, a.Open), changes)
	}
	return changes
}

// DiffLines adds the lines that the caller may see. With a path, it lists only that file, and leaves nothing of it out.
func (a *App) DiffLines(caller auth.Caller, from, to release.Manifest, path string) []release.Change {
	patch := func(change release.Change, name string, before, after *string) (string, string) {
		switch {
		case !decides(caller): // the scope read cannot download a jar either
			return "", "needs the scope approve or operate"
		case !change.Files()[0].Shipped():
			return textdiff.OfResource(name, before, after)
		case caller.MayChange([]release.Change{change}) != nil:
			return "", "is configuration, whose lines need a token for the platform"
		}
		return textdiff.OfConfiguration(name, before, after)
	}
	changes := slices.DeleteFunc(release.Diff(from, to), func(change release.Change) bool { return path != "" && change.Path() != path })
	a.Host.Gate.DescribeLines(a.GateInput(from, to, a.Open), changes, &gate.Lines{Whole: path != "", Patch: patch})
	return changes
}

func decides(caller auth.Caller) bool {
	return caller.Require(config.Approve) == nil || caller.Require(config.Operate) == nil
}
