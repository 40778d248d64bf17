package agent

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/releases/signing"
	parcel "oodrel/daemon/internal/releases/upload"
	"oodrel/internal/fault"
	"oodrel/release"
)

// signatures are those that came with one request, by the digest of what they claim to sign.
type signatures map[string][]string

func pairSignatures(sent []api.Signature, items []parcel.Item) (signatures, error) {
	paired, sums := signatures{}, map[string][]string{}
	for _, item := range items {
		name := item.Name()
		if item.Role.IsTree() {
			name = item.Path
		}
		sums[name] = append(sums[name], item.SHA256)
	}
	for _, signature := range sent {
		text, err := signing.Normalize(signature.Text)
		if err != nil {
			return nil, fault.New(fault.Refused, "bad_signature", "the signature of %.200q cannot be used: %w", signature.Name, err).WithHint("make it with `minisign -Sm JAR`")
		}
		if sums[signature.Name] == nil {
			return nil, api.BadRequest("there is a signature for %.200q, but no such file", signature.Name).WithHint("name it like its jar, with %s added", release.SignatureSuffix)
		}
		for _, sum := range sums[signature.Name] {
			if paired[sum] = append(paired[sum], text); len(paired[sum]) > maxSignatures {
				return nil, api.BadRequest("%.200q has more than %d signatures", signature.Name, maxSignatures)
			}
		}
	}
	return paired, nil
}

const maxSignatures = 8

// checkSignatures refuses new bytes that none of their layer's keys has signed. The draft may be nil.
func (j *job) checkSignatures(changes []release.Change, d *draft) error {
	if d == nil {
		d = &draft{}
	}
	var failing []fault.Finding
	signed := map[string]int{}
	for _, layer := range release.Layers() {
		files := slices.DeleteFunc(arriving(changes), func(file release.File) bool { return file.Layer() != layer })
		if j.app.config.Signatures.Of(layer) == nil || len(files) == 0 {
			continue
		}
		keys, err := signing.ReadKeys(j.app.config.Signatures.Of(layer))
		if err != nil {
			return fault.New(fault.Usage, "bad_config", "the %s layer needs signatures, but a key cannot be used: %w", layer, err).WithHint("mend the file, or `signatures.%s` in the configuration", layer)
		}
		for _, file := range files {
			key, err := j.verify(keys, file, d)
			if err == nil {
				signed[key]++
				continue
			}
			finding := fault.Finding{Code: "bad_signature", Severity: fault.SeverityError, Path: file.Path, Message: file.Path + " " + err.Error()}
			if errors.Is(err, signing.ErrUnsigned) {
				finding.Code = "unsigned"
			}
			failing = append(failing, finding)
		}
	}
	if len(failing) > 0 {
		return fault.New(fault.Refused, failing[0].Code, "%s", failing[0].Message).WithFindings(failing[1:]...).
			WithHint("sign it with `minisign -Sm JAR`, and send it again with its %s file beside it; with curl, add -F signature=@JAR%[1]s", release.SignatureSuffix)
	}
	for _, key := range slices.Sorted(maps.Keys(signed)) {
		j.note(fault.Finding{Code: "signed", Severity: fault.SeverityInfo, Message: fmt.Sprintf("the key %s has signed %d of the new files", key, signed[key])})
	}
	return nil
}

func (j *job) verify(keys signing.Keys, file release.File, d *draft) (key string, err error) {
	stored, err := j.app.Signatures(file.SHA256)
	if err != nil {
		return "", fmt.Errorf("has signatures that cannot be read: %w", err)
	}
	content, err := j.opener(d)(file)
	if err != nil {
		return "", fmt.Errorf("cannot be read: %w", err)
	}
	defer content.Close()
	return keys.Verify(content, slices.Concat(stored, d.signatures[file.SHA256]))
}

func (j *job) keepSignatures(d *draft) error {
	for sum, texts := range d.signatures {
		for _, text := range texts {
			if err := j.session.KeepSignature(sum, text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *app) signaturesOf(manifest release.Manifest) (all []api.Signature, err error) {
	for _, file := range manifest {
		texts, err := a.Signatures(file.SHA256)
		if err != nil {
			return nil, err
		}
		for _, text := range texts {
			all = append(all, api.Signature{Name: file.Path, Text: text})
		}
	}
	return all, nil
}

// arriving lists the files that the changes bring in.
func arriving(changes []release.Change) (files []release.File) {
	for _, change := range changes {
		if change.To != nil {
			files = append(files, *change.To)
		}
	}
	return files
}
