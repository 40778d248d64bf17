package keeper

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"oodrel/daemon/internal/jvm/front"
	"oodrel/daemon/internal/jvm/steer"
	"oodrel/loader/runtime"
)

// lastBytes is how long a closing front waits for answers that the JVM has already sent.
const lastBytes = 2 * time.Second

// publicPort is a front. Where JVMs share the port, it is there only for a canary.
type publicPort struct {
	*front.Front
	// listener is nil once the front only serves the clients that it has.
	listener net.Listener
	// usedAt is when a canary last needed it.
	usedAt time.Time
	// backends leads from the names in a route to a backend each.
	backends sync.Map
}

// backend is how the front reaches one JVM.
type backend struct {
	address string
	mark    steer.Mark
	// runtime is nil for a JVM that has none.
	runtime *runtime.Channel
}

func hostPort(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }

// Port is the public one.
func (f Forward) Port() int {
	_, port, _ := net.SplitHostPort(f.Listen) // the keeper has made it
	number, _ := strconv.Atoi(port)
	return number
}

func (s *Spec) forward(added Forward) {
	s.Forwards = slices.DeleteFunc(slices.Clone(s.Forwards), func(f Forward) bool { return f.Port() == added.Port() })
	s.Forwards = append(s.Forwards, added)
}

// tendFronts brings the fronts in line with the record.
func (s *supervisor) tendFronts() error {
	err := errors.Join(s.openRelays(), s.openCanary())
	other := s.second()
	for port, opened := range s.fronts {
		route := front.Route{Main: s.backendOf(&s.record.Kept, port), ForwardedFor: s.record.Spec.Runtime == ""}
		if port == s.record.Spec.Configured.Serve && other != nil && other.Share.Percent > 0 {
			route.Canary, route.Percent, route.Sticky = s.backendOf(&other.Kept, port), other.Share.Percent, other.Share.Sticky
			opened.usedAt = time.Now()
		}
		opened.SetRoute(route)
		if !slices.ContainsFunc(s.record.Spec.Forwards, func(f Forward) bool { return f.Port() == port }) {
			s.windDown(port, route.Canary == "")
		}
	}
	return err
}

// openRelays opens a port as the main JVM binds it, as at a plain start.
func (s *supervisor) openRelays() error {
	if s.record.Phase == Stopping {
		return nil
	}
	for _, forward := range s.record.Spec.Forwards {
		if opened := s.fronts[forward.Port()]; opened != nil && opened.listener != nil {
			continue
		}
		listener, err := steer.Listen(forward.Listen, s.record.Spec.uid())
		if err != nil {
			return fmt.Errorf("the front cannot take its port: %w", err)
		}
		s.serve(forward.Port(), listener)
	}
	return nil
}

// openCanary seats the front on a shared port, since only it can share out requests rather than connections.
func (s *supervisor) openCanary() error {
	port, other := s.record.Spec.Configured.Serve, s.second()
	socket, held := s.anySocket(port)
	if other == nil || other.Share.Percent == 0 || !held || s.isSeated(seat{port, s.self}) || s.isJoining(port) {
		return nil
	}
	listener, err := socket.Join(s.record.Spec.uid())
	if err != nil {
		return fmt.Errorf("the front cannot share port %d: %w", port, err)
	}
	s.seat(port, s.self)
	s.serve(port, listener)
	s.sharedAt = time.Now()
	return s.save()
}

func (s *supervisor) serve(port int, listener net.Listener) {
	opened := s.fronts[port]
	if opened == nil {
		opened = &publicPort{}
		opened.Front = front.New(opened.dial, report)
		s.fronts[port] = opened
	}
	opened.listener = listener
	opened.SetRoute(front.Route{Main: s.backendOf(&s.record.Kept, port), ForwardedFor: s.record.Spec.Runtime == ""})
	go opened.Serve(listener)
}

// windDown takes a front out of the path that no canary needs any more.
func (s *supervisor) windDown(port int, over bool) {
	opened := s.fronts[port]
	opened.SetDraining(over)
	switch {
	case !over || !passed(opened.usedAt.Add(lateHandshake)):
	case opened.listener != nil:
		opened.listener.Close()
		opened.listener = nil
		if s.isSeated(seat{port, s.self}) {
			s.unseat(seat{port, s.self})
			s.complain(s.save())
		}
	case opened.Clients() == 0:
		opened.Close()
		delete(s.fronts, port)
	}
}

func backendName(jvm *Kept) string { return fmt.Sprint(jvm.Spec.Launch, "/", jvm.JVM.PID) }

// backendOf returns the JVM's name in a route, or "" if the front cannot reach it.
func (s *supervisor) backendOf(jvm *Kept, port int) string {
	p := s.peerOf(jvm.JVM)
	var to backend
	if p.facts.Commands != 0 {
		to.runtime = p.Channel
	}
	if i := slices.IndexFunc(jvm.Spec.Forwards, func(f Forward) bool { return f.Port() == port }); i >= 0 {
		to.address = jvm.Spec.Forwards[i].To
	} else if s.isSeated(seat{port, jvm.JVM}) {
		to.address, to.mark = hostPort(Reachable(p.facts.Bind(port).Address), port), jvm.Mark
	} else {
		return ""
	}
	s.fronts[port].backends.Store(backendName(jvm), to)
	return backendName(jvm)
}

// Reachable turns the address that something listens on into one to connect to.
func Reachable(address string) string {
	if ip := net.ParseIP(address); ip == nil || ip.IsUnspecified() {
		return "127.0.0.1"
	}
	return address
}

var dialed atomic.Uint32

// dial tells the runtime which client a connection stands for, and names the connection by a source address of its own.
func (p *publicPort) dial(ctx context.Context, name string, client netip.AddrPort) (net.Conn, error) {
	stored, _ := p.backends.Load(name)
	to, _ := stored.(backend)
	dialer := to.mark.Dialer()
	if to.runtime != nil {
		turn := dialed.Add(1)
		source := net.IPv4(127, 77, byte(turn>>8), byte(turn))
		if err := to.runtime.Send("client", source, client.Addr().WithZone(""), client.Port()); err != nil {
			return nil, err
		}
		dialer.LocalAddr = &net.TCPAddr{IP: source}
	}
	return dialer.DialContext(ctx, "tcp", to.address)
}

// fronts are by port.
type fronts map[int]*publicPort

func (f fronts) busy(jvm *Kept) (exchanges int) {
	for _, opened := range f {
		exchanges += opened.Busy(backendName(jvm))
	}
	return exchanges
}

func (f fronts) cut(jvm *Kept) {
	for _, opened := range f {
		opened.Cut(backendName(jvm))
	}
}

func (f fronts) stopAccepting() {
	for _, opened := range f {
		if opened.listener != nil {
			opened.listener.Close()
		}
	}
}

func (f fronts) close(jvm *Kept) {
	for deadline := time.Now().Add(lastBytes); f.busy(jvm) > 0 && time.Now().Before(deadline); {
		time.Sleep(busyTick)
	}
	for _, opened := range f {
		opened.Close()
	}
	clear(f)
}
