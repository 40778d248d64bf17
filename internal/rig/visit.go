package rig

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

// A Visit is a series of requests to one application, recorded so that it compares with the same on another JVM.
type Visit struct {
	T    testing.TB
	Port int
	// Transcript holds the requests so far.
	Transcript []*Exchange
}

// An Exchange is a request and its answer, without what differs from run to run.
type Exchange struct {
	Request string
	Status  int
	// Text is the answer's status, headers and body.
	Text string

	wantedStatus int
	wantedParts  []string
}

// Body is the part of the text after the headers.
func (e *Exchange) Body() string {
	_, body, _ := strings.Cut(e.Text, "\n\n")
	return body
}

// Want notes the right status, and parts of the right answer, for Check.
func (e *Exchange) Want(status int, parts ...string) {
	e.wantedStatus, e.wantedParts = status, parts
}

// Check requires that each answer is as wanted.
func (v *Visit) Check(where string) {
	v.T.Helper()
	right := true
	for _, e := range v.Transcript {
		right = assert.Equal(v.T, e.wantedStatus, e.Status, "%s: %s\n%s", where, e.Request, e.Text) && right
		for _, part := range e.wantedParts {
			right = assert.Contains(v.T, e.Text, part, "%s: %s", where, e.Request) && right
		}
	}
	if !right {
		v.T.FailNow()
	}
}

// A Visitor keeps cookies and a CSRF token, as a browser does, but follows no redirect.
type Visitor struct {
	visit  *Visit
	name   string
	token  string
	client *http.Client
}

// Visitor returns one that has no session yet.
func (v *Visit) Visitor(name string) *Visitor {
	cookies, err := cookiejar.New(nil)
	require.NoError(v.T, err)
	client := Way{Port: v.Port, Fresh: true}.Client()
	client.Jar = cookies
	client.Timeout = 3 * time.Minute
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Visitor{visit: v, name: name, client: client}
}

// Ask sends a request such as "POST /claims?amount=5", with further header lines.
func (u *Visitor) Ask(request string, headers ...string) *Exchange {
	return u.Send(request, "", headers...)
}

// Send is Ask with a body.
func (u *Visitor) Send(request, body string, headers ...string) *Exchange {
	exchange := u.exchange(request, body, headers)
	u.visit.Transcript = append(u.visit.Transcript, exchange)
	return exchange
}

// Await waits, off the record, until the answer to a request has that part.
func (u *Visitor) Await(request, part string) {
	fixture.Eventually(u.visit.T, request+" answers with "+part, func() bool {
		return strings.Contains(u.exchange(request, "", nil).Text, part)
	})
}

// Peek is Ask off the record.
func (u *Visitor) Peek(request string) *Exchange { return u.exchange(request, "", nil) }

// LogIn fills in Spring Security's form under the visitor's name.
func (u *Visitor) LogIn(password string) *Exchange {
	u.Ask("GET /login").Want(http.StatusOK, "Please sign in")
	form := url.Values{"username": {u.name}, "password": {password}}
	outcome := u.Send("POST /login", form.Encode(), "Content-Type: application/x-www-form-urlencoded")
	u.Peek("GET /login") // a login replaces the token
	return outcome
}

var csrfField = regexp.MustCompile(`(name="_csrf"[^>]* value=")([^"]+)`)

func (u *Visitor) exchange(line, body string, headers []string) *Exchange {
	t := u.visit.T
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, Way{Port: u.visit.Port}.URL(path), strings.NewReader(body))
	require.NoError(t, err)
	request.Host = "app.example" // so that no port shows in a redirect
	request.Header.Set("X-CSRF-TOKEN", u.token)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ":")
		request.Header.Set(name, strings.TrimSpace(value))
	}
	response, err := u.client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()

	var text strings.Builder
	fmt.Fprintln(&text, response.StatusCode)
	require.NoError(t, response.Header.Write(&text))
	fmt.Fprintln(&text)
	_, err = io.Copy(&text, response.Body)
	require.NoError(t, err, line)
	if field := csrfField.FindStringSubmatch(text.String()); field != nil {
		u.token = field[2]
	}
	return &Exchange{Request: fmt.Sprint(u.name, ": ", line, " ", headers), Status: response.StatusCode, Text: steady(text.String())}
}

var (
	sessionID = regexp.MustCompile(`JSESSIONID=[0-9A-F]+`)
	// The times of HTTP's headers, of Boot's errors in JSON, and of its error page.
	timestamp = regexp.MustCompile(`\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT|\d{4}-\d\d-\d\dT[\d:.]+\+00:00|\w{3} \w{3} \d\d [\d:]{8} \w+ \d{4}`)
)

func steady(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	text = csrfField.ReplaceAllString(text, "${1}TOKEN")
	text = sessionID.ReplaceAllString(text, "JSESSIONID=ID")
	return timestamp.ReplaceAllString(text, "TIME")
}
