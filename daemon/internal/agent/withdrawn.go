package agent

import (
	"fmt"
	"slices"
	"time"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/release"
)

// withdrawnAmong describes the arriving files that were rolled back.
func withdrawnAmong(arrivals []arrival) (findings []fault.Finding) {
	for _, file := range arrivals {
		if gone := file.Withdrawn; gone != nil {
			findings = append(findings, fault.Finding{
				Code: api.AllowRolledBack, Severity: fault.SeverityWarning, Path: file.Path,
				Message: fmt.Sprintf("%s was rolled back with %s at %s, by %s", file.Path, gone.Release, gone.At.Format(time.RFC3339), gone.Actor),
				Hint:    "`oodrel operation " + gone.Operation + "` shows why",
			})
		}
	}
	return findings
}

// checkWithdrawn refuses to ship what was rolled back, unless the caller names it, or the very release that it left with.
func (j *job) checkWithdrawn(m *move, arrivals []arrival) error {
	var unnamed []arrival
	for _, file := range arrivals {
		if file.Withdrawn == nil {
			continue
		}
		byRelease := m.named && file.Withdrawn.Release == m.target.ID
		whenPrepared := slices.Contains(m.target.PutBack, file.Path) && m.target.Created.After(file.Withdrawn.At)
		if !byRelease && !whenPrepared && !j.wantsBack(file.File) {
			unnamed = append(unnamed, file)
		}
		m.withdrawing.Reinstated = append(m.withdrawing.Reinstated, file.keys...)
	}
	if len(unnamed) > 0 {
		return fault.New(fault.Refused, api.AllowRolledBack, "%s brings back %s, which was rolled back; nothing was changed", m.target.ID, unnamed[0].Name()).
			WithHint("ship a fixed build; or if this very code is wanted, add %s (or --allow %s for all)", putBackFlags(unnamed), api.AllowRolledBack).
			WithFindings(withdrawnAmong(unnamed)...)
	}
	j.note(withdrawnAmong(arrivals)...)
	return nil
}

func (j *job) wantsBack(file release.File) bool {
	return j.allows(api.AllowRolledBack) || namedIn(j.override.PutBack, file)
}

// withdraw marks what a failed release has brought. A rollback that fails must stay possible.
func (j *job) withdraw(failed, earlier release.Info) *release.Withdrawing {
	if j.snapshot().Action == release.ActionRollback {
		return nil
	}
	staying, _ := j.app.Manifest(earlier) // a damaged manifest must not bar the way back
	return &release.Withdrawing{Release: failed.ID, Digests: j.leavingKeys(failed, staying, nil)}
}

// leavingKeys lists the keys of a release's files that the other lacks.
func (j *job) leavingKeys(leaving release.Info, staying release.Manifest, d *draft) (keys []string) {
	files, _ := j.app.Manifest(leaving) // as in withdraw
	if staying == nil {
		return nil
	}
	open, changes := j.opener(d), release.Diff(files, staying)
	var coming []string
	for _, file := range arriving(changes) {
		coming = append(coming, open.Entries(file))
	}
	for _, change := range changes {
		if change.From == nil || slices.ContainsFunc(staying, func(file release.File) bool { return file.SHA256 == change.From.SHA256 }) {
			continue
		}
		if own := open.Keys(*change.From); !slices.Contains(coming, own[len(own)-1]) {
			keys = append(keys, own...)
		}
	}
	return keys
}
