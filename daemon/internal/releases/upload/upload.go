// Package upload receives the files of one request.
package upload

import (
	"cmp"
	"io"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/placement"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Upload collects the files of one prepare. Prepare closes it; whoever does not get that far must.
type Upload struct {
	// Source and Diff are set if oodrel has built the files. Against is then the release that they were chosen for.
	Source  *release.Source
	Diff    string
	Against release.Manifest
	// Chosen is set for the fleet's jars. It keeps their order itself, and finds them by their bytes.
	Chosen bool
	Intake *release.Intake

	apps   *apps.Set
	caller auth.Caller
	roles  []api.Role
}

// New starts receiving.
func New(set *apps.Set, caller auth.Caller) (*Upload, error) {
	intake, err := set.Store.NewIntake()
	return &Upload{apps: set, caller: caller, Intake: intake}, err
}

// Receive streams one file to disk, unless its name or the caller's limits already refuse it.
func (u *Upload) Receive(role api.Role, name string, body io.Reader) error {
	if role == api.RoleBootJar {
		return u.receiveBootJar(name, body)
	}
	treePath, err := u.admit(role, name)
	if err != nil {
		return err
	}
	return u.Intake.Receive(treePath, body)
}

func (u *Upload) receiveBootJar(name string, body io.Reader) error {
	if err := cmp.Or(release.CheckName(name), u.caller.MayTouch(release.AppJar)); err != nil {
		return err
	}
	return u.Intake.Split(name, body, func(part release.Part) error { return u.Receive(api.RoleBootJarPart, part.Path, part) })
}

// admit returns where a file would lie if it were new.
func (u *Upload) admit(role api.Role, name string) (treePath string, err error) {
	if limit := u.apps.Config.Limits.Files; len(u.roles) >= limit {
		return "", tooManyFiles(limit)
	}
	u.roles = append(u.roles, role)
	treePath, err = placement.Place(role, name)
	if err != nil || role.IsTree() {
		return treePath, err
	}
	// A glob also brings original-tax.jar. If that is not left out, the change as a whole is still judged.
	if u.caller.MayTouch(strings.Replace(treePath, "/"+placement.OriginalPrefix, "/", 1)) == nil {
		return treePath, nil
	}
	return treePath, u.caller.MayTouch(treePath)
}

// Close removes what no release took.
func (u *Upload) Close() {
	if err := u.Intake.Close(); err != nil {
		u.apps.Untidy.Store(true)
	}
}

// Each reads the files that were sent, for a caller that prepares no release of them. The findings name those left out.
func (u *Upload) Each(visit func(role api.Role, name string, file release.File, body io.Reader) error) ([]fault.Finding, error) {
	files, err := u.Intake.Files()
	if err != nil {
		return nil, err
	}
	items, ignored, err := placement.LeaveOutByProducts(u.withRoles(files), u.Intake.Open)
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		body, err := u.Intake.Open(item.File)
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(visit(item.Role, sentName(item), item.File, body), body.Close()); err != nil {
			return nil, err
		}
	}
	return ignored, nil
}

func (u *Upload) withRoles(files []release.File) (items []placement.Item) {
	for i, role := range u.roles {
		items = append(items, placement.Item{Role: role, File: files[i]})
	}
	return items
}

// Items returns what was sent and what was named by digest.
func (u *Upload) Items(app *apps.App, stored []api.StoredFile) (items []placement.Item, err error) {
	files, err := u.Intake.Files()
	if err != nil {
		return nil, err
	}
	var known release.Manifest
	if status, err := app.Status(); err == nil && len(stored) > 0 {
		known, _ = app.Manifest(status.Active) // only saves opening the objects
	}
	hidden, err := hiddenFrom(u.apps, u.caller, len(stored) > 0)
	if err != nil {
		return nil, err
	}
	for _, named := range stored {
		treePath, err := u.admit(named.Role, named.Name)
		if err != nil {
			return nil, err
		}
		if hidden(named.SHA256) {
			return nil, release.MissingObject(treePath)
		}
		file, err := u.Intake.Stored(treePath, named.SHA256, known)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return u.withRoles(files), nil
}

// TooLarge refuses an upload.
func TooLarge(limit config.Size) error {
	return fault.New(codes.TooLarge, "the upload is larger than the limit of %s", limit).
		WithHint("raise limits.upload in the host's configuration; nothing was stored")
}

func tooManyFiles(limit int) error {
	return fault.New(codes.TooLarge, "the request has more than %d files", limit).WithHint("raise limits.files in the host's configuration")
}

// sentName is what a request calls the file.
func sentName(item placement.Item) string {
	switch {
	case item.Role.IsTree():
		return item.Path
	case item.Role == api.RoleFile:
		return strings.TrimPrefix(item.Path, release.ShippedDir)
	}
	return item.Name()
}
