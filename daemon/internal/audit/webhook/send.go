package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"oodrel/daemon/config"
)

// failure is one try that did not deliver.
type failure struct {
	problem string
	// passing is set if the same request could succeed later, and wait if the receiver said when.
	passing bool
	wait    time.Duration
}

func (h *Hook) send(ctx context.Context, e event) *failure {
	body, err := h.body.render(e)
	if err != nil {
		return &failure{problem: "the template fails: " + err.Error()}
	}
	ctx, cancel := context.WithTimeout(ctx, h.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url.String(), bytes.NewReader(body))
	if err != nil {
		return &failure{problem: "no request can be made of its URL"}
	}
	request.Close = true // events are rare, and an idle connection would outlive a reload
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	request.Header.Set("User-Agent", "oodrel")
	request.Header.Set("X-Oodrel-Event", string(e.Event))
	request.Header.Set("X-Oodrel-Delivery", e.ID)
	h.sign(request, body)
	// A redirect would turn the POST into a GET that seems to succeed, or carry the event elsewhere.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return &failure{problem: h.describe(err), passing: true}
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, 4<<10))
	if err != nil {
		return &failure{problem: h.describe(err), passing: true}
	}
	return h.judge(response, answer)
}

func (h *Hook) sign(request *http.Request, body []byte) {
	if h.secret == "" {
		return
	}
	mac := hmac.New(sha256.New, []byte(h.secret))
	if h.Signature == config.SignHMAC {
		mac.Write(body)
		request.Header.Set("X-Oodrel-Signature", "sha256="+hex.EncodeToString(mac.Sum(nil)))
		return
	}
	now, query := strconv.FormatInt(time.Now().UnixMilli(), 10), request.URL.Query()
	mac.Write([]byte(now + "\n" + h.secret))
	query.Set("timestamp", now)
	query.Set("sign", base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	request.URL.RawQuery = query.Encode()
}

// describe never quotes the error, which holds the URL, or at least its host.
func (h *Hook) describe(err error) string {
	_, lookup := errors.AsType[*net.DNSError](err)
	_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
	errno, system := errors.AsType[syscall.Errno](err)
	switch {
	case lookup:
		return "the receiver's name cannot be resolved"
	case errors.Is(err, context.DeadlineExceeded):
		return "the receiver did not answer within " + h.Timeout.String()
	case certificate:
		return "the receiver's certificate is not trusted, has expired or is for another name"
	case errors.Is(err, http.ErrSchemeMismatch):
		return "the receiver speaks plain HTTP, and the URL says https"
	case system:
		return "the connection failed: " + errno.Error()
	}
	return "the connection ended without an HTTP answer"
}
