package server

import (
	"bytes"
	"io"
	"net/http"
)

// Transport hands requests straight to the handler, once `as` has said whom they are from.
func (h *Handler) Transport(as func(*http.Request) *http.Request) http.RoundTripper {
	return inProcess{h, as}
}

type inProcess struct {
	handler http.Handler
	as      func(*http.Request) *http.Request
}

func (p inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	request = p.as(request)
	if request.Body == nil {
		request.Body = http.NoBody
	}
	defer request.Body.Close()
	answer := &recorder{header: http.Header{}, status: http.StatusOK}
	p.handler.ServeHTTP(answer, request)
	if answer.failure != nil {
		return nil, answer.failure
	}
	return &http.Response{StatusCode: answer.status, Header: answer.header, Body: io.NopCloser(&answer.Buffer)}, nil
}

type recorder struct {
	bytes.Buffer
	header http.Header
	status int
	// failure is why the answer broke off.
	failure error
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = status }
