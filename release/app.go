package release

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// App is one application's part of the store. Reading needs no lock; changing needs a Session.
type App struct {
	store *Store
	name  string
	home  Home
	// turn queues this process's own sessions, first come first served. The file lock alone would
	// not exclude goroutines.
	turn chan struct{}

	mu        sync.Mutex
	journal   journal
	copy      journal
	ledger    *ledger
	manifests map[string]Manifest // a few, by content
}

// App returns the application of that name. Nothing is made on disk until it is locked.
// Call it before the store is shared between goroutines.
func (s *Store) App(name string, home Home) *App {
	s.apps[name] = s.newApp(name, home)
	return s.apps[name]
}

func (s *Store) newApp(name string, home Home) *App {
	app := &App{store: s, name: name, home: home, turn: make(chan struct{}, 1), ledger: newLedger(), manifests: map[string]Manifest{}}
	app.journal.path, app.copy.path = app.path(journalName), app.path(copyName)
	return app
}

func (a *App) path(parts ...string) string {
	return a.store.path(append([]string{"apps", a.name}, parts...)...)
}

// TreePath is the real path of a release's files.
func (a *App) TreePath(info Info) string { return a.path("releases", info.Tree) }

// LogPath is where the output of a release's JVMs goes.
func (a *App) LogPath(id string) string { return a.path("logs", id+".log") }

// LogDir holds the logs of all releases.
func (a *App) LogDir() string { return a.path("logs") }

// RunDir is a private directory for whatever runs the application.
func (a *App) RunDir() string { return a.path("run") }

func (a *App) manifestPath(id string) string { return a.path("manifests", id+".json") }

// read runs look on what the journal's intact lines say now.
func (a *App) read(look func(*ledger) error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	// The copy is written second, so it is read first.
	if err := a.copy.catchUp(func() {}, func(line) bool { return true }); err != nil {
		return err
	}
	if err := a.journal.catchUp(func() { a.ledger = newLedger() }, func(next line) bool { return a.ledger.take(next) }); err != nil {
		return err
	}
	return look(a.ledger)
}

// Status is an app's state at one moment.
type Status struct {
	// Active and Previous have an empty ID where there is none.
	Active, Previous Info
	// Proven is the id of the release that was last seen to run in good health.
	Proven string
	// Wanted says whether the application should be running.
	Wanted bool
	// Pending is the last record of an operation that has not ended: it runs, or it was killed.
	Pending *Record
	// LastChange is the last operation that changed the release, or started or stopped it.
	LastChange *Operation
	// LastFailure is the last attempt that failed since then.
	LastFailure *Operation
	// Freeze is nil unless one is in force.
	Freeze *Freeze
	// Version grows with each record.
	Version int
}

// Changing reports an open operation that does more than watch the active release.
func (s Status) Changing() bool { return s.Pending != nil && !s.Pending.Intent.Baking() }

// Status reads the app's state.
func (a *App) Status() (status Status, err error) {
	err = a.read(func(l *ledger) error {
		status = l.status()
		return nil
	})
	return status, err
}

func (l *ledger) status() Status {
	status := Status{Proven: l.proven, Wanted: l.wanted, Pending: l.pending, LastChange: l.lastChange, LastFailure: l.lastFailure, Version: l.records}
	if l.freeze.InForce() {
		status.Freeze = l.freeze
	}
	if info := l.kept[l.active()]; info != nil {
		status.Active = *info
	}
	if info := l.kept[l.previous()]; info != nil {
		status.Previous = *info
	}
	return status
}

// Releases lists every release, pruned ones too, in the order in which they were prepared.
func (a *App) Releases() (all []Info, err error) {
	err = a.read(func(l *ledger) error {
		for _, info := range l.releases {
			all = append(all, *info)
		}
		return nil
	})
	slices.SortFunc(all, func(a, b Info) int { return cmp.Compare(a.order, b.order) })
	return all, err
}

