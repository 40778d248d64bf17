package textdiff

import (
	"path"
	"slices"
	"strings"
)

const mayHoldSecret = "may hold a secret"

var secretNames = []string{
	".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", "*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.token", "id_rsa*", "id_ed25519*",
	"credentials", "credentials.json", "secrets.*", "settings.xml", "settings-security.xml",
}

// codeNames are shown whatever else they are called, since the approver answers for them.
var codeNames = []string{"*.java", "*.kt", "*.kts", "*.groovy", "*.gradle", "*.scala", "*.jsp"}

var backupNames = []string{"*.oodbak", "*.bak", "*.orig", "*~", ".*.sw?"}

func named(name string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, strings.ToLower(path.Base(name))) // the patterns are valid
		return matches
	})
}

// Withheld says why a file of that name is neither kept nor shown, or returns "".
func Withheld(name string) string {
	switch {
	case named(name, secretNames) && !named(name, codeNames):
		return mayHoldSecret
	case named(name, backupNames):
		return "is a backup"
	}
	return ""
}
