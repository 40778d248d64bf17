// Package systemd installs and controls oodrel's system service, with the units that the packages have.
package systemd

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/lazy"
	"oodrel/packaging"
)

const (
	serviceName = "oodrel.service"
	targetName  = "oodrel-recovered.target"

	servicePath  = "/etc/systemd/system/" + serviceName
	targetPath   = "/etc/systemd/system/" + targetName
	settingsPath = servicePath + ".d/10-install.conf"
	orderPath    = targetPath + ".d/10-install.conf"

	packagedProgram = "/usr/bin/oodrel"
	// ownMark begins every file that oodrel may replace or remove.
	ownMark    = "# oodrel's own "
	dropInHead = ownMark + "drop-in, which `oodrel service install` replaces.\n"
)

// Setup is what differs between hosts.
type Setup struct {
	Program string
	Config  *config.Config
	// UID owns the state, so the daemon runs under it.
	UID int
}

// check refuses a path that systemd, or the templates of kardianos/service, would read as syntax.
func (s Setup) check() error {
	for _, path := range []string{s.Program, s.Config.Path} {
		if strings.ContainsAny(path, `"'\%${}`) || strings.ContainsFunc(path, unicode.IsControl) || strings.TrimSpace(path) != path {
			return fault.New(codes.BadPath, "%q cannot be written into a unit", path).
				WithHint("move it to a path without quotes, braces, control characters, \\, %% or $")
		}
	}
	return nil
}

// service is the packages' unit, for this binary.
func (s Setup) service() string {
	program := s.Program
	if strings.Contains(program, " ") {
		program = `"` + program + `"`
	}
	return strings.ReplaceAll(packaging.Service, packagedProgram, program)
}

// settings is a drop-in, so that a package's unit stays in force. It is "" if the defaults hold.
func (s Setup) settings() string {
	var lines string
	if s.Config.Path != config.DefaultPath {
		lines += fmt.Sprintf("[Unit]\nConditionPathExists=\nConditionPathExists=%[1]s\n[Service]\nEnvironment=\"OODREL_CONFIG=%[1]s\"\n", s.Config.Path)
	}
	if s.UID != 0 {
		lines += fmt.Sprintf("[Service]\nUser=%d\n", s.UID)
	}
	if lines == "" {
		return ""
	}
	return dropInHead + lines
}

// order is the drop-in that has the applications' units wait for recovery, or "" if there are none.
func (s Setup) order() string {
	var lines string
	for _, name := range slices.Sorted(maps.Keys(s.Config.Apps)) {
		for _, unit := range unitsOf(s.Config.Apps[name]) {
			lines += "Before=" + unit + "\n"
		}
	}
	if lines == "" {
		return ""
	}
	return dropInHead + "[Unit]\n" + lines
}

var (
	unitName   = lazy.Regexp(`^[\w:.@][\w:.@-]*$`)
	unitSuffix = lazy.Regexp(`\.(service|target|socket)$`)
)

// unitsOf names the system units that an app's start command starts, if that is a plain systemctl.
func unitsOf(app *config.App) (units []string) {
	if app.Service == nil {
		return nil
	}
	command := app.Service.Start
	program := slices.IndexFunc(command, func(word string) bool { return filepath.Base(word) == "systemctl" })
	verb := slices.IndexFunc(command, func(word string) bool { return word == "start" || word == "restart" })
	if program < 0 || verb < program || slices.Contains(command, "--user") {
		return nil
	}
	for _, word := range command[verb+1:] {
		if !unitName().MatchString(word) {
			continue
		}
		if !unitSuffix().MatchString(word) {
			word += ".service"
		}
		units = append(units, word)
	}
	return units
}
