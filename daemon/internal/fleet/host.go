package fleet

import (
	"cmp"
	"path"
	"slices"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/loader"
	"oodrel/release"
)

// host is this host's app at one moment.
type host struct {
	api.AppStatus
	files release.Manifest
}

func (m *member) look() (host, error) {
	status, err := m.monitor.Status(m.caller(nil), api.AppInput{App: m.app})
	if err != nil {
		return host{}, err
	}
	active, err := m.releases.Active(m.caller(nil), m.app)
	if fault.Is(err, codes.NoActiveRelease) {
		err = nil
	}
	return host{status.Apps[0], active.Files}, err
}

// displaces finds the files that a wanted jar would replace or remove. A removal by file name means that jar in any version.
func (w wantedJar) displaces(files release.Manifest) []release.File {
	identity := w.Identity
	if w.SHA256 == "" {
		if named := files.Named(w.Name); len(named) > 0 || !loader.IsArchive(w.Name) {
			return named
		}
		identity = loader.NameIdentity(path.Base(w.Name))
	}
	return slices.DeleteFunc(slices.Clone(files), func(file release.File) bool {
		return file.Name() != w.Name && (file.Artifact == "" || file.Artifact != identity.Artifact || file.Variant(file.Name()) != identity.Variant(path.Base(w.Name)))
	})
}

// holds reports whether the active release has the jar, or for a removal lacks it.
func (h host) holds(w wantedJar) bool {
	if w.SHA256 == "" {
		return len(w.displaces(h.files)) == 0
	}
	return slices.ContainsFunc(h.files, func(file release.File) bool { return file.SHA256 == w.SHA256 && file.Layer() == w.Layer })
}

// nameOf gives what this host calls a jar that is to be removed. One that is ambiguous is left for prepare to refuse.
func (h host) nameOf(w wantedJar) string {
	if files := w.displaces(h.files); len(files) == 1 {
		return files[0].Path
	}
	return w.Name
}

func (h host) holdsAll(wanted []wantedJar) bool {
	return !slices.ContainsFunc(wanted, func(w wantedJar) bool { return !h.holds(w) })
}

func (m *member) wentLive(id string) (bool, error) {
	info, _, err := m.releases.Known(m.app, id)
	return info.WentLive, err
}

// settled reports whether the host has had a jar from the fleet, or needed none. What it does with it afterwards is its own affair.
func (m *member) settled(w wantedJar) (bool, error) {
	id, known, err := m.carriers.get(w)
	if err != nil || !known || id == "" {
		return known, err
	}
	return m.wentLive(id)
}

// brought keeps the jars that the fleet has put into service here, and that still are.
func (m *member) brought(here host, wanted []wantedJar) (brought []wantedJar, err error) {
	for _, w := range wanted {
		id, _, err := m.carriers.get(w)
		live, liveErr := m.wentLive(id)
		if err := cmp.Or(err, liveErr); err != nil {
			return nil, err
		}
		if live && here.holds(w) {
			brought = append(brought, w)
		}
	}
	return brought, nil
}

// before follows a release's bases for as long as they are kept, and it has brought nothing but these jars.
func (m *member) before(id string, wanted []wantedJar) (string, error) {
	for m.carriers.bringsOnly(id, wanted) {
		info, _, err := m.releases.Known(m.app, id)
		base, _, baseErr := m.releases.Known(m.app, info.Base)
		if err := cmp.Or(err, baseErr); err != nil || !base.WentLive || base.State == release.Pruned {
			return id, err
		}
		id = base.ID
	}
	return id, nil
}

// takeBack goes back one release if that has brought just these jars, and else jar by jar, so that others' work stays.
// It leaps over releases that have brought only what is to go next.
func (m *member) takeBack(caller auth.Caller, here host, wanted, next []wantedJar) error {
	from := wanted[0].from
	input := api.RollbackInput{Change: m.change(from, nil), Override: from.Override}
	input.Allow = slices.DeleteFunc(slices.Clone(from.Allow), func(code string) bool { return code != api.AllowIrreversible })
	active, _, err := m.releases.Known(m.app, here.Active)
	if err != nil {
		return err
	}
	if m.carriers.areAllOf(here.Active, wanted) && here.Previous != "" && here.Previous == active.Base {
		if input.Release, err = m.before(here.Previous, next); err != nil {
			return err
		}
		_, err := m.releases.Rollback(caller, input)
		return err
	}
	// Business jars go first, since they may need what the domain is to lose.
	for _, w := range slices.SortedStableFunc(slices.Values(wanted), func(a, b wantedJar) int { return cmp.Compare(a.Layer, b.Layer) }) {
		input.Jar = w.Name
		if i := slices.IndexFunc(here.files, func(file release.File) bool { return file.SHA256 == w.SHA256 }); i >= 0 {
			input.Jar = here.files[i].Path
		} else if name := path.Base(w.Name); loader.IsArchive(name) && loader.NameIdentity(name).Variant(name) == "" {
			input.Jar = w.Artifact // the host may have had another version removed
		}
		if _, err := m.releases.Rollback(caller, input); err != nil {
			return err
		}
	}
	return nil
}
