package release

import (
	"io/fs"
	"os"

	"oodrel/internal/digest"
)

// KeepSignature stores a signature for as long as the object that it claims to sign. It is named
// by its own digest, so a bad one never takes the place of a good one.
func (s *Session) KeepSignature(sum, signature string) error {
	return s.keepBeside("signatures", sum, digest.Bytes([]byte(signature))[:16]+SignatureSuffix, signature)
}

// SignatureSuffix is what minisign adds to the name of a file that it signs.
const SignatureSuffix = ".minisig"

// Signatures returns what was sent as signatures of those bytes. Nobody may have verified them yet.
func (a *App) Signatures(sum string) (signatures []string, err error) {
	dir := os.DirFS(a.store.path("signatures", sum))
	names, err := fs.Glob(dir, "*"+SignatureSuffix)
	for _, name := range names {
		text, err := fs.ReadFile(dir, name)
		if err != nil {
			return nil, err
		}
		signatures = append(signatures, string(text))
	}
	return signatures, err
}
