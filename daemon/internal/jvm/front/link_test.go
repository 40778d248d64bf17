package front

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// roundTrip fails unless the client's next request comes over this very link.
func roundTrip(client, backend *peer) {
	client.t.Helper()
	client.send(get)
	backend.expect(get)
	backend.send(ok)
	client.expect(ok)
}

// openLink returns a new client and its idle link.
func (s script) openLink() (client, backend *peer) {
	client, backend = s.begin(get)
	backend.send(ok)
	client.expect(ok)
	s.awaitDrained(s.main)
	return client, backend
}

func TestLinkServesOneClientAndEndsWithIt(t *testing.T) {
	s := startScript(t, keepLinks)
	first, firstLink := s.openLink()
	second, secondLink := s.openLink()
	roundTrip(first, firstLink)
	roundTrip(second, secondLink)
	first.Close()
	assert.Empty(t, firstLink.rest())
	roundTrip(second, secondLink)
}

func TestIdleLinksEndWithTheirBackend(t *testing.T) {
	for name, end := range map[string]func(script){
		"unrouted": func(s script) { s.SetRoute(Route{}) },
		"cut":      func(s script) { s.Cut(s.main) },
	} {
		t.Run(name, func(t *testing.T) {
			s := startScript(t, keepLinks)
			client, firstLink := s.openLink()
			_, secondLink := s.openLink()
			end(s)
			assert.Empty(t, firstLink.rest())
			assert.Empty(t, secondLink.rest())
			s.SetRoute(Route{Main: serveName(t, "next")})
			assert.Equal(t, "next", client.send(get).reply().body)
		})
	}
}

func TestBusyLinkEndsAfterItsAnswerIfTheBackendHasLeft(t *testing.T) {
	s := startScript(t, keepLinks)
	client, backend := s.begin(get)
	s.SetRoute(Route{})
	backend.send(ok)
	client.expect(ok)
	assert.Empty(t, backend.rest())
}

func TestBackendThatClosesEndsOnlyTheLink(t *testing.T) {
	s := startScript(t, keepLinks)
	client, backend := s.begin(get)
	backend.send(okAndClose)
	client.expect(ok)
	assert.Empty(t, backend.rest())
	client.send(get)
	s.accept().send(ok)
	client.expect(ok)
}

func TestEachClientDialsEachBackendOnce(t *testing.T) {
	addresses := map[string]string{"blue": serveName(t, "m"), "green": serveName(t, "c")}
	dialed := make(chan string, 16)
	dial := func(ctx context.Context, backend string, client netip.AddrPort) (net.Conn, error) {
		dialed <- backend + " " + client.String()
		return dialAddress(ctx, addresses[backend], client)
	}
	r := startWith(t, dial, Route{Main: "blue", Canary: "green", Percent: 50}, keepLinks)
	for range 2 {
		client := r.connect()
		for _, side := range "mcmcmc" {
			require.Equal(t, string(side), client.send(get).reply().body)
		}
		require.Len(t, dialed, 2)
		assert.Equal(t, "blue "+client.LocalAddr().String(), <-dialed)
		assert.Equal(t, "green "+client.LocalAddr().String(), <-dialed)
	}
}

func TestCutInterruptsADial(t *testing.T) {
	dialing := make(chan struct{})
	dial := func(ctx context.Context, _ string, _ netip.AddrPort) (net.Conn, error) {
		close(dialing)
		<-ctx.Done()
		return nil, ctx.Err()
	}
	r := startWith(t, dial, Route{Main: "blue"}, func(l *timeouts) { l.dial = 2 * patience })
	client := r.connect().send(get)
	<-dialing
	assert.Equal(t, 1, r.Busy("blue"))
	r.Cut("blue")
	assert.Equal(t, http.StatusBadGateway, client.reply().status)
}
