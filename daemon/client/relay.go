package client

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
)

// Relay serves a development instance as if it ran here, with its own logins. Prefix is where the daemon has it, or nil.
func (c *Client) Relay(prefix *atomic.Pointer[string]) http.Handler {
	proxy := &httputil.ReverseProxy{
		Transport: c.transport, FlushInterval: -1,
		Rewrite: func(r *httputil.ProxyRequest) {
			target, _ := url.Parse(c.base + *prefix.Load()) // both parts have been sent to before
			r.SetURL(target)
			for _, name := range []string{"Authorization", "Cookie", "Origin", "Sec-Fetch-Site"} {
				moveHeader(r.Out.Header, name, api.AppHeaderPrefix+name)
			}
			r.Out.Header.Set(api.AppHeaderPrefix+"Host", r.In.Host)
			if c.token != "" {
				r.Out.Header.Set("Authorization", "Bearer "+c.token)
			}
		},
		ModifyResponse: func(response *http.Response) error {
			for _, name := range []string{"Set-Cookie", "Content-Security-Policy"} {
				moveHeader(response.Header, api.AppHeaderPrefix+name, name)
			}
			return nil
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		host := (&url.URL{Host: request.Host}).Hostname()
		switch {
		// A proxy on the way could resolve .. to the daemon's own routes. Another name is a web page's, which has rebound it.
		case strings.Contains(request.URL.Path, "..") || !config.IsLoopback(host):
			http.Error(w, "oodrel dev takes no .. in a path, and no other host than loopback", http.StatusBadRequest)
		case prefix.Load() == nil:
			http.Error(w, "the development instance has not started yet", http.StatusServiceUnavailable)
		default:
			proxy.ServeHTTP(w, request)
		}
	})
}

// moveHeader also removes what had the new name.
func moveHeader(header http.Header, from, to string) {
	values := header.Values(from)
	header.Del(from)
	header.Del(to)
	for _, value := range values {
		header.Add(to, value)
	}
}
