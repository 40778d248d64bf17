package server

import (
	"io"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds/workbench"
)

// route joins a row of the operation table to what serves it.
type route struct {
	spec  api.Spec
	serve func(echo.Context, auth.Caller) (any, error)
}

func (s *server) routes(bench *workbench.Bench) []route {
	return []route{
		bind(s, api.Whoami, s.whoami),
		bind(s, api.Status, s.status),
		bind(s, api.ReloadConfig, s.reload),
		bind(s, api.SelfCheck, s.Monitor.SelfCheck),
		bind(s, api.Version, func(auth.Caller, struct{}) (api.VersionOutput, error) { return s.Version, nil }),
		bind(s, api.Lookup, s.lookup),
		bind(s, api.Doctor, s.Monitor.Doctor),
		bind(s, api.TrafficHistory, s.Monitor.Traffic),
		bind(s, api.Where, s.Monitor.Where),
		bind(s, api.SBOM, s.Monitor.SBOM),

		{api.Prepare.Spec, s.prepare},
		bind(s, api.Missing, s.Releases.Missing),
		bind(s, api.Layout, s.Releases.Layout),
		bind(s, api.Activate, s.Releases.Activate),
		bind(s, api.Rollback, s.Releases.Rollback),
		bind(s, api.Promote, s.Releases.Promote),
		bind(s, api.Abort, s.Releases.Abort),
		bind(s, api.Prune, s.Releases.Prune),
		bind(s, api.Recover, s.Releases.Recover),
		bind(s, api.Repair, s.Releases.Repair),
		bind(s, api.Adopt, s.Releases.Adopt),
		bind(s, api.Eject, s.Releases.Eject),
		bind(s, api.Verify, s.Releases.Verify),
		bind(s, api.List, s.Releases.List),
		bind(s, api.Show, s.Releases.Show),
		bind(s, api.Diff, s.Releases.Diff),
		bind(s, api.History, s.Releases.History),
		bind(s, api.Restart, s.Releases.Restart),
		bind(s, api.Approvals, s.Releases.Approvals),
		bind(s, api.Review, s.Releases.Review),
		bind(s, api.Ship, s.Releases.Ship),
		bind(s, api.Authors, s.Releases.Authors),
		bind(s, api.Approve, s.Releases.Approve),
		bind(s, api.Reject, s.Releases.Reject),
		bind(s, api.Freeze, s.Releases.Freeze),
		bind(s, api.Unfreeze, s.Releases.Unfreeze),
		bind(s, api.Pin, s.Releases.Pin),
		bind(s, api.Unpin, s.Releases.Unpin),
		bindDownload(s, api.Download, s.Releases.Download),

		bind(s, api.Audit, s.Audit.List),
		bind(s, api.AuditVerify, s.Audit.Verify),
		bind(s, api.ReleaseReport, s.Monitor.Report),
		bind(s, api.Webhooks, s.Webhooks.List),
		bind(s, api.WebhookPing, s.Webhooks.Ping),

		{api.Logs.Spec, s.logs},
		bind(s, api.Start, s.Builds.Start),
		bind(s, api.Stop, s.Builds.Stop),
		bind(s, api.Compile, s.Builds.Compile),
		bind(s, api.Dev, s.Builds.Dev),
		bind(s, api.Generate, s.Builds.Generate),
		bind(s, api.Test, s.Builds.Test),
		bind(s, api.Package, s.Builds.Package),
		bind(s, api.Deploy, s.Builds.Deploy),
		bind(s, api.Provision, s.Builds.Provision),
		bind(s, api.SandboxStatus, s.Builds.Status),
		bind(s, api.SourceStamp, s.Builds.Stamp),
		bind(s, api.JobGet, s.job),
		bind(s, api.JobList, s.jobs),
		bind(s, api.JobCancel, s.Builds.Cancel),

		bind(s, api.FileRead, bench.Read),
		bind(s, api.FileOpen, bench.Open),
		bind(s, api.FileList, bench.List),
		bind(s, api.FileSearch, bench.Search),
		bind(s, api.FileWrite, bench.Write),
		bind(s, api.FileEdit, bench.Edit),
		bind(s, api.FileDelete, bench.Delete),
		bind(s, api.FileRestore, bench.Restore),
		bind(s, api.WorkspaceList, bench.Workspaces),
		bind(s, api.WorkspaceCreate, bench.Create),
		bind(s, api.WorkspaceBind, bench.Bind),
		bind(s, api.WorkspaceUnbind, bench.Unbind),
		bind(s, api.WorkspaceAllow, bench.Allow),
		bind(s, api.WorkspaceFork, bench.Fork),
		bind(s, api.WorkspaceDiff, bench.Diff),
		bind(s, api.WorkspaceChanges, s.Builds.Changes),
		bind(s, api.WorkspaceDrop, bench.Drop),
		bind(s, api.WorkspacePush, bench.Push),
		bindDownload(s, api.WorkspaceFile, bench.Send),
		bind(s, api.SkillList, bench.Skills),
		bind(s, api.SkillShow, bench.Skill),
		bind(s, api.SkillRead, bench.ReadSkill),
		bind(s, api.SkillFile, bench.SkillFile),
		bind(s, api.SkillInstall, bench.Install),
		bind(s, api.SkillUninstall, bench.Uninstall),
		bind(s, api.SkillRun, bench.Run),

		{api.FleetDeploy.Spec, s.fleetDeploy},
		bind(s, api.FleetRollback, s.Fleet.Rollback),
		bind(s, api.FleetPause, s.Fleet.Pause),
		bind(s, api.FleetResume, s.Fleet.Resume),
		bind(s, api.FleetAbort, s.Fleet.Abort),
		bind(s, api.FleetForget, s.Fleet.Forget),
		bind(s, api.FleetRollout, s.Fleet.Rollout),
		bind(s, api.FleetStatus, s.Fleet.Status),
	}
}

// bind decodes the input for a use case.
func bind[In, Out any](s *server, endpoint api.Endpoint[In, Out], handle func(auth.Caller, In) (Out, error)) route {
	return route{endpoint.Spec, func(c echo.Context, caller auth.Caller) (any, error) {
		input, err := inputOf[In](s, c)
		if err != nil {
			return nil, err
		}
		return handle(caller, input)
	}}
}

// bindDownload is bind for an answer that is a file.
func bindDownload[In any](s *server, endpoint api.Endpoint[In, api.Bytes], send func(auth.Caller, In, io.Writer) error) route {
	return route{endpoint.Spec, func(c echo.Context, caller auth.Caller) (any, error) {
		input, err := inputOf[In](s, c)
		if err != nil {
			return nil, err
		}
		c.Response().Header().Set(echo.HeaderContentType, echo.MIMEOctetStream)
		// A reader that takes nothing must not hold on to what is sending. In-process there is no deadline to set.
		_ = http.NewResponseController(c.Response().Writer).SetWriteDeadline(time.Now().Add(s.Apps.Config.Limits.RequestTime))
		err = send(caller, input, c.Response())
		if err != nil && !c.Response().Committed {
			c.Response().Header().Del(echo.HeaderContentType)
		}
		return nil, err
	}}
}

// inputOf also keeps the input for the audit log.
func inputOf[In any](s *server, c echo.Context) (input In, err error) {
	if c.Request().Method == http.MethodGet {
		err = decodeQuery(&input, c.Request().URL.RawQuery)
	} else {
		err = s.explainRead(decodeJSON(&input, c.Request().Body))
	}
	if err == nil {
		c.Set(inputKey, input)
	}
	return input, err
}
