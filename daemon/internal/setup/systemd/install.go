package systemd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"oodrel/daemon/internal/jvm"
	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/packaging"
)

// Install enables the service, and starts nothing. It can be repeated. A unit that a package or
// `make install` has brought for this binary stays in force, so that upgrades reach it.
func Install(setup Setup) ([]fault.Finding, error) {
	if err := setup.check(); err != nil {
		return nil, err
	}
	if err := checkOwn(); err != nil {
		return nil, err
	}
	packaged, target := isPackaged(setup.Program), packaging.Target
	if packaged {
		target = ""
	}
	findings, err := setAside(setup.service())
	if err := errors.Join(err, put(targetPath, target), put(settingsPath, setup.settings()), put(orderPath, setup.order())); err != nil {
		return nil, err
	}
	if packaged {
		err = errors.Join(put(servicePath, ""), run("reenable", serviceName), run("daemon-reload"))
	} else {
		err = installUnit(setup.service())
	}
	return append(findings, setup.exposures()...), err
}

// installUnit leaves the file right, whatever fails: kardianos/service will not write over one, and writes in place.
func installUnit(unit string) error {
	control, err := controller(unit)
	if err == nil {
		err = put(servicePath, "")
	}
	if err != nil {
		return err
	}
	if err := control.Install(); err != nil {
		return errors.Join(fault.New(codes.InstallFailed, "installing %s: %w", servicePath, err).
			WithHint("`systemctl enable oodrel` shows the cause"), put(servicePath, unit))
	}
	return errors.Join(os.Chmod(servicePath, 0o644), disk.SyncAll(disk.Host(), servicePath, filepath.Dir(servicePath)))
}

// isPackaged reports whether the unit that would be in force without one in /etc runs this binary.
func isPackaged(program string) bool {
	for _, dir := range []string{"/usr/local/lib", "/usr/lib"} {
		if unit, err := os.ReadFile(dir + "/systemd/system/" + serviceName); err == nil {
			return strings.HasPrefix(string(unit), ownMark) && strings.Contains(string(unit), "\nExecStart="+program+" ")
		}
	}
	return false
}

// checkOwn refuses to touch a unit that somebody has written, or masked.
func checkOwn() error {
	for _, path := range []string{servicePath, targetPath, settingsPath, orderPath} {
		content, err := os.ReadFile(path)
		link, _ := os.Readlink(path) // most are no links
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case link == os.DevNull:
			return fault.New(codes.Masked, "%s is masked", filepath.Base(path)).WithHint("run `systemctl unmask %s`", filepath.Base(path))
		case len(content) > 0 && !strings.HasPrefix(string(content), ownMark):
			return fault.New(codes.ForeignUnit, "%s was not written by oodrel; nothing was changed", path).
				WithHint("move it away and run this again; `systemctl edit oodrel` keeps settings of your own")
		}
	}
	return nil
}

// setAside keeps a copy of a unit that is about to go, since somebody may have edited it in place.
func setAside(expected string) ([]fault.Finding, error) {
	present, err := os.ReadFile(servicePath)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && (len(present) == 0 || string(present) == expected)) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	const copyPath = servicePath + ".old"
	return []fault.Finding{{
		Code: codes.UnitReplaced, Severity: fault.SeverityWarning, Path: copyPath, Message: "the earlier unit was different, and is kept as " + copyPath,
		Hint: "if it has changes of your own, make them again with `systemctl edit oodrel`",
	}}, put(copyPath, string(present))
}

// put writes a file, or with no content removes it.
func put(path, content string) error {
	if content == "" {
		return disk.Discard(disk.Host(), path)
	}
	if err := disk.EnsureDirs(disk.Host(), filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return disk.ReplaceDurably(disk.Host(), path, []byte(content), 0o644)
}

// exposures warns of files through which another user could become root.
func (s Setup) exposures() (findings []fault.Finding) {
	paths := []string{s.Program} // which the unit runs as root after a stop, whoever the daemon is
	if s.UID == 0 {
		paths = append(paths, s.Config.Path)
	}
	for _, path := range paths {
		if weak := jvm.WritableByOthers(path); weak != "" {
			findings = append(findings, fault.Finding{
				Code: codes.ServiceExposed, Severity: fault.SeverityWarning, Path: weak, Message: fmt.Sprintf("root relies on %s, but others than root can change %s",
					path, weak),
				Hint: "keep the binary in /usr/local/bin and the configuration in /etc/oodrel, and run `oodrel service install` again",
			})
		}
	}
	return findings
}

// Uninstall stops and disables the service, and removes what Install wrote. It touches no application and no state.
func Uninstall() ([]fault.Finding, error) {
	if err := checkOwn(); err != nil {
		return nil, err
	}
	before, err := Status()
	if err != nil || !before.Installed {
		return nil, err
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	findings, err := setAside(Setup{Program: program}.service())
	if err != nil {
		return nil, err
	}
	if err := Stop(); err != nil {
		return nil, err
	}
	if err := uninstallUnit(before.Unit); err != nil {
		return nil, err
	}
	err = errors.Join(put(targetPath, ""), put(settingsPath, ""), put(orderPath, ""))
	for _, dropIn := range []string{settingsPath, orderPath} {
		_ = os.Remove(filepath.Dir(dropIn)) // it stays if it holds somebody's own
	}
	return append(findings, fault.Finding{
		Code: codes.StateKept, Severity: fault.SeverityWarning,
		Message: "applications keep running and their lib/ still leads into the state, but none under `run:` is started after a reboot",
		Hint:    "to leave for good, run `oodrel eject` for each application before you delete the state",
	}), errors.Join(err, run("daemon-reload"))
}

func uninstallUnit(path string) error {
	if path != servicePath { // it is a package's
		return run("disable", serviceName)
	}
	control, err := controller("")
	if err != nil {
		return err
	}
	return control.Uninstall()
}
