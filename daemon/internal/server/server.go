// Package server puts the operation table on HTTP.
package server

import (
	"log/slog"
	"net/http"
	"sync"

	"github.com/labstack/echo/v4"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/audit"
	"oodrel/daemon/internal/audit/webhook"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds"
	"oodrel/daemon/internal/builds/workbench"
	"oodrel/daemon/internal/fleet"
	"oodrel/daemon/internal/monitor"
	"oodrel/daemon/internal/releases"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Services are those of one configuration.
type Services struct {
	Apps     *apps.Set
	Audit    *audit.Recorder
	Webhooks *webhook.Notifier
	Releases *releases.Service
	Monitor  *monitor.Monitor
	Builds   *builds.Service
	Fleet    *fleet.Service
}

// Options is what a server needs.
type Options struct {
	Services
	Version api.VersionOutput
	Log     *slog.Logger
	// The rest is the daemon's. A command that serves itself has no listener, and nobody could scrape it.
	Tokens    *auth.Tokens
	ClientCAs config.Authorities
	Metrics   func(sees func(app string) bool) http.Handler
	// Refused counts a stranger who was turned away.
	Refused  func(code string)
	Reloader Reloader
}

// server serves one configuration.
type server struct {
	Options
	handler *Handler
	echo    *echo.Echo
}

func newServer(h *Handler, options Options) *server {
	s := &server{Options: options, handler: h, echo: echo.New()}
	s.echo.HTTPErrorHandler = s.writeError
	s.echo.Use(s.requireCertificate)

	s.echo.Pre(s.auditOthers, keepStart)
	bench := workbench.New(s.Releases, s.Builds)
	for _, r := range s.routes(bench) {
		s.mount(r)
	}
	s.mountProtocols(bench)
	s.mountConsole()
	s.echo.Any(api.DebugPrefix+":run/*", s.debug)

	document := sync.OnceValues(func() (*openAPI, error) { return describe(options.Version.Version) })
	s.echo.GET("/openapi.json", func(c echo.Context) error {
		described, err := document()
		if err != nil {
			return err
		}
		return c.JSON(http.StatusOK, described)
	})
	s.echo.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	if options.Metrics != nil {
		s.echo.GET("/metrics", s.metrics)
	}
	return s
}

// mount gives every operation the same way: admit, serve, audit, answer.
func (s *server) mount(r route) {
	s.echo.Add(r.spec.Method, api.Prefix+r.spec.Name, func(c echo.Context) error {
		c.Response().Header().Set("X-Content-Type-Options", "nosniff")
		var output any
		caller, err := s.admit(c, r.spec)
		if err == nil {
			output, err = r.serve(c, caller)
		}
		s.auditCall(c, r.spec, caller, output, err)
		return answer(c, output, err)
	})
}

func answer(c echo.Context, output any, err error) error {
	operation, isOperation := output.(release.Operation)
	job, isJob := output.(api.Job)
	if isJob {
		operation = job.Operation
	}
	rollout, isRollout := output.(api.Rollout)
	switch {
	case err != nil && job.Workspace != "" && job.Error != nil:
		status := httpStatus(job.Error)
		if status == http.StatusInternalServerError && job.Error.Code != codes.Failed { // the build's fault, not the host's
			status = http.StatusUnprocessableEntity
		}
		return c.JSON(status, api.FailedJob(job))
	case err != nil || output == nil:
		return err
	case c.Request().Method == http.MethodPost && (((isOperation || isJob) && operation.Outcome.Pending()) || (isRollout && rollout.Open())):
		return c.JSON(http.StatusAccepted, output)
	}
	return c.JSON(http.StatusOK, output)
}

// lookup finds a build job too.
func (s *server) lookup(caller auth.Caller, in api.LookupInput) (release.Operation, error) {
	operation, err := s.Releases.Lookup(caller, in)
	if fault.Is(err, codes.NoSuchOperation) && caller.Require(config.Build, config.Read) == nil {
		if job, err := s.Builds.Get(caller, in); err == nil {
			return s.Releases.Present(job.Operation)
		}
	}
	if err != nil {
		return operation, err
	}
	return s.Releases.Present(operation)
}
