package builds

import (
	"io/fs"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds/workspaces"
)

// mayOpen refuses a directory that is, lies in or holds a workspace of an app that the caller cannot see.
func (s *Service) mayOpen(caller auth.Caller, dir string) error {
	if err := caller.RequireWorkspace(dir); err != nil || caller.SeesAllApps() {
		return err
	}
	records, err := workspaces.In(s.config.StateDir).All()
	for _, record := range records {
		overlaps := config.Within(dir, record.Path) || config.Within(record.Path, dir)
		if overlaps && record.App != "" && caller.RequireApp(record.App) != nil {
			return caller.NotItsWorkspace()
		}
	}
	return err
}

// isOwn reports a workspace that is known to be the caller's business. One that is not bound may be any app's.
func (s *Service) isOwn(caller auth.Caller, dir string) bool {
	if s.mayOpen(caller, dir) != nil {
		return false
	}
	if caller.SeesAllApps() || caller.Token.Workspaces != nil {
		return true
	}
	record, err := workspaces.In(s.config.StateDir).Nearest(dir)
	return err == nil && record.App != ""
}

// maySeeJob passes another app's job off as none.
func (s *Service) maySeeJob(caller auth.Caller, job api.Job) error {
	switch {
	case job.App != "" && caller.RequireApp(job.App) != nil:
		return fs.ErrNotExist
	case job.App != "" || job.Actor == caller.Name || caller.SeesAllApps() || s.isOwn(caller, job.Workspace):
		return caller.RequireWorkspace(job.Workspace)
	}
	return fs.ErrNotExist
}

func maySeeRun(caller auth.Caller, workspace, app string) error {
	if caller.RequireApp(app) != nil {
		return caller.NotItsWorkspace()
	}
	return caller.RequireWorkspace(workspace)
}
