package releases

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/jvm/front"
	"oodrel/daemon/internal/ops"
	"oodrel/daemon/internal/releases/draft"
	"oodrel/daemon/internal/releases/upload"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/text"
	"oodrel/release"
)

// request asks for a change of an app.
type request struct {
	caller auth.Caller
	action release.Action
	change api.Change
	// particulars, with the action, are what a repeated request must have in common with the first.
	particulars any
	// sends is set for a request that brings files.
	sends    *draft.Request
	override api.Override
	trial    api.Trial
	// wait applies unless the request says otherwise.
	wait time.Duration
	// onlyRecords is set for a request that writes one record, and so need not wait for an operation.
	onlyRecords bool
	plan        func(*operation) (apps.Plan, error)
	// upload is closed when the request is done with.
	upload *upload.Upload
}

// identity is what the journal keeps of a request that has an idempotency key. It is nil for any other.
func (r request) identity() *release.Request {
	if r.caller.Key == "" {
		return nil
	}
	identity := &release.Request{Principal: r.caller.Principal(), Fingerprint: ops.Fingerprint(r.action, r.particulars)[:32]}
	if r.sends != nil {
		identity.Sends = jarsOf(r.sends)
		identity.Entries = ops.Fingerprint(r.action, byEntries(*r.sends))[:32]
	}
	return identity
}

// byEntries is the request as a job would send it that has built its jars again.
func byEntries(sent draft.Request) draft.Request {
	sent.Tree, sent.Put = slices.Clone(sent.Tree), slices.Clone(sent.Put)
	for _, files := range [][]release.File{sent.Tree, sent.Put} {
		for i, file := range files {
			files[i].SHA256, files[i].Size, files[i].BootJar = release.Opener(sent.Intake.Open).Entries(file), 0, ""
		}
	}
	return sent
}

// jarsOf names what the request has a say on.
func jarsOf(sent *draft.Request) []string {
	if sent.Whole {
		return []string{release.WholeTree}
	}
	names := slices.Clone(sent.Remove)
	for _, file := range sent.SentAlone() {
		names = append(names, cmp.Or(file.Artifact, file.Path))
	}
	if sent.NewPlatform {
		names = append(names, "the platform")
	}
	return names
}

func (r request) closeUpload() {
	if r.upload != nil {
		r.upload.Close()
	}
}

const (
	maxMetaPairs = 32
	maxMetaKey   = 64
	maxKeyLength = 200
)

func (r request) check() error {
	for key, value := range r.change.Meta {
		if len(r.change.Meta) > maxMetaPairs || key == "" || !text.IsPlain(key, maxMetaKey) || !text.IsPlain(value, api.MaxNote) {
			return fault.New(codes.BadMeta, "the note %.80q cannot be kept", key).
				WithHint("there is room for %d notes of plain text, with keys of up to %d bytes and values of up to %d",
					maxMetaPairs, maxMetaKey, api.MaxNote)
		}
	}
	if err := cmp.Or(r.checkOverride(), checkTrial(r.trial)); err != nil {
		return err
	}
	if !text.IsPlain(r.caller.Key, maxKeyLength) {
		return api.BadRequest("an idempotency key is plain text of up to %d bytes", maxKeyLength)
	}
	return nil
}

func (r request) checkOverride() error {
	if err := api.CheckAllow(r.override.Allow); err != nil {
		return err
	}
	switch reason := r.override.Reason; {
	case !text.IsPlain(reason, api.MaxNote):
		return fault.New(codes.BadAllow, "the reason cannot be kept").WithHint("write up to %d bytes of plain text", api.MaxNote)
	case len(r.override.OfGate()) > 0 && strings.TrimSpace(reason) == "":
		return fault.New(codes.BadAllow, "overriding the gate needs a reason").WithHint("add --reason TEXT; the history keeps it")
	case len(r.override.Allow)+len(r.override.PutBack) > 0:
		return r.caller.Require(config.Operate)
	}
	return nil
}

func checkTrial(trial api.Trial) error {
	switch {
	case trial.Canary < 0 || trial.Canary > 99:
		return api.BadRequest("a canary's share is 1 to 99 percent, not %d", trial.Canary).WithHint("the old JVM needs traffic too, to be compared with")
	case trial.Canary == 0 && (trial.Sticky != "" || trial.CanaryTime != nil):
		return api.BadRequest("there is no canary to time or to stick to").WithHint("add --canary PERCENT")
	}
	if err := front.CheckSticky(trial.Sticky); err != nil {
		return api.BadRequest("%w", err).WithHint("write cookie, cookie:NAME or header:NAME")
	}
	return nil
}
