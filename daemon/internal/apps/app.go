package apps

import (
	"path/filepath"
	"sync"
	"sync/atomic"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/jvm"
	"oodrel/internal/proc"
	"oodrel/release"
)

// App is one managed application.
type App struct {
	*release.App
	*shared
	Name     string
	StateDir string
	Config   *config.App
	Account  jvm.Account
	Runner   jvm.Runner
	// Kept is the same runner, or nil unless oodrel starts the JVM.
	Kept *jvm.Kept
	Host *Host

	oneOfSeveral bool
}

// shared is the part of an app that outlasts a reload.
type shared struct {
	// Changed wakes the watcher.
	Changed chan struct{}
	// Pruning is held from just before an activation is answered, so that a list never shows what is about to go.
	Pruning sync.Mutex
	// Reported is the JVM whose start-up report is in the log.
	Reported atomic.Pointer[proc.ID]
}

// Release is a release with its files.
type Release struct {
	release.Info
	Manifest release.Manifest
}

// Load finds a release that is kept.
func (a *App) Load(id string) (Release, error) {
	info, manifest, err := a.Release(id)
	return Release{info, manifest}, err
}

// WithManifest reads a release's manifest.
func (a *App) WithManifest(info release.Info) (Release, error) {
	manifest, err := a.Manifest(info)
	return Release{info, manifest}, err
}

// Active is the release that new jars would go into.
type Active struct {
	App, ID, Tree string
	Files         release.Manifest
	Config        *config.App
}

// Past is a release of an app, with its files unless it is pruned.
type Past struct {
	release.Info
	Tree  string
	Files release.Manifest
}

// InHome resolves a path as the application would.
func (a *App) InHome(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(a.Config.Home, path)
}

// LogFile is where a release's output goes.
func (a *App) LogFile(id string) string {
	if service := a.Config.Service; service != nil && service.LogFile != "" {
		return service.LogFile
	}
	return a.LogPath(id)
}

// Retention says which releases stay.
func (a *App) Retention() release.Retention {
	return release.Retention{Keep: a.Config.Keep, Grace: a.Config.KeepPrepared, InUse: func() ([]string, error) {
		process, err := a.Runner.Find()
		if err != nil {
			return nil, err
		}
		return process.Uses()
	}}
}
