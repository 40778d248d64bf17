package daemon

import (
	"fmt"
	"log/slog"
	"os"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/setup/systemd"
	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
)

// ControlService acts on the system service, and says how it stands then. Only an installation reads configPath.
func ControlService(action ServiceAction, configPath string) (out api.ServiceOutput, err error) {
	if err := systemd.CheckRunning(); err != nil {
		return out, err
	}
	if action != ServiceStatus && os.Geteuid() != 0 {
		return out, fault.New(codes.PermissionDenied, "only root can %s the system service", action).WithHint("use sudo")
	}
	var findings []fault.Finding
	switch action {
	case ServiceInstall:
		findings, err = installService(configPath)
	case ServiceUninstall:
		findings, err = systemd.Uninstall()
	case ServiceStart:
		err = systemd.Start()
	case ServiceStop:
		err = systemd.Stop()
	}
	if err != nil {
		return out, err
	}
	out, err = systemd.Status()
	out.Findings = append(out.Findings, findings...)
	return out, err
}

func installService(configPath string) ([]fault.Finding, error) {
	cfg, err := config.Load(configPath)
	if fault.Is(err, codes.NoConfig) {
		return nil, fault.From(err).WithHint("write one first, say with `oodrel init --pid N`, or name it with --config")
	} else if err != nil {
		return nil, err
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	uid, _, _ := stateOwner(cfg) // root makes one that is missing
	return systemd.Install(systemd.Setup{Program: program, Config: cfg, UID: uid})
}

// AfterStop is what the unit runs whenever the daemon has ended. At a shutdown of the host it stops the
// JVMs, which systemd would leave to its last SIGTERM, when the network and the mounts are gone.
func AfterStop(configPath string) error {
	if stopping, err := systemd.HostIsStopping(); err != nil || !stopping {
		return err
	}
	cfg, err := config.Load(configPath)
	if err != nil {
		return err
	}
	uid, gid, exists := stateOwner(cfg)
	if !exists {
		return nil
	}
	if uid != os.Geteuid() {
		if err := become(uid, gid); err != nil {
			return fmt.Errorf("becoming the owner of %s: %w", cfg.StateDir, err)
		}
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	local, err := apps.Open(cfg, apps.Options{FS: disk.Host(), Log: log})
	if err != nil {
		return err
	}
	defer local.Tidy()
	log.Info("the host is shutting down, so the applications are stopped")
	return local.Halt()
}
