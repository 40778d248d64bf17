package server

import (
	"github.com/labstack/echo/v4"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
)

func (s *server) bindFleet() {
	s.route(api.FleetDeploy.Spec, func(c echo.Context, caller auth.Caller) (any, error) {
		var input api.FleetDeployInput
		files, err := s.receive(c, caller, form{&input, &input.Meta, &input.Signatures})
		if err != nil {
			return nil, err
		}
		return s.Fleet.Deploy(caller, input, files)
	})
	bind(s, api.FleetRollback, s.Fleet.Rollback)
	bind(s, api.FleetPause, s.Fleet.Pause)
	bind(s, api.FleetResume, s.Fleet.Resume)
	bind(s, api.FleetAbort, s.Fleet.Abort)
	bind(s, api.FleetForget, s.Fleet.Forget)
	bind(s, api.FleetRollout, s.Fleet.Rollout)
	bind(s, api.FleetStatus, s.Fleet.Status)
}
