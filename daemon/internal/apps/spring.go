package apps

import (
	"fmt"

	"oodrel/daemon/internal/jvm"
	"oodrel/selfcheck"
)

// keepSpring saves what a release's jars gave, for when it no longer runs. A release does not fail for want of that.
func (a *App) keepSpring(report selfcheck.Report) {
	if !report.ShowsRelease() {
		return
	}
	if err := a.SaveSpring(report.Release, report.Spring); err != nil {
		a.Host.Log.Warn("the release's report will lack what its jars gave to Spring", "app", a.Name, "release", report.Release, "error", err)
	}
}

// SpringOf returns what a release's jars gave when a JVM last ran it.
func (a *App) SpringOf(id string) (spring selfcheck.Spring, err error) {
	if err := a.LoadSpring(id, &spring); err != nil {
		return selfcheck.Spring{}, fmt.Errorf("reading what the jars of %s gave to Spring: %w", id, err)
	}
	return spring, nil
}

// RoutesOf lists a JVM's routes, sorted.
func RoutesOf(process jvm.Process) (routes []string, known bool) {
	facts := process.Facts()
	return facts.Routes(), facts.ListsRoutes()
}
