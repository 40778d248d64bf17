package keeper

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"oodrel/daemon/internal/jvm/applog"
	"oodrel/daemon/internal/jvm/steer"
	"oodrel/internal/proc"
	"oodrel/loader/runtime"
)

// seat is one process's socket on a shared port.
type seat struct {
	port  int
	owner proc.ID
}

// steerPorts brings the shared ports in line with the record. The keeper holds a copy of each socket while there are two
// JVMs, or the one that dies would leave its index, and so its clients, to the other. A JVM alone keeps its socket to itself.
func (s *supervisor) steerPorts() (err error) {
	changed := false
	for _, jvm := range s.jvms() {
		for _, bind := range s.peerOf(jvm.JVM).facts.Binds {
			if bind.Way == runtime.Shared && jvm.Phase == Running && !s.isSeated(seat{bind.Port, jvm.JVM}) {
				joinErr := s.join(jvm, bind.Port)
				changed = changed || joinErr == nil
				err = errors.Join(err, ignoreUnbound(joinErr))
			}
		}
	}
	for port, owners := range s.record.Shared {
		err = errors.Join(err, s.steerPort(port))
		changed = changed || len(s.record.Shared[port]) != len(owners)
	}
	if changed {
		s.complain(s.save()) // a full disk must not stop the steering
	}
	return err
}

func ignoreUnbound(err error) error {
	if errors.Is(err, steer.ErrNotListening) {
		return nil
	}
	return err
}

func (s *supervisor) isSeated(one seat) bool {
	return slices.Contains(s.record.Shared[one.port], one.owner)
}

// isJoining reports a JVM that is about to listen on the port. Another must wait, or their order would not be known.
func (s *supervisor) isJoining(port int) bool {
	for id, p := range s.peers {
		shares := p.answered[port] == runtime.Shared || p.facts.Bind(port).Way == runtime.Shared
		if shares && !s.isSeated(seat{port, id}) && time.Since(p.answeredAt) < time.Second {
			return true
		}
	}
	return false
}

func (s *supervisor) join(jvm *Kept, port int) error {
	socket, err := steer.Copy(jvm.JVM, port)
	if err != nil {
		return err
	}
	if first, held := s.anySocket(port); held && first.Address() != socket.Address() && jvm.JVM != s.record.JVM {
		applog.Note(jvm.Spec.Log, fmt.Sprintf("port %d cannot be shared: the JVM that runs has %s, and this one %s", port, first.Address(), socket.Address()))
		socket.Close()
		return errors.Join(steer.ErrNotListening, syscall.Kill(jvm.JVM.PID, syscall.SIGKILL))
	}
	s.sockets[seat{port, jvm.JVM}] = socket
	s.seat(port, jvm.JVM)
	return nil
}

func (s *supervisor) seat(port int, owner proc.ID) {
	if s.record.Shared == nil {
		s.record.Shared = map[int][]proc.ID{}
	}
	s.record.Shared[port] = append(s.record.Shared[port], owner)
	delete(s.programs, port)
}

// unseat does as the kernel does when a socket closes.
func (s *supervisor) unseat(one seat) {
	if socket, held := s.sockets[one]; held {
		socket.Close()
		delete(s.sockets, one)
	}
	owners := slices.Clone(s.record.Shared[one.port])
	last := len(owners) - 1
	owners[slices.Index(owners, one.owner)] = owners[last]
	s.record.Shared[one.port] = owners[:last]
	if last == 0 {
		delete(s.record.Shared, one.port)
	}
}

func (s *supervisor) anySocket(port int) (steer.Socket, bool) {
	for _, owner := range s.record.Shared[port] {
		if socket, held := s.sockets[seat{port, owner}]; held {
			return socket, true
		}
	}
	return -1, false
}

func (s *supervisor) steerPort(port int) error {
	// The program goes first, so that no client is steered to a socket that is about to close.
	err := s.attach(port)
	for _, owner := range s.record.Shared[port] {
		if owner != s.self && !owner.Alive() && !s.standsIn(seat{port, owner}) {
			s.unseat(seat{port, owner})
		}
	}
	err = errors.Join(err, s.attach(port))
	for _, owner := range s.record.Shared[port] {
		one := seat{port, owner}
		socket, held := s.sockets[one]
		switch {
		case held && !owner.Alive():
			socket.TurnAway()
		case held && len(s.record.Shared[port]) == 1 && s.record.Beside.isOver():
			socket.Close()
			delete(s.sockets, one)
		}
	}
	return err
}

func (b *Beside) isOver() bool { return b == nil || b.Phase == Exited }

// standsIn reports the socket of a main JVM that has died, which keeps the clients from the second until another has its place.
func (s *supervisor) standsIn(one seat) bool {
	_, held := s.sockets[one]
	other := s.second()
	replaced := one.owner != s.record.JVM && s.isSeated(seat{one.port, s.record.JVM})
	return held && other != nil && one.owner != other.JVM && !replaced
}

func (s *supervisor) attach(port int) error {
	if attached, known := s.programs[port]; known && attached == s.programOf(port) && s.record.Beside.isOver() {
		return nil
	}
	if err := s.holdSockets(port); err != nil {
		return fmt.Errorf("port %d cannot be steered: %w", port, err)
	}
	program := s.programOf(port)
	socket, held := s.anySocket(port)
	if attached, known := s.programs[port]; !held || (known && attached == program) {
		return nil
	}
	if err := socket.Attach(program); err != nil {
		return err
	}
	s.programs[port] = program
	return nil
}

// holdSockets finds out about those that have closed while nobody held them, such as an earlier keeper's.
func (s *supervisor) holdSockets(port int) error {
	for _, owner := range s.record.Shared[port] {
		one := seat{port, owner}
		if _, held := s.sockets[one]; held || owner == s.self {
			continue
		}
		socket, err := steer.Copy(owner, port)
		switch {
		case err == nil:
			s.sockets[one] = socket
		case errors.Is(err, steer.ErrNotListening):
			s.unseat(one)
		default:
			return err
		}
	}
	return nil
}

func (s *supervisor) programOf(port int) (program steer.Program) {
	owners, other := s.record.Shared[port], s.second()
	program.Clients = slices.Index(owners, s.record.JVM)
	if program.Clients < 0 {
		program.Clients = max(0, slices.IndexFunc(owners, func(owner proc.ID) bool { return s.standsIn(seat{port, owner}) }))
	}
	program.Marked = [2]int{program.Clients, program.Clients}
	if other == nil {
		return program
	}
	if i := slices.Index(owners, other.JVM); i >= 0 {
		program.Marked[other.Mark-1] = i
	}
	if i := slices.Index(owners, s.self); i >= 0 && other.Share.Percent > 0 {
		program.Clients = i
	}
	return program
}

// checkSteering fails unless the JVM has a seat on each port that it shares.
func (s *supervisor) checkSteering(jvm *Kept) error {
	if err := s.steerPorts(); err != nil {
		return err
	}
	for _, bind := range s.peerOf(jvm.JVM).facts.Binds {
		if bind.Way == runtime.Shared && !s.isSeated(seat{bind.Port, jvm.JVM}) {
			return fmt.Errorf("pid %d does not listen on port %d", jvm.JVM.PID, bind.Port)
		}
	}
	return nil
}

func (s *supervisor) releaseSockets() {
	for one, socket := range s.sockets {
		socket.Close()
		delete(s.sockets, one)
	}
}
