// Package signing checks minisign signatures.
package signing

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"aead.dev/minisign"

	"oodrel/internal/text"
)

// MaxSize is far more than minisign's four lines take.
const MaxSize = 16 << 10

// Normalize returns a signature as minisign writes it, whichever editor has saved it since.
func Normalize(signature string) (string, error) {
	if len(signature) > MaxSize {
		return "", fmt.Errorf("it is larger than %d bytes", MaxSize)
	}
	var parsed minisign.Signature
	if err := parsed.UnmarshalText([]byte(strings.TrimSpace(strings.TrimPrefix(signature, "\ufeff")))); err != nil {
		return "", err
	}
	if parsed.Algorithm != minisign.HashEdDSA {
		return "", errors.New("it is in the legacy format, which needs the whole file in memory; sign with minisign 0.10 or later, or with -H")
	}
	return parsed.String(), nil
}

// Keys are the public keys that a layer trusts.
type Keys []minisign.PublicKey

// ReadKeys reads files as `minisign -G` writes them.
func ReadKeys(paths []string) (Keys, error) {
	keys := make(Keys, len(paths))
	for i, path := range paths {
		content, err := text.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if keys[i].UnmarshalText([]byte(strings.TrimSpace(content))) != nil {
			return nil, fmt.Errorf("%s is not a minisign public key", path)
		}
	}
	return keys, nil
}

// ErrUnsigned is the cause where no signature is by a trusted key.
var ErrUnsigned = errors.New("has no signature")

// Verify returns the id of a key that has signed the content.
func (keys Keys) Verify(content io.Reader, signatures []string) (keyID string, err error) {
	hashed := minisign.NewReader(content)
	if _, err := io.Copy(io.Discard, hashed); err != nil {
		return "", fmt.Errorf("cannot be read: %w", err)
	}
	err = ErrUnsigned
	for _, signature := range signatures {
		var parsed minisign.Signature
		if parsed.UnmarshalText([]byte(signature)) != nil {
			continue
		}
		keyID = fmt.Sprintf("%016X", parsed.KeyID)
		switch i := slices.IndexFunc(keys, func(key minisign.PublicKey) bool { return key.ID() == parsed.KeyID }); {
		case i >= 0 && hashed.Verify(keys[i], []byte(signature)):
			return keyID, nil
		case i >= 0:
			err = fmt.Errorf("is not what the key %s has signed", keyID)
		case errors.Is(err, ErrUnsigned):
			err = fmt.Errorf("%w by one of its layer's keys, only by the key %s", ErrUnsigned, keyID)
		}
	}
	return "", err
}
