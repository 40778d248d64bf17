package config

import (
	"crypto/rand"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/lazy"
	"oodrel/internal/text"
)

// secretPrefix lets oodrel, and any scanner, know a secret that has strayed, also another host's.
const secretPrefix = "oodrel_"

var secretForm = lazy.Regexp(secretPrefix + `[0-9a-f]{64}`)

// NewSecret makes a secret of 256 random bits.
func NewSecret() string {
	var random [32]byte
	_, _ = rand.Read(random[:]) // it never fails
	return secretPrefix + hex.EncodeToString(random[:])
}

// HoldsSecret reports whether text holds a secret that NewSecret could have made.
func HoldsSecret(text string) bool {
	return strings.Contains(text, secretPrefix) && secretForm().MatchString(text)
}

func hideSecrets(text string) string { return secretForm().ReplaceAllString(text, "[secret]") }

// IsWord reports whether a secret can stand in a header.
func IsWord(secret string) bool {
	return secret != "" && !strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' })
}

// ReadSecret reads a token's secret from a file. Its errors never show the content.
func ReadSecret(path string) (string, error) {
	if HoldsSecret(path) {
		return "", fault.New(codes.BadTokenFile, "a secret stands where the name of its file belongs").
			WithHint("name the file; a client also takes the secret in OODREL_TOKEN")
	}
	content, err := text.ReadFile(path)
	if err != nil {
		return "", fault.New(codes.BadTokenFile, "cannot read the token: %w", err).WithHint("%s", makeToken(path))
	}
	secret := strings.TrimSpace(content)
	if !IsWord(secret) {
		return "", fault.New(codes.BadTokenFile, "%s must hold one word of printable ASCII, and nothing else", path).WithHint("%s", makeToken(path))
	}
	return secret, nil
}

// CredentialFiles lists the files and directories that hold a secret, or say whom to trust.
func (c *Config) CredentialFiles() []string {
	files := []string{TokenDir(c.Path)}
	// Nobody else may make that directory either, and while it is absent a caller cannot resolve its path.
	if dir, err := filepath.EvalSymlinks(filepath.Dir(c.Path)); err == nil {
		files[0] = TokenDir(filepath.Join(dir, filepath.Base(c.Path)))
	}
	for _, token := range c.Tokens {
		files = append(files, token.SecretFile)
	}
	for _, hook := range c.Webhooks {
		files = append(files, hook.URLFile, hook.SecretFile)
	}
	if c.TLS != nil {
		files = append(files, c.TLS.KeyFile, c.TLS.ClientCAFile)
	}
	if c.Fleet != nil {
		files = append(files, c.Fleet.NATS.CredsFile, c.Fleet.NATS.KeyFile, c.Fleet.NATS.CAFile)
	}
	for _, app := range c.Apps {
		files = slices.Concat(files, app.Signatures.Platform, app.Signatures.Domain, app.Signatures.Biz)
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}

func makeToken(path string) string {
	return "`oodrel token create` makes a new token; to give this one a new secret: (umask 077; head -c 32 /dev/urandom | base64 > " + path + ")"
}
