package monitor

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/releases/approval"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Status describes the named app, or all that the caller can see.
func (m *Monitor) Status(caller auth.Caller, in api.AppInput) (api.StatusOutput, error) {
	apps, err := m.apps.NamedOrAll(caller, in.App)
	if err != nil {
		return api.StatusOutput{}, err
	}
	out := api.StatusOutput{Apps: make([]api.AppStatus, len(apps))}
	var probes sync.WaitGroup
	for i, app := range apps {
		probes.Go(func() { out.Apps[i] = m.describe(app) })
	}
	probes.Wait()
	return out, nil
}

// describe reports a fault as a finding, so that one broken app does not hide the others.
func (m *Monitor) describe(app *apps.App) api.AppStatus {
	status, err := app.PresentState()
	if status.Pending != nil && status.Pending.Intent.Baking() { // it has made the change, although it has not ended
		status.LastChange, status.LastFailure = status.Pending.Operation, nil
	}
	out := api.AppStatus{
		Name: app.Name, Active: status.Active.ID, Previous: status.Previous.ID, Strategy: string(app.Config.Strategy),
		LastChange: status.LastChange, LastFailure: status.LastFailure, Undo: undo(app, status),
		Findings: append([]fault.Finding{}, app.InspectLinks(status)...),
	}
	if err != nil {
		out.Findings = append(out.Findings, fault.FindingOf(err, ""))
	} else {
		describeHolds(app, status, &out)
	}
	replaced, _, _ := app.InspectHome() // `check` reports a home that cannot be read
	if err == nil && status.Active.ID == "" && len(replaced) > 0 {
		out.Findings = append(out.Findings, notAdopted(app))
	}
	if status.Pending != nil {
		m.describePending(app, status.Pending, &out)
	}
	describeJVM(app, status, &out)
	if out.Serving != "" && out.Active != "" && out.Serving != out.Active && status.Pending == nil {
		out.Findings = append(out.Findings, fault.Finding{
			Code: codes.RestartDue, Severity: fault.SeverityError, Message: fmt.Sprintf("the JVM still runs %s, not %s", out.Serving, out.Active),
			Hint: "`" + app.Command("restart") + "` loads it",
		})
	}
	app.NameIn(out.Findings)
	out.SelfCheck = m.seen[app.Name].checkFor(out.Active, out.PID)
	return out
}

func describeJVM(app *apps.App, status release.Status, out *api.AppStatus) {
	process, err := app.Runner.Find()
	out.PID, out.Restarts, out.Beside = process.PID, process.Restarts, describeSecond(process.Second)
	switch {
	case err != nil:
		out.Problem = err.Error()
	case process.PID == 0:
		out.Stopped, out.Problem = apps.StoppedOnPurpose(status), apps.WhyNotRunning(status, process.Note)
	default:
		proof, err := jvm.Examine(context.Background(), app.Config, process)
		if err != nil {
			out.Problem = err.Error()
		}
		for _, finding := range inspectReach(app, status, process) {
			out.Problem = finding.Message
		}
		out.Healthy, out.Serving = out.Problem == "", app.Serving(process)
		out.Addresses = jvm.Addresses(process)
		if out.Healthy {
			out.Proof = proof
		}
	}
}

func describeHolds(app *apps.App, status release.Status, out *api.AppStatus) {
	var err error
	out.Freeze = status.Freeze
	if out.Approvals, err = approval.Waiting(app); err != nil {
		out.Findings = append(out.Findings, fault.FindingOf(err, ""))
	}
	for _, request := range out.Approvals {
		if request.State == release.Escalated {
			out.Findings = append(out.Findings, fault.Finding{
				Code: codes.ApprovalOverdue, Severity: fault.SeverityWarning, Message: request.Release + " is overdue, and awaits " + approval.Awaited(request),
				Hint: "`" + app.Command("approve "+request.Release) + "` or `" + app.Command("reject "+request.Release) + "` answers it",
			})
		}
	}
}

func describeSecond(other *jvm.Second) *api.Beside {
	if other == nil {
		return nil
	}
	beside := &api.Beside{Release: other.Release, PID: other.PID, Role: "candidate"}
	switch {
	case other.Leaving || (!other.Until.IsZero() && time.Until(other.Until) <= 0):
		beside.Role = "leaving"
	case other.Percent > 0:
		beside.Role = "canary"
	case other.Served:
		beside.Role, beside.Until = "standby", other.Until
	}
	return beside
}

func (m *Monitor) describePending(app *apps.App, record *release.Record, out *api.AppStatus) {
	pending, remedy := record.Operation, "undoes it"
	switch {
	case record.Intent.Baking() && !record.Intent.Rebooted():
		remedy = "goes on with its bake"
	case pending.Release == out.Active:
		remedy = "ends it"
	}
	running := m.operations.Running(pending.ID)
	out.InProgress = cmp.Or(running, pending)
	if running == nil && !app.Locked() {
		out.Findings = append(out.Findings, fault.Finding{
			Code: codes.RecoveryDue, Severity: fault.SeverityError,
			Message: fmt.Sprintf("the %s of %s by %s never ended", pending.Action, pending.Release, pending.Actor),
			Hint:    "`" + app.Command("recover") + "` " + remedy,
		})
	}
}

func undo(app *apps.App, status release.Status) string {
	switch last := status.LastChange; {
	case last == nil:
		return ""
	case last.Action == release.ActionEject:
		return app.Command("adopt " + last.From)
	case last.Action == release.ActionAdopt && last.From == "":
		return app.Command("eject")
	case last.Action == release.ActionStop:
		return app.Command("start")
	case last.Action == release.ActionStart:
		return app.Command("stop")
	case last.From == "" || last.From == last.Active || !mayReturn(app, status.Active, last.From):
		return ""
	case last.From == status.Previous.ID:
		return app.Command("rollback")
	default:
		return app.Command("activate " + last.From)
	}
}

// mayReturn reports whether going back to a release is fit to be advised.
func mayReturn(app *apps.App, active release.Info, id string) bool {
	earlier, known, err := app.Find(id)
	if err != nil || !known || earlier.State == release.Failed || earlier.State == release.Pruned {
		return false
	}
	crossed, err := app.Crosses(active, earlier)
	return err == nil && crossed == ""
}
