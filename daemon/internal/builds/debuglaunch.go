package builds

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path"
	"slices"
	"strconv"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/jvm/applog"
	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/sandbox"
	"oodrel/sandbox/worker"
)

// debugSpec gives the application nothing of its home, options or environment: those hold its secrets.
func (j *job) debugSpec(active apps.Active, jars []placed) (sandbox.Spec, error) {
	if active.Files.BootJar() != "" {
		return sandbox.Spec{}, fault.New(codes.PartOfBootJar, "the active release is a boot jar, and a debug run takes one with layers").
			WithHint("`oodrel split` proposes them")
	}
	edit := release.Edit{AppName: path.Base(active.Config.Jar)}
	copies := map[string]string{}
	for _, jar := range jars {
		copies[jar.SHA256], jar.Path = j.copyOf(jar.File), jar.layer.Dir()+"/"+jar.Name()
		edit.Put = append(edit.Put, jar.File)
	}
	source := func(file release.File) string { return cmp.Or(copies[file.SHA256], active.Tree+"/"+file.Path) }
	files, err := active.Files.Apply(edit, func(file release.File) (*os.File, error) { return os.Open(source(file)) })
	if err != nil {
		return sandbox.Spec{}, err
	}
	// A tree of links keeps the launcher's order without a copy of the platform.
	tree := j.copiesDir() + "/tree"
	for _, file := range slices.DeleteFunc(files, release.File.Shipped) {
		if err := disk.EnsureDirs(disk.Host(), path.Dir(tree+"/"+file.Path), 0o755); err != nil {
			return sandbox.Spec{}, err
		}
		if err := os.Symlink(source(file), tree+"/"+file.Path); err != nil {
			return sandbox.Spec{}, err
		}
	}
	managed := slices.DeleteFunc(slices.Clone(active.Config.LoaderPath), func(entry string) bool { _, managed := active.Config.InRelease(entry); return !managed })
	spec := j.spec(nil, config.LevelRead, "", "")
	spec.Tools, spec.Env = append(spec.Tools, active.Tree+"/lib", active.Tree+"/"+release.AppJar, j.copiesDir()), append(spec.Env, mockEnv...)
	spec.Argv = []string{
		"java", fmt.Sprint("-Xmx", spec.Limits.Memory/2), "-XX:TieredStopAtLevel=1", "-Dloader.path=" + jvm.LoaderPath(active.Config, managed, tree),
		"-Dserver.port=" + strconv.Itoa(debugPort), "-Dmanagement.server.port=" + strconv.Itoa(debugPort), "-jar", tree + "/" + release.AppJar,
	}
	return spec, j.require(codes.NoJDK)
}

func (j *job) debug(active apps.Active, jars []placed) error {
	spec, err := j.debugSpec(active, jars)
	if err != nil {
		return err
	}
	j.Step("start it in the sandbox")
	if _, err := j.endDebugRun(j.Caller, j.workspace.Path); err != nil {
		return err
	}
	log := applog.Writer{Path: appLogPath(j.dir), Limit: int64(j.Limits.Output)}
	spec.Stdout, spec.Stderr = log, log
	run := &debugRun{id: j.record.ID, app: active.App, workspace: j.workspace.Path, ended: make(chan struct{})}
	if err := j.launch(run, spec); err != nil {
		return err
	}
	if err := j.awaitHealth(run, active.Config.Health); err != nil {
		run.box.Kill()
		<-run.ended
		return fault.New(codes.StartFailed, "the debug run did not come up: %w", err).WithHint("`oodrel logs --channel app --job %s` has its log", run.id)
	}
	j.update(func(job *api.Job) {
		job.Debug = &api.DebugRun{Path: api.DebugPrefix + run.id + "/", Until: time.Now().Add(j.DebugTime).UTC()}
	})
	return nil
}

func (j *job) launch(run *debugRun, spec sandbox.Spec) (err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.runs) >= j.Workers || j.runs[run.workspace] != nil {
		return fault.New(codes.Busy, "%d debug runs are under way", len(j.runs)).WithHint("`oodrel stop --workspace DIR` ends one")
	}
	if run.box, err = sandbox.Start(spec); err != nil {
		return err
	}
	run.transport = &http.Transport{
		DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) { return run.box.Dial(debugPort) },
	}
	j.runs[run.workspace] = run
	j.debugging.Go(func() {
		lasting, end := context.WithTimeout(j.open, j.DebugTime)
		defer end()
		defer context.AfterFunc(lasting, run.box.Kill)()
		exit := run.box.Wait()
		applog.Note(appLogPath(j.dir), fmt.Sprint("the debug run has ended: ",
			cmp.Or(worker.LimitError(exit, spec.Limits), lasting.Err(), fmt.Errorf("exit status %d", exit.Code))))
		j.dropCopies()
		j.mu.Lock()
		delete(j.runs, run.workspace)
		j.mu.Unlock()
		close(run.ended)
	})
	return nil
}

func (j *job) awaitHealth(run *debugRun, health config.Health) error {
	ctx, cancel := context.WithTimeoutCause(j.ctx, health.Timeout, fmt.Errorf("it was not healthy within %s", health.Timeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://localhost"+health.Path, nil)
	for err == nil {
		if response, err := run.transport.RoundTrip(request); err == nil && response.Body.Close() == nil && (response.StatusCode/100 == 2 || health.Type == "tcp") {
			return nil
		}
		select {
		case <-run.ended:
			err = fmt.Errorf("the JVM exited with status %d", run.box.Wait().Code)
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-time.After(50 * time.Millisecond):
		}
	}
	return err
}
