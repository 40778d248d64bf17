// Package agent makes the decisions behind the API: who may do what, and in which order the store
// and the JVM change. The daemon runs one agent; without a daemon, the CLI runs its own.
package agent

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"oodrel/daemon/config"
	runner "oodrel/daemon/internal/jvm"
	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/internal/proc"
	"oodrel/release"
	"oodrel/release/gate"
	"oodrel/selfcheck"
)

// Observer hears of results, for metrics.
type Observer interface {
	Operation(release.Operation)
	Check(app string, report selfcheck.Report, stopped bool)
	Health(app string, healthy bool)
}

// Options are an agent's surroundings.
type Options struct {
	FS  disk.FS
	Log *slog.Logger
	// Observer is set by the daemon, which also calls Watch. An agent without one ends with its command.
	Observer Observer
}

// Agent serves every app of one configuration.
type Agent struct {
	Options
	*lineage
	config *config.Config
	store  *release.Store
	apps   map[string]*app
}

// lineage is what an agent shares with those that follow it when the configuration is reloaded.
type lineage struct {
	jvms    jvmList
	digests *digest.Cache
	checker *selfcheck.Checker
	gate    gate.Gate

	// leaving ends the wait of queued operations. One that has its lock always runs to its end.
	leaving context.Context
	leave   context.CancelFunc
	jobs    registry
	witness witness
	// untidy is set when objects may have lost their last release.
	untidy atomic.Bool
	// worked is set when an operation may have left memory to give back.
	worked atomic.Bool
}

// app joins an application's configuration, its part of the store and its process.
type app struct {
	*release.App
	*appLineage
	name    string
	config  *config.App
	account runner.Account
	runner  runner.Runner
	// kept is the same runner, or nil unless oodrel starts the JVM.
	kept *runner.Kept
}

// appLineage is the part of an app that outlasts a reload.
type appLineage struct {
	// changed wakes the watcher.
	changed chan struct{}
	// pruning is held from just before an activation is answered, so that a list never shows what is about to go.
	pruning sync.Mutex

	mu       sync.Mutex
	reported proc.ID // the JVM whose start-up report is in the log
}

// New opens the state directory.
func New(cfg *config.Config, options Options) (*Agent, error) {
	a := &Agent{Options: options, lineage: &lineage{digests: &digest.Cache{}}, config: cfg}
	a.checker = &selfcheck.Checker{Digests: a.digests}
	a.leaving, a.leave = context.WithCancel(context.Background())
	if err := a.openApps(); err != nil {
		return nil, err
	}
	a.openWitness()
	return a, a.loadDigests()
}

func (a *Agent) openApps() (err error) {
	accounts := map[string]runner.Account{}
	for name, appConfig := range a.config.Apps {
		if accounts[name], err = runner.LookupAccount(name, appConfig); err != nil {
			return err
		}
	}
	if a.store, err = release.Open(a.config.StateDir, a.FS, a.digests); err != nil {
		return err
	}
	a.apps = map[string]*app{}
	for name, appConfig := range a.config.Apps {
		home := release.Home{Dir: appConfig.Home, Jar: appConfig.Jar}
		if user := accounts[name].User; user != nil {
			home.Group = &user.GID
		} else if appConfig.Run != nil || appConfig.User() != "" { // the JVM is oodrel's own user's
			home.Group = new(os.Getegid())
		} else {
			home.Group = guardingGroup(appConfig.Home)
		}
		stored := a.store.App(name, home)
		a.apps[name] = &app{
			App: stored, appLineage: &appLineage{changed: make(chan struct{}, 1)}, name: name, config: appConfig, account: accounts[name],
			runner: runner.New(appConfig, accounts[name], stored.RunDir()),
		}
		a.apps[name].kept, _ = a.apps[name].runner.(*runner.Kept)
	}
	return nil
}

// Leave refuses the operations that still wait for a lock.
func (a *Agent) Leave() { a.leave() }

// HasOperated reports whether any operation was ever submitted.
func (a *Agent) HasOperated() bool { return a.jobs.used() }

// Close refuses further operations, waits for the running ones, and tidies up.
func (a *Agent) Close() {
	a.Leave()
	a.jobs.close()
	a.closeWitness()
	a.tidy()
}

// Limits are the configured bounds of one request.
func (a *Agent) Limits() config.Limits { return a.config.Limits }

func (a *Agent) digestsPath() string {
	return filepath.Join(release.RunDir(a.config.StateDir), "digests")
}

func (a *Agent) loadDigests() error {
	boot, err := proc.BootID()
	if err != nil {
		return err
	}
	saved, err := os.ReadFile(a.digestsPath())
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	a.digests.Import(boot, saved)
	return err
}

// tidy does what can wait and may fail without harm: it only costs space or time later.
func (a *Agent) tidy() {
	if a.untidy.Swap(false) {
		_, done, err := a.store.Collect()
		if err != nil {
			a.Log.Warn("unused objects were not removed", "error", err)
		} else if !done {
			a.untidy.Store(true)
		}
	}
	boot, _ := proc.BootID() // New has read it
	if saved := a.digests.Export(boot); saved != nil {
		if err := disk.Replace(a.FS, a.digestsPath(), saved, 0o600); err != nil {
			a.Log.Debug("the digest cache was not saved", "error", err)
		}
	}
}

// visible lists the apps that the caller may know of, by name.
func (a *Agent) visible(caller Caller) (apps []*app) {
	for _, name := range slices.Sorted(maps.Keys(a.apps)) {
		if caller.sees(name) {
			apps = append(apps, a.apps[name])
		}
	}
	return apps
}

// app finds the application that a request means.
func (a *Agent) app(caller Caller, name string) (*app, error) {
	if err := caller.RequireApp(name); name != "" && err != nil {
		return nil, err
	}
	if found := a.apps[name]; found != nil {
		return found, nil
	}
	visible := a.visible(caller)
	if name == "" && len(visible) == 1 {
		return visible[0], nil
	}
	var names []string
	for _, app := range visible {
		names = append(names, app.name)
	}
	problem := fault.New(fault.Usage, "no_such_app", "there is no app %.80q", name)
	if name == "" && len(names) > 0 {
		problem = fault.New(fault.Usage, "app_required", "there are several apps")
	}
	return nil, problem.WithHint("name one with --app: %s", strings.Join(names, ", "))
}

func (a *Agent) namedOrAll(caller Caller, name string) ([]*app, error) {
	if name == "" {
		return a.visible(caller), nil
	}
	named, err := a.app(caller, name)
	return []*app{named}, err
}

// command writes a command line for a hint, naming the app where that is needed.
func (a *Agent) command(app *app, words string) string {
	if len(a.apps) > 1 {
		return "oodrel " + words + " --app " + app.name
	}
	return "oodrel " + words
}
