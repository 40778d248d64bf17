package workbench

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/sandbox"
)

const defaultException, longestException = 24 * time.Hour, 30 * 24 * time.Hour

func (b *Bench) describe(record workspaces.Record) api.Workspace {
	out := api.Workspace{Path: record.Path, App: record.App, ForkOf: record.ForkOf, Exceptions: record.Exceptions}
	if app := b.config.Apps[record.App]; app != nil {
		out.Guardrails = app.AllGuardrails()
	}
	return out
}

// realPath returns the path of a workspace that the caller may use.
func (b *Bench) realPath(caller auth.Caller, dir string) (string, error) {
	workspace, err := b.builds.Open(caller, dir)
	if err != nil {
		return "", err
	}
	return workspace.Path, workspace.Close()
}

// Workspaces lists the bound ones, and the other directories at the top of each root.
func (b *Bench) Workspaces(caller auth.Caller, _ struct{}) (api.WorkspacesOutput, error) {
	records, err := b.records.All()
	for _, root := range b.config.Sandbox.WorkspaceRoots {
		entries, _ := os.ReadDir(root) // `sandbox status` tells of a root that is missing
		for _, entry := range entries {
			if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
				records = append(records, workspaces.Record{Path: filepath.Join(root, entry.Name())})
			}
		}
	}
	out := api.WorkspacesOutput{Workspaces: []api.Workspace{}}
	seen := map[string]bool{}
	for _, record := range records {
		var notTheirs error
		record.Path, notTheirs = b.realPath(caller, record.Path)
		if notTheirs == nil && !seen[record.Path] && (record.App == "" || caller.RequireApp(record.App) == nil) {
			out.Workspaces = append(out.Workspaces, b.describe(record))
		}
		seen[record.Path] = true
	}
	slices.SortFunc(out.Workspaces, func(a, b api.Workspace) int { return cmp.Compare(a.Path, b.Path) })
	return out, err
}

// appFor is "" on a host without apps.
func (b *Bench) appFor(caller auth.Caller, named string) (string, error) {
	if len(b.config.Apps) == 0 && named == "" {
		return "", nil
	}
	active, err := b.releases.Active(caller, named)
	if fault.Is(err, codes.NoActiveRelease) {
		err = nil
	}
	return active.App, err
}

// checkNotNested keeps a file from coming under other rules, or other paths, through a second binding.
func (b *Bench) checkNotNested(dir string) error {
	all, err := b.records.All()
	for _, other := range all {
		if other.Path != dir && other.ForkOf != dir && (config.Within(dir, other.Path) || config.Within(other.Path, dir)) {
			return fault.New(codes.AlreadyBound, "%s overlaps the workspace %s", dir, other.Path).
				WithHint("use that one, or end its binding with `oodrel workspace unbind`")
		}
	}
	return err
}

// Create makes a directory that belongs to whoever owns the one above it.
func (b *Bench) Create(caller auth.Caller, in api.CreateInput) (api.Workspace, error) {
	dir := filepath.Clean(in.Name)
	if roots := b.config.Sandbox.WorkspaceRoots; len(roots) > 0 && !strings.Contains(in.Name, "/") {
		dir = filepath.Join(roots[0], in.Name)
	}
	if !filepath.IsAbs(dir) || release.CheckName(filepath.Base(in.Name)) != nil || strings.HasPrefix(filepath.Base(in.Name), ".") {
		return api.Workspace{}, fault.New(codes.NoWorkspace, "%.200q is neither a directory's name nor an absolute path", in.Name).
			WithHint("write it like finance, with sandbox.workspace_roots set")
	}
	app, err := b.appFor(caller, in.App)
	if err = cmp.Or(err, b.requireWritable()); err != nil {
		return api.Workspace{}, err
	}
	var begun module
	if in.Artifact != "" || in.Package != "" {
		if begun, err = b.planModule(caller, in); err != nil {
			return api.Workspace{}, err
		}
	}
	parent, err := sandbox.OpenWorkspace(b.config.Sandbox.WorkspaceRoots, filepath.Dir(dir))
	if err != nil {
		return api.Workspace{}, err
	}
	defer parent.Close()
	dir = filepath.Join(parent.Path, filepath.Base(dir))
	record, err := b.records.Update(dir, func(record *workspaces.Record) error {
		if err := cmp.Or(caller.RequireWorkspace(dir), b.checkNotNested(dir)); err != nil {
			return err
		}
		*record = workspaces.Record{Path: dir, App: app, Filling: in.Artifact == ""}
		if err := makeDir(parent.Root, filepath.Base(dir)); err != nil {
			return err
		}
		return b.records.Forget(dir) // of an earlier directory by that name
	})
	if err == nil {
		err = b.builds.TakeBase(caller, dir)
	}
	if err == nil && in.Artifact != "" {
		err = b.writeModule(caller, dir, begun)
	}
	return b.describe(record), err
}

