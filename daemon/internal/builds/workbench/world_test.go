package workbench

import (
	"bytes"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/audit"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds"
	"oodrel/daemon/internal/releases"
	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/sandbox/sandboxtest"
)

var (
	operator = auth.Caller{Name: "operator"}
	agent    = token("agent", config.Token{})
	finance  = api.AppInput{App: "finance"}
	payroll  = api.AppInput{App: "payroll"}
)

// The tools are named and absent, so that those of the machine play no part.
const worldConfig = `
state_dir: state
sandbox: {workspace_roots: [work], jdk: tools/jdk, maven: tools/maven, maven_settings: settings.xml}
apps:
  finance:
    home: finance
    strategy: swap
    guardrails: [{name: own-database, access: read, keys: [spring.datasource]}]
  payroll: {home: payroll, strategy: swap}
`

// A file in each layer, and what it holds at first.
const (
	platformFile, platformText = "platform/Boot.java", "class Boot { int port() { return 1; } }\n"
	domainFile, domainText     = "domain/Invoice.java", "class Invoice { int total() { return 1; } }\n"
	bizFile, bizText           = "biz/Tax.java", "class Tax {\n  int rate() { return 19; }\n}\n"
)

// absent is the text of a file that is not there.
const absent = "(absent)"

// world is a host with two apps, and the workspace dir, which is bound to finance.
type world struct {
	*Bench
	t         *testing.T
	root, dir string
}

func readOnly(cfg *config.Config) { cfg.Sandbox.Policy.Level = config.LevelRead }

func newWorld(t *testing.T, tweaks ...func(*config.Config)) *world {
	t.Parallel()
	w := &world{t: t, root: fixture.PublicDir(t)}
	w.dir = w.mkdir("work/shop")
	w.mkdir("finance")
	w.mkdir("payroll")
	w.put(platformFile, platformText)
	w.put(domainFile, domainText)
	w.put(bizFile, bizText)
	fixture.WriteFile(t, w.root+"/settings.xml", []byte("<settings/>"))
	fixture.WriteFile(t, w.root+"/oodrel.yaml", []byte(worldConfig))
	cfg, err := config.Load(w.root + "/oodrel.yaml")
	require.NoError(t, err)
	for _, tweak := range tweaks {
		tweak(cfg)
	}
	quiet := slog.New(slog.DiscardHandler)
	set, err := apps.Open(cfg, apps.Options{FS: disk.Host(), Log: quiet})
	require.NoError(t, err)
	recorder := audit.NewRecorder(set)
	changer := releases.New(set, recorder, nil)
	t.Cleanup(changer.Close)
	jobs := builds.New(cfg, changer, recorder, quiet, true)
	t.Cleanup(jobs.Close)
	w.Bench = New(changer, jobs)
	if len(cfg.Apps) > 0 {
		_, err = w.Bind(operator, api.BindInput{WorkspaceInput: w.in(), AppInput: finance})
		require.NoError(t, err)
	}
	return w
}

// sandboxed is a world for calls that need a worker.
func sandboxed(t *testing.T, tweaks ...func(*config.Config)) *world {
	sandboxtest.Need(t)
	return newWorld(t, tweaks...)
}

// at is the same host, seen from another workspace.
func (w *world) at(dir string) *world {
	other := *w
	other.dir = dir
	return &other
}

func (w *world) in() api.WorkspaceInput { return api.WorkspaceInput{Workspace: w.dir} }

func (w *world) file(name string) api.FileInput {
	return api.FileInput{WorkspaceFileInput: api.WorkspaceFileInput{WorkspaceInput: w.in(), Path: name}}
}

func (w *world) mkdir(name string) string {
	require.NoError(w.t, os.MkdirAll(w.root+"/"+name, 0o755))
	return w.root + "/" + name
}

// put changes a file behind the tools' back.
func (w *world) put(name, text string) { fixture.WriteFile(w.t, w.dir+"/"+name, []byte(text)) }

func (w *world) text(name string) string {
	data, err := os.ReadFile(w.dir + "/" + name)
	if errors.Is(err, fs.ErrNotExist) {
		return absent
	}
	require.NoError(w.t, err)
	return string(data)
}

func (w *world) write(name, text string) (api.FileResult, error) {
	return w.Write(agent, api.FileWriteInput{FileInput: w.file(name), Text: &text})
}

func (w *world) mustWrite(name, text string) {
	w.t.Helper()
	_, err := w.write(name, text)
	require.NoError(w.t, err)
}

func (w *world) edit(name, old, replacement string) (api.FileResult, error) {
	return w.Edit(agent, api.FileEditInput{FileInput: w.file(name), Old: old, New: &replacement})
}

// allow makes an exception, or with a time of 0 ends it.
func (w *world) allow(caller auth.Caller, path string, lasts *api.Duration) api.Workspace {
	w.t.Helper()
	out, err := w.Allow(caller, api.AllowInput{WorkspaceInput: w.in(), Path: path, Reason: "agreed", For: lasts})
	require.NoError(w.t, err)
	return out
}

// serve releases finance with the domain jar contracts.
func (w *world) serve(version string) {
	files, err := w.releases.NewUpload(operator)
	require.NoError(w.t, err)
	app := fixture.Zip(w.t, fixture.Entry{Name: "META-INF/MANIFEST.MF", Data: []byte("Manifest-Version: 1.0\r\n\r\n")})
	require.NoError(w.t, files.Receive(api.RoleTree, "app.jar", bytes.NewReader(app)))
	require.NoError(w.t, files.Receive(api.RoleTree, "lib/domain/contracts.jar", bytes.NewReader(fixture.Jar(w.t, "g:contracts:"+version))))
	_, err = w.releases.Prepare(operator, api.PrepareInput{Change: api.Change{AppInput: finance}, Release: "v" + version, Activate: true}, files)
	require.NoError(w.t, err)
}

func token(name string, limits config.Token) auth.Caller {
	limits.Name = name
	limits.Scopes = append(limits.Scopes, config.Build)
	return auth.Caller{Name: "token:" + name, Token: &limits}
}

func sumOf(text string) string {
	if text == absent {
		return ""
	}
	return digest.Bytes([]byte(text))
}

// refusal is the error's code, or for a guardrail the rule's name.
func refusal[T any](_ T, err error) string {
	switch {
	case err == nil:
		return ""
	case fault.From(err).Code == "guardrail":
		return fault.From(err).Findings[0].Rule
	}
	return fault.From(err).Code
}
