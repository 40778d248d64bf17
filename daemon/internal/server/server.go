// Package server puts the operation table on HTTP.
package server

import (
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/audit"
	"oodrel/daemon/internal/audit/webhook"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds"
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

	bind(s, api.Status, s.status)
	bind(s, api.ReloadConfig, s.reload)
	bind(s, api.SelfCheck, s.Monitor.SelfCheck)
	bind(s, api.Version, func(auth.Caller, struct{}) (api.VersionOutput, error) { return options.Version, nil })
	bind(s, api.Lookup, s.lookup)
	bind(s, api.Missing, s.Releases.Missing)
	s.route(api.Prepare.Spec, s.prepare)
	bind(s, api.Activate, s.Releases.Activate)
	bind(s, api.Rollback, s.Releases.Rollback)
	bind(s, api.Promote, s.Releases.Promote)
	bind(s, api.Abort, s.Releases.Abort)
	bind(s, api.Prune, s.Releases.Prune)
	bind(s, api.Recover, s.Releases.Recover)
	bind(s, api.Repair, s.Releases.Repair)
	bind(s, api.Adopt, s.Releases.Adopt)
	bind(s, api.Eject, s.Releases.Eject)
	bind(s, api.Doctor, s.Monitor.Doctor)
	bind(s, api.Verify, s.Releases.Verify)
	bind(s, api.List, s.Releases.List)
	bind(s, api.Show, s.Releases.Show)
	bind(s, api.Diff, s.Releases.Diff)
	bind(s, api.History, s.Releases.History)
	bind(s, api.Start, s.Builds.Start)
	bind(s, api.Stop, s.Builds.Stop)
	bind(s, api.Restart, s.Releases.Restart)
	s.route(api.Logs.Spec, s.logs)

	bind(s, api.Compile, s.Builds.Compile)
	bind(s, api.Generate, s.Builds.Generate)
	bind(s, api.Test, s.Builds.Test)
	bind(s, api.Package, s.Builds.Package)
	bind(s, api.Deploy, s.Builds.Deploy)
	bind(s, api.Provision, s.Builds.Provision)
	bind(s, api.SandboxStatus, s.Builds.Status)
	bind(s, api.SourceStamp, s.Builds.Stamp)
	bind(s, api.JobGet, s.Builds.Get)
	bind(s, api.JobList, s.Builds.List)
	bind(s, api.JobCancel, s.Builds.Cancel)
	s.bindGovernance()
	s.bindAudit()
	s.bindWorkbench()
	s.bindFleet()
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

func (s *server) route(spec api.Spec, serve func(echo.Context, auth.Caller) (any, error)) {
	s.echo.Add(spec.Method, api.Prefix+spec.Name, func(c echo.Context) error {
		c.Response().Header().Set("X-Content-Type-Options", "nosniff")
		var output any
		caller, err := s.admit(c, spec)
		if err == nil {
			output, err = serve(c, caller)
		}
		s.auditCall(c, spec, caller, output, err)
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
			return job.Operation, nil
		}
	}
	return operation, err
}

func bind[In, Out any](s *server, endpoint api.Endpoint[In, Out], handle func(auth.Caller, In) (Out, error)) {
	s.route(endpoint.Spec, func(c echo.Context, caller auth.Caller) (any, error) {
		var input In
		var err error
		if endpoint.Method == http.MethodGet {
			err = decodeQuery(&input, c.Request().URL.RawQuery)
		} else {
			err = s.explainRead(decodeJSON(&input, c.Request().Body))
		}
		if err != nil {
			return nil, err
		}
		c.Set(inputKey, input)
		return handle(caller, input)
	})
}

// bindDownload is bind for an answer that is a file.
func bindDownload[In any](s *server, endpoint api.Endpoint[In, api.Bytes], send func(auth.Caller, In, io.Writer) error) {
	s.route(endpoint.Spec, func(c echo.Context, caller auth.Caller) (any, error) {
		var input In
		if err := decodeQuery(&input, c.Request().URL.RawQuery); err != nil {
			return nil, err
		}
		c.Set(inputKey, input)
		c.Response().Header().Set(echo.HeaderContentType, echo.MIMEOctetStream)
		// A reader that takes nothing must not hold on to what is sending. In-process there is no deadline to set.
		_ = http.NewResponseController(c.Response().Writer).SetWriteDeadline(time.Now().Add(s.Apps.Config.Limits.RequestTime))
		err := send(caller, input, c.Response())
		if err != nil && !c.Response().Committed {
			c.Response().Header().Del(echo.HeaderContentType)
		}
		return nil, err
	})
}
