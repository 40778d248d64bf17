package agent

import (
	"cmp"
	"os"
	"slices"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/fault"
	"oodrel/release"
)

// List lists an app's releases.
func (a *Agent) List(caller Caller, in api.ListInput) (api.ListOutput, error) {
	app, err := a.app(caller, in.App)
	if err != nil {
		return api.ListOutput{}, err
	}
	app.pruning.Lock()
	releases, err := app.Releases()
	app.pruning.Unlock()
	releases = slices.DeleteFunc(releases, func(info release.Info) bool { return info.State == release.Pruned && !in.All })
	return api.ListOutput{App: app.name, Releases: append([]release.Info{}, releases...)}, err
}

// Active is the release that new jars would go into.
type Active struct {
	App, Tree string
	Files     release.Manifest
	Config    *config.App
}

// Active fails if the app has no active release, and then still names the app and its configuration.
func (a *Agent) Active(caller Caller, name string) (Active, error) {
	app, err := a.app(caller, name)
	if err != nil {
		return Active{}, err
	}
	status, err := app.Status()
	if err != nil || status.Active.ID == "" {
		return Active{App: app.name, Config: app.config}, cmp.Or(err, (&job{agent: a, app: app}).noActiveRelease())
	}
	files, err := app.Manifest(status.Active)
	return Active{app.name, app.TreePath(status.Active), files, app.config}, err
}

// Known finds a release of a configured app, also one that is pruned.
func (a *Agent) Known(app, id string) (release.Info, bool, error) { return a.apps[app].Find(id) }

// IsLeaving reports whether the process is about to end.
func (a *Agent) IsLeaving() bool { return a.leaving.Err() != nil }

// Show describes one release.
func (a *Agent) Show(caller Caller, in api.ShowInput) (api.ShowOutput, error) {
	app, err := a.app(caller, in.App)
	if err != nil {
		return api.ShowOutput{}, err
	}
	info, manifest, err := app.Release(in.Release)
	if err != nil {
		return api.ShowOutput{}, err
	}
	signatures, err := app.signaturesOf(manifest)
	return api.ShowOutput{Release: info, Path: app.TreePath(info), Log: app.LogPath(info.ID), Files: manifest, Signatures: signatures}, err
}

// Download opens the pristine bytes of one file of a release.
func (a *Agent) Download(caller Caller, in api.DownloadInput) (*os.File, error) {
	app, err := a.app(caller, in.App)
	if err != nil {
		return nil, err
	}
	_, manifest, err := app.Release(in.Release)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(manifest, func(file release.File) bool { return file.Path == in.Path })
	if i < 0 {
		return nil, fault.New(fault.Usage, "no_such_jar", "%s has no file %.200q", in.Release, in.Path).WithHint("`%s` lists them", a.command(app, "show "+in.Release))
	}
	if err := caller.MayTouch(in.Path); err != nil {
		return nil, err
	}
	file, err := app.Open(manifest[i])
	if err != nil {
		return nil, fault.New(fault.Refused, "object_damaged", "%s cannot be read: %w", in.Path, err).WithHint("run `%s`", a.command(app, "verify --repair"))
	}
	return file, nil
}

// Diff compares two releases.
func (a *Agent) Diff(caller Caller, in api.DiffInput) (api.DiffOutput, error) {
	app, err := a.app(caller, in.App)
	if err != nil {
		return api.DiffOutput{}, err
	}
	_, from, err := app.Release(in.From)
	if err != nil {
		return api.DiffOutput{}, err
	}
	_, to, err := app.Release(in.To)
	if err != nil {
		return api.DiffOutput{}, err
	}
	changes := release.Diff(from, to)
	a.gate.Describe(app.gateInput(from, to, nil), changes)
	return api.DiffOutput{From: in.From, To: in.To, Changes: changes}, nil
}

// History lists the operations that have ended.
func (a *Agent) History(caller Caller, in api.HistoryInput) (api.HistoryOutput, error) {
	app, err := a.app(caller, in.App)
	if err != nil {
		return api.HistoryOutput{}, err
	}
	if in.Limit < 0 {
		return api.HistoryOutput{}, api.BadRequest("the limit cannot be negative")
	}
	operations, err := app.History(in.Limit)
	return api.HistoryOutput{Operations: operations}, err
}
