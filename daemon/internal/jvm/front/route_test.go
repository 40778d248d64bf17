package front

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCutOversLoseAndRepeatNothing(t *testing.T) {
	const clients, each = 8, 500
	var seen sync.Map
	var served atomic.Int64
	handler := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		id := r.Header.Get("Id") + string(body)
		_, repeated := seen.LoadOrStore(id, true)
		assert.False(t, repeated, id)
		if served.Add(1)%100 == 0 {
			w.Header().Set("Connection", "close")
		}
		_, _ = io.WriteString(w, id)
	}
	old, next := serve(t, handler), serve(t, handler)
	r := start(t, Route{Main: old})
	var load sync.WaitGroup
	var finished atomic.Int64
	for c := range clients {
		client := r.connect()
		require.NoError(t, client.SetDeadline(time.Now().Add(6*patience)))
		load.Go(func() {
			defer finished.Add(1)
			for i := range each {
				id := fmt.Sprintf("%d-%03d", c, i)
				client.send([]string{
					getWith("Id: " + id),
					postWith("Content-Length: 5") + id,
					postWith("Transfer-Encoding: chunked") + "5\r\n" + id + "\r\n0\r\n\r\n",
				}[i%3])
				assert.Equal(t, id, client.reply().body)
			}
		})
	}
	for ; finished.Load() < clients; old, next = next, old {
		r.SetRoute(Route{Main: next})
		r.awaitDrained(old)
		r.Cut(old)
	}
	load.Wait()
	assert.EqualValues(t, clients*each, served.Load())
}

func TestCutEndsEveryExchange(t *testing.T) {
	s := startScript(t)
	waiting, _ := s.begin(get)
	tunnel, _ := s.openTunnel()
	_, flood := s.begin(get)
	require.NoError(t, flood.SetWriteDeadline(time.Now().Add(200*time.Millisecond)))
	_, _ = io.Copy(flood.send("HTTP/1.1 200 \r\n\r\n"), endless{})
	assert.Equal(t, 3, s.Busy(s.main))

	s.SetRoute(Route{Main: serveName(t, "next")})
	s.Cut(s.main)
	s.awaitDrained(s.main)
	assert.Equal(t, http.StatusBadGateway, waiting.reply().status)
	assert.Equal(t, "next", waiting.send(get).reply().body)
	_, err := tunnel.in.ReadByte()
	assert.ErrorContains(t, err, "reset")
}

func TestCloseEndsEverything(t *testing.T) {
	s := startScript(t)
	idle := s.connect()
	_, backend := s.begin(postWith("Content-Length: 9"))
	s.openTunnel()
	s.Close()
	assert.Zero(t, s.Busy(s.main))
	assert.Empty(t, idle.rest())
	assert.Empty(t, backend.rest())
	s.Serve(listen(t))
}

func TestCanaryGetsAnEvenShareAndItsOwnCounters(t *testing.T) {
	route := Route{Main: serveName(t, "m"), Percent: 25, Canary: serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusInternalServerError)
		_, _ = io.WriteString(w, "c")
	})}
	r := start(t, route)
	client, order := r.connect(), ""
	for range 12 {
		r.SetRoute(route)
		order += client.send(get).reply().body
	}
	assert.Equal(t, "mmmcmmmcmmmc", order)

	route.Percent = 50
	r.SetRoute(route)
	main, canary := r.Stats()
	assert.Equal(t, []int64{9, 0, 3, 3}, []int64{main.Requests, main.Errors, canary.Requests, canary.Errors})
	assert.Positive(t, main.P50)

	route.Canary = serveName(t, "other")
	r.SetRoute(route)
	main, canary = r.Stats()
	assert.Zero(t, main)
	assert.Zero(t, canary)
}

func TestRequestThatHangsCountsByItsAge(t *testing.T) {
	for _, request := range []string{get, postWith("Transfer-Encoding: chunked") + "0\r\n\r\n"} {
		s := startScript(t)
		client, backend := s.begin(request)
		require.Eventually(t, func() bool { main, _ := s.Stats(); return main.Requests == 1 && main.P95 > 30*time.Millisecond }, patience, time.Millisecond)
		backend.send(ok)
		client.reply()
		main, _ := s.Stats()
		assert.EqualValues(t, 1, main.Requests)
	}
}

func TestRefusingCanaryFallsBackToMain(t *testing.T) {
	gone := listen(t)
	r := start(t, Route{Main: serveName(t, "main"), Canary: gone.Addr().String(), Percent: 100})
	gone.Close()
	assert.Equal(t, "main", r.connect().send(postWith("Content-Length: 1")+"a").reply().body)
	_, canary := r.Stats()
	assert.Equal(t, Stats{Requests: 1, Errors: 1}, canary)
}

func TestOwnCookieSticks(t *testing.T) {
	route := Route{Main: serveName(t, "m"), Canary: serveName(t, "c"), Percent: 50, Sticky: "cookie"}
	r := start(t, route)
	client := r.connect()
	for _, side := range []string{"m", "c", "m", "c"} {
		first := client.send(get).reply()
		assert.Equal(t, side, first.body)
		cookie, _, _ := strings.Cut(first.header.Get("Set-Cookie"), ";")
		for range 4 {
			again := client.send(getWith("Cookie: a=b; " + cookie)).reply()
			assert.Equal(t, side, again.body)
			assert.Empty(t, again.header.Get("Set-Cookie"))
		}
	}
	route.Canary = ""
	r.SetRoute(route)
	assert.Empty(t, client.send(get).reply().header.Get("Set-Cookie"))
}

func TestExistingValuesStick(t *testing.T) {
	for sticky, format := range map[string]string{"cookie:SID": "Cookie: XSID=1; SID=%d", "header:X-User": "x-USER: %d"} {
		first := newSplit(Route{Canary: "first", Percent: 20, Sticky: sticky})
		second := newSplit(Route{Canary: "second", Percent: 20, Sticky: sticky})
		var inFirst, inBoth int
		for user := range 5000 {
			var r request
			require.NoError(t, r.parse(fmt.Appendf(nil, "GET / HTTP/1.0\r\n"+format+crlf, user)))
			chosen, _ := first.choose(&r)
			again, _ := first.choose(&r)
			require.Equal(t, chosen, again)
			if chosen {
				inFirst++
				if also, _ := second.choose(&r); also {
					inBoth++
				}
			}
		}
		assert.InDelta(t, 1000, inFirst, 100)
		assert.InDelta(t, 200, inBoth, 50)
	}
}

func TestCheckSticky(t *testing.T) {
	for _, sticky := range []string{"", "cookie", "cookie:JSESSIONID", "header:X-User"} {
		assert.NoError(t, CheckSticky(sticky))
	}
	for _, sticky := range []string{"ip", "header", "cookie:", "header:a b"} {
		assert.Error(t, CheckSticky(sticky), sticky)
	}
}

func TestPercentiles(t *testing.T) {
	var counts tally
	for i := range time.Duration(1000) {
		counts.addRequest(i * time.Millisecond)
	}
	counts.addRequest(1<<63 - 1)
	assert.InEpsilon(t, 500*time.Millisecond, counts.stats().P50, 0.035)
	assert.InEpsilon(t, 950*time.Millisecond, counts.stats().P95, 0.035)
}
