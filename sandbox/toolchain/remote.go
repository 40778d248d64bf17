package toolchain

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	connectLimit = 20 * time.Second
	stallLimit   = 2 * time.Minute
	maxRedirects = 10
)

// authenticator adds the credentials hop by hop. The client's own rule for redirects would send
// them on to other ports and subdomains, and would send a custom header anywhere.
type authenticator struct {
	source *source
	next   http.RoundTripper
}

func (a authenticator) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	// The mirror's URL may itself hold a token.
	r.Header.Del("Referer")
	if strings.EqualFold(r.URL.Host, a.source.base.Host) {
		maps.Copy(r.Header, a.source.header)
	}
	return a.next.RoundTrip(r)
}

func (s *source) client(roots *x509.CertPool) *http.Client {
	return &http.Client{
		Transport: authenticator{s, &http.Transport{
			Proxy:               func(r *http.Request) (*url.URL, error) { return s.proxyFor(r.URL), nil },
			DialContext:         (&net.Dialer{Timeout: connectLimit}).DialContext,
			TLSClientConfig:     &tls.Config{RootCAs: roots},
			TLSHandshakeTimeout: connectLimit,
			MaxIdleConnsPerHost: maxFetches,
			IdleConnTimeout:     30 * time.Second,
			DisableCompression:  true,
		}},
		CheckRedirect: func(r *http.Request, via []*http.Request) error {
			switch {
			case len(via) > maxRedirects:
				return errors.New("it redirects in a circle")
			case via[len(via)-1].URL.Scheme == "https" && r.URL.Scheme != "https":
				return errors.New("it redirects from https to plain http")
			}
			return nil
		},
	}
}

// serveRemote passes on only a file: an error page or a header could repeat the credentials.
func serveRemote(ctx context.Context, w http.ResponseWriter, client *http.Client, method string, base *url.URL, name string) (status int, cause string) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(fmt.Errorf("no answer for %s", stallLimit)) })
	defer stall.Stop()

	target := base.JoinPath((&url.URL{Path: name}).EscapedPath())
	request, err := http.NewRequestWithContext(ctx, method, target.String(), nil)
	if err != nil {
		return http.StatusBadGateway, "the mirror's URL is not valid"
	}
	request.Header.Set("User-Agent", "Apache-Maven (oodrel)")
	response, err := client.Do(request)
	if err != nil {
		// The outer error quotes the URL.
		return http.StatusBadGateway, "the mirror cannot be reached: " + cmp.Or(errors.Unwrap(err), err).Error()
	}
	defer response.Body.Close()

	cause = fmt.Sprintf("the mirror answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		// Maven knows what to do about these.
		return response.StatusCode, cause
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired:
		return http.StatusForbidden, cause + ": check the credentials in the host's Maven settings"
	default:
		return http.StatusBadGateway, cause
	}
	for _, header := range []string{"Content-Type", "Content-Length", "Content-Encoding", "Last-Modified"} {
		if content := response.Header.Get(header); content != "" {
			w.Header().Set(header, content)
		}
	}
	if _, err := io.Copy(w, io.TeeReader(response.Body, progress{stall})); err != nil {
		// Ending in good order would pass half a file off as the whole.
		panic(http.ErrAbortHandler)
	}
	return http.StatusOK, ""
}

// progress puts off a timer while data flows.
type progress struct{ stall *time.Timer }

func (p progress) Write(data []byte) (int, error) {
	p.stall.Reset(stallLimit)
	return len(data), nil
}
