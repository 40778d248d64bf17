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
	"oodrel/daemon/internal/agent"
	"oodrel/daemon/internal/builds"
	"oodrel/daemon/internal/fleet"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Options is what a server needs beside its agent.
type Options struct {
	Version api.VersionOutput
	Log     *slog.Logger
	Fleet   *fleet.Service
	// The rest is the daemon's. A command that serves itself has no listener, and nobody could scrape it.
	Tokens    *Tokens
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
	agent   *agent.Agent
	builds  *builds.Service
	echo    *echo.Echo
}

func newServer(h *Handler, a *agent.Agent, b *builds.Service, options Options) *server {
	s := &server{Options: options, handler: h, agent: a, builds: b, echo: echo.New()}
	s.echo.HTTPErrorHandler = s.writeError
	s.echo.Use(s.requireCertificate)

	bind(s, api.Status, s.status)
	bind(s, api.ReloadConfig, s.reload)
	bind(s, api.SelfCheck, a.SelfCheck)
	bind(s, api.Version, func(agent.Caller, struct{}) (api.VersionOutput, error) { return options.Version, nil })
	bind(s, api.Lookup, s.lookup)
	bind(s, api.Missing, a.Missing)
	s.route(api.Prepare.Spec, s.prepare)
	bind(s, api.Activate, a.Activate)
	bind(s, api.Rollback, a.Rollback)
	bind(s, api.Promote, a.Promote)
	bind(s, api.Abort, a.Abort)
	bind(s, api.Prune, a.Prune)
	bind(s, api.Recover, a.Recover)
	bind(s, api.Repair, a.Repair)
	bind(s, api.Adopt, a.Adopt)
	bind(s, api.Eject, a.Eject)
	bind(s, api.Doctor, a.Doctor)
	bind(s, api.Verify, a.Verify)
	bind(s, api.List, a.List)
	bind(s, api.Show, a.Show)
	bind(s, api.Diff, a.Diff)
	bind(s, api.History, a.History)
	bind(s, api.Start, b.Start)
	bind(s, api.Stop, b.Stop)
	bind(s, api.Restart, a.Restart)
	s.route(api.Logs.Spec, s.logs)

	bind(s, api.Compile, b.Compile)
	bind(s, api.Generate, b.Generate)
	bind(s, api.Test, b.Test)
	bind(s, api.Package, b.Package)
	bind(s, api.Deploy, b.Deploy)
	bind(s, api.Provision, b.Provision)
	bind(s, api.SandboxStatus, b.Status)
	bind(s, api.SourceStamp, b.Stamp)
	bind(s, api.JobGet, b.Get)
	bind(s, api.JobList, b.List)
	bind(s, api.JobCancel, b.Cancel)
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

func (s *server) route(spec api.Spec, serve func(echo.Context, agent.Caller) (any, error)) {
	s.echo.Add(spec.Method, api.Prefix+spec.Name, func(c echo.Context) error {
		c.Response().Header().Set("X-Content-Type-Options", "nosniff")
		var output any
		caller, err := s.admit(c, spec)
		if err == nil {
			output, err = serve(c, caller)
		}
		s.witness(c, spec, caller, output, err)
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
		if status == http.StatusInternalServerError && job.Error.Code != "failed" { // the build's fault, not the host's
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
func (s *server) lookup(caller agent.Caller, in api.LookupInput) (release.Operation, error) {
	operation, err := s.agent.Lookup(caller, in)
	if fault.Is(err, "no_such_operation") && caller.Require(config.Build, config.Read) == nil {
		if job, err := s.builds.Get(caller, in); err == nil {
			return job.Operation, nil
		}
	}
	return operation, err
}

func bind[In, Out any](s *server, endpoint api.Endpoint[In, Out], handle func(agent.Caller, In) (Out, error)) {
	s.route(endpoint.Spec, func(c echo.Context, caller agent.Caller) (any, error) {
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
func bindDownload[In any](s *server, endpoint api.Endpoint[In, api.Bytes], send func(agent.Caller, In, io.Writer) error) {
	s.route(endpoint.Spec, func(c echo.Context, caller agent.Caller) (any, error) {
		var input In
		if err := decodeQuery(&input, c.Request().URL.RawQuery); err != nil {
			return nil, err
		}
		c.Set(inputKey, input)
		c.Response().Header().Set(echo.HeaderContentType, echo.MIMEOctetStream)
		// A reader that takes nothing must not hold on to what is sending. In-process there is no deadline to set.
		_ = http.NewResponseController(c.Response().Writer).SetWriteDeadline(time.Now().Add(s.agent.Limits().RequestTime))
		err := send(caller, input, c.Response())
		if err != nil && !c.Response().Committed {
			c.Response().Header().Del(echo.HeaderContentType)
		}
		return nil, err
	})
}
