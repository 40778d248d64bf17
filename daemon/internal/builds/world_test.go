package builds

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/audit"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/daemon/internal/releases"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/release"
	"oodrel/sandbox/sandboxtest"
)

var (
	operator = auth.Caller{Name: "operator"}
	quiet    = slog.New(slog.DiscardHandler)
)

// The tools are named and absent, so that those of the machine play no part.
const worldConfig = `
state_dir: state
sandbox: {workspace_roots: [work], jdk: tools/jdk, maven: tools/maven, gradle: tools/gradle, maven_settings: settings.xml}
apps:
  finance: {home: finance, strategy: swap}
  payroll: {home: payroll, strategy: swap}
`

// world is a host with two apps, and the workspace dir.
type world struct {
	*Service
	t         *testing.T
	root, dir string
	audited   *auditLog
}

type tweak func(*config.Config)

func atLevel(level config.Level) tweak {
	return func(cfg *config.Config) { cfg.Sandbox.Policy.Level = level }
}

func newWorld(t *testing.T, tweaks ...tweak) *world {
	t.Parallel()
	w := &world{t: t, root: fixture.PublicDir(t), audited: &auditLog{}}
	w.dir = w.mkdir("work/shop")
	w.mkdir("finance")
	w.mkdir("payroll")
	fixture.WriteFile(t, w.root+"/settings.xml", []byte("<settings/>"))
	fixture.WriteFile(t, w.root+"/oodrel.yaml", []byte(worldConfig))
	cfg, err := config.Load(w.root + "/oodrel.yaml")
	require.NoError(t, err)
	for _, change := range tweaks {
		change(cfg)
	}
	set, err := apps.Open(cfg, apps.Options{FS: disk.Host(), Log: quiet})
	require.NoError(t, err)
	changer := releases.New(set, audit.NewRecorder(set), nil)
	t.Cleanup(changer.Close)
	w.Service = New(cfg, changer, w.audited, quiet, true)
	t.Cleanup(w.Close)
	return w
}

// sandboxed is a world for jobs that run a program.
func sandboxed(t *testing.T, tweaks ...tweak) *world {
	sandboxtest.Need(t)
	return newWorld(t, tweaks...)
}

// another is a second process on the same state directory.
func (w *world) another(daemon bool) *world {
	other := *w
	other.Service = New(w.config, w.releases, w.audited, quiet, daemon)
	w.t.Cleanup(other.Close)
	return &other
}

func (w *world) mkdir(name string) string {
	require.NoError(w.t, os.MkdirAll(w.root+"/"+name, 0o755))
	return w.root + "/" + name
}

func (w *world) write(name, content string) {
	fixture.WriteFile(w.t, w.dir+"/"+name, []byte(content))
}

// declare writes the project's file. JSON is YAML.
func (w *world) declare(keys map[string][]string) {
	data, err := json.Marshal(keys)
	require.NoError(w.t, err)
	w.write(config.ProjectFile, string(data))
}

func (w *world) bind(dir, app string, exceptions ...api.Exception) {
	_, err := workspaces.In(w.config.StateDir).Update(dir, func(record *workspaces.Record) error {
		*record = workspaces.Record{Path: dir, App: app, Exceptions: exceptions}
		return nil
	})
	require.NoError(w.t, err)
}

// install puts a script where the configuration expects a tool, with the files that make it pass for one.
func (w *world) install(script string, programs ...string) {
	fixture.WriteFile(w.t, w.root+"/tools/jdk/release", []byte(`JAVA_VERSION="21.0.1"`))
	fixture.WriteFile(w.t, w.root+"/tools/maven/lib/maven-core-3.9.9.jar", nil)
	for _, program := range programs {
		fixture.WriteFile(w.t, w.root+"/tools/"+program, []byte("#!/bin/sh\n"+script+"\n"))
		require.NoError(w.t, os.Chmod(w.root+"/tools/"+program, 0o755))
	}
}

func (w *world) installJDK() { w.install("exit 1", "jdk/bin/java", "jdk/bin/javac") }

func (w *world) installMaven(script string) {
	w.installJDK()
	w.install(script, "maven/bin/mvn")
}

// serve gives finance its first release, with a jar in each layer.
func (w *world) serve() {
	files, err := w.releases.NewUpload(operator)
	require.NoError(w.t, err)
	for name, data := range map[string][]byte{
		"app.jar":                    fixture.Zip(w.t, fixture.Entry{Name: "META-INF/MANIFEST.MF", Data: []byte("Manifest-Version: 1.0\r\n\r\n")}),
		"lib/commons-1.jar":          w.jar("commons", "1", "commons.txt"),
		"lib/domain/contracts-1.jar": w.jar("contracts", "1", "contracts.txt"),
		"lib/biz/tax-1.jar":          w.jar("tax", "1", "tax.txt"),
	} {
		require.NoError(w.t, files.Receive(api.RoleTree, name, bytes.NewReader(data)))
	}
	_, err = w.releases.Prepare(operator, api.PrepareInput{Change: api.Change{AppInput: finance}, Release: "v1", Activate: true}, files)
	require.NoError(w.t, err)
}

