package release

import (
	"cmp"
	"slices"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// Retreat is a release that a rollback has to make, since no earlier one will do.
type Retreat struct {
	Manifest Manifest
	TookBack *TookBack
	// InPlaceOf is the earliest release that it takes off the way back.
	InPlaceOf string
}

// TakeBack returns the active release with one jar as it was before its last change, and all else
// as it is. Repeating it walks further back, since what was withdrawn is passed over.
func (a *App) TakeBack(name string) (Retreat, error) {
	way, err := a.keptWayBack()
	if err != nil {
		return Retreat{}, err
	}
	jar, err := a.jarNamed(name, way)
	if err != nil {
		return Retreat{}, err
	}
	if jar.Nested() {
		return Retreat{}, changesOnlyWhole(jar)
	}
	active, err := a.Manifest(way[0])
	if err != nil {
		return Retreat{}, err
	}
	current := active.versionOf(jar)
	took := &TookBack{Jar: cmp.Or(jar.Artifact, jar.Path), SHA256: current.SHA256}
	passOver := map[string]bool{current.SHA256: true}
	for _, info := range way {
		manifest, err := a.Manifest(info)
		if err != nil {
			return Retreat{}, err
		}
		earlier := manifest.versionOf(jar)
		if info.TookBack != nil && info.TookBack.Jar == took.Jar && info.TookBack.SHA256 == "" {
			passOver[""] = true // its removal was taken back
		}
		if passOver[earlier.SHA256] {
			continue
		}
		withdrawn, err := a.isWithdrawn(earlier)
		if err != nil {
			return Retreat{}, err
		}
		if withdrawn || Opener(a.Open).Same(earlier, current) {
			continue
		}
		took.From = info.ID
		retreat := Retreat{TookBack: took}
		if retreat.Manifest, err = active.with(current, earlier, manifest); err != nil {
			return Retreat{}, err
		}
		retreat.InPlaceOf, err = a.lastUndone(way, retreat.Manifest, current)
		return retreat, err
	}
	return Retreat{}, fault.New(codes.NothingEarlier, "no kept release has an earlier %s that was not rolled back", took.Jar).
		WithHint("deploy the jar that you want, or take it out with `oodrel deploy --remove %s`", took.Jar)
}

// lastUndone follows the way back for as long as the releases have nothing to offer but withdrawn jars.
func (a *App) lastUndone(way []Info, result Manifest, taken File) (string, error) {
	undone := way[0].ID
	for _, info := range way[1:] {
		manifest, err := a.Manifest(info)
		if err != nil {
			return "", err
		}
		cleaned, out, err := a.KeepOut(manifest, result, func(file File) bool { return file.SHA256 == taken.SHA256 }, nil)
		if err != nil || len(out) == 0 || cleaned.Content() != result.Content() {
			return undone, err
		}
		undone = info.ID
	}
	return undone, nil
}

func (a *App) isWithdrawn(file File) (bool, error) {
	if file.Path == "" {
		return false, nil
	}
	past, err := a.PastOf(Opener(a.Open).Keys(file))
	return past.Withdrawn != nil, err
}

// KeepOut returns an earlier release's files with the active release's version of each jar that was withdrawn, and those jars.
// The two tests overrule the journal; either may be nil.
func (a *App) KeepOut(earlier, active Manifest, alsoOut, wanted func(File) bool) (result Manifest, out []File, err error) {
	result = earlier
	for _, change := range Diff(active, earlier) {
		if change.To == nil || change.To.Nested() || (wanted != nil && wanted(*change.To)) {
			continue
		}
		withdrawn, err := a.isWithdrawn(*change.To)
		if err != nil {
			return nil, nil, err
		}
		if !withdrawn && (alsoOut == nil || !alsoOut(*change.To)) {
			continue
		}
		out = append(out, *change.To)
		if result, err = result.with(*change.To, *cmp.Or(change.From, &File{}), active); err != nil {
			return nil, nil, err
		}
	}
	return result, out, nil
}

// with puts one file in the place of another. Either may be the zero File. An application jar brings its libraries from its release.
func (m Manifest) with(gone, instead File, from Manifest) (Manifest, error) {
	files := m.where(func(f File) bool { return f.Path != gone.Path })
	if instead.Path == AppJar {
		files = append(slices.DeleteFunc(files, File.Nested), from.where(File.Nested)...)
	}
	if instead.Path != "" {
		files = append(files, instead)
	}
	return NewManifest(files)
}

// OnWayBackAs finds the release with that content that rolling back would come to first.
func (a *App) OnWayBackAs(content string) (Info, bool, error) {
	way, err := a.keptWayBack()
	if i := slices.IndexFunc(way, func(info Info) bool { return info.Content == content && info.State != Failed }); i >= 0 {
		return way[i], true, err
	}
	return Info{}, false, err
}

// keptWayBack lists the releases that went live and are still kept, the active one first.
func (a *App) keptWayBack() (way []Info, err error) {
	err = a.read(func(l *ledger) error {
		for _, id := range slices.Backward(l.wayBack) {
			if info := l.kept[id]; info != nil && !l.ejected {
				way = append(way, *info)
			}
		}
		return nil
	})
	return way, err
}

// jarNamed also looks in earlier releases, since the change to take back may be a removal.
func (a *App) jarNamed(name string, way []Info) (File, error) {
	for _, info := range way {
		manifest, err := a.Manifest(info)
		if err != nil {
			return File{}, err
		}
		if len(manifest.Named(name)) > 0 {
			return manifest.one(name)
		}
	}
	return File{}, noSuchJar(name)
}

// versionOf returns this release's version of a jar, or the zero File.
func (m Manifest) versionOf(jar File) File {
	m = m.where(func(f File) bool { return !f.Nested() })
	if same := m.where(jar.sameVariant); len(same) > 0 {
		return same[0]
	}
	if same := m.where(jar.sameArtifact); len(same) == 1 {
		return same[0]
	}
	file, _ := m.at(jar.Path)
	return file
}
