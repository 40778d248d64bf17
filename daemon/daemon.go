// Package daemon wires the services, their API and the service life cycle together. The command line
// reaches everything through it. On other systems than Linux only the client of a remote host works.
package daemon

import (
	"runtime/debug"

	"oodrel/daemon/api"
	"oodrel/release"
)

// version is set by the linker.
var version string

// Version describes this binary.
func Version() api.VersionOutput {
	out := api.VersionOutput{Version: version, Format: release.Format}
	if build, ok := debug.ReadBuildInfo(); ok && version == "" {
		out.Version = build.Main.Version
	}
	return out
}

// InitRequest says which installation to describe, by Home or by PID, and where to write it.
type InitRequest struct {
	Path, Home, App, StateDir string
	PID, Port                 int
	DryRun                    bool
}
