package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/release"
)

const markup = `<!channel> & "quoted" \ {{app}} 税`

func deployed() event {
	return eventOf("host-1", api.AuditEntry{
		App: "finance", Actor: "ci", Action: release.ActionDeploy, Outcome: release.OutcomeSucceeded, Operation: "op", Release: "v2",
		Message: markup, Meta: map[string]string{"ticket": "a\nb\x1b" + markup},
	})
}

func load(t *testing.T, address string, configure func(dir string, hook *config.Webhook)) (*Hook, error) {
	dir := t.TempDir()
	hook := config.Webhook{Name: "chat", URLFile: dir + "/url", Signature: config.SignHMAC, Timeout: time.Minute}
	fixture.WriteFile(t, hook.URLFile, []byte("\uFEFF"+address+"\r\n"))
	configure(dir, &hook)
	return Load(hook)
}

func plain(string, *config.Webhook) {}

func withTemplate(t *testing.T, source string) func(string, *config.Webhook) {
	return func(dir string, hook *config.Webhook) {
		hook.TemplateFile = dir + "/body.json"
		fixture.WriteFile(t, hook.TemplateFile, []byte(source))
	}
}

// received sends one event to a receiver on loopback.
func received(t *testing.T, configure func(string, *config.Webhook)) (request *http.Request, body []byte) {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request = r
		body, _ = io.ReadAll(r.Body)
		fmt.Fprint(w, `{"errcode":0,"errmsg":"ok"}`)
	}))
	hook, err := load(t, receiver.URL+"/send?access_token=abc", configure)
	require.NoError(t, err)
	require.Nil(t, hook.send(context.Background(), deployed()))
	receiver.Close()
	return request, body
}

func withSample(t *testing.T, name string) func(string, *config.Webhook) {
	return withTemplate(t, string(fixture.ReadFile(t, fixture.ModuleRoot(t)+"/configs/webhooks/"+name)))
}

func TestSlackSampleKeepsTextText(t *testing.T) {
	_, body := received(t, withSample(t, "slack.json"))
	message := struct {
		Text   string
		Mrkdwn bool
	}{Mrkdwn: true}
	require.NoError(t, json.Unmarshal(body, &message))
	assert.False(t, message.Mrkdwn)
	assert.Contains(t, message.Text, "finance on host-1: deploy v2 by ci: succeeded\n"+`&lt;!channel&gt; &amp; "quoted" \ {{app}} 税`)
}

func TestDingTalkSampleIsATextMessageSignedAsItsRobotsAsk(t *testing.T) {
	request, body := received(t, func(dir string, hook *config.Webhook) {
		withSample(t, "dingtalk.json")(dir, hook)
		hook.SecretFile, hook.Signature = dir+"/secret", config.SignDingTalk
		fixture.WriteFile(t, hook.SecretFile, []byte("SECabc\n"))
	})
	var message struct {
		Msgtype string
		Text    struct{ Content string }
	}
	require.NoError(t, json.Unmarshal(body, &message))
	assert.Equal(t, "text", message.Msgtype)
	assert.Contains(t, message.Text.Content, markup)
	query, mac := request.URL.Query(), hmac.New(sha256.New, []byte("SECabc"))
	fmt.Fprintf(mac, "%s\nSECabc", query.Get("timestamp"))
	assert.Regexp(t, `^\d{13}$`, query.Get("timestamp"))
	assert.Equal(t, []string{"abc", base64.StdEncoding.EncodeToString(mac.Sum(nil))}, []string{query.Get("access_token"), query.Get("sign")})
}

