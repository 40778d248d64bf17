package builds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds/instance"
	"oodrel/daemon/internal/jvm/applog"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/release"
)

// devInstance is a workspace's development instance. It has a sandbox of its own, so that it holds up no build.
type devInstance struct {
	*instance.Instance
	// id is that of the job that has started it, in whose directory it has its log and its jars.
	id, app, workspace, dir string
	// base and args are what it was set up with.
	base string
	args []string
	idle *time.Timer
	gone chan struct{}

	// Only the job that has the workspace's turn uses these.
	build   wholeBuild
	lastJob string
	// sums has the digests of the last round's sources.
	sums map[digest.Stamp]string
}

// Dev brings a workspace's development instance up to date, and starts it if need be.
func (s *Service) Dev(caller auth.Caller, in api.DevInput) (api.Job, error) {
	var try *http.Request
	if in.Try != nil {
		var err error
		if try, err = instance.NewRequest(*in.Try); err != nil {
			return api.Job{}, err
		}
	}
	return s.submitDev(caller, in.Workspace, in.App, false, in, func(j *job, app string) (string, error) { return j.develop(app, try) })
}

func (s *Service) submitDev(caller auth.Caller, workspace, app string, detach bool, particulars any, work func(*job, string) (string, error)) (api.Job, error) {
	if !s.jobs.Lasts {
		return api.Job{}, fault.New(codes.NoDaemon, "a development instance is reached through the daemon, and none runs").WithHint("start `oodrel serve`")
	}
	app, err := s.boundApp(caller, workspace, app)
	if err != nil {
		return api.Job{}, err
	}
	base, err := s.releases.Active(caller, app)
	if err != nil {
		return api.Job{}, err
	}
	input := api.BuildInput{WorkspaceInput: api.WorkspaceInput{Workspace: workspace}, Detach: detach}
	return s.submit(request{caller: caller, app: base.App, action: release.ActionDebug, BuildInput: input, particulars: particulars,
		work: func(j *job) (string, error) { return work(j, base.App) }})
}

