package keeper

import (
	"fmt"
	"net"
	"time"

	"oodrel/daemon/internal/jvm/front"
)

// lastBytes is how long a closing front waits for answers that the JVM has already sent.
const lastBytes = 2 * time.Second

// fronts are the public ports that the keeper holds, in the order of the main JVM's forwards.
type fronts []publicPort

type publicPort struct {
	*front.Front
	listener net.Listener
}

// openFronts waits until the main JVM is to be kept, so that no client meets one that has yet to prove itself.
func (s *supervisor) openFronts() error {
	if !s.busy() || !s.record.Supervised || s.record.Phase == Stopping {
		return nil
	}
	for _, forward := range s.record.Spec.Forwards[min(len(s.fronts), len(s.record.Spec.Forwards)):] {
		listener, err := net.Listen("tcp", forward.Listen)
		if err != nil {
			return fmt.Errorf("the front cannot take its port: %w", err)
		}
		opened := publicPort{front.New(report), listener}
		s.fronts = append(s.fronts, opened)
		s.route()
		go opened.Serve(listener)
	}
	return nil
}

// route brings the fronts in line with the record. Only the first has a canary; any other is for management.
func (s *supervisor) route() {
	for i, opened := range s.fronts {
		route := front.Route{Main: s.record.Spec.Forwards[i].To}
		if other := s.second(); i == 0 && other != nil && other.Share.Percent > 0 {
			route.Canary, route.Percent, route.Sticky = other.Spec.Forwards[0].To, other.Share.Percent, other.Share.Sticky
		}
		opened.SetRoute(route)
	}
}

func (d fronts) busy(jvm Spec) (exchanges int) {
	for i, opened := range d {
		exchanges += opened.Busy(jvm.Forwards[i].To)
	}
	return exchanges
}

func (d fronts) cut(jvm Spec) {
	for i, opened := range d {
		opened.Cut(jvm.Forwards[i].To)
	}
}

func (d fronts) stopAccepting() {
	for _, opened := range d {
		opened.listener.Close()
	}
}

func (d fronts) close(jvm Spec) {
	for deadline := time.Now().Add(lastBytes); d.busy(jvm) > 0 && time.Now().Before(deadline); {
		time.Sleep(busyTick)
	}
	for _, opened := range d {
		opened.Close()
	}
}
