package builds

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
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

// task has the project's worker perform one task. The gateway is open for that task alone.
func (j *job) task(task worker.Task, online bool) (worker.Result, error) {
	action := j.snapshot().Action
	home, cache := j.homes(j.workspace.Path, j.level())
	if action == release.ActionProvision {
		home, cache = j.home(j.workspace.Path), ""
	}
	spec := j.spec(j.workspace, j.level(), home, cache)
	maps.Copy(spec.Files, j.shown)
	if err := j.showRelease(&spec); err != nil {
		return worker.Result{}, err
	}
	// An annotation processor can stay in the resident compiler, and must meet no job with other rights.
	task.Alone = action != release.ActionCompile
	// A directory that was removed and made again is another workspace under the same name.
	info, err := j.workspace.Root.Stat(".")
	if err != nil {
		return worker.Result{}, err
	}
	kind := fmt.Sprint(digest.StampOf(info).Inode, j.level(), home, spec.Tools, j.tools, ops.Fingerprint(spec.Files))
	seated, err := j.turn.Worker(kind, spec)
	if err != nil {
		return worker.Result{}, err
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
	return result, err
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
	project := &javac.Project{
		Dir: j.workspace.Path, Scratch: sandbox.HomeDir + "/.oodrel", ReadOnly: j.level() == config.LevelRead, JDK: j.tools.JDK,
		Sources: j.project.Sources, ClassPath: j.project.ClassPath, Options: j.project.Options,
	}
	if j.isMaven() && project.Sources == nil {
		if err := j.require(codes.NoMaven); err != nil {
			return "", err
		}
		project.Maven = toolchain.MavenArgs(j.tools, j.online())
	}
	j.Step("compile")
	result, err := j.task(worker.Task{Compile: project}, j.online())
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

func (j *job) isMaven() bool {
	_, err := j.workspace.Root.Lstat("pom.xml")
	return err == nil
}

// declared returns the name of the goal's step, and the command that the project has for it, if any.
func (j *job) declared(goal toolchain.Goal) (step string, argv []string) {
	switch goal {
	case toolchain.Generate:
		return "generate", j.project.Generate
	case toolchain.Test:
		return "test", j.project.Test
	case toolchain.Package, toolchain.PackageWithTests:
		return "build", j.project.Build
	case toolchain.Provision, toolchain.Fetch:
		return "provision", j.project.Provision
	}
	return string(goal), nil
}

// runGoal runs the generate step, then the declared command, or else the project's build tool.
func (j *job) runGoal(goal toolchain.Goal) error {
	name, declared := j.declared(goal)
	argv, online := slices.Concat(declared, j.args), j.online() || name == "provision"
	var env []string
	if goal.RunsTests() {
		env = mockEnv
	}
	switch {
	case declared != nil:
	case !j.isMaven():
		return fault.New(codes.BadProject, "%s has no pom.xml, and declares no %s command", j.workspace.Path, name).
			WithHint("write `%s: [PROGRAM, ARGUMENT]` into %s", name, config.ProjectFile)
	case j.level() == config.LevelRead && name != "provision":
		return fault.New(codes.LevelRefused, "Maven writes to target/, and at the level read it cannot").
			WithHint("use the level write; `oodrel compile` works at any")
	default:
		if err := j.require(codes.NoJDK, codes.NoMaven); err != nil {
			return err
		}
		argv = slices.Concat(toolchain.MavenArgs(j.tools, online), j.args, toolchain.MavenGoals[goal])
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
	switch {
	case failures > 0:
		return fault.New(codes.CompileFailed, "it does not compile (errors: %d)", failures).WithHint("`oodrel compile` checks a change in a fraction of the time")
	case strings.Contains(output, "[ERROR]") && strings.Contains(output, "in offline mode and"):
		failure.Code = codes.DependenciesMissing
		return failure.WithHint("a build has no network; `oodrel sandbox provision %s` fetches what it needs", j.workspace.Path)
	case strings.Contains(output, "Non-resolvable parent POM"):
		return failure.WithHint("a build sees only its workspace; name the directory of the topmost pom, and add `-- -pl MODULE -am`")
	}
	return failure
}
