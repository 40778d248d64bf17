package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/wake"
	"oodrel/release"
)

// retryTime is how soon a host that was busy or cut off looks again.
const retryTime = 500 * time.Millisecond

// turn is this host's part in a rollout.
type turn struct {
	move
	state state
	now   progress
}

// takePart brings the host as far as the rollout allows. It goes by what the host has, so it can be repeated at any time.
func (m *member) takePart(ctx context.Context, s state) {
	r := s.Rollout
	m.mu.Lock()
	t := &turn{state: s, now: m.progress}
	m.mu.Unlock()
	if t.now.rollout != r.ID || t.now.attempt != r.Attempt {
		t.now = progress{rollout: r.ID, attempt: r.Attempt}
	}
	if t.now.step == api.StepFailed {
		return
	}
	here, err := m.look()
	t.move = move{member: m, here: here, caller: m.caller(&r.Shipment), from: &r.Shipment, key: keyOf(r.ID, r.Attempt)}
	t.mayGo = func() (bool, error) { return t.begin(ctx) }
	var step api.Step
	switch {
	case err != nil:
	case r.Phase == api.TakingBack:
		step, err = t.goBack(ctx)
	case here.InProgress != nil:
		err = behindLocal(here.InProgress)
	default:
		step, err = t.goForward(ctx)
	}
	t.now.waits = ""
	if passes(err) {
		if !errors.Is(err, errStale) {
			t.now.waits = shortened(fault.From(err)).Message
			m.setProgress(t.now)
		}
		time.AfterFunc(retryTime, func() { wake.Up(m.toWork) })
		return
	}
	t.now.step = step
	if err != nil {
		t.now.step, t.now.err = api.StepFailed, shortened(fault.From(err))
	}
	m.setProgress(t.now)
}

func behindLocal(running *release.Operation) error {
	return fault.New(codes.Busy, "the %s by %s on the host has not ended", running.Action, running.Actor)
}

// passes marks a fault that says nothing about the release, after which the host tries again.
func passes(err error) bool {
	return err != nil && (fault.From(err).Exit == fault.Busy || fault.From(err).Exit == fault.Pending)
}

// shortened keeps an error from filling the record that every host reads, and the application's log on its host.
func shortened(failure *fault.Error) *fault.Error {
	cause, _, _ := strings.Cut(failure.Message, " The log ends with:")
	failure.Message, failure.Findings = fmt.Sprintf("%.3000s", cause), failure.Findings[:min(len(failure.Findings), 10)]
	return failure
}

// begin reports whether it is this host's turn, and if so says that it is changing.
func (t *turn) begin(ctx context.Context) (bool, error) {
	isMine := func(r *api.Rollout) bool {
		return r.Open() && r.ID == t.now.rollout && r.Attempt == t.now.attempt && !r.Halted && !r.Paused && placeOf(r, t.labels) <= r.Through
	}
	if !isMine(t.state.Rollout) || t.here.isStopped() {
		return false, nil
	}
	fresh, err := t.refresh(ctx)
	if err != nil || !isMine(fresh.Rollout) {
		return false, err
	}
	t.now.step = api.StepActivating
	t.setProgress(t.now)
	return true, nil
}

func (t *turn) goForward(ctx context.Context) (step api.Step, err error) {
	r := t.state.Rollout
	if r.Phase == api.Preparing {
		if err := t.prepareChange(ctx); err != nil {
			return "", err
		}
	}
	content := cmp.Or(t.now.prepared.Content, r.Content)
	if t.here.content == content {
		return t.watchOver()
	}
	if err := t.checkUntouched(); err != nil {
		return "", err
	}
	input := api.ActivateInput{Change: t.change(), Override: r.Override, Release: r.ID, Trial: api.Trial{Bake: r.Bake}}
	input.Allow = append(slices.Clone(input.Allow), api.AllowStaleBase) // checkUntouched has stood in for that
	if t.now.prepared.Content == "" {                                   // it has joined late, or has restarted
		input.Override = t.decided()
		if input.Release, err = t.obtain(ctx, releaseOf(r)); err != nil {
			return "", err
		}
	}
	step, err = t.activate(input)
	if step == api.StepPrepared && t.here.isStopped() { // its checks have had their say
		step = api.StepStopped
	}
	return step, err
}

// prepareChange applies the change to what the host serves, or to the fleet's release if it has yet to catch up with that.
func (t *turn) prepareChange(ctx context.Context) error {
	r, prepared := t.state.Rollout, &t.now.prepared
	if prepared.Content == "" {
		if err := t.apply(ctx); err != nil {
			return err
		}
	}
	if r.Publisher != t.settings.Name || prepared.Published {
		return nil
	}
	err := t.publish(ctx, r.ID)
	if err == nil && r.Found {
		err = t.publish(ctx, prepared.BaseRelease)
	}
	prepared.Published = err == nil
	return err
}