// Find looks a release up, pruned or not.
func (a *App) Find(id string) (info Info, known bool, err error) {
	err = a.read(func(l *ledger) error {
		if found := l.releases[id]; found != nil {
			info, known = *found, true
		}
		return nil
	})
	return info, known, err
}

// Release returns a release that is still kept, with its files.
func (a *App) Release(id string) (Info, Manifest, error) {
	if err := CheckID(id); err != nil {
		return Info{}, nil, err
	}
	info, known, err := a.Find(id)
	switch {
	case err != nil:
		return info, nil, err
	case !known:
		return info, nil, fault.New(codes.NoSuchRelease, "%s has no release %s", a.name, id).WithHint("`oodrel list` shows the releases")
	case info.State == Pruned:
		return info, nil, fault.New(codes.ReleasePruned, "release %s was pruned", id).
			WithHint("prepare it again from the same jars, or pick another from `oodrel list`")
	}
	manifest, err := a.Manifest(info)
	return info, manifest, err
}

// Manifest returns a release's files. No release at all has none.
func (a *App) Manifest(info Info) (Manifest, error) {
	if info.ID == "" {
		return nil, nil
	}
	a.mu.Lock()
	manifest, cached := a.manifests[info.Content]
	a.mu.Unlock()
	if cached {
		return manifest, nil
	}
	manifest, err := a.readManifest(info)
	if err == nil {
		a.cacheManifest(info, manifest)
	}
	return manifest, err
}

func (a *App) cacheManifest(info Info, manifest Manifest) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.manifests) >= 8 {
		clear(a.manifests)
	}
	a.manifests[info.Content] = manifest
}

type manifestFile struct {
	ID string `json:"id"`
	// Release is for rebuilding a journal that is lost.
	Release *Info    `json:"release,omitempty"`
	Files   Manifest `json:"files"`
}

func (a *App) readManifestFile(id string) (stored manifestFile, err error) {
	data, err := os.ReadFile(a.manifestPath(id))
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	return stored, err
}

// manifestIDs lists the releases that have a manifest on disk.
func (a *App) manifestIDs() (ids []string, err error) {
	names, err := listDir(a.path("manifests"))
	for _, name := range names {
		if id, found := strings.CutSuffix(name, ".json"); found && CheckID(id) == nil {
			ids = append(ids, id)
		}
	}
	return ids, err
}

func (a *App) readManifest(info Info) (Manifest, error) {
	stored, err := a.readManifestFile(info.ID)
	if err == nil && stored.Files.Content() != info.Content {
		err = fmt.Errorf("%s does not match its digest in the journal", a.manifestPath(info.ID))
	}
	if err != nil {
		return nil, fault.New(codes.ManifestDamaged, "the manifest of release %s is damaged: %w", info.ID, err).
			WithHint("run `oodrel verify --repair`, or prepare %s again from the same jars", info.ID)
	}
	return stored.Files, nil
}

// Descends reports whether a release is ancestor, or was made from it by releases that were never live.
func (a *App) Descends(id, ancestor string) (descends bool, err error) {
	err = a.read(func(l *ledger) error {
		descends = l.descends(id, ancestor)
		return nil
	})
	return descends, err
}

// BuildsOn reports whether a release is, or builds on, the irreversible release with that id, here or on another host.
func (a *App) BuildsOn(info Info, id string) (builds bool, err error) {
	err = a.read(func(l *ledger) error {
		for barrier := l.releases[info.Barrier()]; barrier != nil && !builds; barrier = l.releases[barrier.After] {
			builds = barrier.ID == id || barrier.Follows == id
		}
		return nil
	})
	return builds, err
}

// Crosses names the irreversible release that going from one release to another would go back across, or "".
func (a *App) Crosses(from, to Info) (barrier string, err error) {
	err = a.read(func(l *ledger) error {
		barrier = l.crosses(from, to)
		return nil
	})
	return barrier, err
}
