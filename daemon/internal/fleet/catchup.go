package fleet

import (
	"cmp"
	"context"
	"time"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/wake"
	"oodrel/release"
)

// catchUp goes to the fleet's release in one step. It says why it has not.
func (m *member) catchUp(ctx context.Context, s state) error {
	here, err := m.look()
	if err != nil || here.InProgress != nil {
		return err
	}
	if err := m.migrate(ctx, s, here); err != nil {
		return err
	}
	wanted, last := s.Releases.wanted(m.labels), s.last(m.labels, func(past ended) bool { return past.decided() || past.Reached > 0 || past.Undoes != "" })
	if wanted.Content == "" || wanted.Content == here.content {
		m.setProgress(progress{})
		return nil
	}
	listed, err := m.listingOf(ctx, wanted.Content)
	if err != nil {
		return err
	}
	m.setDiffering(release.Diff(here.files, listed.Files))
	if last.Phase == api.GivenUp && here.content != "" {
		return fault.New(codes.Aborted, "the abandoned %s was left as it stood", cmp.Or(last.Undoes, last.ID)).
			WithHint("`oodrel fleet deploy --allow %s` brings every host to %s", api.AllowStaleBase, wanted.ID)
	}
	if err := cmp.Or(m.ownWork(s, here), m.stopped(here)); err != nil {
		return err
	}
	from := &api.Shipment{ID: wanted.ID}
	if last.Crosses {
		from.Allow = []string{api.AllowIrreversible}
	}
	o := move{member: m, here: here, caller: m.caller(nil), from: from, key: keyOf(cmp.Or(last.ID, wanted.ID), last.Attempt), mayGo: func() (bool, error) {
		fresh, err := m.refresh(ctx)
		return err == nil && fresh.revision == s.revision, err
	}}
	step, err := o.reach(ctx, wanted, "")
	wake.Up(m.toReport)
	if err == nil && step == api.StepAwaiting {
		return fault.New(codes.AwaitingApproval, "it awaits approval").WithHint("`oodrel approvals` on the host shows the request")
	}
	return err
}

// stopped returns an error that says who has stopped the application, if anybody has.
func (m *member) stopped(here host) error {
	if !here.isStopped() {
		return nil
	}
	return fault.New(codes.StoppedOnPurpose, "%s", m.stoppedBy()).WithHint("after `oodrel start` on the host, it catches up")
}

func (m *member) stoppedBy() string {
	done, _ := m.lastOperation(func(done release.Operation) bool { return done.Action == release.ActionStop }) // then it is not known
	if done.ID == "" {
		return "the application is stopped"
	}
	return "the application was stopped by " + done.Actor + " at " + done.Started.UTC().Format(time.RFC3339)
}

// refresh keeps a host from acting on what it had heard before it was cut off or stalled.
func (m *member) refresh(ctx context.Context) (state, error) {
	fresh, err := m.link.loadSurely(ctx, m.app)
	m.observe(fresh)
	if err == nil && m.latest().revision != fresh.revision {
		err = errStale
	}
	return fresh, err
}