// develop keeps the workspace's turn throughout, so that changes reach the instance in their order.
func (j *job) develop(app string, try *http.Request) (string, error) {
	defer j.dropCopies()
	active, err := j.releases.Active(j.Caller, app)
	if err != nil {
		return "", err
	}
	run := j.runOf(j.workspace.Path)
	if run != nil && (run.app != app || run.base != active.Files.Content() || !slices.Equal(run.args, j.project.DevArgs)) {
		if _, err := j.endInstance(j.Caller, j.workspace.Path); err != nil {
			return "", err
		}
		run = nil
	}
	if run == nil {
		if run, err = j.startInstance(active); err != nil {
			return "", err
		}
	}
	j.use(run)
	jars, err := j.jarsFor(run)
	if err != nil {
		return "", err
	}
	j.Step("gate and reload")
	operation, err := run.Deploy(j.ctx, jars)
	j.Note(operation.Findings...)
	if err != nil {
		return "", err
	}
	if try != nil {
		j.Step("try the request")
		answer, err := run.Try(j.ctx, try)
		j.update(func(job *api.Job) { job.Answer = answer })
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("the development instance serves the active release with %s, at %s", namesOf(jars), j.snapshot().Debug.Path), nil
}

func namesOf(jars []instance.Jar) string {
	names := make([]string, len(jars))
	for i, jar := range jars {
		names[i] = jar.Name
	}
	slices.Sort(names)
	return cmp.Or(strings.Join(names, ", "), "no change")
}

// use gives the instance its time anew. Only its first job and its latest are kept, so that saves crowd out no other job.
func (j *job) use(run *devInstance) {
	run.idle.Reset(j.DebugTime)
	if dir := j.findDir(run.lastJob, auth.Caller{}); run.lastJob != "" && run.lastJob != run.id && dir != "" && j.running(run.lastJob) == nil {
		_ = os.RemoveAll(dir) // else it goes in its turn
	}
	run.lastJob = j.record.ID
	j.update(func(job *api.Job) {
		job.Debug = &api.DebugRun{
			Path: api.DebugPrefix + run.id + "/", LastingPath: api.DebugPrefix + lastingID(run.workspace) + "/", Until: time.Now().Add(j.DebugTime).UTC(),
		}
	})
}

func (j *job) jarsFor(run *devInstance) (jars []instance.Jar, err error) {
	c, err := j.compileOrBuild(run)
	if err != nil {
		return nil, err
	}
	for _, jar := range c.tried() {
		jars = append(jars, instance.Jar{Layer: jar.To, Name: jar.Name(), Path: j.copyOf(jar.File)})
	}
	return jars, cmp.Or(j.warnOfDeploy(c), context.Cause(j.ctx))
}

// compileOrBuild only compiles, unless the build's files have changed or a jar is more than its classes.
func (j *job) compileOrBuild(run *devInstance) (choice, error) {
	sources, err := j.listForCompile(run)
	if err != nil {
		return choice{}, err
	}
	poms := stampOfPoms(sources)
	if poms != "" && poms == run.build.poms {
		c, err := j.compileAndPack(run.build, sources)
		if !errors.Is(err, errNeedsBuild) {
			return c, err
		}
		j.dropCopies()
	}
	run.build = wholeBuild{}
	made, err := j.build()
	if err != nil {
		return choice{}, err
	}
	c, err := j.choose(run.app, made, api.Modules{})
	if err != nil || poms == "" {
		return c, err
	}
	build, err := j.remember(poms, c, run.dir+"/modules")
	if err != nil {
		return c, err
	}
	if build.poms != "" {
		// This warms the compiler for the first save.
		if _, err := j.compile(); fault.Is(err, codes.CompileUnsupported) {
			build.poms = ""
		}
	}
	run.build = build
	return c, nil
}

func (j *job) startInstance(active apps.Active) (*devInstance, error) {
	if err := j.require(codes.NoJDK); err != nil {
		return nil, err
	}
	j.Step("set up the development instance")
	if err := j.reserveInstance(); err != nil {
		return nil, err
	}
	log := applog.Writer{Path: appLogPath(j.dir), Limit: int64(j.Limits.Output)}
	started, err := instance.Start(j.ctx, j.spec(nil, config.LevelRead, "", ""), active, j.project.DevArgs, log)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.startingRuns--
	if err != nil {
		return nil, err
	}
	run := &devInstance{
		Instance: started, id: j.record.ID, app: active.App, workspace: j.workspace.Path, dir: j.dir,
		base: active.Files.Content(), args: j.project.DevArgs, idle: time.AfterFunc(j.DebugTime, started.Stop), gone: make(chan struct{}),
	}
	j.runs[run.workspace] = run
	j.debugging.Go(func() { j.outlast(run) })
	return run, nil
}

func (j *job) reserveInstance() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if count := len(j.runs) + j.startingRuns; count >= j.Workers {
		return fault.New(codes.Busy, "%d development instances run", count).WithHint("`oodrel stop --workspace DIR` ends one")
	}
	j.startingRuns++
	return nil
}

// outlast tidies up once the instance has ended, which it does with the daemon at the latest.
func (s *Service) outlast(run *devInstance) {
	defer context.AfterFunc(s.open, run.Stop)()
	<-run.Ended()
	why := run.Why()
	if !run.idle.Stop() {
		why = errors.New("it was not used for sandbox.debug_time")
	}
	applog.Note(appLogPath(run.dir), fmt.Sprint("the development instance has ended: ", why))
	_ = os.RemoveAll(run.dir + "/modules") // else they go with the job's record
	s.mu.Lock()
	delete(s.runs, run.workspace)
	s.mu.Unlock()
	close(run.gone)
}

func (s *Service) runOf(workspace string) *devInstance {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runs[workspace]
}
