// Package draft composes the release that a request stands for, and stores it.
package draft

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/release"
	"oodrel/release/gate"
)

// Draft is a release that a plan has composed. It may exist already.
type Draft struct {
	apps.Release
	Exists bool
	// BaseFiles are those of the release that it was composed from.
	BaseFiles release.Manifest
	// Intake has the files that were sent. It is nil for a release that a rollback makes.
	Intake     *release.Intake
	Signatures Signatures
	// Judged is what the gate is asked. It is nil for a release that has passed before, or was adopted.
	Judged *gate.Input
	// diff is that of its Source.
	diff string
}

// Signatures are those that came with one request, by the digest of what they claim to sign.
type Signatures map[string][]string

// Opener opens the draft's files, stored or not. The draft may be nil.
func (d *Draft) Opener(app *apps.App) release.Opener {
	if d != nil && d.Intake != nil {
		return d.Intake.Open
	}
	return app.Open
}

// Prepared is what the journal must record of a draft that was stored, or nil.
func (d *Draft) Prepared() *release.Info {
	if d == nil || d.Exists {
		return nil
	}
	return &d.Info
}

// Store builds the release. If it exists already, the files that were sent only mend damaged objects.
func (d *Draft) Store(op *apps.Operation) error {
	op.Step("store %s", d.ID)
	if err := d.store(op); err != nil {
		op.App.Host.Untidy.Store(true)
		return fmt.Errorf("storing %s: %w", d.ID, err)
	}
	return nil
}

func (d *Draft) store(op *apps.Operation) (err error) {
	for sum, texts := range d.Signatures {
		for _, text := range texts {
			if err := op.Session.KeepSignature(sum, text); err != nil {
				return err
			}
		}
	}
	if d.diff != "" {
		for _, jar := range d.Source.Jars {
			if err := op.Session.KeepDiff(jar.SHA256, d.diff); err != nil {
				return err
			}
		}
	}
	if !d.Exists {
		d.Info, err = op.Session.Build(d.Info, d.Manifest, d.Intake)
		return err
	}
	mended, err := op.Session.Mend(d.Info, d.Manifest, d.Intake)
	op.Note(mended...)
	return err
}

// Ready stores the draft, if there is one, and makes sure that the target has an intact tree.
func Ready(op *apps.Operation, d *Draft, target *apps.Release) error {
	if d != nil {
		if err := d.Store(op); err != nil {
			return err
		}
	}
	if d.Prepared() == nil {
		return op.IntactTree(target)
	}
	target.Info = d.Info
	return nil
}

// NewInfo describes a release that is about to be built. Without an id, it is named after the time.
func NewInfo(op *apps.Operation, id string, base release.Info) (release.Info, error) {
	info := release.Info{ID: id, Base: base.ID, After: base.Barrier(), Created: time.Now().UTC(), Actor: op.Caller.Name}
	info.Author = auth.Person(strings.TrimSpace(op.Snapshot().Meta[api.AuthorNote]))
	if waived := op.Override.OfGate(); len(waived) > 0 {
		info.Allowed, info.Reason = waived, op.Override.Reason
	}
	stem := info.Created.Format("2006.01.02-150405")
	for n, candidate := 2, stem; info.ID == ""; n++ {
		_, taken, err := op.App.Find(candidate)
		if err != nil {
			return info, err
		}
		if !taken {
			info.ID = candidate
		}
		candidate = stem + "-" + strconv.Itoa(n)
	}
	return info, nil
}
