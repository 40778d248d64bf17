package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/wake"
)

// retryTime is how soon a host that was busy or cut off looks again.
const retryTime = 500 * time.Millisecond

// takePart brings the host as far as the rollout allows. It goes by what the host has, so it can be repeated at any time.
func (m *member) takePart(ctx context.Context, r *api.Rollout) {
	m.mu.Lock()
	now := m.progress
	m.mu.Unlock()
	if now.rollout != r.ID || now.attempt != r.Attempt {
		now = progress{rollout: r.ID, attempt: r.Attempt}
	}
	here, err := m.look()
	if now.step == api.StepFailed {
		return
	}
	step := now.step
	switch {
	case err != nil:
	case r.Phase == api.TakingBack:
		step, err = m.goBack(ctx, r, here)
	case here.InProgress != nil:
		err = errStale
	default:
		step, err = m.goForward(ctx, r, here, now)
	}
	now.step = step
	if passes(err) {
		time.AfterFunc(retryTime, func() { wake.Up(m.toWork) })
		return
	} else if err != nil {
		now.step, now.err = api.StepFailed, shortened(fault.From(err))
	}
	m.setProgress(now)
}

// passes marks a fault that says nothing about the jar, after which the host tries again.
func passes(err error) bool {
	return err != nil && (fault.From(err).Exit == fault.Busy || fault.From(err).Exit == fault.Pending || fault.Is(err, api.AllowStaleBase))
}

// shortened keeps an error from filling the record that every host reads.
func shortened(failure *fault.Error) *fault.Error {
	failure.Message, failure.Findings = fmt.Sprintf("%.3000s", failure.Message), failure.Findings[:min(len(failure.Findings), 10)]
	return failure
}

// isMyTurn asks NATS again, since a host that was cut off or stalled may hold a word that has been taken back.
func (m *member) isMyTurn(ctx context.Context, r *api.Rollout) (bool, error) {
	turn := func(now *api.Rollout) bool {
		return now.Open() && now.ID == r.ID && now.Attempt == r.Attempt && !now.Halted && slices.Contains(now.Batch, m.settings.Name)
	}
	if !turn(r) {
		return false, nil
	}
	fresh, err := m.link.load(ctx, m.app)
	m.observe(fresh)
	return err == nil && turn(fresh.Rollout) && turn(m.latest().Rollout), err
}

func (m *member) goForward(ctx context.Context, r *api.Rollout, here host, now progress) (api.Step, error) {
	delivery := delivery{member: m, caller: m.caller(&r.Shipment), id: r.ID, wanted: wantedOf(&r.Shipment), key: fmt.Sprint(r.ID, " attempt ", r.Attempt)}
	prepared, known, knownErr := delivery.known()
	tried, err := delivery.tried()
	switch {
	case err != nil:
		return "", cmp.Or(knownErr, err)
	case here.holdsAll(delivery.wanted):
		return m.watchOver(here, delivery)
	case knownErr != nil:
		return "", knownErr
	case tried || now.step == api.StepActivated || now.step == api.StepUnchanged:
		return "", fault.New(codes.UndoneLocally, "%s was rolled back or replaced on the host itself", r.ID).WithHint("`oodrel history` shows by whom")
	case known && prepared.Base != here.Active: // what was deployed on the host meanwhile stays
		if _, err := m.permitted(here, delivery.wanted); err != nil {
			return "", err
		}
		delivery.id = onBase(r.ID, here.Active)
	}
	if step, err := delivery.stage(ctx, here); err != nil || step != api.StepPrepared {
		return step, err
	}
	if mine, err := m.isMyTurn(ctx, r); !mine {
		return api.StepPrepared, err
	}
	now.step = api.StepActivating
	m.setProgress(now)
	return delivery.activate()
}

// watchOver holds a host that has had its turn to its health, for as long as the rollout goes on.
func (m *member) watchOver(here host, o delivery) (api.Step, error) {
	if brought, err := m.brought(here, o.wanted); err != nil || len(brought) == 0 {
		return api.StepUnchanged, cmp.Or(err, m.carriers.set(o.wanted, func(wantedJar) string { return "" }))
	}
	if config.Strategy(here.Strategy).LeavesJVM() || here.Healthy {
		return api.StepActivated, nil
	}
	// One probe that fails must not undo a fleet's release.
	pause(context.Background(), m.settings.Heartbeat)
	if here, err := m.look(); err != nil || here.Healthy || here.InProgress != nil {
		return api.StepActivated, err
	}
	return "", fault.New(codes.Unhealthy, "it has turned unhealthy after its turn: %s", here.Problem).WithHint("`oodrel logs` may tell why")
}

func (m *member) goBack(ctx context.Context, r *api.Rollout, here host) (api.Step, error) {
	source := r.Shipment
	source.ID = cmp.Or(r.Undoes, r.ID)
	brought, err := m.brought(here, wantedOf(&source))
	// The host's own work need not be waited for where the fleet has brought nothing.
	if here.InProgress != nil && (len(brought) > 0 || here.InProgress.Actor == actor) {
		return "", errStale
	}
	if err != nil || len(brought) == 0 {
		return api.StepTakenBack, err
	}
	if mine, err := m.isMyTurn(ctx, r); !mine {
		return api.StepActivated, err
	}
	return api.StepTakenBack, m.takeBack(m.caller(&r.Shipment), here, brought, nil)
}
