package server

import (
	"github.com/labstack/echo/v4"

	"oodrel/daemon/config"
)

// metrics names apps, releases and jars, so it takes what `status` takes.
func (s *server) metrics(c echo.Context) error {
	caller, err := s.identify(c.Request())
	if err != nil {
		return err
	}
	if err := caller.Require(config.Read); err != nil {
		return err
	}
	// No token is for the app "", so one that is limited to some apps gets none of the host's series.
	sees := func(app string) bool { return caller.RequireApp(app) == nil }
	s.Metrics(sees).ServeHTTP(c.Response(), c.Request())
	return nil
}
