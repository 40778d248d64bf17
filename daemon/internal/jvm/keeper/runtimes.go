package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"oodrel/daemon/internal/jvm/steer"
	"oodrel/internal/proc"
	"oodrel/loader/runtime"
)

const (
	// lateHandshake is how long after a flip a connection may still reach the JVM that its first packet was steered to.
	lateHandshake = 300 * time.Millisecond
	// gatherTime outlasts the runtime's patience with idle connections.
	gatherTime = 4 * time.Second
	// bindWithin bounds the close watch on a JVM that has yet to ask for a port.
	bindWithin = time.Minute
)

// peer is the keeper's side of one JVM's runtime. It is all read again by a keeper that takes over.
type peer struct {
	*runtime.Channel
	facts         runtime.Facts
	met           time.Time
	traffic, work order
	// answered holds the way given for each port that the runtime still asks for, or has just been given.
	answered   map[int]runtime.Way
	answeredAt time.Time
}

// order is the last one sent. The runtime reports its number once it has obeyed it.
type order struct {
	word   string
	number int64
}

// peerOf never returns nil: a JVM without a runtime has no facts.
func (s *supervisor) peerOf(jvm proc.ID) *peer {
	if s.peers[jvm] == nil {
		s.peers[jvm] = &peer{Channel: runtime.Of(jvm), met: time.Now(), answered: map[int]runtime.Way{}}
	}
	return s.peers[jvm]
}

// readPeers keeps what a second JVM has said beyond its end, since its successor goes on from there.
func (s *supervisor) readPeers() {
	for id, gone := range s.peers {
		if id != s.record.JVM && (s.record.Beside == nil || id != s.record.Beside.JVM) {
			gone.Close()
			delete(s.peers, id)
		}
	}
	for _, jvm := range s.jvms() {
		if jvm.Spec.Moves != (Moves{}) {
			s.peerOf(jvm.JVM).facts = s.peerOf(jvm.JVM).Read()
		}
	}
}

func (p *peer) send(last *order, subject, word string, more ...any) error {
	if p.facts.Commands == 0 || last.word == word {
		return nil
	}
	next := order{word, time.Now().UnixNano()}
	err := p.Send(append([]any{subject, next.number, word}, more...)...)
	if err == nil {
		*last = next
	}
	return err
}

// giveOrders tells each runtime what the record asks of it.
func (s *supervisor) giveOrders() (err error) {
	main, other := s.peerOf(s.record.JVM), s.second()
	if other != nil && other.Phase == Running {
		second := s.peerOf(other.JVM)
		err = errors.Join(second.send(&second.work, "work", "hold", 0), second.sendTraffic(other.traffic()))
	}
	if s.record.Phase != Running {
		return err
	}
	// Connections from before a canary would never pass the front.
	traffic := "serve"
	if !passed(s.sharedAt.Add(gatherTime)) && other != nil && other.Share.Percent > 0 {
		traffic = "drain"
	}
	err = errors.Join(err, main.sendTraffic(traffic))
	if s.secondMayWork() {
		return err
	}
	var since int64
	if s.record.Beside != nil {
		since = s.peerOf(s.record.Beside.JVM).facts.HeldAt
	}
	return errors.Join(err, main.send(&main.work, "work", "run", since))
}

func (p *peer) sendTraffic(word string) error {
	if !p.facts.Has(runtime.Shared) {
		return nil
	}
	return p.send(&p.traffic, "traffic", word)
}

func (b *Beside) traffic() string {
	switch {
	case b.Share.Percent > 0 || b.LeftAt.IsZero():
		return "serve"
	case passed(b.CutAt):
		return "cut"
	}
	return "drain"
}

// secondMayWork reports a JVM that has had the work, and has not been seen to let go of it.
func (s *supervisor) secondMayWork() bool {
	other := s.second()
	if other == nil || !other.Served {
		return false
	}
	second := s.peerOf(other.JVM)
	return second.work.word != "hold" || second.facts.WorkOrder != second.work.number || second.facts.Work != runtime.Held
}

