package server

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

func (s *server) writeError(err error, c echo.Context) {
	failure := fault.From(err)
	if c.Response().Committed {
		s.Log.Warn("an answer broke off: "+failure.Message, "code", failure.Code, "from", c.Request().RemoteAddr, "route", c.Path())
		breakOff(c.Response().Writer, failure)
		return
	}
	if app := s.Apps.ByName[c.QueryParam("app")]; app != nil {
		failure.Hint = app.Named(failure.Hint)
	}
	status := httpStatus(failure)
	if routing, ok := errors.AsType[*echo.HTTPError](err); ok {
		// The path is not repeated: it could hold a secret.
		failure, status = api.BadRequest("there is no such route; operations are below %s", api.Prefix), routing.Code
		failure.Code = codes.NoSuchRoute
		if status == http.StatusMethodNotAllowed {
			failure.Message = "this route takes only " + c.Response().Header().Get("Allow")
		}
	}
	if status == http.StatusUnauthorized {
		c.Response().Header().Set("WWW-Authenticate", "Bearer")
	}
	refusal, stranger := errors.AsType[*auth.TurnedAway](err)
	if stranger && refusal.RetryAfter > 0 {
		c.Response().Header().Set("Retry-After", strconv.Itoa(refusal.RetryAfter))
	}
	if (stranger && !refusal.Quiet) || (!stranger && (status == http.StatusUnauthorized || status == http.StatusForbidden)) {
		s.Log.Warn(failure.Message, "code", failure.Code, "from", c.Request().RemoteAddr, "route", c.Path())
	}
	// If this fails the caller has gone, and an operation is in the history all the same.
	_ = c.JSON(status, failure)
}

// breakOff ends an answer that has begun, so that its reader cannot take it for whole. It resets the
// connection, since under HTTP/1.0, which nginx speaks to its upstreams, an orderly close is a success.
func breakOff(w http.ResponseWriter, cause error) {
	if local, inProcess := w.(*recorder); inProcess {
		local.failure = cause
		return
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	if secured, isTLS := conn.(*tls.Conn); isTLS {
		conn = secured.NetConn()
	}
	if tcp, isTCP := conn.(*net.TCPConn); isTCP {
		_ = tcp.SetLinger(0) // it fails only if the connection is gone
	}
	conn.Close()
}

func httpStatus(failure *fault.Error) int { return codes.Status(failure.Code, int(failure.Exit)) }
