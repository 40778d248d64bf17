package agent

import (
	"oodrel/daemon/api"
	"oodrel/daemon/internal/setup/doctor"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Doctor checks the host for the named app, or for all that the caller can see.
func (a *Agent) Doctor(caller Caller, in api.AppInput) (api.DoctorOutput, error) {
	out := api.DoctorOutput{Findings: []fault.Finding{}}
	apps, err := a.namedOrAll(caller, in.App)
	if err != nil {
		return out, err
	}
	for _, app := range apps {
		status, err := app.Status()
		if err != nil {
			return out, err
		}
		patient := doctor.Patient{Config: a.config, App: app.config, Account: app.account, Runner: app.runner, Trees: app.TreePath(release.Info{})}
		if status.Active.ID != "" {
			patient.Tree = app.TreePath(status.Active)
		}
		for _, result := range doctor.Examine(patient) {
			out.Checks = append(out.Checks, api.DoctorCheck{App: app.name, Name: result.Name, OK: len(fault.Errors(result.Findings)) == 0, Detail: result.Detail})
			out.Findings = append(out.Findings, result.Findings...)
		}
	}
	out.OK = len(fault.Errors(out.Findings)) == 0
	return out, nil
}
