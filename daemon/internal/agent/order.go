package agent

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"
	"unicode/utf8"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/internal/text"
	"oodrel/release"
)

// order is a request to change an app.
type order struct {
	caller Caller
	action release.Action
	change api.Change
	// particulars, with the action, are what a repeated request must have in common with the first.
	particulars any
	// sends is set for a request that brings files.
	sends    *preparation
	override api.Override
	trial    api.Trial
	// wait applies unless the request says otherwise.
	wait time.Duration
	// onlyRecords is set for an order that writes one record, and so need not wait for an operation.
	onlyRecords bool
	plan        func(*job) (plan, error)
	// cleanup runs exactly once, when the order is done with.
	cleanup func()
}

func (o order) request() (request *release.Request, err error) {
	request = &release.Request{Principal: o.caller.Principal()}
	if request.Fingerprint, err = o.fingerprint(o.particulars); err != nil || o.sends == nil {
		return request, err
	}
	request.Sends = o.sends.jars()
	request.Entries, err = o.fingerprint(o.sends.byEntries())
	return request, err
}

func (o order) fingerprint(particulars any) (string, error) {
	data, err := json.Marshal([]any{o.action, particulars})
	return digest.Bytes(data)[:32], err
}

const (
	maxMetaPairs = 32
	maxMetaKey   = 64
	maxMetaValue = 1024
	maxKeyLength = 200
)

func plainText(s string, limit int) bool {
	return len(s) <= limit && utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return text.IsControl(r) && !strings.ContainsRune("\r\n\t", r) })
}

func (o order) check() error {
	for key, value := range o.change.Meta {
		if len(o.change.Meta) > maxMetaPairs || key == "" || !plainText(key, maxMetaKey) || !plainText(value, maxMetaValue) {
			return fault.New(fault.Usage, "bad_meta", "the note %.80q cannot be kept", key).
				WithHint("there is room for %d notes of plain text, with keys of up to %d bytes and values of up to %d", maxMetaPairs, maxMetaKey, maxMetaValue)
		}
	}
	if err := cmp.Or(o.checkOverride(), checkTrial(o.trial)); err != nil {
		return err
	}
	if !plainText(o.caller.Key, maxKeyLength) {
		return api.BadRequest("an idempotency key is plain text of up to %d bytes", maxKeyLength)
	}
	return nil
}

func (o order) checkOverride() error {
	if err := api.CheckAllow(o.override.Allow); err != nil {
		return err
	}
	switch reason := o.override.Reason; {
	case !plainText(reason, maxMetaValue):
		return fault.New(fault.Usage, "bad_allow", "the reason cannot be kept").WithHint("write up to %d bytes of plain text", maxMetaValue)
	case len(o.override.OfGate()) > 0 && strings.TrimSpace(reason) == "":
		return fault.New(fault.Usage, "bad_allow", "overriding the gate needs a reason").WithHint("add --reason TEXT; the history keeps it")
	case len(o.override.Allow)+len(o.override.PutBack) > 0:
		return o.caller.Require(config.Operate)
	}
	return nil
}
