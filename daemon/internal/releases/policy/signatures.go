package policy

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"oodrel/daemon/internal/releases/draft"
	"oodrel/daemon/internal/releases/signing"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// checkSignatures refuses new bytes that none of their layer's keys has signed.
func checkSignatures(p Proposal) error {
	if p.Retreats { // the way back is trusted as it was then
		return nil
	}
	var failing []fault.Finding
	signed := map[string]int{}
	for _, layer := range release.Layers() {
		files := slices.DeleteFunc(release.Arriving(p.Changes), func(file release.File) bool { return file.Layer() != layer || file.Nested() })
		if p.App.Config.Signatures.Of(layer) == nil || len(files) == 0 {
			continue
		}
		keys, err := signing.ReadKeys(p.App.Config.Signatures.Of(layer))
		if err != nil {
			return fault.New(codes.BadConfig, "the %s layer needs signatures, but a key cannot be used: %w", layer, err).
				WithHint("mend the file, or `signatures.%s` in the configuration", layer)
		}
		for _, file := range files {
			key, err := verify(p, keys, file)
			if err == nil {
				signed[key]++
				continue
			}
			finding := fault.Finding{Code: codes.BadSignature, Severity: fault.SeverityError, Path: file.Path, Message: file.Path + " " + err.Error()}
			if errors.Is(err, signing.ErrUnsigned) {
				finding.Code = codes.Unsigned
			}
			failing = append(failing, finding)
		}
	}
	if len(failing) > 0 {
		return fault.From(fault.Refusal(failing)).
			WithHint("sign it with `minisign -Sm JAR`, and send it again with its %s file beside it; with curl, add -F signature=@JAR%[1]s", release.SignatureSuffix)
	}
	for _, key := range slices.Sorted(maps.Keys(signed)) {
		p.Note(fault.Finding{Code: codes.Signed, Severity: fault.SeverityInfo, Message: fmt.Sprintf("the key %s has signed %d of the new files", key, signed[key])})
	}
	return nil
}

func verify(p Proposal, keys signing.Keys, file release.File) (key string, err error) {
	stored, err := p.App.Signatures(file.SHA256)
	if err != nil {
		return "", fmt.Errorf("has signatures that cannot be read: %w", err)
	}
	texts := slices.Concat(stored, cmp.Or(p.Draft, &draft.Draft{}).Signatures[file.SHA256])
	if file.BootJar != "" { // what is signed is the jar as it was built
		err = p.Draft.Opener(p.App).ReadBootJar(p.Target.Manifest, func(whole *io.SectionReader) (err error) {
			key, err = keys.Verify(whole, texts)
			return err
		})
		return key, err
	}
	content, err := p.Draft.Opener(p.App)(file)
	if err != nil {
		return "", fmt.Errorf("cannot be read: %w", err)
	}
	defer content.Close()
	return keys.Verify(content, texts)
}
