package instance

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

const tryTime, triedBytes = 30 * time.Second, 8 << 10

// NewRequest refuses what cannot be sent.
func NewRequest(try api.TriedRequest) (*http.Request, error) {
	if !strings.HasPrefix(try.Path, "/") {
		return nil, api.BadRequest("the path to try must begin with /, not %.80q", try.Path)
	}
	request, err := http.NewRequest(cmp.Or(try.Method, http.MethodGet), fmt.Sprint("http://localhost:", appPort, try.Path), strings.NewReader(try.Body))
	if err != nil {
		return nil, api.BadRequest("the request to try cannot be sent: %.200w", err)
	}
	for name, value := range try.Headers {
		request.Header.Set(name, value)
	}
	return request, nil
}

// Try follows no redirect. Any status is an answer.
func (in *Instance) Try(ctx context.Context, request *http.Request) (*api.TriedAnswer, error) {
	ctx, cancel := context.WithTimeout(ctx, tryTime)
	defer cancel()
	defer in.copyLog("")
	response, err := in.App.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, noAnswer(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, triedBytes+1))
	if err != nil {
		return nil, noAnswer(err)
	}
	answer := &api.TriedAnswer{Status: response.StatusCode, Headers: map[string]string{}, Cut: len(body) > triedBytes}
	answer.Body = strings.ToValidUTF8(string(body[:min(len(body), triedBytes)]), "\uFFFD")
	for _, name := range []string{"Content-Type", "Location", "Set-Cookie"} {
		if values := response.Header.Values(name); len(values) > 0 {
			answer.Headers[name] = fmt.Sprintf("%.1000s", strings.Join(values, ", "))
		}
	}
	return answer, nil
}

func noAnswer(cause error) error {
	return fault.New(codes.Unhealthy, "the change serves, but the request got no whole answer: %.300w", cause).
		WithHint("it has %s; `oodrel logs --channel app --workspace DIR` has the log", tryTime)
}
