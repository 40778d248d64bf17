package server

import (
	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// Reloader is the daemon, as far as its configuration goes.
type Reloader interface {
	Reload(actor string, dryRun bool) (api.ReloadOutput, error)
	// LastFailure is why the last reload changed nothing, or nil if it succeeded.
	LastFailure() error
}

func (s *server) reload(caller auth.Caller, in api.ReloadInput) (api.ReloadOutput, error) {
	if err := caller.RequireUnlimited(); err != nil {
		return api.ReloadOutput{}, err
	}
	if s.Reloader == nil {
		return api.ReloadOutput{}, fault.New(codes.NoDaemon, "the configuration is sound, but no daemon serves its state_dir").
			WithHint("a daemon reads it when it starts; one that runs with another state_dir needs a restart")
	}
	return s.Reloader.Reload(caller.Name, in.DryRun)
}

// status adds to each app that the file does not say how it is run.
func (s *server) status(caller auth.Caller, in api.AppInput) (api.StatusOutput, error) {
	out, err := s.Monitor.Status(caller, in)
	if err != nil || s.Reloader == nil {
		return out, err
	}
	if failure := s.Reloader.LastFailure(); failure != nil {
		finding := fault.Finding{
			Code: codes.ConfigNotReloaded, Severity: fault.SeverityWarning, Message: "the daemon keeps its earlier configuration and tokens",
			Hint: "`oodrel reload` tries again, and says what to do",
		}
		if caller.RequireWholeHost() == nil { // the cause may concern another app
			finding.Message += ": " + failure.Error()
		}
		for i := range out.Apps {
			out.Apps[i].Findings = append(out.Apps[i].Findings, finding)
		}
	}
	return out, nil
}
