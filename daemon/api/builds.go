package api

import (
	"slices"
	"time"

	"oodrel/daemon/config"
	"oodrel/internal/fault"
	"oodrel/release"
)

// These operations run in the sandbox.
var (
	Compile       = declare[BuildInput, Job](post, "compile", "Compile a workspace, and give diagnostics as data.", config.Build).additive()
	Generate      = declare[BuildInput, Job](post, "generate", "Run the command that a workspace declares to generate sources.", config.Build)
	Test          = declare[BuildInput, Job](post, "test", "Run a workspace's tests, with mock=true and no network.", config.Build).additive()
	Package       = declare[BuildInput, Job](post, "package", "Build a workspace's jars, and check them against the guardrails.", config.Build).additive()
	Deploy        = declare[DeployInput, Job](post, "deploy", "Build and test a workspace, and deploy the modules that it has changed. It also needs the scopes push and operate.", config.Build).also(config.Push, config.Operate)
	Provision     = declare[ProvisionInput, Job](post, "sandbox/provision", "Mend the sandbox's set-up, and fill a workspace's dependency cache. It also needs the scope operate, unless the policy is network.", config.Build).needs(ToProvision)
	SandboxStatus = declare[SandboxInput, SandboxOutput](get, "sandbox/status", "Run a trial of the sandbox, and say what is missing.", config.Build, config.Read)
	SourceStamp   = declare[StampInput, StampOutput](get, "workspace/stamp", "Give a value that changes whenever a workspace's sources do.", config.Build).forPrograms()
	JobGet        = declare[LookupInput, Job](get, "job/get", "Look a build job up.", config.Build, config.Read)
	JobList       = declare[struct{}, JobsOutput](get, "job/list", "List the recent build jobs, oldest first, without their output.", config.Build, config.Read)
	JobCancel     = declare[LookupInput, Job](post, "job/cancel", "End a build job that waits or runs.", config.Build)
)

// WorkspaceInput names a project.
type WorkspaceInput struct {
	Workspace string `json:"workspace" jsonschema:"an absolute directory of the host, below sandbox.workspace_roots"`
}

// StampInput is no subject of the audit log, since it is polled.
type StampInput WorkspaceInput

// SandboxInput may name a project.
type SandboxInput struct {
	Workspace string `json:"workspace,omitempty" jsonschema:"also look at this workspace and its dependency cache"`
}

// BuildInput is one job for a project's worker.
type BuildInput struct {
	WorkspaceInput
	Level  config.Level `json:"level,omitempty" jsonschema:"read, write or network; at most the policy's, which is the default"`
	Args   []string     `json:"args,omitempty" jsonschema:"further arguments for Maven, Gradle or the declared command"`
	Detach bool         `json:"detach,omitempty" jsonschema:"answer 202 with the job's id instead of waiting for its end"`
}

// DeployInput carries a build on into a release.
type DeployInput struct {
	BuildInput
	AppInput
	Override
	Trial
	Release      string            `json:"release,omitempty" jsonschema:"its id; made from the time if left out"`
	Irreversible bool              `json:"irreversible,omitempty"`
	Meta         map[string]string `json:"meta,omitempty"`
	DryRun       bool              `json:"dry_run,omitempty" jsonschema:"build, test and check, and say what would ship"`
	PrepareOnly  bool              `json:"prepare_only,omitempty" jsonschema:"store the release, and do not activate it"`
	Expect       string            `json:"expect,omitempty" jsonschema:"the expect of a dry run: refuse if the sources have changed since"`
	Modules
}

// Modules settles a conflict or a doubt. A module is named by its directory or its artifact.
type Modules struct {
	Ship []string `json:"ship,omitempty" jsonschema:"modules to ship, whatever is in service"`
	Keep []string `json:"keep,omitempty" jsonschema:"modules whose sources are no change to ship"`
}

// ProvisionInput may name a project whose dependencies are to be fetched.
type ProvisionInput struct {
	SandboxInput
	Detach bool `json:"detach,omitempty"`
}

