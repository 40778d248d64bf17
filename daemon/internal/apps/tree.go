package apps

import (
	"cmp"
	"errors"
	"slices"
	"syscall"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// IntactTree rebuilds the release's tree if that is damaged, and then changes the release to name the new one.
func (op *Operation) IntactTree(r *Release) error {
	info, findings, err := op.Session.EnsureTree(r.Info, r.Manifest)
	op.Note(findings...)
	r.Info = info
	return err
}

// Flip is Point as a step of its own.
func (op *Operation) Flip(info release.Info) error {
	if info.ID != "" {
		op.Step("flip to %s", info.ID)
	}
	return op.Point(info)
}

// Point flips the pointer, and makes the links in the home directory if they are absent.
func (op *Operation) Point(info release.Info) error {
	if r, _ := op.App.WithManifest(info); r.Manifest != nil { // a damaged manifest must not bar the way back
		if err := op.TryToPlaceJar(r); err != nil {
			return err
		}
	}
	if err := op.Session.Point(info); err != nil || info.ID == "" {
		return err
	}
	return op.Session.LinkHome()
}

// PlaceJar gives the home its copy of the application jar. A release that is new must have it.
func (op *Operation) PlaceJar(r Release) error {
	findings, err := op.Session.PlaceJar(r.Info, r.Manifest)
	op.Note(findings...)
	return err
}

// TryToPlaceJar is for going back, which does not wait for a home that can be written.
func (op *Operation) TryToPlaceJar(r Release) error {
	err := op.PlaceJar(r)
	if errors.Is(err, syscall.ENOSPC) && r.Manifest.BootJar() != "" {
		err = cmp.Or(op.Session.MakeRoom(op.App.Retention()), op.PlaceJar(r))
	}
	if err == nil || r.Manifest.BootJar() != "" { // no JVM starts from its parts
		return err
	}
	if !slices.ContainsFunc(op.Snapshot().Findings, func(f fault.Finding) bool { return f.Code == codes.JarOutsideHome }) {
		op.Note(fault.Finding{
			Code: codes.JarOutsideHome, Severity: fault.SeverityWarning, Path: op.App.Config.Home,
			Message: r.ID + " starts from the state directory, so the application will not find what lies beside its jar: " + err.Error(),
			Hint:    "remove the cause, then run `" + op.Command("restart") + "`",
		})
	}
	if failure := op.Session.UseTreeJar(r.Info); failure != nil {
		return errors.Join(err, failure)
	}
	return nil
}
