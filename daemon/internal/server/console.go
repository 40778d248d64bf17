package server

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"oodrel/daemon/internal/server/console"
)

// mountConsole needs no token for the page, which holds no data: it asks the API like any other client.
func (s *server) mountConsole() {
	serve := func(c echo.Context, name string) error {
		if !console.Serve(c.Response(), c.Request(), name) {
			return echo.ErrNotFound
		}
		return nil
	}
	methods := []string{http.MethodGet, http.MethodHead}
	s.echo.Match(methods, "/", func(c echo.Context) error { return serve(c, console.Page) })
	s.echo.Match(methods, "/console/*", func(c echo.Context) error { return serve(c, c.Param("*")) })
}
