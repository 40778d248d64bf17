package releases

import (
	"cmp"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/activation"
	"oodrel/daemon/internal/releases/adoption"
	"oodrel/release"
)

// submitWhole submits an action that concerns the whole application and takes no further input.
func (s *Service) submitWhole(caller auth.Caller, action release.Action, in api.Change, plan func(*operation) (apps.Plan, error)) (release.Operation, error) {
	if err := caller.RequireWholeApp(action); err != nil {
		return release.Operation{}, err
	}
	return s.submit(request{caller: caller, action: action, change: in, plan: plan})
}

// planned adapts a plan that needs to know nothing of the recovery before it.
func planned(plan func(*apps.Operation) (apps.Plan, error)) func(*operation) (apps.Plan, error) {
	return func(op *operation) (apps.Plan, error) { return plan(op.Operation) }
}

// Start starts the active release unless a JVM runs.
func (s *Service) Start(caller auth.Caller, in api.Change) (release.Operation, error) {
	return s.submitWhole(caller, release.ActionStart, in, planned(activation.PlanStart))
}

// Restart replaces whatever runs by a new JVM of the active release.
func (s *Service) Restart(caller auth.Caller, in api.Change) (release.Operation, error) {
	return s.submitWhole(caller, release.ActionRestart, in, planned(activation.PlanRestart))
}

// Stop stops the application until somebody starts or activates it.
func (s *Service) Stop(caller auth.Caller, in api.Change) (release.Operation, error) {
	return s.submitWhole(caller, release.ActionStop, in, planned(activation.PlanStop))
}

// Adopt makes a release of the real files in the home directory.
func (s *Service) Adopt(caller auth.Caller, in api.AdoptInput) (release.Operation, error) {
	if err := cmp.Or(caller.RequireWholeApp(release.ActionAdopt), release.CheckID(in.Release)); err != nil {
		return release.Operation{}, err
	}
	files, err := s.NewUpload(caller)
	if err != nil {
		return release.Operation{}, err
	}
	return s.submit(request{
		caller: caller, action: release.ActionAdopt, change: in.Change, particulars: in.Release, upload: files,
		plan: func(op *operation) (apps.Plan, error) {
			return adoption.Plan(op.Operation, in.Release, files.Intake, s.apps.Config.Limits.Files)
		},
	})
}

// Eject puts real files back into the home directory.
func (s *Service) Eject(caller auth.Caller, in api.Change) (release.Operation, error) {
	return s.submitWhole(caller, release.ActionEject, in, planned(adoption.PlanEject))
}
