package apps

import (
	"maps"
	"slices"
	"strings"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/jvm"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Set holds the apps of one configuration.
type Set struct {
	*Host
	Config *config.Config
	Store  *release.Store
	ByName map[string]*App
}

// Reloaded returns the apps of another configuration of the same state directory. It changes nothing:
// operations that have begun go on with the apps that they have.
func (s *Set) Reloaded(cfg *config.Config) (next *Set, err error) {
	accounts := map[string]jvm.Account{}
	for name, appConfig := range cfg.Apps {
		if accounts[name], err = jvm.LookupAccount(name, appConfig); err != nil {
			return nil, err
		}
	}
	next = &Set{Host: s.Host, Config: cfg, ByName: map[string]*App{}}
	if next.Store, err = release.Open(cfg.StateDir, s.FS, s.Digests); err != nil {
		return nil, err
	}
	for name, account := range accounts {
		next.ByName[name] = next.newApp(name, account, s.ByName[name])
	}
	return next, nil
}

// newApp takes over from the app as an earlier configuration had it, if there was one.
func (s *Set) newApp(name string, account jvm.Account, earlier *App) *App {
	cfg := s.Config.Apps[name]
	home := cfg.Layout()
	home.Group = readersOf(cfg, account)
	stored := s.Store.App(name, home)
	app := &App{
		App: stored, Name: name, StateDir: s.Config.StateDir, Config: cfg, Account: account,
		Runner: jvm.New(cfg, account, s.Config.StateDir, stored.RunDir()), Host: s.Host,
		shared: &shared{Changed: make(chan struct{}, 1)}, oneOfSeveral: len(s.Config.Apps) > 1,
	}
	app.Kept, _ = app.Runner.(*jvm.Kept)
	if earlier != nil {
		app.shared = earlier.shared
		app.QueueWith(earlier.App)
	}
	return app
}

// Visible lists the apps that the caller may know of, by name.
func (s *Set) Visible(caller auth.Caller) (apps []*App) {
	for _, name := range slices.Sorted(maps.Keys(s.ByName)) {
		if caller.Sees(name) {
			apps = append(apps, s.ByName[name])
		}
	}
	return apps
}

// Find finds the application that a request means.
func (s *Set) Find(caller auth.Caller, name string) (*App, error) {
	if err := caller.RequireApp(name); name != "" && err != nil {
		return nil, err
	}
	if found := s.ByName[name]; found != nil {
		return found, nil
	}
	visible := s.Visible(caller)
	if name == "" && len(visible) == 1 {
		return visible[0], nil
	}
	var names []string
	for _, app := range visible {
		names = append(names, app.Name)
	}
	problem := fault.New(codes.NoSuchApp, "there is no app %.80q", name)
	if name == "" && len(names) > 0 {
		problem = fault.New(codes.AppRequired, "there are several apps")
	}
	return nil, problem.WithHint("name one with --app: %s", strings.Join(names, ", "))
}

// NamedOrAll is Find for a request that means every app unless it names one.
func (s *Set) NamedOrAll(caller auth.Caller, name string) ([]*App, error) {
	if name == "" {
		return s.Visible(caller), nil
	}
	named, err := s.Find(caller, name)
	return []*App{named}, err
}

// NameFor names the app that a request was for, whether or not the caller may use it, or "" if there is no telling.
func (s *Set) NameFor(caller auth.Caller, name string) string {
	if s.ByName[name] != nil {
		return name
	}
	if visible := s.Visible(caller); name == "" && len(visible) == 1 {
		return visible[0].Name
	}
	return ""
}
