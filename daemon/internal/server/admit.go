package server

import (
	"crypto/x509"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// turnAway counts the refusal, and keeps it out of the log once there are too many.
func (s *server) turnAway(refusal *auth.TurnedAway) error {
	s.Refused(refusal.Failure.Code)
	refusal.Quiet = refusal.Quiet || !s.mayReport(&s.handler.throttle)
	return refusal
}

// admit decides by the operation's scopes before a byte of the body is read. Whatever it decides, the
// request that it leaves in the context can be recorded.
func (s *server) admit(c echo.Context, spec api.Spec) (auth.Caller, error) {
	request := c.Request()
	caller, err := s.identify(request)
	if err == nil {
		err = checkHead(request)
	}
	if err != nil {
		c.SetRequest(withoutInput(request))
		return caller, err
	}
	caller.Key = request.Header.Get(api.KeyHeader)
	if caller.Token != nil {
		guarded := *request // net/http looks at the body of its own afterwards
		guarded.Body = guardBody(s.Tokens.Validity(caller), request)
		c.SetRequest(&guarded)
	}
	err = s.handler.budgets.Spend(caller, spec, time.Now())
	if err == nil {
		err = caller.Require(spec.Scopes...)
	}
	if err == nil && spec.Method == http.MethodPost && request.URL.RawQuery != "" {
		// Ignoring ?dry_run=true would do the very thing that the caller meant to rehearse.
		err = api.BadRequest("%s takes its input in the body, not in the query", spec.Name)
	}
	return caller, err
}

func (s *server) identify(request *http.Request) (auth.Caller, error) {
	if caller, local, err := auth.LocalCaller(request.Context()); local {
		return caller, err
	}
	// A page of another site uses up no failures, or it could have an operator's own address limited.
	if isCrossSite(request) {
		return auth.Caller{}, s.turnAway(&auth.TurnedAway{Failure: fault.New(codes.CrossSite, "a page of another site sent this request").
			WithHint("open the console at the daemon's own address; a proxy in front must pass the Host header on")})
	}
	caller, refusal := s.Tokens.Identify(bearer(request), request.RemoteAddr, &s.handler.throttle)
	if refusal != nil {
		return caller, s.turnAway(refusal)
	}
	return caller, nil
}

func bearer(request *http.Request) string {
	if scheme, secret, _ := strings.Cut(request.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret)
	}
	return ""
}

// isCrossSite holds reads to the rule for writes, since a WebSocket begins as a GET.
func isCrossSite(request *http.Request) bool {
	asWrite := *request
	asWrite.Method = http.MethodPost
	return new(http.CrossOriginProtection).Check(&asWrite) != nil
}

// checkCertificate refuses a connection whose handshake was checked against a CA that has since been taken out.
func (s *server) checkCertificate(request *http.Request) error {
	trusted := func(chain []*x509.Certificate) bool {
		return slices.ContainsFunc(s.ClientCAs, chain[len(chain)-1].Equal)
	}
	if request.TLS == nil || s.ClientCAs == nil || slices.ContainsFunc(request.TLS.VerifiedChains, trusted) {
		return nil
	}
	return s.turnAway(&auth.TurnedAway{Failure: fault.New(codes.Unauthorized, "this connection has no client certificate that the host still trusts").
		WithHint("connect again, with one from a CA in the host's tls.client_ca_file")})
}

func (s *server) requireCertificate(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if err := s.checkCertificate(c.Request()); err != nil {
			c.Response().Header().Set("Connection", "close")
			return err
		}
		return next(c)
	}
}
