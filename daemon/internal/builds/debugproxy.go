package builds

import (
	"log/slog"
	"net/http"
	"net/http/httputil"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// Proxy returns what serves a development instance to this caller.
func (s *Service) Proxy(caller auth.Caller, id string) (http.Handler, error) {
	run := s.instanceByID(id)
	if run == nil {
		return nil, fault.New(codes.NoSuchOperation, "there is no development instance %.80q", id).WithHint("`oodrel start --workspace DIR` starts one")
	}
	if err := maySeeRun(caller, run.workspace, run.app); err != nil {
		return nil, err
	}
	prefix := api.DebugPrefix + id
	return http.StripPrefix(prefix, &httputil.ReverseProxy{
		Transport: run.App, FlushInterval: -1, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelDebug),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", "localhost"
			// The code in there is not trusted with the caller's token, nor with the daemon's origin.
			r.Out.Header.Del("Authorization")
			r.Out.Header.Del("Cookie")
			if host := r.In.Header.Get(api.AppHeaderPrefix + "Host"); host == "" {
				r.Out.Header.Set("X-Forwarded-Prefix", prefix)
			} else {
				r.Out.Host = host
			}
			for name, values := range r.In.Header {
				if own, marked := strings.CutPrefix(name, api.AppHeaderPrefix); marked {
					r.Out.Header[own] = values
					r.Out.Header.Del(name)
				}
			}
		},
		ModifyResponse: func(response *http.Response) error {
			for _, name := range []string{"Set-Cookie", "Content-Security-Policy"} {
				response.Header[api.AppHeaderPrefix+name] = response.Header.Values(name)
				response.Header.Del(name)
			}
			response.Header.Set("Content-Security-Policy", "sandbox allow-scripts allow-forms")
			return nil
		},
	}), nil
}