// mainAwaitsWork reports a main JVM whose work is still held.
func (s *supervisor) mainAwaitsWork() bool {
	return s.record.Phase == Running && s.peerOf(s.record.JVM).facts.Work == runtime.Held
}

// hasClients reports a second JVM that clients may still be connected to directly.
func (s *supervisor) hasClients(other *Beside) bool {
	second := s.peerOf(other.JVM)
	if !second.facts.Has(runtime.Shared) || other.LeftAt.IsZero() {
		return false
	}
	for held, socket := range s.sockets {
		if held.owner == other.JVM && socket.Queued() {
			return true
		}
	}
	return !passed(other.LeftAt.Add(lateHandshake)) || second.facts.TrafficOrder != second.traffic.number || second.facts.Connections > 0
}

// isStarting reports a JVM that may ask for a port at any moment, and then waits.
func (s *supervisor) isStarting(jvm *Kept) bool {
	p := s.peerOf(jvm.JVM)
	asks := p.facts.State == runtime.Starting || (len(p.facts.Binds) == 0 && time.Since(p.met) < bindWithin) || time.Since(p.answeredAt) < time.Second
	return asks && jvm.Spec.Moves.Ports && jvm.Phase == Running
}

// answerBinds tells each JVM that waits how it gets its port.
func (s *supervisor) answerBinds() (err error) {
	for _, jvm := range s.jvms() {
		p := s.peerOf(jvm.JVM)
		for _, bind := range p.facts.Binds {
			switch {
			case bind.Way != "":
				delete(p.answered, bind.Port)
			case p.answered[bind.Port] == "" && !s.isJoining(bind.Port):
				err = errors.Join(err, s.answerBind(jvm, bind))
			}
		}
	}
	return err
}

func (s *supervisor) answerBind(jvm *Kept, bind runtime.Bind) error {
	way, own := s.wayFor(jvm, bind), fmt.Sprint("127.78.0.", jvm.Mark)
	if way == runtime.Relayed {
		jvm.Spec.forward(Forward{Listen: hostPort(bind.Address, bind.Port), To: hostPort(own, bind.Port)})
		s.complain(s.save()) // a full disk must not keep a JVM from starting
	}
	p := s.peerOf(jvm.JVM)
	if err := p.Send("bind", bind.Port, way, own); err != nil {
		return err
	}
	p.answered[bind.Port], p.answeredAt = way, time.Now()
	return nil
}

// wayFor prefers to share. A second JVM must do as the first did: on a narrower address it would take every client at once.
func (s *supervisor) wayFor(jvm *Kept, bind runtime.Bind) runtime.Way {
	way := runtime.Plain
	switch {
	case s.isTaken(bind): // the bind fails as it would without oodrel
	case bind.Drains && steer.CanCopy(jvm.JVM) == nil:
		way = runtime.Shared
	case bind.Speaks == "":
		way = runtime.Relayed
	}
	first := s.peerOf(s.record.JVM).facts.Bind(bind.Port)
	if jvm.JVM != s.record.JVM && (cmp.Or(first.Way, way) != way || (first.Way != "" && first.Address != bind.Address)) {
		return runtime.Refused
	}
	return way
}

// isTaken reports a port that something else than this keeper and its JVMs listens on. The kernel would let any process of the user share it.
func (s *supervisor) isTaken(bind runtime.Bind) bool {
	ours := []proc.ID{s.self}
	for _, jvm := range s.jvms() {
		ours = append(ours, jvm.JVM)
	}
	listeners, err := proc.Listeners()
	address := net.ParseIP(cmp.Or(bind.Address, "::"))
	return err != nil || slices.ContainsFunc(listeners, func(other proc.Listener) bool {
		overlaps := address.IsUnspecified() || other.IP.IsUnspecified() || other.IP.Equal(address)
		return other.Port == bind.Port && overlaps && other.HeldBeyond(ours...)
	})
}
