package draft

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/internal/apps"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Request says how a release is made of another. Its JSON is part of an idempotency key's fingerprint.
type Request struct {
	Release, From string
	Irreversible  bool
	release.Edit

	// Activate is set for a deploy, which needs no new release if the active one has the content.
	Activate bool `json:"-"`
	// Follows names the irreversible release of another host that this one builds on.
	Follows string `json:"-"`
	// Exact is set where the caller counts on the very bytes that it has sent.
	Exact      bool            `json:"-"`
	Intake     *release.Intake `json:"-"`
	Signatures Signatures      `json:"-"`
	Source     *release.Source `json:"-"`
	Diff       string          `json:"-"`
	// Ignored names the files that were sent and left out.
	Ignored []fault.Finding `json:"-"`

	// reused holds the paths of the jars that were sent, and are stored already from another build.
	reused []string
}

// Compose finds the release that the request names, or describes a new one.
func (r *Request) Compose(op *apps.Operation) (*Draft, error) {
	active := op.Status.Active
	base, err := r.base(op)
	if err != nil {
		return nil, err
	}
	d := &Draft{Intake: r.Intake, Signatures: r.Signatures}
	d.Manifest, d.BaseFiles, err = r.On(op.App, base)
	if err == nil && r.Release == "" && r.Activate && d.Manifest.Content() == active.Content && (active.Irreversible || !r.Irreversible) {
		d.Info, d.Exists = active, true
		return d, nil
	}
	earlier, known, findErr := op.App.Find(r.Release)
	if findErr != nil {
		return nil, findErr
	}
	switch {
	case known:
		err = r.repeat(op.App, d, earlier, err)
	case err == nil:
		err = r.describe(op, d, base)
	}
	if err == nil && !d.Exists {
		recordJudgement(op, &d.Info, base, r.Remove)
	}
	return d, err
}

func (r *Request) base(op *apps.Operation) (release.Info, error) {
	if r.From == "" {
		return op.Status.Active, nil
	}
	base, _, err := op.App.Release(r.From)
	return base, err
}

// repeat makes the draft the release that has its id, if it has the same content. err is why it could not be composed.
func (r *Request) repeat(app *apps.App, d *Draft, earlier release.Info, err error) error {
	earlierFiles, _ := app.Manifest(earlier) // a pruned release has none, and is known by its bytes alone
	if err == nil {
		d.Manifest = r.reuse(d.Manifest, earlierFiles)
	}
	if (err != nil || d.Manifest.Content() != earlier.Content) && r.From == "" && earlier.Base != "" {
		// The same request again, after the active release has moved on.
		if firstBase, _, gone := app.Release(earlier.Base); gone == nil {
			d.Manifest, d.BaseFiles, err = r.On(app, firstBase)
			d.Manifest = r.reuse(d.Manifest, earlierFiles)
		}
	}
	switch {
	case err != nil:
		return err
	case d.Manifest.Content() != earlier.Content:
		return fault.New(codes.IDReused, "%s already names other content, prepared by %s at %s",
			earlier.ID, earlier.Actor, earlier.Created.Format(time.RFC3339)).
			WithHint("an id is never reused: pick a new one, or leave it out of `oodrel deploy`")
	case r.Irreversible && !earlier.Irreversible:
		return fault.New(codes.IDReused, "%s was prepared without --irreversible, and a release never changes", earlier.ID).WithHint("pick a new id")
	}
	d.Info, d.Exists = earlier, earlier.State != release.Pruned
	if !d.Exists {
		d.Created = time.Now().UTC()
	}
	return nil
}

func (r *Request) describe(op *apps.Operation, d *Draft, base release.Info) (err error) {
	d.Info, err = NewInfo(op, r.Release, base)
	d.Irreversible = r.Irreversible
	if r.Source != nil {
		d.Source, d.diff = new(*r.Source), r.Diff
		d.Source.Jars = slices.DeleteFunc(release.Arriving(release.Diff(d.BaseFiles, d.Manifest)), release.File.Nested)
	}
	if r.Whole {
		d.Base = ""
	}
	if err != nil || r.Follows == "" {
		return err
	}
	// A copied release is irreversible if it brings along another host's migration.
	passed, err := op.App.BuildsOn(base, r.Follows)
	if !passed {
		d.Irreversible, d.Follows = true, r.Follows
	}
	return err
}

// On applies the request to a base, and also returns the base's own files.
func (r *Request) On(app *apps.App, base release.Info) (manifest, baseFiles release.Manifest, err error) {
	baseFiles, err = app.Manifest(base)
	if err == nil || r.Whole { // a whole tree is the way out when the active release's manifest is damaged
		manifest, err = baseFiles.Apply(r.Edit, r.Intake.Open)
	}
	if fault.Is(err, codes.NoApplicationJar) {
		err = r.explainNoApplication(app, base, fault.From(err))
	}
	if err == nil {
		manifest = r.reuse(manifest, baseFiles)
	}
	return manifest, baseFiles, err
}

// reuse keeps the jars that have only been built again, so that they count as no change.
func (r *Request) reuse(manifest, held release.Manifest) release.Manifest {
	if r.Exact {
		return manifest
	}
	manifest, reused := manifest.Reusing(held, r.Intake.Open)
	for _, file := range slices.DeleteFunc(reused, release.File.Nested) {
		r.reused = append(r.reused, file.Path)
	}
	return manifest
}

// NoteReused tells the caller which of its jars were not needed.
func (r *Request) NoteReused(op *apps.Operation) {
	for _, path := range Union(r.reused, nil) {
		op.Note(fault.Finding{
			Code: codes.SameEntries, Severity: fault.SeverityInfo, Path: path, Message: path + " has the same entries as the stored jar, which stays",
		})
	}
}

func (r *Request) explainNoApplication(app *apps.App, base release.Info, failure *fault.Error) error {
	replaced, _, _ := app.InspectHome() // only picks the hint
	switch {
	case r.Whole || r.NewPlatform:
		return failure.WithHint("name the directory that holds %s and lib/", app.Config.Jar).WithFindings(r.Ignored[:min(len(r.Ignored), 3)]...)
	case base.ID != "":
		return failure.WithHint("it cannot be removed, only replaced: `%s`", app.Command("deploy --platform "+app.Config.Jar))
	case len(replaced) > 0:
		return failure.WithHint("there is no release to build on; `%s` takes the present files in as one", app.AdoptCommand())
	}
	return failure
}

// recordJudgement keeps what the gate needs to judge it against a later release. The gate excuses what a base had wrong, so a base
// that was never live hands its overrides on: they go into service with this release.
func recordJudgement(op *apps.Operation, info *release.Info, base release.Info, removed []string) {
	info.JudgedAgainst, info.Removed = base.ID, removed
	if info.Base == "" || base.WentLive {
		return
	}
	info.Removed = Union(base.Removed, removed)
	if len(base.Allowed) == 0 {
		return
	}
	info.Allowed = Union(base.Allowed, info.Allowed)
	if !strings.Contains(info.Reason, base.Reason) {
		info.Reason = strings.TrimSuffix(base.Reason+"; "+info.Reason, "; ")
	}
	op.Note(fault.Finding{
		Code: codes.OverrideInherited, Severity: fault.SeverityWarning,
		Message: fmt.Sprintf("%s builds on %s, which has never been live, and carries its --allow %s: %s",
			info.ID, base.ID, strings.Join(base.Allowed, ","), base.Reason),
		Hint: "leave out --from to build on the active release",
	})
}

// Union sorts the names, and has each once.
func Union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
