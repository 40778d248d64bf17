package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/release/gate"
)

// queueTime is how long a prepare waits behind the host's own operations, before it looks at the record again.
const queueTime = 2 * time.Second

// move is this host's way to one release, through all its own checks.
type move struct {
	*member
	here   host
	caller auth.Caller
	// from is the rollout that has asked for it.
	from *api.Shipment
	// key finds an earlier try in the journal, also after a restart.
	key string
	// mayGo is asked last, just before anything changes.
	mayGo func() (bool, error)
}

func keyOf(rollout string, attempt int) string { return fmt.Sprint(rollout, " attempt ", attempt) }

func (o *move) change() api.Change {
	notes := map[string]string{}
	maps.Copy(notes, o.from.Meta)
	notes["rollout"] = o.from.ID
	if o.from.Actor != "" {
		notes[api.ByNote] = o.from.Actor
	}
	return api.Change{AppInput: o.appInput(), Meta: notes, Wait: new(api.Duration(queueTime))}
}

// decided is for a release that the fleet has settled on, which the order of this host's own releases does not bear on.
func (o *move) decided() api.Override {
	override := o.from.Override
	override.Allow = slices.Compact(slices.Sorted(slices.Values(append([]string{api.AllowStaleBase, api.AllowRolledBack}, override.Allow...))))
	return override
}

// keyed returns the caller with a key that has not been used, or the error of a try that has failed by itself.
func (o *move) keyed() (auth.Caller, error) {
	caller := o.caller
	for try := 1; ; try++ {
		caller.Key = fmt.Sprint(o.key, " try ", try)
		earlier, err := o.releases.Lookup(o.caller, api.LookupInput{Key: caller.Key})
		switch {
		case fault.Is(err, codes.NoSuchOperation), err == nil && (earlier.Outcome.Pending() || earlier.Outcome == release.OutcomeRefused):
			return caller, nil
		case err != nil:
			return caller, err
		case earlier.Error != nil && (earlier.Error.Code != codes.Interrupted || try == maxTries):
			return caller, earlier.Error
		}
	}
}

// maxTries ends the tries of a release that takes its host down each time.
const maxTries = 4

// activate first tries all that it could be refused for. It returns StepPrepared for as long as it may not go.
func (o *move) activate(input api.ActivateInput) (api.Step, error) {
	caller, err := o.keyed()
	if err != nil {
		return "", err
	}
	rehearsal := input
	rehearsal.DryRun = true
	planned, err := o.releases.Activate(o.caller, rehearsal)
	if err != nil {
		return "", err
	}
	if needsApproval(planned) {
		if !o.asked[input.Release] {
			err = o.releases.AskForApproval(o.caller, input)
			o.asked[input.Release] = err == nil
		}
		return api.StepAwaiting, err
	}
	if may, err := o.goesNow(); !may {
		return api.StepPrepared, err
	}
	input.Wait = nil
	operation, err := o.releases.Activate(caller, input)
	if operation.Outcome.Pending() {
		return api.StepAwaiting, err
	}
	return api.StepActivated, err
}

// goesNow also requires that the host is as it was seen. The change then does not queue, lest it undo what it has waited for.
func (o *move) goesNow() (bool, error) {
	if may, err := o.mayGo(); !may {
		return false, err
	}
	active, err := o.releases.Active(o.caller, o.app)
	if active.ID != o.here.Active {
		return false, cmp.Or[error](err, errStale)
	}
	return true, nil
}

func needsApproval(planned release.Operation) bool {
	return planned.Approval != nil && planned.Approval.State != "approved"
}

// reach goes to a release of the fleet: by a rollback where one leads there, since no freeze or approval holds that up.
func (o *move) reach(ctx context.Context, target fleetRelease, jar string) (api.Step, error) {
	stored, err := o.stored(target.Content)
	if err != nil {
		return "", err
	}
	ways := []api.RollbackInput{{}}
	if stored.WentLive {
		ways = []api.RollbackInput{{Release: stored.ID}}
	} else if jar != "" {
		ways = append(ways, api.RollbackInput{Jar: jar})
	}
	for _, way := range ways {
		way.Change, way.Override = o.change(), o.from.Override
		if way.Release != "" {
			way.Override = o.decided()
		}
		if o.leadsTo(way, target.Content) {
			return o.rollBack(way)
		}
	}
	id, err := o.obtain(ctx, target)
	if err != nil {
		return "", err
	}
	return o.activate(api.ActivateInput{Change: o.change(), Override: o.decided(), Release: id, Trial: api.Trial{Bake: target.Bake}})
}

