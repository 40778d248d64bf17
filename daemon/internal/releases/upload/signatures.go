package upload

import (
	"oodrel/daemon/api"
	"oodrel/daemon/internal/releases/placement"
	"oodrel/daemon/internal/releases/signing"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

const maxSignatures = 8

// PairSignatures finds the file that each signature is for, and returns them by its digest.
func PairSignatures(sent []api.Signature, items []placement.Item) (map[string][]string, error) {
	paired, sums := map[string][]string{}, map[string][]string{}
	var bootJar []string
	for _, item := range items {
		if item.BootJar != "" {
			bootJar = []string{item.SHA256}
		}
		name := sentName(item)
		sums[name] = append(sums[name], item.SHA256)
	}
	for _, signature := range sent {
		text, err := signing.Normalize(signature.Text)
		if err != nil {
			return nil, fault.New(codes.BadSignature, "the signature of %.200q cannot be used: %w", signature.Name, err).
				WithHint("make it with `minisign -Sm JAR`")
		}
		if sums[signature.Name] == nil { // its parts do not have its name
			sums[signature.Name] = bootJar
		}
		if sums[signature.Name] == nil {
			return nil, api.BadRequest("there is a signature for %.200q, but no such file", signature.Name).
				WithHint("name it like its jar, with %s added", release.SignatureSuffix)
		}
		for _, sum := range sums[signature.Name] {
			paired[sum] = append(paired[sum], text)
			if len(paired[sum]) > maxSignatures {
				return nil, api.BadRequest("%.200q has more than %d signatures", signature.Name, maxSignatures)
			}
		}
	}
	return paired, nil
}
