package daemon

import (
	"os"
	"path/filepath"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/setup/discover"
	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
)

// Init writes a configuration for an existing installation, and changes nothing else.
func Init(request InitRequest) (out api.InitOutput, err error) {
	if out.Path, err = filepath.Abs(request.Path); err != nil {
		return out, err
	}
	if _, err := os.Lstat(out.Path); err == nil && !request.DryRun {
		return out, fault.New(codes.ConfigExists, "%s exists already", out.Path).
			WithHint("--dry-run prints what would be written, to merge by hand; --config names another file")
	}
	stateDir := "/var/lib/oodrel"
	if request.StateDir != "" {
		stateDir, err = filepath.Abs(request.StateDir)
	} else if os.Geteuid() != 0 {
		stateDir = filepath.Join(filepath.Dir(out.Path), "state")
	}
	if err != nil {
		return out, err
	}
	out.Config, out.Findings, err = discover.Describe(discover.Request{
		Home: request.Home, PID: request.PID, Port: request.Port, App: request.App, StateDir: stateDir,
	})
	if err != nil || request.DryRun {
		return out, err
	}
	if err := disk.EnsureDirs(disk.Host(), filepath.Dir(out.Path), 0o755); err != nil {
		return out, err
	}
	// Options and variables may hold secrets.
	out.Written = true
	return out, disk.ReplaceDurably(disk.Host(), out.Path, []byte(out.Config), 0o600)
}
