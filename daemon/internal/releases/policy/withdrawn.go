package policy

import (
	"fmt"
	"slices"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// checkWithdrawn refuses to ship what was rolled back, unless the caller names it, or the very release that it left with.
func checkWithdrawn(p Proposal) error {
	var unnamed []arrival
	for _, file := range p.arrivals {
		if file.Withdrawn == nil {
			continue
		}
		byRelease := p.Named && file.Withdrawn.Release == p.Target.ID
		whenPrepared := slices.Contains(p.Target.PutBack, file.Path) && p.Target.Created.After(file.Withdrawn.At)
		if !byRelease && !whenPrepared && !WantsBack(p.Override, file.File) {
			unnamed = append(unnamed, file)
		}
	}
	if len(unnamed) > 0 {
		return fault.New(codes.RolledBack, "%s brings back %s, which was rolled back; nothing was changed", p.Target.ID, unnamed[0].Name()).
			WithHint("ship a fixed build; or if this very code is wanted, add %s (or --allow %s for all)", putBackFlags(unnamed), api.AllowRolledBack).
			WithFindings(withdrawnAmong(unnamed)...)
	}
	NoteWithdrawn(p)
	return nil
}

// NoteWithdrawn warns of the arriving files that were rolled back.
func NoteWithdrawn(p Proposal) { p.Note(withdrawnAmong(p.arrivals)...) }

// Withdrawn has those warnings for the changes of a stored release.
func Withdrawn(app *apps.App, changes []release.Change) ([]fault.Finding, error) {
	arrivals, err := arrivalsOf(app, changes, app.Open)
	return withdrawnAmong(arrivals), err
}

func withdrawnAmong(arrivals []arrival) (findings []fault.Finding) {
	for _, file := range arrivals {
		if gone := file.Withdrawn; gone != nil {
			findings = append(findings, fault.Finding{
				Code: codes.RolledBack, Severity: fault.SeverityWarning, Path: file.Path,
				Message: fmt.Sprintf("%s was rolled back with %s at %s, by %s", file.Path, gone.Release, gone.At.Format(time.RFC3339), gone.Actor),
				Hint:    "`oodrel operation " + gone.Operation + "` shows why",
			})
		}
	}
	return findings
}

// WantsBack reports whether the caller has asked for a file that was rolled back.
func WantsBack(override api.Override, file release.File) bool {
	return override.Allows(api.AllowRolledBack) || namedIn(override.PutBack, file)
}

// Departures says what the journal must record if the move succeeds: the keys of the files that
// leave service, and what is withdrawn or reinstated, if anything.
func Departures(p Proposal) (replaces []string, withdrawing *release.Withdrawing) {
	replaces = p.Draft.Opener(p.App).LeavingKeys(p.Base, p.Target.Manifest)
	withdrawing = &release.Withdrawing{}
	if p.Retreats {
		withdrawing.Release, withdrawing.Digests = p.Status.Active.ID, replaces
	}
	for _, file := range p.arrivals {
		if file.Withdrawn != nil {
			withdrawing.Reinstated = append(withdrawing.Reinstated, file.keys...)
		}
	}
	if len(withdrawing.Digests)+len(withdrawing.Reinstated) == 0 {
		return replaces, nil
	}
	return replaces, withdrawing
}
