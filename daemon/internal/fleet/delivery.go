package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/upload"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/release"
)

// queueTime is how long the fleet waits behind the host's own operations, before it looks at the rollout again.
const queueTime = 2 * time.Second

// delivery is some jars on their way into one release of this host, through all its own checks.
type delivery struct {
	*member
	caller auth.Caller
	id     string
	wanted []wantedJar
	// key finds the activation in the journal, also after a restart.
	key string
	// irreversible is set for one that leaps over an irreversible rollout.
	irreversible bool
}

// onBase names the release that brings something to one base.
func onBase(id, base string) string { return fmt.Sprintf("%.50s+%.8s", id, digest.Bytes([]byte(base))) }

// known finds the delivery's release, and refuses another that has its id.
func (o *delivery) known() (release.Info, bool, error) {
	info, known, err := o.releases.Known(o.app, o.id)
	if err != nil || !known {
		return info, false, err
	}
	if info.Actor == o.caller.Name && info.State != release.Pruned {
		shown, err := o.releases.Show(o.caller, api.ShowInput{AppInput: api.AppInput{App: o.app}, Release: o.id})
		if err != nil || (host{files: shown.Files}).holdsAll(o.wanted) {
			return info, true, err
		}
	}
	return info, true, fault.New(codes.IDReused, "this host has had another release %s already, by %s", o.id, info.Actor).WithHint("give the rollout another id")
}

func (m *member) change(from *api.Shipment, meta map[string]string) api.Change {
	notes := map[string]string{"rollout": from.ID}
	maps.Copy(notes, meta)
	if from.Actor != "" {
		notes["by"] = from.Actor
	}
	return api.Change{AppInput: api.AppInput{App: m.app}, Meta: notes, Wait: new(api.Duration(queueTime))}
}

func (o *delivery) activation() api.ActivateInput {
	last := o.wanted[0].from
	input := api.ActivateInput{Change: o.change(last, last.Meta), Release: o.id, Trial: api.Trial{Bake: last.Bake}}
	for _, w := range o.wanted {
		input.Allow, input.Reason = append(input.Allow, w.from.Allow...), cmp.Or(input.Reason, w.from.Reason)
		input.PutBack = append(input.PutBack, w.from.PutBack...)
	}
	input.Allow = slices.Compact(slices.Sorted(slices.Values(input.Allow)))
	return input
}

// tried reports whether the activation has succeeded before, or gives its error. One that a crash cut short gets a second try.
func (o *delivery) tried() (bool, error) {
	earlier, err := o.releases.Lookup(o.caller, api.LookupInput{Key: o.key})
	if err == nil && earlier.Error != nil && earlier.Error.Code == codes.Interrupted {
		o.key += ", again"
		earlier, err = o.releases.Lookup(o.caller, api.LookupInput{Key: o.key})
	}
	switch {
	case fault.Is(err, codes.NoSuchOperation), err == nil && (earlier.Outcome.Pending() || earlier.Outcome == "refused"):
		return false, nil
	case err == nil && earlier.Error != nil:
		return false, earlier.Error
	}
	return err == nil, err
}

// stage prepares the release, and tries all that its activation could be refused for.
func (o *delivery) stage(ctx context.Context, here host) (api.Step, error) {
	if err := o.prepare(ctx, here); err != nil {
		return "", err
	}
	input := o.activation()
	input.DryRun = true
	planned, err := o.releases.Activate(o.caller, input)
	if err != nil || planned.Approval == nil || planned.Approval.State == "approved" {
		return api.StepPrepared, err
	}
	if !o.asked[o.id] {
		err = o.releases.AskForApproval(o.caller, o.activation())
		o.asked[o.id] = err == nil
	}
	return api.StepAwaiting, err
}

func (o *delivery) activate() (api.Step, error) {
	caller := o.caller
	caller.Key = o.key
	operation, err := o.releases.Activate(caller, o.activation())
	if operation.Outcome.Pending() {
		return api.StepAwaiting, err
	}
	return api.StepActivated, err
}

func (o *delivery) prepare(ctx context.Context, here host) error {
	needed := slices.DeleteFunc(slices.Clone(o.wanted), here.holds)
	_, known, err := o.known()
	if err != nil {
		return err
	}
	// The carriers come first, so that a crash never leaves a release that the fleet does not know for its own.
	err = o.carriers.set(o.wanted, func(w wantedJar) string {
		if here.holds(w) {
			return ""
		}
		return o.id
	})
	if err != nil || known {
		return err
	}
	files, err := o.releases.NewUpload(o.caller)
	if err != nil {
		return err
	}
	files.Chosen = true
	activation := o.activation()
	input := api.PrepareInput{
		Change: activation.Change, Override: activation.Override, Release: o.id, Irreversible: o.irreversible, Authors: map[string][]string{},
	}
	for _, w := range needed {
		input.Irreversible = input.Irreversible || w.from.Irreversible
		if w.SHA256 == "" {
			input.Remove = append(input.Remove, here.nameOf(w))
		} else if err := o.add(ctx, w, &input, files); err != nil {
			files.Close()
			return err
		}
	}
	_, err = o.releases.Prepare(o.caller, input, files)
	return err
}

// add fetches a jar, unless the host has its bytes.
func (o *delivery) add(ctx context.Context, w wantedJar, input *api.PrepareInput, files *upload.Upload) error {
	input.Authors[w.SHA256] = slices.DeleteFunc([]string{w.from.Actor, w.from.Meta[api.AuthorNote]}, func(name string) bool { return name == "" })
	for _, text := range w.Signature {
		input.Signatures = append(input.Signatures, api.Signature{Name: w.Name, Text: text})
	}
	lacking, err := o.releases.Missing(o.caller, api.MissingInput{SHA256: []string{w.SHA256}, Largest: w.Size})
	if err != nil || len(lacking.Missing) == 0 {
		input.Stored = append(input.Stored, api.StoredFile{Role: api.Role(w.Layer), Name: w.Name, SHA256: w.SHA256})
		return err
	}
	return o.fetch(ctx, w, files)
}

func (o *delivery) fetch(ctx context.Context, w wantedJar, files *upload.Upload) error {
	b, err := o.link.open(ctx)
	if err != nil {
		return err
	}
	// A download that has stalled is begun again; one of a megabyte a second is not.
	ctx, cancel := context.WithTimeout(ctx, 5*callTime+time.Duration(w.Size>>20)*time.Second)
	defer cancel()
	object, err := b.jars.Get(ctx, w.SHA256)
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return fault.New(codes.MissingObject, "NATS no longer has %s", w.Name).WithHint("roll it out again")
	} else if err != nil {
		return unreachable(err)
	}
	defer object.Close()
	download := &checkedDownload{from: io.LimitReader(object, w.Size+1), hash: sha256.New()}
	if err := files.Receive(api.Role(w.Layer), w.Name, download); download.err != nil || err != nil {
		return cmp.Or(unreachable(download.err), err)
	}
	if hex.EncodeToString(download.hash.Sum(nil)) != w.SHA256 {
		return fault.New(codes.ObjectDamaged, "%s has come from NATS with another digest", w.Name).
			WithExit(fault.Failed).WithHint("delete that object from the bucket oodrel_jars, and roll it out again")
	}
	return nil
}

// checkedDownload tells a fault of NATS, which passes, from one of the jar.
type checkedDownload struct {
	hash hash.Hash
	from io.Reader
	err  error
}

func (d *checkedDownload) Read(p []byte) (int, error) {
	n, err := d.from.Read(p)
	d.hash.Write(p[:n])
	if !errors.Is(err, io.EOF) {
		d.err = err
	}
	return n, err
}
