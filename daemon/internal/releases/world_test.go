package releases

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/audit"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/monitor"
	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/internal/fixture"
	"oodrel/release"
)

var operator = auth.Caller{Name: "operator"}

// world is a state directory and a home, below one root that a power cut can be simulated on.
type world struct {
	t          *testing.T
	root, home string
	config     *config.Config
}

// newWorld lies in memory, since what is durable is only simulated, and it is restored thousands of times.
func newWorld(t *testing.T, appKeys string) *world {
	dir, err := os.MkdirTemp("/dev/shm", "oodrel-")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	return worldIn(t, dir, appKeys)
}

func worldIn(t *testing.T, dir, appKeys string) *world {
	w := &world{t: t, root: dir + "/disk", home: dir + "/disk/home"}
	require.NoError(t, os.MkdirAll(w.home, 0o755))
	appKeys = "gate: {rules: {packaging: off}}, " + appKeys // its application jar has no classes
	fixture.WriteFile(t, dir+"/oodrel.yaml", []byte("{state_dir: disk/state, apps: {finance: {home: disk/home, "+appKeys+"}}}"))
	var err error
	w.config, err = config.Load(dir + "/oodrel.yaml")
	require.NoError(t, err)
	return w
}

func (w *world) appPath(name string) string { return w.config.StateDir + "/apps/finance/" + name }

// An action is one command, as a process of its own would run it.
type action func(*Service) error

func (w *world) open(fsys disk.FS) (*Service, error) {
	set, err := apps.Open(w.config, apps.Options{FS: fsys, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	return New(set, audit.NewRecorder(set), nil), nil
}

func statusOf(t *testing.T, s *Service) api.AppStatus {
	out, err := monitor.New(s.apps, s, s.audit, nil).Status(operator, api.AppInput{})
	require.NoError(t, err)
	return out.Apps[0]
}

func (w *world) run(fsys disk.FS, act action) error {
	a, err := w.open(fsys)
	if err != nil {
		return err
	}
	defer a.Close()
	return act(a)
}

func (w *world) must(actions ...action) {
	w.t.Helper()
	for _, act := range actions {
		require.NoError(w.t, w.run(disk.Host(), act))
	}
}

func failure(_ release.Operation, err error) error { return err }

func plain(method func(*Service, auth.Caller, api.Change) (release.Operation, error)) action {
	return func(a *Service) error { return failure(method(a, operator, api.Change{})) }
}

type sent struct {
	role api.Role
	name string
	data []byte
}

func send(input api.PrepareInput, files ...sent) action {
	return func(a *Service) error { return failure(sendAs(a, operator, input, files...)) }
}

func sendAs(a *Service, caller auth.Caller, input api.PrepareInput, files ...sent) (release.Operation, error) {
	upload, err := a.NewUpload(caller)
	if err != nil {
		return release.Operation{}, err
	}
	for _, file := range files {
		if err := upload.Receive(file.role, file.name, bytes.NewReader(file.data)); err != nil {
			upload.Close()
			return release.Operation{}, err
		}
	}
	return a.Prepare(caller, input, upload)
}

func deploy(id string, files ...sent) action {
	return send(api.PrepareInput{Release: id, Activate: true}, files...)
}

func activate(id string) action {
	return func(a *Service) error { return failure(a.Activate(operator, api.ActivateInput{Release: id})) }
}

func rollback(input api.RollbackInput) action {
	return func(a *Service) error { return failure(a.Rollback(operator, input)) }
}

func (w *world) biz(artifact, version string) sent {
	return sent{api.RoleBiz, artifact + "-" + version + ".jar", fixture.BizJar(w.t, artifact, version)}
}

func (w *world) tree() []sent {
	return []sent{
		{api.RoleTree, "app.jar", fixture.Zip(w.t, fixture.Entry{Name: "META-INF/MANIFEST.MF", Data: []byte("Main-Class: Main\r\n\r\n")})},
		{api.RoleTree, "lib/commons-1.jar", fixture.Jar(w.t, "g:commons:1")},
		{api.RoleTree, "lib/biz/tax-1.jar", fixture.BizJar(w.t, "tax", "1")},
	}
}

// served describes the files that a JVM would get if it were started from the home directory now.
func (w *world) served() string {
	var files []string
	for _, top := range []string{"app.jar", "lib"} {
		// What cannot be read is simply not served, and so shows as a difference.
		_ = fs.WalkDir(os.DirFS(w.home), top, func(name string, _ fs.DirEntry, _ error) error {
			if data, err := os.ReadFile(w.home + "/" + name); err == nil {
				files = append(files, name+"="+digest.Short(digest.Bytes(data)))
			}
			return nil
		})
	}
	return strings.Join(files, " ")
}

// view is all that an operator could tell two states apart by.
type view struct{ active, previous, served, releases string }

func (w *world) view(a *Service) (view, error) {
	app := a.apps.ByName["finance"]
	status, err := app.Status()
	if err == nil && status.Pending != nil {
		err = errors.New("an operation has no outcome")
	}
	list, listErr := a.List(operator, api.ListInput{})
	// The id of a jar's rollback comes from the clock.
	name := func(info release.Info) string {
		if info.TookBack != nil {
			return "taken-back"
		}
		return info.ID
	}
	var ids []string
	for _, info := range list.Releases {
		ids = append(ids, name(info))
	}
	return view{name(status.Active), name(status.Previous), w.served(), strings.Join(slices.Compact(ids), " ")}, cmp.Or(err, listErr)
}

func verified(a *Service) error {
	result, err := a.Verify(operator, api.AppInput{})
	if err == nil && !result.OK {
		err = fmt.Errorf("verify finds %v", result.Findings)
	}
	return err
}

// tidy requires that the store holds what its releases need, and nothing else.
func (w *world) tidy(a *Service) error {
	a.apps.Tidy()
	list, err := a.List(operator, api.ListInput{})
	needed := map[string]bool{}
	for _, info := range list.Releases {
		_, manifest, releaseErr := a.apps.ByName["finance"].Release(info.ID)
		err = cmp.Or(err, releaseErr)
		needed["releases/"+info.Tree], needed["manifests/"+info.ID+".json"] = true, true
		for _, file := range manifest {
			needed["objects/"+file.SHA256] = true
		}
	}
	for _, dir := range []string{w.appPath("releases"), w.appPath("manifests"), w.config.StateDir + "/objects", w.config.StateDir + "/tmp"} {
		entries, _ := os.ReadDir(dir) // one that is absent holds nothing
		for _, entry := range entries {
			if name := path.Base(dir) + "/" + entry.Name(); !needed[name] {
				err = errors.Join(err, errors.New(name+" is debris"))
			}
		}
	}
	return err
}
