package daemon

import (
	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/daemon/internal/server/mcpserver"
)

// ServeMCP offers a host's operations as tools on standard input and output.
func ServeMCP(host *client.Client, hasToken bool) error {
	self, err := client.Call(host, api.Whoami, struct{}{}, "")
	if err != nil {
		return err
	}
	if !hasToken {
		self.Scopes = mcpserver.LocalScopes
	}
	tools, err := mcpserver.New(Version().Version, self, host)
	if err != nil {
		return err
	}
	return mcpserver.ServeStdio(tools)
}
