package agent

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/releases/approval"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/release/gate"
)

// draft is a release that a plan has composed. It may exist already.
type draft struct {
	info       release.Info
	manifest   release.Manifest
	exists     bool
	intake     *release.Intake
	signatures signatures
	// judged is what the gate is asked. It is nil for a release that has passed before, or was adopted.
	judged *gate.Input
}

// on applies the request to a base, and also returns the base's own files.
func (p *preparation) on(j *job, base release.Info) (manifest, baseFiles release.Manifest, err error) {
	baseFiles, err = j.app.Manifest(base)
	if err == nil || p.Whole { // a whole tree is the way out when the active release's manifest is damaged
		manifest, err = baseFiles.Apply(p.Edit, p.intake.Open)
	}
	if fault.Is(err, "no_application_jar") {
		err = p.explainNoApplication(j, base, fault.From(err))
	}
	if err == nil {
		manifest = p.reuse(manifest, baseFiles)
	}
	return manifest, baseFiles, err
}

// reuse keeps the jars that have only been built again, so that they count as no change.
func (p *preparation) reuse(manifest, held release.Manifest) release.Manifest {
	if p.exact {
		return manifest
	}
	manifest, reused := manifest.Reusing(held, p.intake.Open)
	for _, file := range reused {
		p.reused[file.Path] = true
	}
	return manifest
}

func (p *preparation) noteReused(j *job) {
	for _, path := range slices.Sorted(maps.Keys(p.reused)) {
		j.note(fault.Finding{Code: "same_entries", Severity: fault.SeverityInfo, Path: path, Message: path + " has the same entries as the stored jar, which stays"})
	}
}

func (p *preparation) explainNoApplication(j *job, base release.Info, failure *fault.Error) error {
	replaced, _, _ := j.app.InspectHome() // only picks the hint
	switch {
	case p.Whole || p.NewPlatform:
		return failure.WithHint("name the directory that holds %s and lib/", j.app.config.Jar).WithFindings(p.ignored[:min(len(p.ignored), 3)]...)
	case base.ID != "":
		return failure.WithHint("it cannot be removed, only replaced: `%s`", j.command("deploy --platform "+j.app.config.Jar))
	case len(replaced) > 0:
		return failure.WithHint("there is no release to build on; `%s` takes the present files in as one", j.agent.adoptCommand(j.app))
	}
	return failure
}

func (p *preparation) compose(j *job, active release.Info) (d *draft, baseFiles release.Manifest, err error) {
	base := active
	if p.From != "" {
		if base, _, err = j.app.Release(p.From); err != nil {
			return nil, nil, err
		}
	}
	d = &draft{intake: p.intake, signatures: p.signatures}
	d.manifest, baseFiles, err = p.on(j, base)
	if p.Release == "" && err == nil && p.activate && d.manifest.Content() == active.Content && (active.Irreversible || !p.Irreversible) {
		d.info, d.exists = active, true
		return d, baseFiles, nil
	}
	earlier, known, findErr := j.app.Find(p.Release)
	if findErr != nil {
		return nil, nil, findErr
	}
	earlierFiles, _ := j.app.Manifest(earlier) // a pruned release has none, and is known by its bytes alone
	if err == nil {
		d.manifest = p.reuse(d.manifest, earlierFiles)
	}
	if known && (err != nil || d.manifest.Content() != earlier.Content) && p.From == "" && earlier.Base != "" {
		// The same request again, after the active release has moved on.
		if firstBase, _, gone := j.app.Release(earlier.Base); gone == nil {
			d.manifest, baseFiles, err = p.on(j, firstBase)
			d.manifest = p.reuse(d.manifest, earlierFiles)
		}
	}
	switch {
	case err != nil:
		return nil, nil, err
	case known && d.manifest.Content() != earlier.Content:
		return nil, nil, fault.New(fault.Refused, "id_reused", "%s already names other content, prepared by %s at %s", earlier.ID, earlier.Actor, earlier.Created.Format(time.RFC3339)).
			WithHint("an id is never reused: pick a new one, or leave it out of `oodrel deploy`")
	case known && p.Irreversible && !earlier.Irreversible:
		return nil, nil, fault.New(fault.Refused, "id_reused", "%s was prepared without --irreversible, and a release never changes", earlier.ID).WithHint("pick a new id")
	case known && earlier.State != release.Pruned:
		d.info, d.exists = earlier, true
	case known:
		d.info = earlier
		d.info.Created = time.Now().UTC()
	default:
		d.info, err = j.newRelease(p.Release, base)
		if d.info.Irreversible, d.info.Source = p.Irreversible, p.source; p.Whole {
			d.info.Base = ""
		}
		if err == nil {
			err = p.inheritBarrier(j, &d.info, base)
		}
	}
	if !d.exists {
		j.recordJudgement(&d.info, base, p.Remove)
	}
	return d, baseFiles, err
}

// inheritBarrier makes a copied release irreversible if it brings along another host's migration.
func (p *preparation) inheritBarrier(j *job, info *release.Info, base release.Info) error {
	if p.follows == "" {
		return nil
	}
	passed, err := j.app.BuildsOn(base, p.follows)
	if !passed {
		info.Irreversible, info.Follows = true, p.follows
	}
	return err
}

// newRelease describes a release that is about to be built. Without an id, it is named after the time.
func (j *job) newRelease(id string, base release.Info) (release.Info, error) {
	info := release.Info{ID: id, Base: base.ID, After: base.Barrier(), Created: time.Now().UTC(), Actor: j.caller.Name}
	info.Author = approval.Person(strings.TrimSpace(j.snapshot().Meta[api.AuthorNote]))
	if waived := j.override.OfGate(); len(waived) > 0 {
		info.Allowed, info.Reason = waived, j.override.Reason
	}
	stem := info.Created.Format("2006.01.02-150405")
	for n, candidate := 2, stem; info.ID == ""; n++ {
		_, taken, err := j.app.Find(candidate)
		if err != nil {
			return info, err
		}
		if !taken {
			info.ID = candidate
		}
		candidate = stem + "-" + strconv.Itoa(n)
	}
	return info, nil
}

// store builds the draft, and returns what to record. If it exists already, the files that were
// sent only mend damaged objects.
func (j *job) store(d *draft) (*release.Info, error) {
	j.step("store %s", d.info.ID)
	var mended []fault.Finding
	err := j.keepSignatures(d)
	if err == nil && d.exists {
		mended, err = j.session.Mend(d.info, d.manifest, d.intake)
	} else if err == nil {
		d.info, err = j.session.Build(d.info, d.manifest, d.intake)
	}
	j.note(mended...)
	if err != nil {
		j.agent.untidy.Store(true)
		return nil, fmt.Errorf("storing %s: %w", d.info.ID, err)
	}
	if d.exists {
		return nil, nil
	}
	return &d.info, nil
}
