package rig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
)

// Answer is an HTTP response. Status is 0 if there was none, and Body then says why.
type Answer struct {
	Status int
	Body   string
}

var plain = &http.Client{Timeout: hangTime, Transport: &http.Transport{DisableKeepAlives: true}}

// Do sends a request on a connection of its own.
func Do(request *http.Request) Answer { return do(plain, request) }

// DoFrom sends a request from another address of loopback.
func DoFrom(source string, request *http.Request) Answer {
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(source)}}
	return do(&http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: dialer.DialContext}}, request)
}

func do(client *http.Client, request *http.Request) Answer {
	response, err := client.Do(request)
	if err != nil {
		return Answer{Body: err.Error()}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return Answer{Body: err.Error()}
	}
	return Answer{response.StatusCode, string(body)}
}

// Fetch sends a GET.
func Fetch(url string) Answer {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return Answer{Body: err.Error()}
	}
	return Do(request)
}

// Get asks the application.
func (h *Host) Get(path string) Answer {
	return Fetch(fmt.Sprintf("http://127.0.0.1:%d%s", h.Port, path))
}

// Serves requires that the application answers with that version of a business jar.
func (h *Host) Serves(artifact, version string) {
	h.T.Helper()
	require.Equal(h.T, Answer{http.StatusOK, version}, h.Get("/biz/"+artifact))
}

// AwaitServing waits until the application answers with that version of a business jar.
func (h *Host) AwaitServing(artifact, version string) {
	h.T.Helper()
	fixture.Eventually(h.T, artifact+" "+version+" serves", func() bool { return h.Get("/biz/"+artifact).Body == version })
}

// URL is a path on the daemon's TCP listener.
func (h *Host) URL(path string) string { return fmt.Sprintf("http://127.0.0.1:%d%s", h.APIPort, path) }

// Request prepares a call of an operation with the named token, or with none.
func (h *Host) Request(token, method, operation string, body io.Reader) *http.Request {
	request, err := http.NewRequest(method, h.URL(api.Prefix+operation), body)
	require.NoError(h.T, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+Secret(token))
	}
	return request
}

// Post calls an operation with a JSON body.
func (h *Host) Post(token, operation, body string) Answer {
	return Do(h.Request(token, http.MethodPost, operation, strings.NewReader(body)))
}

// Form encodes fields as curl's -F takes them: name=value, name=@path, or name=@path;filename=NAME.
func (h *Host) Form(fields ...string) (contentType string, body []byte) {
	var buffer bytes.Buffer
	form := multipart.NewWriter(&buffer)
	for _, field := range fields {
		name, value, _ := strings.Cut(field, "=")
		source, isFile := strings.CutPrefix(value, "@")
		if !isFile {
			require.NoError(h.T, form.WriteField(name, value))
			continue
		}
		path, fileName, named := strings.Cut(source, ";filename=")
		if !named {
			fileName = filepath.Base(path)
		}
		part, err := form.CreateFormFile(name, fileName)
		require.NoError(h.T, err)
		_, err = part.Write(fixture.ReadFile(h.T, path))
		require.NoError(h.T, err)
	}
	require.NoError(h.T, form.Close())
	return form.FormDataContentType(), buffer.Bytes()
}

// Push prepares a multipart prepare, as CI sends it.
func (h *Host) Push(token string, fields ...string) *http.Request {
	contentType, body := h.Form(fields...)
	request := h.Request(token, http.MethodPost, api.Prepare.Name, bytes.NewReader(body))
	request.Header.Set("Content-Type", contentType)
	return request
}

// Decode requires the status, and reads the JSON.
func Decode[T any](h *Host, status int, answer Answer) (output T) {
	h.T.Helper()
	require.Equal(h.T, status, answer.Status, answer.Body)
	require.NoError(h.T, json.Unmarshal([]byte(answer.Body), &output), answer.Body)
	return output
}

// Refused requires an error with that status and code.
func (h *Host) Refused(status int, code string, answer Answer) fault.Error {
	h.T.Helper()
	failure := Decode[fault.Error](h, status, answer)
	require.Equal(h.T, code, failure.Code, failure.Message)
	require.NotEmpty(h.T, failure.Hint, failure.Message)
	return failure
}

// Scrape asks for /metrics with the named token.
func (h *Host) Scrape(token string) Answer {
	request, err := http.NewRequest(http.MethodGet, h.URL("/metrics"), nil)
	require.NoError(h.T, err)
	request.Header.Set("Authorization", "Bearer "+Secret(token))
	return Do(request)
}

// AwaitMetric waits until /metrics has the line.
func (h *Host) AwaitMetric(line string) {
	h.T.Helper()
	fixture.Eventually(h.T, "/metrics has "+line, func() bool { return strings.Contains(h.Scrape("scraper").Body, "\n"+line+"\n") })
}
