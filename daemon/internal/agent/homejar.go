package agent

import (
	"errors"
	"slices"
	"strings"

	"oodrel/internal/fault"
	"oodrel/release"
)

// placeJar gives the home its copy of the application jar. A release that is new must have it; going back does not wait for that.
func (j *job) placeJar(info release.Info, manifest release.Manifest, required bool) error {
	findings, err := j.session.PlaceJar(info, manifest)
	j.note(findings...)
	switch {
	case err == nil:
		return nil
	case required:
		return err
	}
	if !slices.ContainsFunc(j.snapshot().Findings, func(f fault.Finding) bool { return f.Code == "jar_outside_home" }) {
		j.note(fault.Finding{
			Code: "jar_outside_home", Severity: fault.SeverityWarning, Path: j.app.config.Home,
			Message: info.ID + " starts from the state directory, so the application will not find what lies beside its jar: " + err.Error(),
			Hint:    "remove the cause, then run `" + j.command("restart") + "`",
		})
	}
	if failure := j.session.UseTreeJar(info); failure != nil {
		return errors.Join(err, failure)
	}
	return nil
}

// reachesLibByManifest reports a Class-Path that leads into lib/. The JVM resolves that beside the
// application jar, and so through the pointer, which only one release can have.
func (j *job) reachesLibByManifest(m move) bool {
	i := slices.IndexFunc(m.manifest, func(file release.File) bool { return file.Path == release.AppJar })
	if i < 0 {
		return false
	}
	contents, _ := j.opener(m.draft).Contents(m.manifest[i]) // one that cannot be read will not start
	return slices.ContainsFunc(strings.Fields(contents.ClassPath), func(entry string) bool {
		_, managed := j.app.config.InRelease(entry)
		return managed
	})
}

// restoreHomeJar lets the keeper start its JVM again, after a script has cleared the home.
func (j *job) restoreHomeJar(active release.Info) error {
	manifest, err := j.app.Manifest(active)
	if err != nil || manifest == nil || len(j.app.InspectHomeJar(active, manifest)) == 0 {
		return err
	}
	return j.placeJar(active, manifest, true)
}
