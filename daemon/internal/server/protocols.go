package server

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds/workbench"
	"oodrel/daemon/internal/server/a2aserver"
	"oodrel/daemon/internal/server/mcpserver"
)

func (s *server) mountProtocols(bench *workbench.Bench) {
	s.echo.Any("/mcp", s.protocol(api.Whoami.Scopes, s.mcp))
	s.echo.POST(a2aserver.Path, s.protocol(api.SkillRun.Scopes, func(c echo.Context, caller auth.Caller, daemon *client.Client) error {
		s.handler.tasks().Serve(c.Response(), c.Request(), caller.Principal(), daemon)
		return nil
	}))
	s.echo.GET(a2aserver.CardPath, func(c echo.Context) error {
		listed, err := bench.Skills(auth.Caller{}, struct{}{})
		if err != nil {
			return err
		}
		return c.JSON(http.StatusOK, a2aserver.Card(a2aserver.Origin(c.Request()), s.Version.Version, listed.Skills))
	})
}

func (s *server) mcp(c echo.Context, caller auth.Caller, daemon *client.Client) error {
	self, err := s.whoami(caller, struct{}{})
	if err != nil {
		return err
	}
	if caller.Token == nil {
		self.Scopes = mcpserver.LocalScopes
	}
	tools, err := mcpserver.New(s.Version.Version, self, daemon)
	if err != nil {
		return err
	}
	s.handler.mcpCalls.ServeHTTP(tools, caller.Principal(), c.Response(), c.Request())
	return nil
}

// protocol admits a caller, and gives the handler a client that makes its calls as that caller, also after the request has ended.
func (s *server) protocol(scopes []config.Scope, serve func(echo.Context, auth.Caller, *client.Client) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		outer := c.Request()
		caller, err := s.identify(outer)
		if err == nil {
			err = caller.Require(scopes...)
		}
		if err != nil {
			return err
		}
		bounded := *outer // net/http looks at the body of its own afterwards
		bounded.Body = http.MaxBytesReader(c.Response(), outer.Body, maxJSON)
		c.SetRequest(&bounded)
		ctx := auth.Detached(outer.Context())
		return serve(c, caller, client.InProcess(s.handler.Transport(func(inner *http.Request) *http.Request {
			inner = inner.WithContext(ctx)
			inner.RemoteAddr, inner.TLS = outer.RemoteAddr, outer.TLS
			inner.Header.Set("Authorization", outer.Header.Get("Authorization"))
			return inner
		}), nil))
	}
}
