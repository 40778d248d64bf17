package keeper

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"oodrel/daemon/internal/jvm/applog"
	"oodrel/daemon/internal/jvm/steer"
	"oodrel/internal/disk"
	"oodrel/internal/proc"
)

const (
	firstBackoff = time.Second
	maxBackoff   = time.Minute
	// A JVM that ran this long starts the back-off afresh.
	stableAfter = time.Minute
	tick        = 250 * time.Millisecond
	// startTick is how long a JVM may wait for its port. To look more often would cost its start more.
	startTick = 30 * time.Millisecond
	// idleLimit ends a keeper whose caller died before asking for anything.
	idleLimit = 3 * time.Second
	killWait  = 20 * time.Second
)

// supervisor is the keeper's state. One goroutine owns it, so commands never overlap.
type supervisor struct {
	endpoint *endpoint
	path     string
	// saved is the record's file as it was last written.
	saved  os.FileInfo
	self   proc.ID
	record *Record // nil while there is no JVM to look after

	// These are nil for a JVM that an earlier keeper started.
	ended, besideEnded <-chan string
	fronts             fronts
	peers              map[proc.ID]*peer
	// sockets and programs belong to the shared ports. sharedAt is when the front joined one.
	sockets   map[seat]steer.Socket
	programs  map[int]steer.Program
	sharedAt  time.Time
	startedAt time.Time
	backoff   time.Duration
	retry     <-chan time.Time
	complaint string
}

func newSupervisor(taken *endpoint) (*supervisor, error) {
	s := &supervisor{
		endpoint: taken, startedAt: time.Now(), fronts: fronts{}, peers: map[proc.ID]*peer{}, sockets: map[seat]steer.Socket{}, programs: map[int]steer.Program{},
	}
	dir := taken.dir
	var err error
	if s.path, err = recordPath(dir); err != nil {
		return nil, err
	}
	if s.self, err = proc.Identify(os.Getpid()); err != nil {
		return nil, err
	}
	if s.record, err = ReadRecord(dir); err != nil {
		return nil, err
	}
	// Records of earlier boots hold the environment, and so perhaps secrets.
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); entry.Type().IsRegular() && path != s.path && filepath.Ext(path) != ".lock" && filepath.Ext(path) != ".log" {
			err = errors.Join(err, disk.Discard(disk.Host(), path))
		}
	}
	return s, err
}

// loop returns when there is nothing left to look after. It leaves its endpoint before the last answer,
// so that the caller can start a new keeper at once.
func (s *supervisor) loop() {
	s.resume()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for idleUntil := time.Now().Add(idleLimit); s.busy() || time.Now().Before(idleUntil); {
		select {
		case next := <-s.endpoint.calls:
			answer, err := s.obey(next.request)
			idleUntil = (time.Time{})
			if !s.busy() {
				s.endpoint.leave()
			}
			next.answer(answer, err)
		case how := <-s.ended:
			s.died(how)
			s.complain(s.reconcile())
		case how := <-s.besideEnded:
			s.secondDied(how)
			s.complain(s.reconcile())
		case <-s.pace():
			s.tendSecond()
			s.complain(s.reconcile())
		case <-s.retry:
			s.restart()
		case <-ticker.C:
			s.look()
		}
	}
}

func (s *supervisor) busy() bool { return s.record != nil && s.record.Phase != Exited }

// reconcile brings the runtimes, the ports and the fronts in line with the record. It is safe to repeat.
func (s *supervisor) reconcile() error {
	if !s.busy() {
		return nil
	}
	s.readPeers()
	// A front has its route before clients are steered to it, and its seat follows from the JVMs'.
	err := errors.Join(s.steerPorts(), s.answerBinds(), s.tendFronts(), s.steerPorts())
	s.complain(s.giveOrders()) // a JVM that takes none is stopped at the drain's deadline
	return err
}

// pace returns when to look ahead of the usual tick, since somebody waits.
func (s *supervisor) pace() <-chan time.Time {
	if !s.busy() {
		return nil
	}
	other := s.second()
	switch {
	case s.mainAwaitsWork(), other != nil && (passed(other.StopAt) || s.record.Phase == Backoff):
		return time.After(busyTick)
	case slices.ContainsFunc(s.jvms(), s.isStarting):
		return time.After(startTick)
	}
	return nil
}

// resume carries on where a killed keeper left off.
func (s *supervisor) resume() {
	if !s.busy() {
		return
	}
	s.complain(errors.Join(s.save(), s.reconcile()))
	if other := s.second(); other != nil && other.Phase == Stopping && other.JVM.Alive() {
		s.terminate(&other.Kept)
	}
	switch s.record.Phase {
	case Stopping:
		_, err := s.stop(s.record.Spec.StopTimeout)
		s.complain(err)
	case Backoff:
		s.restart()
	default:
		s.look()
	}
}

func (s *supervisor) obey(ask request) (answer reply, err error) {
	hasSpec := ask.Spec != nil && len(ask.Spec.Argv) > 0
	switch {
	case ask.Protocol != protocolVersion:
		err = fmt.Errorf("this keeper speaks protocol %d, not %d", protocolVersion, ask.Protocol)
	case (ask.Command == commandStart || ask.Command == commandAdopt) && hasSpec:
		err = s.start(ask)
	case ask.Command == commandStop:
		answer.Killed, err = s.stop(ask.Timeout)
	case ask.Command == commandRetire:
		s.retire(ask.Hold)
	case ask.Command == commandPing:
	case !s.busy():
		err = errors.New("the JVM has ended")
	case ask.Command == commandSupervise:
		s.record.Supervised = true
		err = errors.Join(s.save(), s.reconcile())
	case ask.Command == commandNext && hasSpec:
		s.record.Next = ask.Spec
		err = s.save()
	case ask.Command == commandBeside && hasSpec:
		err = s.startBeside(*ask.Spec)
		if err == nil {
			return reply{JVM: s.record.Beside.JVM}, nil
		}
	case ask.Command == commandShare:
		err = s.share(ask)
	case ask.Command == commandPromote:
		err = s.promote(ask)
	default:
		err = fmt.Errorf("this keeper cannot %q", ask.Command)
	}
	if s.record != nil {
		answer.JVM = s.record.JVM
	}
	s.complain(s.reconcile())
	if s.record != nil && s.fronts[s.record.Spec.Configured.Serve] != nil {
		answer.Traffic.Main, answer.Traffic.Canary = s.fronts[s.record.Spec.Configured.Serve].Stats()
	}
	return answer, err
}

