package fleet

import (
	"io"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/upload"
	"oodrel/release"
)

// Releases is what the fleet asks of this host. Its jars pass all the host's own checks.
type Releases interface {
	NewUpload(auth.Caller) (*upload.Upload, error)
	Missing(auth.Caller, api.MissingInput) (api.MissingOutput, error)
	CheckPrepare(auth.Caller, api.PrepareInput) error
	Prepare(auth.Caller, api.PrepareInput, *upload.Upload) (release.Operation, error)
	AskForApproval(auth.Caller, api.ActivateInput) error
	Activate(auth.Caller, api.ActivateInput) (release.Operation, error)
	Abort(auth.Caller, api.DecideInput) (release.Operation, error)
	Rollback(auth.Caller, api.RollbackInput) (release.Operation, error)

	Active(caller auth.Caller, app string) (apps.Active, error)
	Known(app, id string) (release.Info, bool, error)
	List(auth.Caller, api.ListInput) (api.ListOutput, error)
	Authors(auth.Caller, api.ShowInput) (api.AuthorsOutput, error)
	Download(auth.Caller, api.DownloadInput, io.Writer) error
	Show(auth.Caller, api.ShowInput) (api.ShowOutput, error)
	History(auth.Caller, api.HistoryInput) (api.HistoryOutput, error)
	Lookup(auth.Caller, api.LookupInput) (release.Operation, error)
	IsLeaving() bool
}

// Monitor says how this host is doing.
type Monitor interface {
	Status(auth.Caller, api.AppInput) (api.StatusOutput, error)
	SelfCheck(auth.Caller, api.CheckInput) (api.Report, error)
	CountRequests(app string) (since func() release.Figures)
}
