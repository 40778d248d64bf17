package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"oodrel/daemon/internal/jvm/applog"
	"oodrel/internal/proc"
)

// busyTick is how often the keeper looks while a JVM drains or stops, since somebody waits for that.
const busyTick = 5 * time.Millisecond

var errNoSuchJVM = errors.New("that JVM has ended, or is being stopped")

// second returns the JVM beside the main one, unless it has ended.
func (s *supervisor) second() *Beside {
	if s.record == nil || s.record.Beside == nil || s.record.Beside.Phase == Exited {
		return nil
	}
	return s.record.Beside
}

func (s *supervisor) named(launch string) *Beside {
	if other := s.second(); other != nil && other.Spec.Launch == launch && other.Phase == Running && other.JVM.Alive() {
		return other
	}
	return nil
}

func (s *supervisor) startBeside(spec Spec) (err error) {
	switch other := s.second(); {
	case s.record.Beside != nil && s.record.Beside.Spec.Launch == spec.Launch:
		return nil
	case other != nil && other.JVM.Alive():
		return fmt.Errorf("release %s runs beside it already", other.Spec.Release)
	}
	s.readPeers()
	s.record.Beside = &Beside{Kept: Kept{Spec: spec, Phase: Running, Mark: s.record.Mark.Other()}, GiveUpAt: spec.giveUpAt()}
	if err := s.checkMainHasPorts(); err != nil {
		s.record.Beside = nil
		return fmt.Errorf("%s: %w", CannotShare, err)
	}
	s.besideEnded, err = launch(filepath.Dir(s.path), spec, func(id proc.ID) error {
		s.record.Beside.JVM = id
		return s.save()
	})
	if err != nil {
		s.record.Beside = nil
	}
	return err
}

// CannotShare begins the error of a keeper that could not keep the clients from a second JVM.
const CannotShare = "the ports cannot be shared"

func (s *supervisor) checkMainHasPorts() error {
	if s.record.Spec.Moves.Ports && (!s.record.JVM.Alive() || s.peerOf(s.record.JVM).facts.Bind(s.record.Spec.Configured.Serve).Way == "") {
		return errors.New("no JVM listens on them")
	}
	return s.checkSteering(&s.record.Kept)
}

func (s Spec) giveUpAt() time.Time {
	if s.Patience == 0 {
		return time.Time{}
	}
	return time.Now().Add(s.Patience)
}

// share also ends a standby's countdown, whatever the share.
func (s *supervisor) share(ask request) error {
	other := s.named(ask.Launch)
	if other == nil {
		return errNoSuchJVM
	}
	other.Share, other.ShareUntil, other.StopAt = ask.Share, time.Now().Add(ask.Hold), time.Time{}
	other.GiveUpAt = other.Spec.giveUpAt()
	return errors.Join(s.save(), s.reconcile())
}

// promote has the two JVMs change places. The record is written first, so that a new keeper routes alike.
func (s *supervisor) promote(ask request) error {
	if s.record.Spec.Launch == ask.Launch {
		if other := s.second(); other != nil && len(ask.Users) > 0 {
			other.Users, other.CutAt = ask.Users, time.Now().Add(cmp.Or(ask.Hold, other.Spec.DrainTimeout))
		}
		return s.reconcile()
	}
	other := s.named(ask.Launch)
	if other == nil {
		return errNoSuchJVM
	}
	if err := s.checkSteering(&other.Kept); err != nil {
		return err
	}
	before := *s.record
	leaving := &Beside{
		Kept: before.Kept, Served: true, Users: ask.Users, GiveUpAt: other.Spec.giveUpAt(),
		LeftAt: time.Now(), CutAt: time.Now().Add(cmp.Or(ask.Hold, other.Spec.DrainTimeout)),
	}
	leaving.Supervised = false
	if leaving.Phase != Running {
		leaving.Phase = Exited
	}
	s.record.Kept, s.record.Beside = other.Kept, leaving
	s.record.Supervised = true
	if err := s.save(); err != nil {
		*s.record = before
		return err
	}
	s.ended, s.besideEnded, s.retry, s.backoff, s.startedAt = s.besideEnded, s.ended, nil, 0, time.Now()
	return s.reconcile()
}

