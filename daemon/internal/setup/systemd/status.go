package systemd

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/lazy"
)

// configVariable finds the path in what systemctl prints, which quotes a pair with a space in it.
var configVariable = lazy.Regexp(`"OODREL_CONFIG=([^"]*)"|OODREL_CONFIG=(\S+)`)

// Status asks systemd itself, since kardianos/service takes a daemon that fails every second for a running one.
func Status() (api.ServiceOutput, error) {
	status := api.ServiceOutput{Before: []string{}, Findings: []fault.Finding{}}
	unit, err := properties(serviceName, "LoadState", "ActiveState", "SubState", "UnitFileState", "MainPID", "FragmentPath", "Environment", "Result",
		"ExecMainPID")
	if err != nil {
		return status, err
	}
	status.Installed, status.Enabled = unit["LoadState"] != "not-found", unit["UnitFileState"] == "enabled"
	status.Running = unit["ActiveState"] == "active" || unit["ActiveState"] == "reloading"
	status.State, status.Unit = fmt.Sprintf("%s (%s)", unit["ActiveState"], unit["SubState"]), unit["FragmentPath"]
	status.PID, err = strconv.Atoi(unit["MainPID"])
	if err != nil || !status.Installed {
		return status, err
	}
	status.Config = config.DefaultPath
	if match := configVariable().FindStringSubmatch(unit["Environment"]); match != nil {
		status.Config = match[1] + match[2]
	}
	if !status.Running && unit["Result"] != "success" {
		status.Findings = append(status.Findings, failure(unit["Result"], unit["ExecMainPID"]))
	}
	target, err := properties(targetName, "Before")
	inspectOrder(&status, strings.Fields(target["Before"]))
	return status, err
}

// failure quotes the daemon's last words.
func failure(result, pid string) fault.Finding {
	// The journal takes in a line some time after it was written. Only root can wait for that.
	_, _ = output("journalctl", "--sync")
	said, err := output("journalctl", "--boot", "--quiet", "--output=cat", "--lines=4", "_PID="+pid, "SYSLOG_IDENTIFIER=oodrel")
	if err != nil {
		said = "its log cannot be read: " + err.Error()
	}
	return fault.Finding{
		Code: codes.DaemonFailed, Severity: fault.SeverityError, Message: fmt.Sprintf("the daemon ended (%s): %s", result, strings.Join(strings.Fields(said), " ")),
		Hint: "remove the cause, then run `oodrel service start`; `journalctl -u oodrel -e` has more",
	}
}

// inspectOrder compares the units that wait for recovery with those that should.
func inspectOrder(status *api.ServiceOutput, waiting []string) {
	cfg, err := config.Load(status.Config)
	if err != nil {
		cause := fault.From(err)
		status.Findings = append(status.Findings, fault.Finding{
			Code: cause.Code, Severity: fault.SeverityWarning, Path: status.Config, Message: cause.Message, Hint: cause.Hint,
		})
		return
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Apps)) {
		units := unitsOf(cfg.Apps[name])
		if len(units) == 0 && cfg.Apps[name].Run == nil {
			status.Findings = append(status.Findings, fault.Finding{
				Code: codes.OrderUnknown, Severity: fault.SeverityInfo, Message: "oodrel cannot tell what starts " + name + " at boot",
				Hint: "give that unit After=" + targetName,
			})
		}
		for _, unit := range units {
			if slices.Contains(waiting, unit) {
				status.Before = append(status.Before, unit)
				continue
			}
			status.Findings = append(status.Findings, fault.Finding{
				Code: codes.NotOrdered, Severity: fault.SeverityWarning, Message: "after a power cut, " + unit + " may start on a release that was never verified",
				Hint: "run `oodrel service install --config " + status.Config + "`",
			})
		}
	}
}