func (s *supervisor) start(ask request) (err error) {
	if s.record != nil && s.record.Spec.Launch == ask.Spec.Launch {
		return nil
	}
	if s.busy() {
		return fmt.Errorf("release %s is already running", s.record.Spec.Release)
	}
	s.record = &Record{Protocol: protocolVersion, Kept: Kept{Spec: *ask.Spec, Supervised: ask.Supervised, Mark: 1}}
	if ask.Command == commandAdopt {
		s.record.Adopted, s.record.JVM, s.record.Phase = true, ask.JVM, Running
		err = s.save()
	} else {
		err = s.launch()
	}
	if err != nil {
		s.record = nil
	}
	return err
}

func (s *supervisor) launch() (err error) {
	s.retry, s.startedAt = nil, time.Now()
	s.ended, err = launch(filepath.Dir(s.path), s.record.Spec, func(id proc.ID) error {
		s.record.JVM, s.record.Phase = id, Running
		return s.save()
	})
	return err
}

func (s *supervisor) restart() {
	s.record.Restarts++
	if next := s.record.Next; next != nil {
		s.record.Spec, s.record.Next = *next, nil
	}
	if err := s.launch(); err != nil {
		s.died("could not be started: " + err.Error())
	}
}

func (s *supervisor) look() {
	if !s.busy() {
		return
	}
	if s.record.Phase == Running && s.ended == nil && !s.record.JVM.Alive() {
		s.died("exit status unknown")
	}
	s.tendSecond()
	err := errors.Join(s.outlastRestore(), s.reconcile())
	for _, jvm := range s.jvms() {
		err = errors.Join(err, applog.Rotate(jvm.Spec.Log, jvm.Spec.LogLimit, jvm.Spec.LogKeep))
	}
	s.complain(err)
}

// outlastRestore keeps the keeper within reach, and its record true, when a backup has taken the place of its directory.
func (s *supervisor) outlastRestore() error {
	if held, err := s.endpoint.regain(); !held {
		return err
	}
	if now, err := os.Lstat(s.path); err == nil && s.saved != nil && os.SameFile(now, s.saved) && now.ModTime().Equal(s.saved.ModTime()) {
		return nil
	}
	return s.save()
}

func (s *supervisor) jvms() []*Kept {
	if other := s.second(); other != nil {
		return []*Kept{&s.record.Kept, &other.Kept}
	}
	return []*Kept{&s.record.Kept}
}

func (s *supervisor) died(how string) {
	s.ended, s.record.LastExit, s.record.Phase = nil, how, Exited
	note := fmt.Sprintf("pid %d ended (%s)", s.record.JVM.PID, how)
	if s.record.Supervised {
		if time.Since(s.startedAt) > stableAfter {
			s.backoff = 0
		}
		s.backoff = min(max(2*s.backoff, firstBackoff), maxBackoff)
		s.record.Phase, s.retry = Backoff, time.After(s.backoff)
		note += "; starting it again in " + s.backoff.String()
	}
	applog.Note(s.record.Spec.Log, note)
	s.complain(s.save())
}

func (s *supervisor) stop(timeout time.Duration) (killed bool, err error) {
	if s.record == nil {
		return false, nil
	}
	s.record.Phase, s.retry, s.ended, s.besideEnded = Stopping, nil, nil, nil
	s.complain(s.save()) // a full disk must not keep a JVM running
	// The second goes first, or the clients would be left to it.
	if other := s.second(); other != nil {
		killed, err = s.end(&other.Kept, timeout)
	}
	s.fronts.stopAccepting()
	s.releaseSockets()
	mainKilled, mainErr := s.end(&s.record.Kept, timeout)
	killed, err = killed || mainKilled, errors.Join(err, mainErr)
	if err != nil {
		return killed, err
	}
	s.fronts.close(&s.record.Kept)
	s.record = nil
	return killed, disk.Discard(disk.Host(), s.path)
}

func (s *supervisor) end(jvm *Kept, timeout time.Duration) (killed bool, err error) {
	if !jvm.JVM.Alive() {
		return false, nil
	}
	s.terminate(jvm)
	if jvm.JVM.AwaitEnd(timeout) {
		return false, nil
	}
	s.kill(jvm, timeout)
	if !jvm.JVM.AwaitEnd(killWait) {
		return true, fmt.Errorf("pid %d is still there after SIGKILL", jvm.JVM.PID)
	}
	return true, nil
}

func (s *supervisor) save() error {
	s.record.Keeper = s.self
	err := writeRecord(s.path, s.record)
	if err == nil {
		s.saved, err = os.Lstat(s.path)
	}
	return err
}

// complain logs a fault that must not end the keeper, once for as long as it repeats.
func (s *supervisor) complain(err error) {
	if err != nil && err.Error() != s.complaint {
		s.complaint = err.Error()
		report(err)
	}
}

func report(err error) { fmt.Fprintln(os.Stderr, time.Now().UTC().Format(time.RFC3339), err) }