var finance = api.AppInput{App: "finance"}

// jar holds resources whose text is its version.
func (w *world) jar(artifact, version string, resources ...string) []byte {
	var entries []fixture.Entry
	for _, name := range resources {
		entries = append(entries, fixture.Entry{Name: name, Data: []byte(version)})
	}
	return fixture.Jar(w.t, "com.example:"+artifact+":"+version, entries...)
}

// produces declares a build that copies these files into the workspace.
func (w *world) produces(files map[string][]byte) {
	require.NoError(w.t, os.RemoveAll(w.dir+"/.gradle"))
	for name, data := range files {
		w.write(".gradle/"+name, string(data)) // where no jar is looked for
	}
	w.declare(map[string][]string{"build": {"cp", "-R", ".gradle/.", "."}})
}

func inputFor(dir string) api.BuildInput {
	return api.BuildInput{WorkspaceInput: api.WorkspaceInput{Workspace: dir}}
}

func (w *world) input() api.BuildInput { return inputFor(w.dir) }

func shell(script string) []string { return []string{"sh", "-ec", script, "sh"} }

func (w *world) script(script string) Command {
	return Command{BuildInput: w.input(), Action: release.ActionSkill, Name: "lint", Argv: shell(script)}
}

// submitIn runs a job whose work is a function, for what does not depend on a sandbox.
func (w *world) submitIn(caller auth.Caller, in api.BuildInput, work func(*job) (string, error)) (api.Job, error) {
	return w.submit(request{caller: caller, action: release.ActionTest, BuildInput: in, work: work})
}

func printing(text string) func(*job) (string, error) {
	return func(j *job) (string, error) {
		_, err := j.output.Write([]byte(text))
		return "done", err
	}
}

func (w *world) finished(caller auth.Caller, dir, output string) api.Job {
	w.t.Helper()
	done, err := w.submitIn(caller, inputFor(dir), printing(output))
	require.NoError(w.t, err)
	return done
}

// held detaches a job that lasts until it is let go, or ended.
func (w *world) held(caller auth.Caller, dir string) (id string, letGo func()) {
	w.t.Helper()
	in, gate := inputFor(dir), make(chan struct{})
	in.Detach = true
	started, err := w.submitIn(caller, in, func(j *job) (string, error) {
		select {
		case <-gate:
			return "let go", nil
		case <-j.ctx.Done():
			return "", context.Cause(j.ctx)
		}
	})
	require.NoError(w.t, err)
	return started.ID, func() { close(gate) }
}

func (w *world) job(id string) api.Job {
	w.t.Helper()
	found, err := w.Get(operator, api.LookupInput{ID: id})
	require.NoError(w.t, err)
	return found
}

// await also waits for the record of a job that has ended.
func (w *world) await(id string, outcome release.Outcome) api.Job {
	w.t.Helper()
	fixture.Eventually(w.t, "the job is "+string(outcome), func() bool {
		now := w.job(id).Outcome
		return (now == outcome && !now.Final()) || (now.Final() && w.running(id) == nil)
	})
	found := w.job(id)
	require.Equal(w.t, outcome, found.Outcome, found.Message)
	return found
}

func (w *world) listed(caller auth.Caller) (ids []string) {
	out, err := w.List(caller, struct{}{})
	require.NoError(w.t, err)
	for _, found := range out.Jobs {
		ids = append(ids, found.ID)
	}
	return ids
}

// token may do all that a build can need, within its limits.
func token(name string, limits config.Token) auth.Caller {
	limits.Name = name
	if limits.Scopes == nil {
		limits.Scopes = []config.Scope{config.Read, config.Build, config.Push, config.Operate}
	}
	return auth.Caller{Name: "token:" + name, Token: &limits}
}

func withKey(caller auth.Caller) auth.Caller {
	caller.Key = "k"
	return caller
}

func codeOf(err error) string {
	if err == nil {
		return ""
	}
	return fault.From(err).Code
}

func refusal[T any](_ T, err error) string { return codeOf(err) }

func stepsOf(job api.Job) (names []string) {
	for _, step := range job.Steps {
		names = append(names, step.Name)
	}
	return names
}

func codesOf(findings []fault.Finding) (codes []string) {
	for _, finding := range findings {
		codes = append(codes, finding.Code)
	}
	return codes
}

type auditLog struct {
	mu      sync.Mutex
	entries []api.AuditEntry
}

func (l *auditLog) Record(entry api.AuditEntry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = append(l.entries, entry)
}

func (l *auditLog) all() []api.AuditEntry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.entries)
}
