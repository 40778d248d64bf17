package bench

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"oodrel/internal/rig"
)

const (
	visitorName, visitorPassword = "visitor", "secret-of-visitor"
	// An idle session is asked for only at the end, so it must last with nothing to refresh it.
	busySessions, idleSessions = 4, 4
)

// visits is a light load from people who are logged in.
type visits struct {
	visitors []*visitor
	stop     context.CancelFunc
	busy     sync.WaitGroup
}

type tally struct {
	requests, booked, lostSessions int
	failures                       []rig.Answer
}

// A visitor has one session and one kept-alive connection, and never sends a request again.
type visitor struct {
	tally
	way    rig.Way
	cookie string
	conn   *rig.Conn
}

func (s *exampleSite) startVisits() *visits {
	ctx, stop := context.WithTimeout(s.b.Context(), time.Hour)
	load := &visits{stop: stop}
	for range busySessions + idleSessions {
		load.visitors = append(load.visitors, &visitor{way: s.way, cookie: s.logIn()})
	}
	for i, v := range load.visitors[:busySessions] {
		load.busy.Go(func() { v.browse(ctx, i) })
	}
	s.b.Cleanup(load.busy.Wait)
	return load
}

func (load *visits) end() (sum tally) {
	load.stop()
	load.busy.Wait()
	for _, v := range load.visitors {
		v.seeClaims()
		v.hangUp()
		sum.requests += v.requests
		sum.booked += v.booked
		sum.lostSessions += v.lostSessions
		sum.failures = append(sum.failures, v.failures...)
	}
	return sum
}

// logIn fills in the form, and returns the session's cookie.
func (s *exampleSite) logIn() string {
	jar, err := cookiejar.New(nil)
	require.NoError(s.b, err)
	browser := s.way.Client()
	browser.Jar = jar
	defer browser.CloseIdleConnections()

	form, err := browser.Get(s.way.URL("/claims"))
	require.NoError(s.b, err)
	defer form.Body.Close()
	html, err := io.ReadAll(form.Body)
	require.NoError(s.b, err)
	token := regexp.MustCompile(`name="_csrf"[^>]* value="([^"]+)"`).FindSubmatch(html)
	require.NotNil(s.b, token, "no login form in:\n%s", html)

	fields := url.Values{"username": {visitorName}, "password": {visitorPassword}, "_csrf": {string(token[1])}}
	page, err := browser.PostForm(s.way.URL("/login"), fields)
	require.NoError(s.b, err)
	defer page.Body.Close()
	require.Equal(s.b, "/claims", page.Request.URL.Path)
	cookies := jar.Cookies(page.Request.URL)
	require.Len(s.b, cookies, 1)
	return cookies[0].String()
}

func (v *visitor) browse(ctx context.Context, id int) {
	const pause = 50 * time.Millisecond
	defer v.hangUp()
	for round := 0; ctx.Err() == nil; round++ {
		v.seeClaims()
		v.expectOK(v.ask("GET " + invoicePath))
		v.book(fmt.Sprint(id, "-", round))
		time.Sleep(pause)
	}
}

func (v *visitor) seeClaims() {
	answer := v.ask("GET /claims")
	if answer.Status == http.StatusFound { // to the login
		v.lostSessions = 1
		return
	}
	v.expectOK(answer)
}

// book sends a reference that the example logs, so that a duplicate shows.
func (v *visitor) book(reference string) {
	answer := v.ask("POST " + taxPath + "&reference=" + reference)
	v.expectOK(answer)
	if answer.Status == http.StatusOK {
		v.booked++
	}
}

func (v *visitor) expectOK(answer rig.Answer) {
	if answer.Status != http.StatusOK {
		v.failures = append(v.failures, answer)
	}
}

func (v *visitor) ask(request string) rig.Answer {
	v.requests++
	if v.conn == nil {
		conn, err := v.way.Dial()
		if err != nil {
			return rig.Answer{Body: err.Error()}
		}
		v.conn = conn
	}
	answer := v.conn.Ask(request, "Cookie: "+v.cookie)
	if answer.Status == 0 || v.conn.Closing {
		v.hangUp()
	}
	return answer
}

func (v *visitor) hangUp() {
	if v.conn != nil {
		v.conn.Close()
	}
	v.conn = nil
}
