package monitor

import (
	"cmp"
	"os"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/release/inventory"
)

// SBOM exports what a release is made of. A damaged file fails it, or one release would have two documents.
func (m *Monitor) SBOM(caller auth.Caller, in api.SBOMInput) (api.CycloneDX, error) {
	app, err := m.apps.Find(caller, in.App)
	if err != nil {
		return api.CycloneDX{}, err
	}
	r, err := namedOrActive(app, in.Release)
	if err != nil {
		return api.CycloneDX{}, err
	}
	var archives []inventory.Component
	cache := inventory.Cache{}
	for _, file := range r.Manifest {
		if !inventory.IsArchive(file.Path) {
			continue
		}
		archive, err := readStored(cache, app, file)
		if err != nil {
			return api.CycloneDX{}, fault.New(codes.ObjectDamaged, "%s cannot be read: %w", file.Path, err).WithHint("run `%s`", app.Command("verify --repair"))
		}
		archives = append(archives, archive)
	}
	document, err := inventory.SBOM(app.Name, r.Info, archives)
	return api.CycloneDX{RawMessage: document}, err
}

func namedOrActive(app *apps.App, id string) (apps.Release, error) {
	if id != "" {
		return app.Load(id)
	}
	status, err := app.Status()
	if err != nil || status.Active.ID == "" {
		return apps.Release{}, cmp.Or(err, app.NoActiveRelease())
	}
	return app.WithManifest(status.Active)
}

// readStored gives a boot jar the digest that it was built with, and that its JVM shows.
func readStored(cache inventory.Cache, app *apps.App, file release.File) (inventory.Component, error) {
	contents, err := cache.Read(file.SHA256, func() (*os.File, error) { return app.Open(file) })
	if err != nil {
		return inventory.Component{}, err
	}
	archive := contents.At(file.Path)
	archive.SHA256 = file.StartedSHA256()
	return archive, nil
}
