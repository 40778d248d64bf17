package activation

import (
	"oodrel/daemon/internal/apps"
	"oodrel/release"
)

// earlierRoutes are those that clients have known. Where no JVM runs, they are those of the active release's last run.
func (a *activation) earlierRoutes() (routes []string, known bool) {
	if a.Running.PID != 0 {
		return apps.RoutesOf(a.Running)
	}
	if a.earlier.ID == "" {
		return nil, true
	}
	spring, _ := a.App.SpringOf(a.earlier.ID) // then they are not known, and its report says why
	return spring.Routes()
}

// compareRoutes says nothing unless both sides are known.
func (a *activation) compareRoutes() error {
	if !a.knowsRoutes || !a.Intent.Proves() {
		return nil
	}
	serving, _ := a.App.Runner.Find() // confirm has just found it; without it, the routes are not known
	if routes, known := apps.RoutesOf(serving); known {
		a.setRoutes(release.DiffRoutes(a.routes, routes))
	}
	return nil
}

func (a *activation) setRoutes(routes *release.RouteChanges) {
	a.Update(func(operation *release.Operation) { operation.Routes = routes })
}