func makeDir(parent *os.Root, name string) error {
	info, err := parent.Stat(".")
	if err == nil {
		err = parent.Mkdir(name, 0o755)
	}
	if errors.Is(err, fs.ErrExist) {
		return fault.New(codes.WorkspaceExists, "%s is there already", filepath.Join(parent.Name(), name)).
			WithHint("take another name, or `oodrel workspace bind` it")
	}
	if err != nil || os.Geteuid() != 0 {
		return err
	}
	uid, gid := disk.Owner(info)
	return parent.Lchown(name, uid, gid)
}

// Bind never moves a workspace to another app, which would be to choose its rules.
func (b *Bench) Bind(caller auth.Caller, in api.BindInput) (api.Workspace, error) {
	dir, err := b.realPath(caller, in.Workspace)
	if err != nil {
		return api.Workspace{}, err
	}
	app, err := b.appFor(caller, in.App)
	if err != nil {
		return api.Workspace{}, err
	}
	record, err := b.records.Update(dir, func(record *workspaces.Record) error {
		if record.App != "" && record.App != app {
			return fault.New(codes.AlreadyBound, "%s is bound to %s", dir, record.App).
				WithHint("somebody with the scope approve can end that with `oodrel workspace unbind`")
		}
		wasBound := record.Path != ""
		record.Path, record.App = dir, app
		if wasBound {
			return nil
		}
		return b.checkNotNested(dir)
	})
	if err == nil {
		err = b.builds.TakeBase(caller, dir)
	}
	return b.describe(record), err
}

// updateBound changes the record of a bound workspace, whose directory may be gone.
func (b *Bench) updateBound(caller auth.Caller, named string, change func(*workspaces.Record)) (api.Workspace, error) {
	dir, err := b.realPath(caller, named)
	if fault.Is(err, codes.NoWorkspace) && filepath.IsAbs(named) {
		dir, err = filepath.Clean(named), caller.RequireWorkspace(filepath.Clean(named))
	}
	if err != nil {
		return api.Workspace{}, err
	}
	record, err := b.records.Update(dir, func(record *workspaces.Record) error {
		if record.Path == "" {
			return notBound(dir, *record)
		}
		if err := caller.RequireApp(record.App); err != nil {
			return err
		}
		change(record)
		return nil
	})
	record.Path = dir
	return b.describe(record), err
}

// Unbind forgets a workspace.
func (b *Bench) Unbind(caller auth.Caller, in api.WorkspaceInput) (api.Workspace, error) {
	if fork, err := b.fork(caller, in.Workspace); err == nil { // without its record, it could be neither dropped nor bound
		return api.Workspace{}, api.BadRequest("%s is a fork", fork.Path).WithHint("`oodrel workspace drop` removes it")
	}
	return b.updateBound(caller, in.Workspace, func(record *workspaces.Record) { *record = workspaces.Record{} })
}

// Allow makes an exception, or with no time ends it.
func (b *Bench) Allow(caller auth.Caller, in api.AllowInput) (api.Workspace, error) {
	lasts := defaultException
	if in.For != nil {
		lasts = time.Duration(*in.For)
	}
	if !config.ValidGlob(in.Path) || in.Reason == "" || len(in.Reason) > 1024 || lasts < 0 || lasts > longestException {
		return api.Workspace{}, api.BadRequest("an exception needs a path or a glob from the workspace's top, a reason of up to 1024 bytes, and lasts 720h at most")
	}
	return b.updateBound(caller, in.Workspace, func(record *workspaces.Record) {
		record.Exceptions = slices.DeleteFunc(record.Exceptions, func(e api.Exception) bool { return e.Path == in.Path })
		if lasts > 0 {
			record.Exceptions = append(record.Exceptions, api.Exception{Path: in.Path, Actor: caller.Name, Reason: in.Reason, Until: time.Now().UTC().Add(lasts)})
		}
	})
}
