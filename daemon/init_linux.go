package daemon

import (
	"os"
	"path/filepath"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/setup/discover"
	"oodrel/daemon/internal/setup/doctor"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Init writes a configuration for an existing installation, and for a service the runtime's jar. It changes nothing else.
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
	described, err := discover.Describe(discover.Request{
		Home: request.Home, PID: request.PID, Port: request.Port, App: request.App, StateDir: stateDir,
	})
	if err != nil {
		return out, err
	}
	out.Config, out.Findings = described.Config, described.Findings
	if described.LacksRuntime {
		out.Findings = append(out.Findings, adviseRuntime(stateDir, described.PID, request.DryRun))
	}
	if request.DryRun {
		return out, nil
	}
	if err := disk.EnsureDirs(disk.Host(), filepath.Dir(out.Path), 0o755); err != nil {
		return out, err
	}
	// Options and variables may hold secrets.
	out.Written = true
	return out, disk.ReplaceDurably(disk.Host(), out.Path, []byte(out.Config), 0o600)
}

// adviseRuntime puts the jar in place first, since a JVM does not start with an agent that is missing.
func adviseRuntime(stateDir string, pid int, dryRun bool) fault.Finding {
	finding := doctor.RuntimeAdvice(stateDir)
	if dryRun {
		finding.Hint = "once `oodrel doctor` has put the file there, " + finding.Hint
		return finding
	}
	_, err := release.Open(stateDir, disk.Host(), &digest.Cache{})
	if err == nil {
		err = jvm.OfferRuntime(stateDir, pid)
	}
	if err != nil {
		finding.Code, finding.Severity = codes.RuntimeFailed, fault.SeverityWarning
		finding.Message, finding.Hint = "the runtime cannot be used: "+err.Error(), "once that is mended, `oodrel doctor` shows how to add it"
	}
	return finding
}
