package server

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"path"
	"strings"

	"github.com/labstack/echo/v4"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/audit"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

const (
	// auditedKey marks a request that auditCall has heard of.
	auditedKey = "audited"
	// inputKey holds a request's input, once it has been decoded.
	inputKey = "input"
)

// auditOthers hears of the denials that auditCall does not: those before any route, or of one that is no operation.
func (s *server) auditOthers(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		err := next(c)
		if isDenial(err) && c.Get(auditedKey) == nil {
			var caller auth.Caller
			if fault.Is(err, codes.Forbidden) {
				caller, _ = s.identify(c.Request()) // else it is nobody
			}
			s.record(c, caller, audit.Failed(api.AuditEntry{Action: audit.ActionCall, Route: strings.TrimPrefix(c.Path(), api.Prefix)}, err), err)
		}
		return err
	}
}

func statusOf(err error) int {
	if err == nil {
		return http.StatusOK
	}
	return httpStatus(fault.From(err))
}

func isDenial(err error) bool {
	status := statusOf(err)
	return status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusTooManyRequests
}

// auditCall hears how each call of an operation ended, also one that was not admitted, before it is answered.
// It records every POST that no job has taken on, every denial, and every call with an api.Audited input,
// so a new operation needs nothing here.
func (s *server) auditCall(c echo.Context, spec api.Spec, caller auth.Caller, output any, err error) {
	c.Set(auditedKey, true)
	changes := spec.Method == http.MethodPost && (spec.Name != api.Missing.Name || err != nil)
	input, audited := c.Get(inputKey).(api.Audited)
	if (!changes && !audited && !isDenial(err)) || s.reloaderRecorded(spec, err) {
		return
	}
	result, isJob := output.(api.Job)
	if !isJob {
		result.Operation, _ = output.(release.Operation)
	}
	// A build job records itself. To end one, or its development instance, is another act and perhaps another's.
	endsJob := result.Workspace != "" && (spec.Name == api.JobCancel.Name || spec.Name == api.Stop.Name)
	if !endsJob && (result.Workspace != "" || s.Releases.Audits(caller, result.Operation)) {
		return
	}
	asked := startOf(c)
	if fault.Is(err, api.StraySecret().Code) { // a secret can pass for a release's id
		asked.Release = ""
	}
	file, isFile := output.(api.FileResult) // its dry run tells of the file, as a read does
	if err == nil && !isFile && (asked.DryRun || result.Outcome == release.OutcomePlanned) {
		return
	}
	entry := api.AuditEntry{
		App: result.App, Action: actionOf(spec, asked), Route: spec.Name, Outcome: release.OutcomeSucceeded, Message: result.Message, Operation: result.ID,
		Release: cmp.Or(result.Release, asked.Release), From: result.From, Active: result.Active, Workspace: result.Workspace, DryRun: asked.DryRun,
	}
	if isFile {
		entry.Message = strings.TrimSpace(file.Outcome + " " + file.SHA256)
		entry.DryRun = file.DryRun || (err != nil && asked.DryRun)
	}
	if file.DryRun {
		entry.Outcome = release.OutcomePlanned
	}
	if rollout, isRollout := output.(api.Rollout); isRollout {
		entry.App, entry.Release, entry.Message = rollout.App, cmp.Or(rollout.Undoes, rollout.ID, entry.Release), rollout.Message
	}
	if audited {
		subject := input.Subject()
		entry.Release, entry.Workspace = cmp.Or(entry.Release, subject.Release), cmp.Or(entry.Workspace, subject.Workspace)
		entry.Path, entry.Message = subject.Path, cmp.Or(entry.Message, subject.Note)
	}
	if _, takesApp := spec.Input.FieldByName("App"); takesApp && entry.App == "" && caller.Name != "" {
		entry.App = s.Apps.NameFor(caller, asked.App)
	}
	if err != nil {
		entry = audit.Failed(entry, err)
	} else if endsJob && result.Outcome != release.OutcomeCancelled && (result.ID == "" || spec.Name == api.JobCancel.Name) {
		entry.Outcome = release.OutcomeUnchanged
	}
	s.record(c, caller, entry, err)
}

// reloaderRecorded reports a reload that was tried, which the daemon records itself, as it does for SIGHUP.
func (s *server) reloaderRecorded(spec api.Spec, err error) bool {
	return spec.Name == api.ReloadConfig.Name && s.Reloader != nil && (err == nil || errors.Is(err, s.Reloader.LastFailure()))
}

func actionOf(spec api.Spec, asked requestStart) release.Action {
	switch {
	case spec.Method == http.MethodGet:
		return audit.ActionRead
	case spec.Name == api.Prepare.Name && asked.Activate:
		return release.ActionDeploy
	case spec.Name == api.Missing.Name: // the first step of an upload
		return release.ActionPrepare
	case spec.Name == api.ReloadConfig.Name, strings.HasPrefix(spec.Name, "fleet/"): // their last parts mean something else on one host
		return release.Action(spec.Name)
	}
	return release.Action(path.Base(spec.Name))
}

func (s *server) record(c echo.Context, caller auth.Caller, entry api.AuditEntry, err error) {
	entry.Actor, entry.Origin = cmp.Or(caller.Name, audit.Anonymous), originOf(c.Request())
	refusal, _ := errors.AsType[*auth.TurnedAway](err)
	if limited := refusal != nil && refusal.RetryAfter > 0; caller.Name == "" || (limited && refusal.Quiet) {
		entry.Release = "" // nothing that a stranger has written is kept
		s.Audit.RecordStranger(entry, limited)
	} else {
		s.Audit.Record(entry)
	}
}

// originOf believes no header, since anybody can send one.
func originOf(request *http.Request) string {
	if host, _, err := net.SplitHostPort(request.RemoteAddr); err == nil {
		return host
	}
	if request.RemoteAddr == "" {
		return "command"
	}
	return "socket"
}
