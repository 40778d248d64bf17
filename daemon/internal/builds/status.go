package builds

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/sandbox"
	"oodrel/sandbox/toolchain"
)

type survey struct{ api.SandboxOutput }

func (v *survey) check(name, detail string, problems ...fault.Finding) {
	v.Checks, v.Findings = append(v.Checks, api.SandboxCheck{Name: name, OK: len(problems) == 0, Detail: detail}), append(v.Findings, problems...)
}

func problem(severity fault.Severity, code, message, hint string) fault.Finding {
	return fault.Finding{Code: code, Severity: severity, Message: message, Hint: hint}
}

func problemOf(err error) fault.Finding {
	cause := fault.From(err)
	return problem(fault.SeverityError, cause.Code, cause.Message, cause.Hint)
}

// Status runs a real trial, and looks at all else that a build needs.
func (s *Service) Status(caller auth.Caller, in api.SandboxInput) (api.SandboxOutput, error) {
	v := survey{api.SandboxOutput{Level: s.config.Sandbox.Policy.Level, Workers: []api.SandboxWorker{}, Findings: []fault.Finding{}}}
	h, mirrorErr := findHost(s.config.Sandbox)
	walls, findings := sandbox.Trial(h.UID, h.limits())
	for _, wall := range walls {
		v.Checks = append(v.Checks, api.SandboxCheck{Name: wall.Name, OK: wall.InForce, Detail: wall.Detail})
	}
	v.Findings = append(v.Findings, findings...)
	lacking := func(code string) []fault.Finding {
		return slices.DeleteFunc(slices.Clone(h.lacking), func(f fault.Finding) bool { return f.Code != code })
	}
	v.check("jdk", strings.TrimSpace(h.tools.JavaVersion+" "+h.tools.JDK), lacking(codes.NoJDK)...)
	noMaven := lacking(codes.NoMaven)
	for i := range noMaven {
		noMaven[i].Severity = fault.SeverityWarning // a project may declare other commands
	}
	v.check("maven", strings.TrimSpace(h.tools.MavenVersion+" "+h.tools.Maven), noMaven...)
	if h.tools.Gradle != "" || h.Gradle != "" { // else only a Gradle project is told
		v.check("gradle", strings.TrimSpace(h.tools.GradleVersion+" "+h.tools.Gradle), lacking(codes.NoGradle)...)
	}
	if mirrorErr != nil {
		v.check("mirrors", "", problemOf(mirrorErr))
	} else {
		v.check("mirrors", strings.Join(h.mirrors.Describe(), "; "))
		v.Findings = append(v.Findings, withheld(h.mirrors)...)
	}
	s.surveyAccess(&v)
	s.surveyCache(&v, caller, in.Workspace)
	seats, queued := s.pool.Seats()
	for _, seat := range seats {
		if s.isOwn(caller, seat.Project) {
			v.Workers = append(v.Workers, api.SandboxWorker{Workspace: seat.Project, Busy: seat.Busy})
		}
	}
	v.OK, v.Queued = len(fault.Errors(v.Findings)) == 0, queued
	return v.SandboxOutput, nil
}

func (s *Service) surveyAccess(v *survey) {
	var problems []fault.Finding
	roots := s.config.Sandbox.WorkspaceRoots
	if len(roots) == 0 {
		problems = append(problems, problem(fault.SeverityError, codes.NoWorkspaceRoots, "sandbox.workspace_roots is empty, so no directory may be built",
			"list the directories that hold projects there, such as [/srv/workspaces]"))
	}
	for _, root := range roots {
		if _, err := os.Stat(root); err != nil {
			problems = append(problems, problem(fault.SeverityError, codes.NoWorkspace, "sandbox.workspace_roots: "+err.Error(), "`oodrel sandbox provision` makes it"))
		}
	}
	v.check("allowlist", strings.Join(roots, ", "), problems...)
	if slices.ContainsFunc(s.config.Tokens, func(token config.Token) bool { return slices.Contains(token.Scopes, config.Build) }) {
		v.check("token", "one has the scope build")
	} else {
		v.check("token", "none", problem(fault.SeverityWarning, codes.NoBuildToken, "no token has the scope build, so builds start only from this host",
			"add one under `tokens` for a workbench or for CI"))
	}
}