func TestBodyWithoutATemplateIsTheSignedEvent(t *testing.T) {
	request, body := received(t, func(dir string, hook *config.Webhook) {
		hook.SecretFile = dir + "/secret"
		fixture.WriteFile(t, hook.SecretFile, []byte("key"))
	})
	var got event
	require.NoError(t, json.Unmarshal(body, &got))
	assert.Equal(t, deployed(), got)
	mac := hmac.New(sha256.New, []byte("key"))
	mac.Write(body)
	assert.Equal(t, fmt.Sprintf("sha256=%x", mac.Sum(nil)), request.Header.Get("X-Oodrel-Signature"))
	assert.Equal(t, got.ID, request.Header.Get("X-Oodrel-Delivery"))
}

func TestMistakesInFilesAreNamedWithoutTheURL(t *testing.T) {
	for source, want := range map[string]string{
		`{"a": {{text}}}`: "inside quotes", `{"a": "{{txet}}"}`: `no value "txet"`, `{"a": "{{text|html}}"}`: "no filter", `{"a": "{{text"}`: "no }}", ``: "not JSON",
	} {
		_, err := load(t, "http://127.0.0.1/", withTemplate(t, source))
		assert.ErrorContains(t, err, want)
	}
	for _, address := range []string{"", "hush.example/hush", "ftp://hush/", "http://hush:hush/", "http://hush/ hush"} {
		_, err := load(t, address, plain)
		require.True(t, fault.Is(err, "bad_webhook"), address)
		assert.NotContains(t, err.Error(), "hush")
	}
}

func TestFailuresSayWhyAndNeverWhere(t *testing.T) {
	answer := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}
	}
	for want, c := range map[string]struct {
		handler http.HandlerFunc
		passing bool
	}{
		"503":                       {answer(503, "cannot POST /hush"), true},
		"429":                       {answer(429, "hush"), true},
		"404 Not Found: no_service": {answer(404, "no_service"), false},
		"302":                       {answer(302, ""), false},
		"errcode 310000":            {answer(200, `{"errcode":310000,"errmsg":"hush"}`), false},
		"errcode 410100":            {answer(200, `{"errcode":410100}`), true},
		"without an HTTP answer":    {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, true},
		"did not answer within":     {func(_ http.ResponseWriter, r *http.Request) { _, _ = io.ReadAll(r.Body); <-r.Context().Done() }, true},
		"certificate":               {answer(200, ""), true},
	} {
		receiver := httptest.NewUnstartedServer(c.handler)
		if receiver.Config.ErrorLog = log.New(io.Discard, "", 0); want == "certificate" {
			receiver.StartTLS()
		} else {
			receiver.Start()
		}
		hook, err := load(t, receiver.URL+"/hush", plain)
		require.NoError(t, err)
		if strings.Contains(want, "within") {
			hook.Timeout = 50 * time.Millisecond
		}
		failed := hook.send(context.Background(), deployed())
		receiver.Close()
		require.NotNil(t, failed, want)
		assert.Contains(t, failed.problem, want)
		assert.Equal(t, c.passing, failed.passing, want)
		assert.NotRegexp(t, `hush|127\.0`, failed.problem)
	}
}

func TestWebhookHearsOnlyOfItsEventsAndApps(t *testing.T) {
	hook := config.Webhook{Events: []config.Event{config.EventRollback}, Apps: []string{"finance"}}
	entry := deployed().AuditEntry
	assert.False(t, wants(hook, entry))
	entry.Outcome = release.OutcomeRolledBack
	assert.True(t, wants(hook, entry), "going back unasked is a rollback too")
	entry.App = "billing"
	assert.False(t, wants(hook, entry))
}

func FuzzTemplate(f *testing.F) {
	f.Add(`{"a": ["{{ meta.ticket }}", "{{message|slack}}"]}`, markup)
	f.Add(`"\{{text}}"`, `"`)
	f.Fuzz(func(t *testing.T, source, note string) {
		parsed, err := parseTemplate(source)
		if err != nil {
			return
		}
		e := deployed()
		e.Message, e.Meta["ticket"] = note, note
		body, err := parsed.render(e)
		require.NoError(t, err, "a template that was accepted serves every event")
		require.True(t, json.Valid(body))
	})
}
