package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/wake"
	"oodrel/release"
)

// recentHistory is how many operations are searched for a change that was made on the host.
const recentHistory = 200

// catchUp takes back what was abandoned, and brings what the fleet wants now in one release. It says why it has not.
func (m *member) catchUp(ctx context.Context, s state) error {
	wanted := s.wanted(m.labels)
	var missed, undone []wantedJar
	for _, w := range wanted {
		if settled, err := m.settled(w); err != nil {
			return err
		} else if !settled {
			missed = append(missed, w)
		}
	}
	for i := range s.Undone {
		for _, w := range wantedOf(&s.Undone[i]) {
			if id, _, err := m.carriers.get(w); err != nil {
				return err
			} else if id != "" {
				undone = append(undone, w)
			}
		}
	}
	if missed == nil && undone == nil {
		return nil
	}
	here, err := m.look()
	if err != nil || here.InProgress != nil {
		return err
	}
	// What was abandoned goes first, so that it is never the way back from what is wanted.
	undoErr := m.takeBackUndone(ctx, s, wanted, undone)
	if missed == nil || passes(undoErr) {
		return undoErr
	}
	if here, err = m.look(); err != nil {
		return err
	}
	missed, barred := m.permitted(here, missed)
	if len(missed) > 0 {
		err = m.bring(ctx, s, here, missed)
		if err == nil {
			wake.Up(m.toWork)
			wake.Up(m.toReport)
		}
	}
	return cmp.Or(err, barred, undoErr)
}

// permitted leaves out a jar that was changed on the host since its rollout began, and one that the rollout's token may not touch here.
func (m *member) permitted(here host, missed []wantedJar) (allowed []wantedJar, barred error) {
	history, err := m.releases.History(m.caller(nil), api.HistoryInput{AppInput: api.AppInput{App: m.app}, Limit: recentHistory})
	if err != nil {
		return nil, err
	}
	for _, w := range missed {
		var objection error
		for _, file := range w.displaces(here.files) {
			objection = cmp.Or(objection, m.caller(w.from).MayTouch(file.Path))
		}
		if i := slices.IndexFunc(history.Operations, w.isOverruledBy); i >= 0 {
			objection = fault.New(codes.ChangedLocally, "%s has changed %s on the host since %s began, and the fleet leaves it so",
				history.Operations[i].Actor, w.Key(), w.from.ID).
				WithHint("to replace it, roll it out again")
		}
		if objection == nil || here.holds(w) {
			allowed = append(allowed, w)
		} else {
			barred = errors.Join(barred, objection)
		}
	}
	return allowed, barred
}

// isOverruledBy passes over a host's first release.
func (w wantedJar) isOverruledBy(done release.Operation) bool {
	return done.Actor != actor && done.From != "" && done.Active != "" && done.Active != done.From && done.Started.After(w.from.Started) &&
		slices.ContainsFunc(done.Changes, func(change release.Change) bool { return len(w.displaces(change.Files())) > 0 })
}

// missedIrreversible also sees a rollout whose jars a later one has replaced.
func (m *member) missedIrreversible(s state) (bool, error) {
	for _, shipped := range slices.Backward(s.Shipped) {
		if !selects(shipped.Select, m.labels) {
			continue
		}
		for _, w := range wantedOf(&shipped) {
			if settled, err := m.settled(w); settled || err != nil {
				return false, err
			}
		}
		if shipped.Irreversible {
			return true, nil
		}
	}
	return false, nil
}

// isCurrent keeps a host from acting on what it had heard before it was cut off.
func (m *member) isCurrent(ctx context.Context, s state) error {
	fresh, err := m.link.load(ctx, m.app)
	m.observe(fresh)
	if err == nil && (fresh.revision != s.revision || m.latest().revision != s.revision) {
		err = errStale
	}
	return err
}

func (m *member) bring(ctx context.Context, s state, here host, missed []wantedJar) error {
	if here.holdsAll(missed) {
		return m.carriers.set(missed, func(wantedJar) string { return "" })
	}
	// Other jars get another try. Another base does not, so a rollback on the host never sets off what has failed.
	var particulars string
	for _, w := range missed {
		particulars += fmt.Sprint(" ", w.from.ID, " ", w.Key(), " ", w.SHA256)
	}
	id := onBase(missed[0].from.ID, here.Active+particulars)
	o := delivery{member: m, caller: m.caller(nil), id: id, wanted: missed, key: onBase(missed[0].from.ID, particulars)}
	_, err := o.tried()
	if err != nil {
		return fault.From(err).WithHint("once the cause is mended, roll it out again")
	}
	o.irreversible, err = m.missedIrreversible(s)
	if err = cmp.Or(m.refused[id], err); err != nil {
		return err
	}
	if err := o.prepare(ctx, here); err != nil {
		if !passes(err) {
			m.refused[id] = err
		}
		return err
	}
	step, err := o.stage(ctx, here)
	if err == nil && step == api.StepPrepared {
		err = m.isCurrent(ctx, s)
		if err == nil {
			step, err = o.activate()
		}
	}
	if err == nil && step != api.StepActivated {
		err = fault.New(codes.AwaitingApproval, "%s awaits approval", id)
	}
	return err
}

// takeBackUndone acts once for each jar, so an operator who puts one back in is not overruled.
func (m *member) takeBackUndone(ctx context.Context, s state, wanted, undone []wantedJar) error {
	for len(undone) > 0 {
		first := undone[0].from
		batch := slices.DeleteFunc(slices.Clone(undone), func(w wantedJar) bool { return w.from != first })
		undone = undone[len(batch):]
		here, err := m.look()
		brought, broughtErr := m.brought(here, batch)
		brought = slices.DeleteFunc(brought, func(w wantedJar) bool { return w.isAmong(wanted) })
		err = cmp.Or(err, broughtErr, m.refused[first.ID])
		if err == nil && len(brought) > 0 {
			err = m.isCurrent(ctx, s)
			if err == nil {
				err = m.takeBack(m.caller(nil), here, brought, slices.DeleteFunc(slices.Clone(undone), func(w wantedJar) bool { return w.isAmong(wanted) }))
			}
			wake.Up(m.toReport)
			if !passes(err) {
				m.refused[first.ID] = err
			}
		}
		if err != nil && len(brought) > 0 {
			return err
		}
		if err := m.carriers.set(batch, func(wantedJar) string { return "" }); err != nil {
			return err
		}
	}
	return nil
}
