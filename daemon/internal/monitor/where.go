package monitor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/loader"
	"oodrel/release"
	"oodrel/release/inventory"
)

// uses is in the order of the answer. A place has the first that applies.
var uses = []api.Use{api.UseRuns, api.UseOpen, api.UseActive, api.UseStored}

// Where finds a library in the releases and the JVMs of the named app, or of all that the caller can see.
func (m *Monitor) Where(caller auth.Caller, in api.WhereInput) (api.WhereOutput, error) {
	visible, err := m.apps.NamedOrAll(caller, in.App)
	if err != nil {
		return api.WhereOutput{}, err
	}
	query, err := inventory.ParseQuery(in.Name, in.Version)
	if err != nil {
		return api.WhereOutput{}, api.BadRequest("%w", err).WithHint("ask like `oodrel where log4j-core --version '>=2.0 <2.17.1'`")
	}
	out := api.WhereOutput{Places: []api.Place{}, Findings: []fault.Finding{}}
	cache := inventory.Cache{}
	for _, app := range visible {
		s := search{
			app: app, query: query, cache: cache, out: &out,
			places: map[placeKey]*api.Place{}, stored: map[release.File][]match{}, inRelease: map[string][]match{}, reported: map[string]bool{},
		}
		s.searchReleases()
		s.searchJVMs()
		out.Places = append(out.Places, s.sorted()...)
	}
	if query.NeedsGroups() {
		finding := fault.Finding{
			Code: codes.NotSearched, Severity: fault.SeverityWarning,
			Message: "a jar without Maven records, such as Spring's own, has no group to be found by", Hint: "ask for the artifact too, or for group:artifact",
		}
		if len(out.Places) == 0 { // it must not pass for an all-clear
			finding.Severity = fault.SeverityError
		}
		out.Findings = append(out.Findings, finding)
	}
	out.Searched.Apps, out.Searched.Files = len(visible), len(cache)
	out.Complete = len(fault.Errors(out.Findings)) == 0
	return out, nil
}

// search looks through one app. What fails becomes a finding, so that it hides nothing else.
type search struct {
	app   *apps.App
	query inventory.Query
	cache inventory.Cache
	out   *api.WhereOutput

	places       map[placeKey]*api.Place
	order        []*api.Place
	stored       map[release.File][]match
	inRelease    map[string][]match
	inAnyRelease []match
	reported     map[string]bool
}

type placeKey struct {
	loader.Identity
	path   string
	shaded bool
}

// match is a component that the query picks, with the digest of the file that it was found in.
type match struct {
	inventory.Component
	file string
}

func (s *search) searchReleases() {
	if doubt := s.app.Doubt(); doubt != nil {
		s.failed("its journal may lack releases", doubt)
	}
	s.app.Pruning.Lock()
	releases, err := s.app.Releases()
	s.app.Pruning.Unlock()
	if err != nil {
		s.failed("its releases", err)
	}
	for _, info := range releases {
		if info.State != release.Pruned {
			s.searchRelease(info)
		}
	}
}

func (s *search) searchRelease(info release.Info) {
	manifest, err := s.app.Manifest(info)
	if err != nil {
		s.failed("release "+info.ID, err)
		return
	}
	s.out.Searched.Releases++
	use := api.UseStored
	if info.State == release.Active {
		use = api.UseActive
	}
	for _, file := range manifest {
		for _, found := range s.searchStored(file) {
			s.inRelease[info.ID] = append(s.inRelease[info.ID], found)
			place := s.place(found, use)
			place.Releases = slices.Compact(append(place.Releases, info.ID))
		}
	}
}

func (s *search) searchStored(file release.File) []match {
	matches, known := s.stored[file]
	if known || !inventory.IsArchive(file.Path) {
		return matches
	}
	archive, err := readStored(s.cache, s.app, file)
	if err != nil {
		s.notSearched(fault.SeverityError, file.Path, err.Error(), "run `"+s.app.Command("verify --repair")+"`")
		matches = s.matches(inventory.Component{Identity: file.Identity, Path: file.Path, SHA256: file.SHA256}) // the manifest still says what it is
	} else {
		matches = s.matches(archive)
	}
	s.stored[file] = matches
	s.inAnyRelease = append(s.inAnyRelease, matches...)
	return matches
}

func (s *search) matches(file inventory.Component) (matches []match) {
	for component := range file.All() {
		if s.query.Matches(component) {
			matches = append(matches, match{component, file.SHA256})
		}
		for _, problem := range component.Problems {
			s.problem(file, component, problem)
		}
	}
	return matches
}

// problem names a file of a release once, though a JVM has it under another path.
func (s *search) problem(file, component inventory.Component, why string) {
	key := cmp.Or(file.SHA256, file.Path) + strings.TrimPrefix(component.Path, file.Path) + why
	if !s.reported[key] {
		s.reported[key] = true
		s.notSearched(fault.SeverityError, component.Path, why, "unpack it, and look by hand")
	}
}

// place finds or makes the row for a match, and raises it to that use.
func (s *search) place(found match, use api.Use) *api.Place {
	key := placeKey{found.Identity, found.Path, found.Shaded}
	place := s.places[key]
	if place == nil {
		place = &api.Place{App: s.app.Name, State: use, Identity: found.Identity, Path: found.Path, Shaded: found.Shaded, Releases: []string{}, JVMs: []api.JVM{}}
		s.places[key] = place
		s.order = append(s.order, place)
	}
	place.State = uses[min(slices.Index(uses, place.State), slices.Index(uses, use))]
	return place
}

func (s *search) sorted() (places []api.Place) {
	for _, place := range s.order {
		places = append(places, *place)
	}
	slices.SortStableFunc(places, func(a, b api.Place) int {
		return cmp.Or(slices.Index(uses, a.State)-slices.Index(uses, b.State), cmp.Compare(a.String(), b.String()), cmp.Compare(a.Version, b.Version))
	})
	return places
}

func (s *search) failed(what string, err error) {
	cause := fault.From(err)
	s.notSearched(fault.SeverityError, what, cause.Message, cause.Hint)
}

func (s *search) notSearched(severity fault.Severity, what, why, hint string) {
	finding := fault.Finding{Code: codes.NotSearched, Severity: severity, Message: fmt.Sprintf("%s: %s: %s", s.app.Name, what, why), Hint: hint}
	if !s.reported[finding.Message] {
		s.reported[finding.Message] = true
		s.out.Findings = append(s.out.Findings, finding)
	}
}
