package server

import (
	"os"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
)

// whoami describes the caller to itself.
func (s *server) whoami(caller auth.Caller, _ struct{}) (api.WhoamiOutput, error) {
	host, err := os.Hostname()
	out := api.WhoamiOutput{
		Actor: caller.Name, Host: host, Scopes: []config.Scope{}, Apps: []string{},
		InFleet: s.Apps.Config.Fleet != nil, Limited: caller.RequireWholeHost() != nil,
	}
	for _, scope := range api.Whoami.Scopes {
		if caller.Require(scope) == nil {
			out.Scopes = append(out.Scopes, scope)
		}
	}
	for _, app := range s.Apps.Visible(caller) {
		out.Apps = append(out.Apps, app.Name)
	}
	if caller.Token != nil {
		out.Layers, out.Jars = caller.Token.Layers, caller.Token.Jars
	}
	return out, err
}
