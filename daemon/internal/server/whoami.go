package server

import (
	"os"
	"slices"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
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
	has := s.needsMet(caller)
	for _, spec := range api.Table() {
		if spec.OpenTo(out.Scopes) && !spec.Usable(out.Scopes, has) {
			out.Unusable = append(out.Unusable, spec.Name)
		}
	}
	if caller.Token != nil {
		out.Layers, out.Jars = caller.Token.Layers, caller.Token.Jars
	}
	return out, err
}

func (s *server) needsMet(caller auth.Caller) (has api.Need) {
	host := s.Apps.Config
	builds := len(host.Sandbox.WorkspaceRoots) > 0
	wholeApp := caller.RequireWholeApp("this") == nil
	operates := caller.Require(config.Operate) == nil
	for need, met := range map[api.Need]bool{
		api.WholeHost:     caller.RequireWholeHost() == nil,
		api.WholeApp:      wholeApp,
		api.AnApp:         len(s.Apps.Visible(caller)) > 0,
		api.AFleet:        host.Fleet != nil,
		api.AWebhook:      len(host.Webhooks) > 0,
		api.AWorkspace:    builds,
		api.ApprovalRules: slices.ContainsFunc(s.Apps.Visible(caller), func(app *apps.App) bool { return len(app.Config.Approvals) > 0 }),
		api.ToStart:       (operates && wholeApp) || (builds && caller.Require(config.Build) == nil),
		api.ToProvision:   operates || host.Sandbox.Policy.Level == config.LevelNetwork,
	} {
		if met {
			has |= need
		}
	}
	return has
}