// leadsTo takes a refusal for a no, since the activation that follows is refused likewise.
func (o *move) leadsTo(way api.RollbackInput, content string) bool {
	way.DryRun = true
	planned, err := o.releases.Rollback(o.caller, way)
	if err != nil || needsApproval(planned) || way.Release != "" {
		return err == nil && !needsApproval(planned)
	}
	files := slices.Clone(o.here.files)
	for _, change := range planned.Changes {
		files = slices.DeleteFunc(files, func(file release.File) bool { return change.From != nil && file.Path == change.From.Path })
	}
	manifest, err := release.NewManifest(append(files, release.Arriving(planned.Changes)...))
	return err == nil && manifest.Content() == content
}

func (o *move) rollBack(way api.RollbackInput) (api.Step, error) {
	caller, err := o.keyed()
	if err != nil {
		return "", err
	}
	if may, err := o.goesNow(); !may {
		return api.StepPrepared, err
	}
	way.Wait = nil
	_, err = o.releases.Rollback(caller, way)
	return api.StepActivated, err
}

// obtain returns the host's release with the target's content, which it prepares if need be. A refusal is not asked for again.
func (o *move) obtain(ctx context.Context, target fleetRelease) (string, error) {
	stored, err := o.stored(target.Content)
	if err != nil || stored.ID != "" {
		return stored.ID, err
	}
	if o.refused.key == o.key+target.Content {
		return "", o.refused.err
	}
	id, err := o.prepareWhole(ctx, target)
	if err != nil && !passes(err) {
		o.refused.key, o.refused.err = o.key+target.Content, err
	}
	return id, err
}

func (o *move) prepareWhole(ctx context.Context, target fleetRelease) (string, error) {
	listed, err := o.listingOf(ctx, target.Content)
	if err != nil {
		return "", err
	}
	input := api.PrepareInput{
		Change: o.change(), Override: o.decided(), Release: target.ID, Content: target.Content,
		Signatures: listed.Signatures, Authors: listed.Authors, Follows: listed.Follows,
	}
	earlier, known, err := o.releases.Known(o.app, target.ID)
	if err != nil {
		return "", err
	}
	if known && earlier.Content != target.Content {
		input.Release = fmt.Sprintf("%.50s+%.8s", target.ID, target.Content)
	}
	var files []sentFile
	for _, file := range listed.Files {
		files = append(files, sentFile{api.StoredFile{Role: api.RoleTree, Name: file.Path, SHA256: file.SHA256}, file.Size})
	}
	for _, change := range release.Diff(o.here.files, listed.Files) {
		if change.To == nil {
			input.Remove = append(input.Remove, change.From.Path)
		}
	}
	err = o.prepare(ctx, o.caller, input, files)
	if !fault.Is(err, codes.GateRefused) {
		return input.Release, err
	}
	// The gate has passed each step on other hosts, and judges a leap or a step back otherwise. What has never run must link.
	for _, finding := range fault.Errors(fault.From(err).Findings) {
		if !listed.Untried || finding.Rule != string(gate.Linkage) {
			input.Allow, input.Reason = append(input.Allow, finding.Code), "it is the fleet's release"
		}
	}
	return input.Release, o.prepare(ctx, o.caller, input, files)
}

// listingOf keeps the last one, which a host that is behind asks for at each heartbeat.
func (m *member) listingOf(ctx context.Context, content string) (listing, error) {
	if m.listed.Files != nil && m.listed.Files.Content() == content {
		return m.listed, nil
	}
	listed, err := m.link.listing(ctx, content)
	if err == nil {
		m.listed = listed
	}
	return listed, err
}
