package monitor

import (
	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/setup/doctor"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Doctor checks the host for the named app, or for all that the caller can see.
func (m *Monitor) Doctor(caller auth.Caller, in api.AppInput) (api.DoctorOutput, error) {
	out := api.DoctorOutput{Findings: []fault.Finding{}}
	apps, err := m.apps.NamedOrAll(caller, in.App)
	if err != nil {
		return out, err
	}
	for _, app := range apps {
		status, err := app.Status()
		if err != nil {
			return out, err
		}
		subject := doctor.Subject{Config: m.apps.Config, App: app.Config, Account: app.Account, Runner: app.Runner, Trees: app.TreePath(release.Info{})}
		if status.Active.ID != "" {
			subject.Tree = app.TreePath(status.Active)
		}
		for _, result := range doctor.Examine(subject) {
			out.Checks = append(out.Checks, api.DoctorCheck{App: app.Name, Name: result.Name, OK: len(fault.Errors(result.Findings)) == 0, Detail: result.Detail})
			out.Findings = append(out.Findings, result.Findings...)
		}
	}
	out.OK = len(fault.Errors(out.Findings)) == 0
	return out, nil
}
