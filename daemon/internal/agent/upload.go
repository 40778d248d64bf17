package agent

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	parcel "oodrel/daemon/internal/releases/upload"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Upload collects the files of one prepare. Prepare closes it; whoever does not get that far must.
type Upload struct {
	// Source is set if oodrel has built the files.
	Source *release.Source
	// Chosen is set for the fleet's jars. It keeps their order itself, and finds them by their bytes.
	Chosen bool
	agent  *Agent
	caller Caller
	intake *release.Intake
	roles  []api.Role
}

// NewUpload starts receiving.
func (a *Agent) NewUpload(caller Caller) (*Upload, error) {
	intake, err := a.store.NewIntake()
	return &Upload{agent: a, caller: caller, intake: intake}, err
}

// Receive streams one file to disk, unless its name or the caller's limits already refuse it.
func (u *Upload) Receive(role api.Role, name string, body io.Reader) error {
	treePath, err := u.admit(role, name)
	if err != nil {
		return err
	}
	return u.intake.Receive(treePath, body)
}

// admit returns where a file would lie if it were new.
func (u *Upload) admit(role api.Role, name string) (treePath string, err error) {
	if limit := u.agent.config.Limits.Files; len(u.roles) >= limit {
		return "", tooManyFiles(limit)
	}
	u.roles = append(u.roles, role)
	if treePath, err = parcel.Place(role, name); err != nil || role.IsTree() {
		return treePath, err
	}
	// A glob also brings original-tax.jar. If that is not left out, the change as a whole is still judged.
	if u.caller.MayTouch(strings.Replace(treePath, "/"+parcel.OriginalPrefix, "/", 1)) == nil {
		return treePath, nil
	}
	return treePath, u.caller.MayTouch(treePath)
}

// Close removes what no release took.
func (u *Upload) Close() {
	if err := u.intake.Close(); err != nil {
		u.agent.untidy.Store(true)
	}
}

// Each reads the files that were sent, for a caller that prepares no release of them. The findings name those left out.
func (u *Upload) Each(visit func(api.Role, release.File, io.Reader) error) ([]fault.Finding, error) {
	files, err := u.intake.Files()
	if err != nil {
		return nil, err
	}
	items, ignored, err := parcel.LeaveOutByProducts(u.withRoles(files), u.intake.Open)
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		body, err := u.intake.Open(item.File)
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(visit(item.Role, item.File, body), body.Close()); err != nil {
			return nil, err
		}
	}
	return ignored, nil
}

func (u *Upload) withRoles(files []release.File) (items []parcel.Item) {
	for i, role := range u.roles {
		items = append(items, parcel.Item{Role: role, File: files[i]})
	}
	return items
}

// items returns what was sent and what was named by digest.
func (u *Upload) items(app *app, stored []api.StoredFile) (items []parcel.Item, err error) {
	files, err := u.intake.Files()
	if err != nil {
		return nil, err
	}
	var known release.Manifest
	if status, err := app.Status(); err == nil && len(stored) > 0 {
		known, _ = app.Manifest(status.Active) // only saves opening the objects
	}
	hidden, err := u.agent.hiddenFrom(u.caller, len(stored) > 0)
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
		file, err := u.intake.Stored(treePath, named.SHA256, known)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return u.withRoles(files), nil
}

// Missing tells a client which files it must send.
func (a *Agent) Missing(caller Caller, in api.MissingInput) (api.MissingOutput, error) {
	if limit := a.config.Limits.Files; len(in.SHA256) > limit {
		return api.MissingOutput{}, tooManyFiles(limit)
	}
	if limit := a.config.Limits.Upload; in.Largest > int64(limit) {
		return api.MissingOutput{}, TooLarge(limit)
	}
	missing, err := a.store.Lacking(in.SHA256)
	if err != nil {
		return api.MissingOutput{}, err
	}
	hidden, err := a.hiddenFrom(caller, true)
	for _, sum := range in.SHA256 {
		if err == nil && hidden(sum) && !slices.Contains(missing, sum) {
			missing = append(missing, sum)
		}
	}
	return api.MissingOutput{Missing: missing}, err
}

// hiddenFrom tells the objects that only other apps have. A token for some apps can neither find nor use those.
func (a *Agent) hiddenFrom(caller Caller, needed bool) (func(sum string) bool, error) {
	if caller.SeesAllApps() || !needed {
		return func(string) bool { return false }, nil
	}
	own := map[string]bool{}
	for _, app := range a.visible(caller) {
		releases, err := app.Releases()
		if err != nil {
			return nil, err
		}
		for _, info := range slices.DeleteFunc(releases, func(info release.Info) bool { return info.State == release.Pruned }) {
			manifest, _ := app.Manifest(info) // the files of a damaged one are sent again
			for _, file := range manifest {
				own[file.SHA256] = true
			}
		}
	}
	return func(sum string) bool { return !own[sum] }, nil
}

// TooLarge refuses an upload.
func TooLarge(limit config.Size) error {
	return fault.New(fault.Refused, "too_large", "the upload is larger than the limit of %s", limit).WithHint("raise limits.upload in the host's configuration; nothing was stored")
}

func tooManyFiles(limit int) error {
	return fault.New(fault.Refused, "too_large", "the request has more than %d files", limit).WithHint("raise limits.files in the host's configuration")
}
