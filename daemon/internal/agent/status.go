package agent

import (
	"context"
	"fmt"
	"sync"
	"time"

	"oodrel/daemon/api"
	runner "oodrel/daemon/internal/jvm"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Status describes the named app, or all that the caller can see.
func (a *Agent) Status(caller Caller, in api.AppInput) (api.StatusOutput, error) {
	apps, err := a.namedOrAll(caller, in.App)
	if err != nil {
		return api.StatusOutput{}, err
	}
	out := api.StatusOutput{Apps: make([]api.AppStatus, len(apps))}
	var probes sync.WaitGroup
	for i, app := range apps {
		probes.Go(func() { out.Apps[i] = a.describe(app) })
	}
	probes.Wait()
	return out, nil
}

// describe reports a fault as a finding, so that one broken app does not hide the others.
func (a *Agent) describe(app *app) api.AppStatus {
	status, err := app.presentState()
	out := api.AppStatus{
		Name: app.name, Active: status.Active.ID, Previous: status.Previous.ID, Strategy: string(app.config.Strategy),
		LastChange: status.LastChange, LastFailure: status.LastFailure, Undo: a.undo(app, status),
		Findings: append([]fault.Finding{}, app.inspectLinks(status)...),
	}
	if err != nil {
		out.Findings = append(out.Findings, findingOf(err, ""))
	}
	if err == nil {
		a.describeHolds(app, status, &out)
	}
	if replaced, _, _ := app.InspectHome(); err == nil && status.Active.ID == "" && len(replaced) > 0 { // `check` reports a home that cannot be read
		out.Findings = append(out.Findings, a.notAdopted(app))
	}
	if status.Pending != nil {
		a.describePending(app, status.Pending, &out)
	}
	process, err := app.runner.Find()
	out.PID, out.Restarts, out.Beside = process.PID, process.Restarts, describeSecond(process.Second)
	switch {
	case err != nil:
		out.Problem = err.Error()
	case process.PID == 0:
		out.Stopped, out.Problem = stoppedOnPurpose(status), whyNotRunning(status, process.Note)
	default:
		if err := runner.Probe(context.Background(), app.config, process); err != nil {
			out.Problem = err.Error()
		}
		for _, finding := range a.inspectReach(app, status, process) {
			out.Problem = finding.Message
		}
		out.Healthy, out.Serving = out.Problem == "", app.serving(process)
	}
	if out.Serving != "" && out.Active != "" && out.Serving != out.Active && status.Pending == nil {
		out.Findings = append(out.Findings, fault.Finding{
			Code: "restart_due", Severity: fault.SeverityError, Message: fmt.Sprintf("the JVM still runs %s, not %s", out.Serving, out.Active),
			Hint: "`" + a.command(app, "restart") + "` loads it",
		})
	}
	return out
}

func (a *Agent) describeHolds(app *app, status release.Status, out *api.AppStatus) {
	var err error
	out.Freeze = status.Freeze
	if out.Approvals, err = app.unanswered(); err != nil {
		out.Findings = append(out.Findings, findingOf(err, ""))
	}
	for _, request := range out.Approvals {
		if request.State == release.Escalated {
			out.Findings = append(out.Findings, fault.Finding{
				Code: "approval_overdue", Severity: fault.SeverityWarning, Message: request.Release + " is overdue, and awaits " + awaited(request),
				Hint: "`" + a.command(app, "approve "+request.Release) + "` or `" + a.command(app, "reject "+request.Release) + "` answers it",
			})
		}
	}
}

func describeSecond(other *runner.Second) *api.Beside {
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

// serving names the release that a JVM runs from, if that can be seen.
func (a *app) serving(process runner.Process) string {
	paths, _ := process.Uses() // `check` is what reports a JVM that cannot be looked at
	for _, path := range paths {
		if id, inside := a.ReleaseAt(path); inside {
			return id
		}
	}
	return ""
}

func (a *Agent) describePending(app *app, record *release.Record, out *api.AppStatus) {
	pending, remedy := record.Operation, "undoes it"
	switch {
	case record.Intent.Baking() && !record.Intent.Rebooted():
		remedy = "goes on with its bake"
	case pending.Release == out.Active:
		remedy = "ends it"
	}
	out.InProgress = pending
	if j := a.jobs.find(pending.ID, Caller{}); j != nil && !j.snapshot().Outcome.Final() {
		out.InProgress = new(j.snapshot())
	} else if !app.locked() {
		out.Findings = append(out.Findings, fault.Finding{
			Code: "recovery_due", Severity: fault.SeverityError,
			Message: fmt.Sprintf("the %s of %s by %s never ended", pending.Action, pending.Release, pending.Actor),
			Hint:    "`" + a.command(app, "recover") + "` " + remedy,
		})
	}
}

func (a *Agent) undo(app *app, status release.Status) string {
	switch last := status.LastChange; {
	case last == nil:
		return ""
	case last.Action == release.ActionEject:
		return a.command(app, "adopt "+last.From)
	case last.Action == release.ActionAdopt && last.From == "":
		return a.command(app, "eject")
	case last.Action == release.ActionStop:
		return a.command(app, "start")
	case last.Action == release.ActionStart:
		return a.command(app, "stop")
	case last.From == "" || last.From == last.Active || !app.mayReturn(status.Active, last.From):
		return ""
	case last.From == status.Previous.ID:
		return a.command(app, "rollback")
	default:
		return a.command(app, "activate "+last.From)
	}
}

// mayReturn reports whether going back to a release is fit to be advised.
func (a *app) mayReturn(active release.Info, id string) bool {
	earlier, known, err := a.Find(id)
	if err != nil || !known || earlier.State == release.Failed || earlier.State == release.Pruned {
		return false
	}
	crossed, err := a.Crosses(active, earlier)
	return err == nil && crossed == ""
}
