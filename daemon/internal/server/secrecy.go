package server

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
)

// Input ends up in errors, the history and the audit log, so a request with a secret in it is refused whole.
// Two kinds can be known without telling a guesser anything: the caller's own, and any that oodrel has made.

// ownSecret is "" for one so short that honest input could hold it.
func ownSecret(request *http.Request) string {
	if secret := bearer(request); len(secret) >= auth.LongSecret {
		return secret
	}
	return ""
}

func checkHead(request *http.Request) error {
	query, _ := url.PathUnescape(request.URL.RawQuery) // a bad one is refused when it is decoded
	head, own := strings.Join([]string{request.URL.Path, request.URL.RawQuery, query, request.Header.Get(api.KeyHeader)}, " "), ownSecret(request)
	if config.HoldsSecret(head) || (own != "" && strings.Contains(head, own)) {
		return api.StraySecret()
	}
	return nil
}

// withoutInput is what may be kept of a request that may have its secret in the wrong place.
func withoutInput(request *http.Request) *http.Request {
	bare := request.Clone(request.Context())
	bare.URL.RawQuery, bare.RequestURI, bare.Header = "", "", http.Header{}
	return bare
}

// guardedBody fails once its token is revoked, or before it gives out the end of that token's secret.
type guardedBody struct {
	io.ReadCloser
	valid  context.Context
	secret []byte
	// tail is the end of what has been read, where a secret may have begun.
	tail  []byte
	stray bool
}

func guardBody(valid context.Context, request *http.Request) io.ReadCloser {
	return &guardedBody{ReadCloser: request.Body, valid: valid, secret: []byte(ownSecret(request))}
}

func (b *guardedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if size := len(b.secret); size > 0 {
		b.tail = append(b.tail, p[:min(n, size)]...)
		b.stray = b.stray || bytes.Contains(b.tail, b.secret) || bytes.Contains(p[:n], b.secret)
		if n > size {
			b.tail = append(b.tail[:0], p[n-size:n]...)
		}
		b.tail = b.tail[max(0, len(b.tail)-size):]
	}
	switch {
	case b.valid.Err() != nil:
		return 0, context.Cause(b.valid)
	case b.stray:
		return 0, api.StraySecret()
	}
	return n, err
}
