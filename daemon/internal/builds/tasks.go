package builds

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/ops"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/sandbox"
	"oodrel/sandbox/javac"
	"oodrel/sandbox/toolchain"
	"oodrel/sandbox/worker"
)

// mockEnv reaches every JVM, since _JAVA_OPTIONS beats its command line.
var mockEnv = []string{"mock=true", "MOCK=true", "_JAVA_OPTIONS=-Dmock=true"}

// Compile compiles a workspace in its resident compiler.
func (s *Service) Compile(caller auth.Caller, in api.BuildInput) (api.Job, error) {
	if len(in.Args) > 0 {
		return api.Job{}, api.BadRequest("a compile takes no arguments").
			WithHint("javac's options come from the pom, or from javac_options in %s", config.ProjectFile)
	}
	return s.submit(request{caller: caller, action: release.ActionCompile, BuildInput: in, work: (*job).compile})
}

// Test runs a workspace's tests.
func (s *Service) Test(caller auth.Caller, in api.BuildInput) (api.Job, error) {
	if level, err := s.config.Sandbox.Policy.Grant(in.Level); err == nil && level == config.LevelNetwork {
		in.Level = config.LevelWrite
	}
	return s.submit(request{caller: caller, action: release.ActionTest, BuildInput: in, work: (*job).test})
}

func (j *job) level() config.Level { return j.snapshot().Level }

func (j *job) online() bool { return j.level() == config.LevelNetwork }

// ownHomes is homes for this job. Provisioning fills the cache at any level.
func (j *job) ownHomes() (writable, cache string) {
	if j.snapshot().Action == release.ActionProvision {
		return j.home(j.workspace.Path), ""
	}
	return j.homes(j.workspace.Path, j.level())
}

// seat returns the project's worker, which is replaced if this job needs another.
func (j *job) seat(limits sandbox.Disk) (*worker.Worker, error) {
	home, cache := j.ownHomes()
	spec := j.spec(j.workspace, j.level(), home, cache)
	spec.Disk = limits
	maps.Copy(spec.Files, j.shown)
	if err := cmp.Or(j.showRelease(&spec), os.MkdirAll(home, 0o700)); err != nil {
		return nil, err
	}
	// A directory that was removed and made again is another one under the same name.
	workspaceInfo, errWorkspace := j.workspace.Root.Stat(".")
	homeInfo, errHome := os.Stat(home)
	if err := errors.Join(errWorkspace, errHome); err != nil {
		return nil, err
	}
	inodes := []any{digest.StampOf(workspaceInfo).Inode, digest.StampOf(homeInfo).Inode}
	return j.turn.Worker(fmt.Sprint(inodes, j.level(), home, spec.Tools, j.tools, ops.Fingerprint(spec.Files), limits), spec)
}

// task has the project's worker perform one task. The gateway is open for that task alone.
func (j *job) task(task worker.Task, online bool) (worker.Result, error) {
	// An annotation processor can stay in the resident compiler, and must meet no job with other rights.
	task.Alone = j.snapshot().Action != release.ActionCompile
	limits := j.diskFor(j.workspace.Path, j.releaseRoom())
	seated, err := j.seat(limits)
	if err != nil {
		return worker.Result{}, explainDisk(err, limits)
	}
	task.Env = append(j.env(online), task.Env...)
	if online {
		handler, end := j.network(j.level(), j.log.With("job", j.record.ID, "workspace", j.workspace.Path))
		defer end()
		defer seated.Gateway.Open(handler)()
	}
	result, err := seated.Run(j.ctx, task, j.output)
	if err == nil && result.Error != nil {
		// Its word is the build's, so it cannot claim what only an activation can.
		claimed := result.Error
		err = fault.New(fmt.Sprintf("%.40s", claimed.Code), "%.2000s", claimed.Message).
			WithExit(min(max(claimed.Exit, fault.Failed), fault.Refused)).WithHint("%.500s", claimed.Hint)
	}
	return result, explainDisk(err, limits)
}

func (j *job) generate(env []string, online bool) error {
	if j.project.Generate == nil {
		return nil
	}
	return j.command("generate", j.project.Generate, env, online)
}

func (j *job) compile() (string, error) {
	if err := cmp.Or(j.require(codes.NoJDK), j.generate(nil, j.online())); err != nil {
		return "", err
	}
	if j.project.Generate != nil {
		stamp, err := stampOf(j.ctx, j.workspace.Root)
		j.update(func(job *api.Job) { job.Stamp = stamp })
		if err != nil {
			return "", err
		}
	}
	return j.compileFor(toolchain.Compile, j.online())
}