// RunInput means the application, or with a workspace, a development instance of it in the sandbox.
type RunInput struct {
	Change
	Workspace string `json:"workspace,omitempty" jsonschema:"start or stop this workspace's development instance, which needs the scope build in place of operate"`
}

// Job is an operation that may have run in the sandbox. If it has failed, it is also the error.
type Job struct {
	Operation
	Workspace   string          `json:"workspace,omitempty"`
	Level       config.Level    `json:"level,omitempty"`
	Status      *int            `json:"command_exit,omitempty" jsonschema:"the exit status of the last command"`
	Diagnostics []Diagnostic    `json:"diagnostics,omitzero"`
	Output      string          `json:"output,omitempty" jsonschema:"the last 256 KiB, unaltered; the channel build has all"`
	OutputCut   bool            `json:"output_cut,omitempty"`
	Stamp       string          `json:"stamp,omitempty" jsonschema:"the sources' stamp just after a compile's generate step"`
	Expect      string          `json:"expect,omitempty" jsonschema:"of a dry run: a deploy that is given this ships the same sources, or nothing"`
	Classes     []string        `json:"classes,omitempty" jsonschema:"where a compile has put them"`
	Jars        []File          `json:"jars,omitempty" jsonschema:"with paths in the workspace"`
	Source      *release.Source `json:"source,omitempty"`
	Tests       *release.Tests  `json:"tests,omitempty"`
	Deployment  *Operation      `json:"deployment,omitempty"`
	Debug       *DebugRun       `json:"debug,omitempty"`
	Answer      *TriedAnswer    `json:"answer,omitempty"`
}

// JobFailure has the fields of an error beside those of the job.
type JobFailure struct {
	Job
	Code     string          `json:"code"`
	Hint     string          `json:"hint"`
	Findings []fault.Finding `json:"findings"`
	Exit     fault.Exit      `json:"exit_code"`
}

// FailedJob is the answer for a job that has an error.
func FailedJob(job Job) JobFailure {
	failure := job.Error
	return JobFailure{job, failure.Code, failure.Hint, append(slices.Clip(failure.Findings), job.Findings...), failure.Exit}
}

// Diagnostic is one thing that a compiler says.
type Diagnostic struct {
	Severity string `json:"severity" jsonschema:"error or warning"`
	File     string `json:"file" jsonschema:"relative to the workspace"`
	Line     int    `json:"line"`
	Column   int    `json:"column" jsonschema:"in characters, from 1; 0 if it is not known"`
	Code     string `json:"code,omitempty"`
	Message  string `json:"message"`
}

// DebugPrefix is where development instances are served, each below its job's id.
const DebugPrefix = Prefix + "debug/"

// DebugRun is the application, running in the sandbox with a workspace's jars.
type DebugRun struct {
	Path        string    `json:"path" jsonschema:"where the daemon serves it, to a token with the scope build"`
	LastingPath string    `json:"lasting_path,omitempty" jsonschema:"also leads to later instances"`
	Until       time.Time `json:"until"`
}

// JobsOutput lists build jobs.
type JobsOutput struct {
	Jobs []Job `json:"jobs"`
}

// StampOutput stands for the state of a workspace's sources.
type StampOutput struct {
	Stamp   string `json:"stamp"`
	Names   string `json:"names,omitempty" jsonschema:"changes only when a plain file comes or goes"`
	Against string `json:"against,omitempty" jsonschema:"stands for what workspace/changes measures the sources against"`
	NewBase string `json:"new_base,omitempty" jsonschema:"stands for the active release, if the workspace's development instance has another"`
}

// SandboxOutput is the result of a trial.
type SandboxOutput struct {
	OK       bool            `json:"ok"`
	Level    config.Level    `json:"level"`
	Checks   []SandboxCheck  `json:"checks"`
	Workers  []SandboxWorker `json:"workers"`
	Queued   int             `json:"queued"`
	Findings []fault.Finding `json:"findings"`
}

// SandboxCheck is a wall, or something that builds need.
type SandboxCheck struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

// SandboxWorker is one project's worker.
type SandboxWorker struct {
	Workspace string `json:"workspace"`
	Busy      bool   `json:"busy"`
}