func (t *turn) apply(ctx context.Context) error {
	r, wanted := t.state.Rollout, t.state.Releases.wanted(t.labels)
	sent, err := t.link.changeOf(ctx, r.Shipment)
	if err != nil {
		return err
	}
	input := api.PrepareInput{
		Change: t.change(), Override: r.Override, Release: r.ID, Irreversible: r.Irreversible,
		Remove: sent.Remove, Signatures: sent.Signatures, Authors: map[string][]string{},
	}
	for _, file := range sent.Files {
		input.Authors[file.SHA256] = slices.DeleteFunc([]string{r.Actor, r.Meta[api.AuthorNote]}, func(name string) bool { return name == "" })
	}
	base := api.Prepared{Base: t.here.content, BaseRelease: t.here.Active}
	isWhole := slices.ContainsFunc(sent.Files, func(file sentFile) bool { return file.Role == api.RoleTree })
	if wanted.Content != "" && wanted.Content != t.here.content && (r.Allows(api.AllowStaleBase) || t.ownWork(t.state, t.here) == nil) {
		base = api.Prepared{Base: wanted.Content}
	}
	if base.BaseRelease == "" && base.Base != "" && !isWhole {
		behind := t.move
		behind.caller = t.member.caller(nil) // the token's limits are on its change alone
		if base.BaseRelease, err = behind.obtain(ctx, wanted); err != nil {
			return err
		}
	}
	if !isWhole && (base.BaseRelease != t.here.Active || len(sent.Files)+len(sent.Remove) == 0) {
		input.From = base.BaseRelease
	}
	if err := t.prepare(ctx, t.caller, input, sent.Files); err != nil {
		return err
	}
	info, _, err := t.releases.Known(t.app, r.ID)
	t.now.prepared = base
	t.now.prepared.Content = info.Content
	return err
}

// checkUntouched refuses to go over what somebody has done on the host, unless the change was made on top of that, or is meant to.
func (t *turn) checkUntouched() error {
	r := t.state.Rollout
	done, err := t.lastChange(t.here)
	prepared, known, findErr := t.releases.Known(t.app, r.ID)
	switch {
	case err != nil || findErr != nil:
		return cmp.Or(err, findErr)
	case known && isByHand(done) && done.Started.After(prepared.Created):
		return fault.New(codes.UndoneLocally, "%s has made %s active on the host itself since %s began", done.Actor, done.Active, r.ID).
			WithHint("`oodrel history` there shows why")
	case known || r.Allows(api.AllowStaleBase):
		return nil
	}
	return t.ownWork(t.state, t.here)
}

// isBrought reports whether this rollout has made the active release so. It also returns the one before.
func (t *turn) isBrought() (brought bool, before string, err error) {
	done, err := t.lastChange(t.here)
	return done.Actor == actor && done.Meta["rollout"] == t.now.rollout && done.Action == release.ActionActivate, done.From, err
}

// watchOver holds a host that has had its turn to its health, for as long as the rollout goes on.
func (t *turn) watchOver() (api.Step, error) {
	if brought, _, err := t.isBrought(); err != nil || !brought {
		return api.StepUnchanged, err
	}
	if config.Strategy(t.here.Strategy).LeavesJVM() || t.here.Healthy || t.here.isStopped() {
		return api.StepActivated, nil
	}
	// One probe that fails must not undo a fleet's release.
	pause(context.Background(), t.settings.Heartbeat)
	if here, err := t.look(); err != nil || here.Healthy || here.InProgress != nil {
		return api.StepActivated, err
	}
	return "", fault.New(codes.Unhealthy, "it has turned unhealthy after its turn: %s", t.here.Problem).WithHint("`oodrel logs` may tell why")
}

func (t *turn) goBack(ctx context.Context) (api.Step, error) {
	target, err := t.wayBack()
	isThere := target.Content == "" || target.Content == t.here.content
	switch {
	case err != nil:
		return "", err
	// The host's own work need not be waited for where the fleet has brought nothing.
	case t.here.InProgress != nil && (!isThere || t.here.InProgress.Actor == actor):
		return "", behindLocal(t.here.InProgress)
	case target.Content == "" && target.First:
		return api.StepLeft, nil
	case isThere:
		return api.StepTakenBack, nil
	case t.here.isStopped():
		return api.StepStopped, nil
	}
	target.Bake = new(api.Duration(0))
	t.from = &api.Shipment{ID: t.from.ID, Actor: t.from.Actor}
	if t.state.Rollout.Allows(api.AllowIrreversible) {
		t.from.Allow = []string{api.AllowIrreversible}
	}
	step, err := t.reach(ctx, target, t.state.Rollout.Jar)
	switch {
	case step == api.StepAwaiting || fault.Is(err, codes.Frozen): // it has never served that release, and must not hold up the others
		return api.StepLeft, nil
	case step == api.StepActivated:
		return api.StepTakenBack, err
	}
	return step, err
}

// wayBack is the fleet's earlier release. After a rollout that has failed, a host that had work of its own gets that back.
func (t *turn) wayBack() (fleetRelease, error) {
	if t.state.Rollout.Undoes != "" {
		return t.state.Next.wanted(t.labels), nil
	}
	brought, before, err := t.isBrought()
	if err != nil || !brought {
		return fleetRelease{}, err
	}
	earlier, _, err := t.releases.Known(t.app, before)
	wanted := t.state.Releases.wanted(t.labels)
	if wanted.Content == "" || (before != "" && earlier.Actor != actor && !t.state.Releases.has(earlier.Content)) {
		return fleetRelease{ID: before, Content: earlier.Content, First: before == ""}, err
	}
	return wanted, err
}
