package builds

import (
	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/upload"
	"oodrel/release"
)

// Releases is what builds ask of whoever changes the apps.
type Releases interface {
	Active(caller auth.Caller, app string) (apps.Active, error)
	Past(caller auth.Caller, app string) ([]apps.Past, error)
	Scanned(caller auth.Caller, app string) (pkg string, java int, err error)
	CheckPrepare(auth.Caller, api.PrepareInput) error
	NewUpload(auth.Caller) (*upload.Upload, error)
	Prepare(auth.Caller, api.PrepareInput, *upload.Upload) (release.Operation, error)
	// These are asked for what concerns no development instance and no job.
	Start(auth.Caller, api.Change) (release.Operation, error)
	Stop(auth.Caller, api.Change) (release.Operation, error)
	Logs(auth.Caller, api.LogsInput) (api.LogsOutput, error)
}

// Audit takes the entry of each job that has ended.
type Audit interface{ Record(api.AuditEntry) }
