package systemd

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/kardianos/service"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// CheckRunning refuses a host that systemd has not booted.
func CheckRunning() error {
	if _, err := os.Stat("/run/systemd/system"); err != nil { // as sd_booted(3) does
		return fault.New(codes.NoSystemd, "systemd does not run on this host").
			WithHint("run `oodrel serve` under a service manager that ends the daemon alone, and leaves its children running")
	}
	return nil
}

// controller has the unit ready-made, so the library's own template, which would end the applications, is never used.
func controller(unit string) (service.Service, error) {
	return service.New(nil, &service.Config{Name: "oodrel", Option: service.KeyValue{"SystemdScript": unit}})
}

// Start returns once the daemon serves.
func Start() error {
	before, err := Status()
	if err != nil {
		return err
	}
	if !before.Installed {
		return fault.New(codes.NotInstalled, "the service is not installed").WithExit(fault.Usage).WithHint("run `oodrel service install`")
	}
	control, err := controller("")
	if err != nil {
		return err
	}
	failed := control.Start()
	after, err := Status()
	switch {
	case err != nil || after.Running:
		return err
	case failed == nil: // systemd takes an unmet condition for a success
		return fault.New(codes.NoConfig, "the service was not started, since there is no configuration at %s", after.Config).
			WithHint("write one, say with `oodrel init --pid N`, then run `oodrel service install`")
	}
	return fault.New(codes.StartFailed, "the daemon did not start, and is now %s", after.State).
		WithHint("`journalctl -u oodrel -e` has its log").WithFindings(after.Findings...)
}

// Stop returns once the daemon has ended, which waits for running activations.
func Stop() error {
	before, err := Status()
	if err != nil || !before.Installed {
		return err
	}
	control, err := controller("")
	if err != nil {
		return err
	}
	if err := control.Stop(); err != nil {
		return fault.New(codes.StopFailed, "stopping the daemon: %w", err).WithHint("`systemctl status oodrel` shows the cause")
	}
	return nil
}

// HostIsStopping reports a shutdown or a reboot.
func HostIsStopping() (bool, error) {
	manager, err := properties("", "SystemState")
	return manager["SystemState"] == "stopping", err
}

// Version is the running manager's, as it gives it.
func Version() (string, error) {
	manager, err := properties("", "Version")
	return manager["Version"], err
}

// properties asks about a unit, or with none about the manager.
func properties(unit string, names ...string) (map[string]string, error) {
	args := []string{"show", "--property=" + strings.Join(names, ",")}
	if unit != "" {
		args = append(args, unit)
	}
	answer, err := output("systemctl", args...)
	values := map[string]string{}
	for line := range strings.Lines(answer) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		values[name] = value
	}
	return values, err
}

func run(args ...string) error {
	_, err := output("systemctl", args...)
	return err
}

func output(program string, args ...string) (string, error) {
	var complaint bytes.Buffer
	command := exec.Command(program, args...)
	command.Stderr = &complaint
	answer, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", command, err, bytes.TrimSpace(complaint.Bytes()))
	}
	return string(answer), nil
}