func (s *Service) surveyCache(v *survey, caller auth.Caller, dir string) {
	if dir == "" {
		v.check("dependency cache", "one for each workspace; `oodrel sandbox status DIR` looks at it")
		return
	}
	workspace, err := s.Open(caller, dir)
	if err != nil {
		v.check("workspace", dir, problemOf(err))
		return
	}
	defer workspace.Close()
	project, err := config.LoadProject(workspace.Root)
	if h, err := hostFor(s.config.Sandbox, workspace); err == nil && h.kind != "" && project.Build == nil {
		if err := h.requireTool(); err != nil {
			v.check("build tool", string(h.kind), problemOf(err))
		} else {
			v.check("build tool", h.describe(nil))
		}
	}
	switch {
	case err != nil:
		v.check("workspace", dir, problemOf(err))
	case toolchain.KindOf(workspace.Root) == "" && project.Provision == nil:
		v.check("dependency cache", "not needed")
	case s.hasCache(workspace.Path):
		v.check("dependency cache", s.home(workspace.Path))
	default:
		v.check("dependency cache", "not filled", problem(fault.SeverityWarning, codes.DependenciesMissing, "nothing has been fetched for "+workspace.Path,
			"run `oodrel sandbox provision "+workspace.Path+"`"))
	}
}

// Provision mends what it can, and with a workspace, fills its dependency cache.
func (s *Service) Provision(caller auth.Caller, in api.ProvisionInput) (api.Job, error) {
	if s.config.Sandbox.Policy.Level != config.LevelNetwork { // the mirrors are then more than a build may have
		if err := caller.Require(config.Operate); err != nil {
			return api.Job{}, err
		}
	}
	result := api.Job{Operation: api.Operation{Action: release.ActionProvision, Actor: caller.Name, Outcome: release.OutcomeUnchanged, Started: time.Now().UTC()}}
	for _, root := range s.config.Sandbox.WorkspaceRoots {
		if _, err := os.Stat(root); errors.Is(err, fs.ErrNotExist) {
			if err := os.MkdirAll(root, 0o755); err != nil {
				return api.Job{}, err
			}
			result.Outcome, result.Findings = release.OutcomeSucceeded, append(result.Findings,
				problem(fault.SeverityInfo, codes.RootMade, "made the directory "+root, ""))
		}
	}
	status, err := s.Status(caller, api.SandboxInput{})
	if left := fault.Errors(status.Findings); err != nil || (len(left) > 0 && in.Workspace == "") {
		return api.Job{}, cmp.Or[error](err, fault.New(codes.SandboxUnavailable,
			"not everything could be mended").WithHint("follow the hints above").WithFindings(append(result.Findings, left...)...))
	}
	if in.Workspace == "" {
		result.Message, result.Finished = "the sandbox is ready; `oodrel sandbox provision DIR` fetches a project's dependencies", time.Now().UTC()
		return result, nil
	}
	input := api.BuildInput{WorkspaceInput: api.WorkspaceInput(in.SandboxInput), Detach: in.Detach}
	return s.submit(request{caller: caller, action: release.ActionProvision, BuildInput: input, work: (*job).provision})
}

func (j *job) provision() (string, error) {
	if err := j.TakeBase(j.Caller, j.workspace.Path); err != nil {
		return "", err
	}
	if j.kind == "" && j.project.Provision == nil {
		return "it has no pom.xml and no Gradle script, and declares no provision command, so there is nothing to fetch", nil
	}
	j.Note(withheld(j.mirrors)...)
	limits := j.diskFor(j.workspace.Path, j.releaseRoom())
	// Callers have no other way to empty a cache that has outgrown the quota.
	if _, err := j.seat(limits); errors.Is(err, sandbox.DiskError{Limit: sandbox.LimitQuota}) {
		j.Step("empty the cache")
		if err := emptyCache(j.cacheDir(j.workspace.Path)); err != nil {
			return "", err
		}
	}
	if err := j.fetch(); err != nil {
		return "", err
	}
	return fmt.Sprintf("the dependencies of %s are fetched, so its builds need no network",
		j.workspace.Path), os.WriteFile(j.home(j.workspace.Path)+".provisioned", nil, 0o600)
}

func (j *job) fetch() (err error) {
	byGradle := j.kind == toolchain.Gradle && j.project.Provision == nil
	switch {
	case j.level() != config.LevelRead:
		err = j.runGoal(toolchain.Provision)
	case byGradle:
		_, err = j.compileFor(toolchain.Fetch, true)
	default:
		err = j.runGoal(toolchain.Fetch)
	}
	if byGradle && fault.Is(err, codes.CompileFailed) && !slices.ContainsFunc(j.snapshot().Diagnostics, inScript) {
		return nil // Gradle has gone on, and has fetched what each module needs
	}
	return err
}

func inScript(d api.Diagnostic) bool {
	return d.Severity == "error" && strings.HasSuffix(d.File, ".kts")
}

// withheld tells of the properties of the host's Maven settings that builds do not get.
func withheld(mirrors *toolchain.Mirrors) []fault.Finding {
	names := mirrors.Withheld()
	if len(names) == 0 {
		return nil
	}
	return []fault.Finding{problem(fault.SeverityWarning, codes.PropertyWithheld,
		"builds do not get these properties of the Maven settings, which look like credentials or name a mirror: "+strings.Join(names, ", "),
		"if a build needs one and it is no secret, put it into the pom, or add `-- -DNAME=VALUE`")}
}
