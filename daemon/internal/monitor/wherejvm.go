package monitor

import (
	"cmp"
	"fmt"
	"slices"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/jvm"
	"oodrel/internal/fault"
	"oodrel/release/inventory"
	"oodrel/selfcheck"
)

// searchJVMs goes by the bytes that each JVM has, not by the release that it should run.
func (s *search) searchJVMs() {
	process, err := s.app.Runner.Find()
	if err != nil {
		s.failed("its JVM", err)
	}
	known := []int{process.PID}
	if process.PID != 0 {
		s.searchJVM(process, "serving")
	} else {
		s.noJVM()
	}
	if process.Second != nil {
		known = append(known, process.Second.PID)
		s.searchJVM(process.Second.Process, describeSecond(process.Second).Role)
	}
	all, err := jvm.AllRunning(s.app.Config)
	if err != nil {
		s.failed("other JVMs", err)
	}
	for _, id := range all {
		if !slices.Contains(known, id.PID) {
			s.searchJVM(jvm.Process{ID: id}, "other")
		}
	}
}

func (s *search) noJVM() {
	unmanaged, _, err := s.app.InspectHome()
	switch {
	case err != nil:
		s.failed(s.app.Config.Home, err)
	case len(unmanaged) > 0:
		s.notSearched(fault.SeverityError, s.app.Config.Home, "its files are in no release, and no JVM was seen that has them",
			"start the application, or run `"+s.app.AdoptCommand()+"`")
	default:
		s.notSearched(fault.SeverityWarning, "agents, and jars on loader.path outside the releases", "no JVM was seen", "ask again while the application runs")
	}
}

func (s *search) searchJVM(process jvm.Process, role string) {
	report := s.app.Look(apps.Release{}, process, "")
	if len(report.Sources()) == 0 {
		for _, finding := range report.Findings {
			s.notSearched(fault.SeverityError, fmt.Sprintf("pid %d", process.PID), finding.Message, finding.Hint)
		}
		return
	}
	s.out.Searched.JVMs++
	seen := api.JVM{PID: process.PID, Release: cmp.Or(process.Release, s.app.Serving(process)), Role: role}
	for _, source := range report.Sources() {
		use, id := api.UseRuns, seen.Release
		if source.OtherGeneration {
			use = api.UseOpen
			id, _ = s.app.ReleaseAt(source.Path)
		}
		for _, found := range s.locate(s.readSource(source), id) {
			place := s.place(found, use)
			place.JVMs = slices.Compact(append(place.JVMs, seen))
		}
	}
}

func (s *search) readSource(source selfcheck.Source) inventory.Component {
	if source.Dir != "" {
		return inventory.ReadDir(source.Dir, source.Path)
	}
	contents, err := s.cache.Read(source.SHA256, source.Open)
	if err != nil {
		s.notSearched(fault.SeverityError, source.Path, err.Error(), "`"+s.app.Command("check")+"` shows what the JVM holds; then ask again")
		return inventory.Component{}
	}
	return contents.At(source.Path)
}

// locate gives the matches in a JVM's file their places in its release. What the release lacks keeps the JVM's path.
func (s *search) locate(file inventory.Component, id string) (located []match) {
	loaded, inRelease := s.matches(file), s.inRelease[id]
	if file.SHA256 == "" {
		return loaded
	}
	candidates := inRelease
	if id == "" { // a JVM from before the adoption holds files of no tree
		candidates = s.inAnyRelease
	}
	// A release has the libraries of a boot jar as files of their own.
	if sameFile := those(candidates, func(m match) bool { return m.file == file.SHA256 }); len(sameFile) >= len(loaded) {
		return sameFile
	}
	// A launcher may have packed or unpacked a jar, so the file around it can differ.
	for _, found := range loaded {
		sameJar := those(inRelease, func(m match) bool { return m.SHA256 != "" && m.SHA256 == found.SHA256 && m.Identity == found.Identity })
		if len(sameJar) == 0 {
			sameJar = []match{found}
		}
		located = append(located, sameJar...)
	}
	return located
}

func those(matches []match, wanted func(match) bool) []match {
	return slices.DeleteFunc(slices.Clone(matches), func(m match) bool { return !wanted(m) })
}
