package releases

import (
	"cmp"
	"io"
	"slices"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/approval"
	"oodrel/daemon/internal/releases/upload"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Catalog answers what is asked about stored releases. It changes nothing.
type Catalog struct{ apps *apps.Set }

// List lists an app's releases.
func (c Catalog) List(caller auth.Caller, in api.ListInput) (api.ListOutput, error) {
	app, err := c.apps.Find(caller, in.App)
	if err != nil {
		return api.ListOutput{}, err
	}
	app.Pruning.Lock()
	releases, err := app.Releases()
	app.Pruning.Unlock()
	releases = slices.DeleteFunc(releases, func(info release.Info) bool { return info.State == release.Pruned && !in.All })
	return api.ListOutput{App: app.Name, Releases: append([]release.Info{}, releases...)}, err
}

// Active fails if the app has no active release, and then still names the app and its configuration.
func (c Catalog) Active(caller auth.Caller, name string) (apps.Active, error) {
	app, err := c.apps.Find(caller, name)
	if err != nil {
		return apps.Active{}, err
	}
	status, err := app.Status()
	if err != nil || status.Active.ID == "" {
		return apps.Active{App: app.Name, Config: app.Config}, cmp.Or(err, app.NoActiveRelease())
	}
	files, err := app.Manifest(status.Active)
	return apps.Active{App: app.Name, ID: status.Active.ID, Tree: app.TreePath(status.Active), Files: files, Config: app.Config}, err
}

// Past lists an app's releases, oldest first.
func (c Catalog) Past(caller auth.Caller, name string) (all []apps.Past, err error) {
	app, err := c.apps.Find(caller, name)
	if err != nil {
		return nil, err
	}
	releases, err := app.Releases()
	for _, info := range releases {
		past := apps.Past{Info: info}
		if info.State != release.Pruned {
			past.Tree = app.TreePath(info)
			past.Files, _ = app.Manifest(info) // a damaged one is as good as pruned
		}
		all = append(all, past)
	}
	return all, err
}

// Scanned returns a package in which the active release looks for components, or "", and the Java release that it is compiled for.
func (c Catalog) Scanned(caller auth.Caller, name string) (pkg string, java int, err error) {
	active, err := c.Active(caller, name)
	if err != nil {
		return "", 0, err
	}
	app := c.apps.ByName[active.App]
	pkg, java = app.Host.Gate.Scanned(app.GateInput(nil, active.Files, app.Open))
	return pkg, java, nil
}

// Known finds a release of a configured app, also one that is pruned.
func (c Catalog) Known(app, id string) (release.Info, bool, error) {
	return c.apps.ByName[app].Find(id)
}

// IsLeaving reports whether the process is about to end.
func (c Catalog) IsLeaving() bool { return c.apps.Leaving.Err() != nil }

// Missing tells a client which files it must send.
func (c Catalog) Missing(caller auth.Caller, in api.MissingInput) (api.MissingOutput, error) {
	return upload.Missing(c.apps, caller, in)
}

// Layout tells a client how to read a tree.
func (c Catalog) Layout(caller auth.Caller, in api.AppInput) (api.LayoutOutput, error) {
	app, err := c.apps.Find(caller, in.App)
	if err != nil {
		return api.LayoutOutput{}, err
	}
	return api.LayoutOutput{Jar: app.Config.Jar, LibDir: app.Config.LibDir}, nil
}

// Show describes one release.
func (c Catalog) Show(caller auth.Caller, in api.ShowInput) (api.ShowOutput, error) {
	app, err := c.apps.Find(caller, in.App)
	if err != nil {
		return api.ShowOutput{}, err
	}
	info, manifest, err := app.Release(in.Release)
	if err != nil {
		return api.ShowOutput{}, err
	}
	out := api.ShowOutput{Release: info, Path: app.TreePath(info), Log: app.LogPath(info.ID), Files: manifest}
	if out.Evidence, err = app.EvidenceOf(info); err != nil {
		return out, err
	}
	out.Signatures, err = signaturesOf(app, manifest)
	return out, err
}

func signaturesOf(app *apps.App, manifest release.Manifest) (all []api.Signature, err error) {
	for _, file := range manifest {
		texts, err := app.Signatures(file.SHA256)
		if err != nil {
			return nil, err
		}
		for _, text := range texts {
			all = append(all, api.Signature{Name: file.Path, Text: text})
		}
	}
	return all, nil
}

// Download sends the pristine bytes of one file of a release.
func (c Catalog) Download(caller auth.Caller, in api.DownloadInput, to io.Writer) error {
	app, err := c.apps.Find(caller, in.App)
	if err != nil {
		return err
	}
	_, manifest, err := app.Release(in.Release)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(manifest, func(file release.File) bool { return file.Path == in.Path })
	if i < 0 {
		return fault.New(codes.NoSuchJar, "%s has no file %.200q", in.Release, in.Path).WithHint("`%s` lists them", app.Command("show "+in.Release))
	}
	if err := caller.MayTouch(in.Path); err != nil {
		return err
	}
	file, err := app.Open(manifest[i])
	if err != nil {
		return fault.New(codes.ObjectDamaged, "%s cannot be read: %w", in.Path, err).WithHint("run `%s`", app.Command("verify --repair"))
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}

// Diff compares two releases.
func (c Catalog) Diff(caller auth.Caller, in api.DiffInput) (api.DiffOutput, error) {
	app, err := c.apps.Find(caller, in.App)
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
	if in.Lines || in.Path != "" {
		return api.DiffOutput{From: in.From, To: in.To, Path: in.Path, Changes: app.DiffLines(caller, from, to, in.Path)}, nil
	}
	return api.DiffOutput{From: in.From, To: in.To, Changes: app.Diff(from, to)}, nil
}

// History lists the operations that have ended.
func (c Catalog) History(caller auth.Caller, in api.HistoryInput) (api.HistoryOutput, error) {
	app, err := c.apps.Find(caller, in.App)
	if err != nil {
		return api.HistoryOutput{}, err
	}
	if in.Limit < 0 {
		return api.HistoryOutput{}, api.BadRequest("the limit cannot be negative")
	}
	operations, err := app.History(in.Limit)
	for i := 0; i < len(operations) && err == nil; i++ {
		err = approval.Update(app, &operations[i])
	}
	return api.HistoryOutput{Operations: operations}, err
}

// Approvals lists an app's requests.
func (c Catalog) Approvals(caller auth.Caller, in api.ApprovalsInput) (api.ApprovalsOutput, error) {
	app, err := c.apps.Find(caller, in.App)
	if err != nil {
		return api.ApprovalsOutput{}, err
	}
	requests, err := approval.Requests(app, in.All)
	if err != nil || len(requests) == 0 {
		return api.ApprovalsOutput{Approvals: []release.Approval{}}, err
	}
	releases, err := app.Releases()
	for i, request := range requests {
		requests[i].Evidence = app.EvidenceFor(request.Whole(), releases, request.Shipped == "")
	}
	return api.ApprovalsOutput{Approvals: requests}, err
}

// Review shows all that would go into service with a request.
func (c Catalog) Review(caller auth.Caller, in api.ReviewInput) (api.ReviewOutput, error) {
	app, err := c.apps.Find(caller, in.App)
	if err != nil {
		return api.ReviewOutput{}, err
	}
	return approval.Review(app, caller, in)
}

// Authors names who has brought each file of a release.
func (c Catalog) Authors(caller auth.Caller, in api.ShowInput) (out api.AuthorsOutput, err error) {
	app, err := c.apps.Find(caller, in.App)
	if err != nil {
		return out, err
	}
	_, manifest, err := app.Release(in.Release)
	if err == nil {
		out.Authors, err = approval.AuthorsByDigest(app, manifest)
	}
	return out, err
}
