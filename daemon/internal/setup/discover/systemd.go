package discover

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	unitfile "github.com/coreos/go-systemd/v22/unit"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/text"
)

// unit is a systemd service that starts the application.
type unit struct{ name, user, command, directory string }

// unitDirs follows systemd, where SYSTEMD_UNIT_PATH replaces the list unless it ends in a colon.
func unitDirs() []string {
	usual := []string{"/etc/systemd/system", "/run/systemd/system", "/usr/local/lib/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system"}
	path := os.Getenv("SYSTEMD_UNIT_PATH")
	dirs := strings.FieldsFunc(path, func(r rune) bool { return r == ':' })
	if path == "" || strings.HasSuffix(path, ":") {
		dirs = append(dirs, usual...)
	}
	return dirs
}

// findUnit looks for the one service that runs in home or from it: the named one, or any.
func findUnit(home, name string) (*unit, error) {
	var names []string
	for _, dir := range unitDirs() {
		entries, _ := os.ReadDir(dir) // most of them do not exist
		for _, entry := range entries {
			if candidate := entry.Name(); strings.HasSuffix(candidate, ".service") && (name == "" || candidate == name) && !slices.Contains(names, candidate) {
				names = append(names, candidate)
			}
		}
	}
	var found []*unit
	for _, candidate := range names {
		if u := readUnit(candidate); u.command != "" && (filepath.Clean(u.directory) == home || strings.Contains(u.command, home+"/")) {
			found = append(found, u)
		}
	}
	switch len(found) {
	case 0:
		return nil, nil
	case 1:
		return found[0], nil
	}
	return nil, cannotDescribe("%s and %s both run in %s", found[0].name, found[1].name, home).WithHint("start the application, and run `oodrel init --pid N`")
}

// readUnit reads a service's first file, then its drop-ins. One that cannot be read names no home.
func readUnit(name string) *unit {
	var files, dropIns []string
	for _, dir := range unitDirs() {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil && files == nil {
			files = []string{filepath.Join(dir, name)}
		}
		entries, _ := os.ReadDir(filepath.Join(dir, name+".d"))
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), ".conf") {
				dropIns = append(dropIns, filepath.Join(dir, name+".d", entry.Name()))
			}
		}
	}
	slices.SortStableFunc(dropIns, func(a, b string) int { return strings.Compare(filepath.Base(a), filepath.Base(b)) })
	u := &unit{name: name}
	keys := map[string]*string{"User": &u.user, "ExecStart": &u.command, "WorkingDirectory": &u.directory}
	for _, file := range append(files, dropIns...) {
		content, _ := text.ReadFile(file)
		options, _ := unitfile.DeserializeOptions(strings.NewReader(content))
		for _, option := range options {
			if value := keys[option.Name]; value != nil && option.Section == "Service" {
				*value = option.Value
			}
		}
	}
	return u
}

// serviceOf returns the system service that a process's control groups lie in, or "".
func serviceOf(cgroups string) string {
	for line := range strings.Lines(cgroups) {
		_, path, _ := strings.Cut(strings.TrimSpace(line), ":/")
		for part := range strings.SplitSeq(path, "/") {
			if strings.HasSuffix(part, ".service") && !strings.HasPrefix(part, "user@") {
				return part
			}
			if strings.HasPrefix(part, "user@") {
				break // a user's own manager, which systemctl does not reach
			}
		}
	}
	return ""
}

// unitOfProcess trusts the control group only with further evidence: a JVM that was started from
// cron or ssh lies in their service, and stopping that would be a disaster.
func (in *installation) unitOfProcess() (*unit, error) {
	cgroups, err := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", in.PID))
	name := serviceOf(string(cgroups))
	if err != nil || name == "" {
		return nil, err
	}
	if slices.Contains(in.launch.Env, "SYSTEMD_EXEC_PID="+strconv.Itoa(in.PID)) {
		return &unit{name: name}, nil
	}
	found, err := findUnit(in.Home, name)
	if found == nil {
		in.note(fault.SeverityWarning, codes.UnitUnclear, "if that service starts it, replace `run` by a `service` section",
			"the JVM runs inside %s, which does not mention %s", name, in.Home)
	}
	return found, err
}
