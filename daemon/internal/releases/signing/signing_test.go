package signing

import (
	"io"
	"strings"
	"testing"

	"aead.dev/minisign"
	"github.com/stretchr/testify/require"
)

func FuzzOnlyTheSignedBytesVerify(f *testing.F) {
	public, private, err := minisign.GenerateKey(strings.NewReader(strings.Repeat("seed", 8)))
	require.NoError(f, err)
	signed := minisign.NewReader(strings.NewReader("jar"))
	_, err = io.Copy(io.Discard, signed)
	require.NoError(f, err)
	good := string(signed.SignWithComments(private, "trusted", "untrusted"))
	_, err = Keys{public}.Verify(strings.NewReader("jar"), []string{"junk", good})
	require.NoError(f, err)

	f.Add(good, "jar")
	f.Add(good, "other")
	f.Add(strings.ReplaceAll(good, "\n", "\r\n"), "jar")
	f.Fuzz(func(t *testing.T, signature, content string) {
		normal, err := Normalize(signature)
		if err != nil {
			return
		}
		if _, err := (Keys{public}).Verify(strings.NewReader(content), []string{normal}); err == nil {
			require.Equal(t, "jar", content)
			require.Contains(t, normal, "\ntrusted comment: trusted\n")
		}
	})
}