// retire takes the second JVM out of the traffic, and has it stopped once it is drained and its hold is over.
func (s *supervisor) retire(hold time.Duration) {
	other := s.second()
	if other == nil || other.Phase != Running {
		return
	}
	other.endShare()
	other.StopAt = time.Now().Add(hold)
	s.complain(s.save()) // a full disk must not keep a JVM running
}

func (b *Beside) endShare() {
	if b.Share.Percent > 0 {
		b.Share, b.LeftAt, b.CutAt = Share{}, time.Now(), time.Now().Add(b.Spec.DrainTimeout)
	}
}

func passed(moment time.Time) bool { return !moment.IsZero() && !time.Now().Before(moment) }

// tendSecond moves the second JVM along its way out.
func (s *supervisor) tendSecond() {
	other := s.second()
	switch {
	case other == nil:
		return
	case s.besideEnded == nil && !other.JVM.Alive():
		s.secondDied("exit status unknown")
		return
	case other.Share.Percent > 0 && passed(other.ShareUntil): // whoever watched it has gone
		other.endShare()
		s.complain(s.save())
	case other.StopAt.IsZero() && passed(other.GiveUpAt):
		applog.Note(other.Spec.Log, fmt.Sprintf("whoever had pid %d run beside the other has gone", other.JVM.PID))
		s.retire(0)
	}
	overdue := other.Share.Percent == 0 && passed(other.CutAt)
	if overdue {
		s.fronts.cut(&other.Kept)
	}
	switch {
	case other.Phase == Running && overdue && s.mainAwaitsWork() && s.secondMayWork():
		applog.Note(other.Spec.Log, fmt.Sprintf("pid %d is still at work after the drain's deadline, so it cannot stand by", other.JVM.PID))
		s.stopSecond()
	case other.Phase == Running && passed(other.StopAt) && (overdue || s.isDrained(other)):
		s.stopSecond()
	case other.Phase == Stopping && !other.Killed && passed(other.StopAt.Add(other.Spec.StopTimeout)):
		other.Killed = true
		s.kill(&other.Kept, other.Spec.StopTimeout)
	}
}

// isDrained also waits for the work to move, so that a job can end, and a registry never lacks an entry.
func (s *supervisor) isDrained(other *Beside) bool {
	handsOverWork := s.mainAwaitsWork() && s.peerOf(other.JVM).facts.Commands != 0
	return s.fronts.busy(&other.Kept) == 0 && !slices.ContainsFunc(other.Users, proc.ID.Alive) && !s.hasClients(other) && !handsOverWork
}

func (s *supervisor) stopSecond() {
	other := s.second()
	s.complain(s.reconcile()) // what is still open is cut first
	other.Phase, other.StopAt = Stopping, time.Now()
	s.complain(s.save())
	s.terminate(&other.Kept)
}

func (s *supervisor) secondDied(how string) {
	other := s.record.Beside
	s.besideEnded, other.Phase, other.LastExit, other.Share = nil, Exited, how, Share{}
	applog.Note(other.Spec.Log, fmt.Sprintf("pid %d ended (%s)", other.JVM.PID, how))
	s.complain(s.save())
}

func (s *supervisor) terminate(jvm *Kept) {
	applog.Note(jvm.Spec.Log, fmt.Sprintf("stopping pid %d", jvm.JVM.PID))
	s.complain(syscall.Kill(jvm.JVM.PID, syscall.SIGTERM))
}

// kill takes in the JVM's children, unless its process group is somebody else's.
func (s *supervisor) kill(jvm *Kept, waited time.Duration) {
	applog.Note(jvm.Spec.Log, fmt.Sprintf("pid %d did not stop within %s; killing it", jvm.JVM.PID, waited))
	target := -jvm.JVM.PID
	if jvm.Adopted {
		target = jvm.JVM.PID
	}
	s.complain(syscall.Kill(target, syscall.SIGKILL))
}