// compileFor compiles in the resident compiler, or with Gradle's command for the goal.
func (j *job) compileFor(goal toolchain.Goal, online bool) (string, error) {
	project := &javac.Project{
		Dir: j.workspace.Path, Scratch: sandbox.HomeDir + "/.oodrel", ReadOnly: j.level() == config.LevelRead, JDK: j.tools.JDK,
		Sources: j.project.Sources, ClassPath: j.project.ClassPath, Options: j.project.Options,
	}
	if j.kind != "" && project.Sources == nil {
		tool, err := j.buildTool(online)
		if err != nil {
			return "", err
		}
		if j.kind == toolchain.Gradle {
			project.Gradle, project.Env = tool.Command(goal, online, nil), j.env(online)
		} else {
			project.Maven = tool.Program(online)
		}
	}
	j.Step("compile")
	result, err := j.task(worker.Task{Compile: project}, online)
	failures := j.keepDiagnostics(result.Compiled.Diagnostics)
	switch {
	case err != nil:
		return "", err
	case !result.Compiled.OK:
		return "", fault.New(codes.CompileFailed, "it does not compile (errors: %d)", failures).WithHint("mend the first error; the others may follow from it")
	}
	j.update(func(job *api.Job) {
		job.Classes = result.Compiled.Outputs[:min(len(result.Compiled.Outputs), maxDiagnostics)]
	})
	if project.Gradle != nil {
		return "it compiles", nil
	}
	return fmt.Sprintf("it compiles (sources compiled now: %d)", result.Compiled.Compiled), nil
}

const maxDiagnostics = 500

func (j *job) keepDiagnostics(all []javac.Diagnostic) (failures int) {
	kept := []api.Diagnostic{}
	for _, diagnostic := range all[:min(len(all), maxDiagnostics)] {
		diagnostic.Message = fmt.Sprintf("%.2000s", diagnostic.Message)
		kept = append(kept, api.Diagnostic(diagnostic))
		if diagnostic.Severity == "error" {
			failures++
		}
	}
	j.update(func(job *api.Job) { job.Diagnostics = kept })
	return failures
}

// declared returns the name of the goal's step, and the command that the project has for it, if any.
func (j *job) declared(goal toolchain.Goal) (step string, argv []string) {
	switch goal {
	case toolchain.Generate:
		return "generate", j.project.Generate
	case toolchain.Test:
		return "test", j.project.Test
	case toolchain.Package, toolchain.PackageWithTests, toolchain.PackageDespiteTests:
		return "build", j.project.Build
	case toolchain.Provision, toolchain.Fetch:
		return "provision", j.project.Provision
	}
	return string(goal), nil
}

// runGoal runs the generate step, then the declared command, or else the project's build tool.
func (j *job) runGoal(goal toolchain.Goal) error {
	name, _ := j.declared(goal)
	online := j.online() || name == "provision"
	var env []string
	if goal.RunsTests() {
		env = mockEnv
	}
	argv, err := j.commandFor(goal, online)
	if err != nil {
		return err
	}
	if goal != toolchain.Generate {
		if err := j.generate(env, online); err != nil {
			return err
		}
	}
	return j.command(name, argv, env, online)
}

func (j *job) command(name string, argv, env []string, online bool) error {
	j.Step("%s", name)
	result, err := j.task(worker.Task{Argv: argv, Env: env}, online)
	if err != nil {
		return err
	}
	j.update(func(job *api.Job) { job.Status = &result.Exit })
	output, _, err := endOfOutput(j.dir)
	failures := j.keepDiagnostics(javac.ParseDiagnostics(j.workspace.Path, []byte(output)))
	if err != nil || result.Exit == 0 {
		return err
	}
	failure := fault.New(codes.BuildFailed, "the %s step ended with exit status %d", name, result.Exit).
		WithHint("its output tells why; `oodrel logs --job %s` has it", j.record.ID)
	if cause := javac.GradleCause(output); cause != "" {
		failure.Message += fmt.Sprintf(": %.500s", cause)
	}
	switch {
	case online && strings.Contains(output, "> Could not resolve all "):
		return failure.WithHint("Gradle reaches the host's Maven mirrors, and at the level network the allowed hosts; `oodrel logs --channel agent` tells more")
	case failures > 0:
		return fault.New(codes.CompileFailed, "it does not compile (errors: %d)", failures).WithHint("`oodrel compile` checks a change in a fraction of the time")
	case strings.Contains(output, "[ERROR]") && strings.Contains(output, "in offline mode and"), !online && javac.GradleLacksDependency(output):
		failure.Code = codes.DependenciesMissing
		return failure.WithHint("a build has no network; `oodrel sandbox provision %s` fetches what it needs", j.workspace.Path)
	case strings.Contains(output, "Non-resolvable parent POM"):
		return failure.WithHint("a build sees only its workspace; name the directory of the topmost pom, and add `-- -pl MODULE -am`")
	}
	return failure
}
