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
	"oodrel/internal/fault"
)

func (s *server) writeError(err error, c echo.Context) {
	failure := fault.From(err)
	if c.Response().Committed {
		s.Log.Warn("an answer broke off: "+failure.Message, "code", failure.Code, "from", c.Request().RemoteAddr, "route", c.Path())
		breakOff(c.Response().Writer, failure)
		return
	}
	status := httpStatus(failure)
	if routing, ok := errors.AsType[*echo.HTTPError](err); ok {
		// The path is not repeated: it could hold a secret.
		failure, status = api.BadRequest("there is no such route; operations are below %s", api.Prefix), routing.Code
		if failure.Code = "no_such_route"; status == http.StatusMethodNotAllowed {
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

// httpStatus keeps a failed activation below 500: proxies and `curl --retry` would send it again.
func httpStatus(failure *fault.Error) int {
	switch failure.Code {
	case "unauthorized":
		return http.StatusUnauthorized
	case "forbidden", "cross_site":
		return http.StatusForbidden
	case "too_many_failures", "budget_calls", "budget_jobs", "budget_time":
		return http.StatusTooManyRequests
	case "no_such_app", "no_such_release", "no_such_jar", "no_such_operation", "no_such_request", "no_such_file", "no_such_skill", "no_backup":
		return http.StatusNotFound
	case "too_slow":
		return http.StatusRequestTimeout
	case "too_large":
		return http.StatusRequestEntityTooLarge
	case "disk_full":
		return http.StatusInsufficientStorage
	case "bad_jar", "gate_refused", "no_main_class", "application_unreadable", "selfcheck_failed", "invalid_launch", "front_down",
		"start_failed", "restart_failed", "stop_failed", "drain_failed", "undrain_failed", "nginx_failed", "interrupted", "left_running", "rollout_halted":
		return http.StatusUnprocessableEntity
	}
	switch failure.Exit {
	case fault.Usage:
		return http.StatusBadRequest
	case fault.Refused:
		return http.StatusConflict
	case fault.Busy:
		return http.StatusLocked
	case fault.RolledBack, fault.Down:
		return http.StatusUnprocessableEntity
	}
	return http.StatusInternalServerError
}
