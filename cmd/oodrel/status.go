package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func statusCommand(c *cli, _ *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Show what is active, whether it is healthy, and who changed it last",
		Example: examples("oodrel status", "oodrel status --json | jq -r '.apps[0].active'"),
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return query(c, api.Status, c.appInput(), printStatus) },
	}
}

func printStatus(p *printer, status api.StatusOutput) {
	for i, app := range status.Apps {
		if i > 0 {
			p.line("")
		}
		p.line("%s", app.Name)
		p.row("  active", orDash(app.Active))
		p.row("  previous", orDash(app.Previous))
		p.row("  process", describeProcess(app))
		if app.Proof != "" {
			p.row("  proof", app.Proof)
		}
		if len(app.Addresses) > 0 {
			p.row("  listens on", strings.Join(app.Addresses, ", "))
		}
		if check := app.SelfCheck; check != nil && app.PID != 0 {
			p.row("  self-check", describeLastCheck(check))
		}
		if other := app.Beside; other != nil {
			p.row("  beside it", describeBeside(other))
		}
		if freeze := app.Freeze; freeze != nil {
			until := "further notice"
			if !freeze.Until.IsZero() {
				until = when(freeze.Until)
			}
			p.row("  FROZEN", "by "+freeze.Actor+" until "+until+": "+freeze.Reason)
		}
		for _, request := range app.Approvals {
			p.row("  approval", describeRequest(request))
		}
		if app.InProgress != nil {
			p.row("  in progress", whoAndWhat(app.InProgress)+currentStep(app.InProgress))
		}
		if app.LastChange != nil {
			p.row("  last change", whoAndWhat(app.LastChange))
		}
		if app.Undo != "" {
			p.row("  to undo it", app.Undo)
		}
		if app.LastFailure != nil {
			p.row("  failed since", whoAndWhat(app.LastFailure)+"; see `oodrel operation "+app.LastFailure.ID+"`")
		}
		if app.InProgress != nil {
			p.canary(app.InProgress)
		}
		p.findings(app.Findings)
	}
}

func describeProcess(app api.AppStatus) string {
	var parts []string
	switch {
	case app.Stopped:
		parts = append(parts, "stopped")
	case app.PID == 0:
		parts = append(parts, "NOT RUNNING: "+app.Problem)
	case app.Healthy:
		parts = append(parts, fmt.Sprintf("pid %d, healthy", app.PID))
	default:
		parts = append(parts, fmt.Sprintf("pid %d, NOT HEALTHY: %s", app.PID, app.Problem))
	}
	if app.Restarts > 0 {
		parts = append(parts, fmt.Sprintf("restarts by the keeper: %d", app.Restarts))
	}
	return strings.Join(parts, "; ")
}

func describeLastCheck(check *api.LastCheck) string {
	if check.OK {
		return "passed at " + when(check.CheckedAt)
	}
	return "FAILED at " + when(check.CheckedAt) + ": " + check.Findings[0].Message
}

func describeBeside(other *api.Beside) string {
	text := fmt.Sprintf("pid %d, %s, %s", other.PID, other.Release, other.Role)
	if !other.Until.IsZero() {
		text += " until " + when(other.Until)
	}
	return text
}

func currentStep(operation *api.Operation) string {
	if len(operation.Steps) == 0 {
		return ""
	}
	return ": " + operation.Steps[len(operation.Steps)-1].Name
}
