package evidence

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/internal/text"
)

// The limits of a text that is kept, of a diff, and of the files that a diff names.
const MaxText, maxDiff, MaxFiles = 1 << 20, 256 << 10, 500

// Change is one file with its digests. One that does not exist has "".
type Change struct {
	Path, From, To string
	// Withheld says why its text is not to be shown, or is "".
	Withheld string
}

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
		return "may hold a secret"
	case named(name, backupNames):
		return "is a backup"
	}
	return ""
}

// IsBinary goes by git's rule.
func IsBinary(data []byte) bool { return bytes.IndexByte(data, 0) >= 0 }

// Diff names every change, also one whose text it leaves out, so that nothing can be hidden from an approver. It counts those too.
func Diff(changes []Change, texts workspaces.Texts) (diff string, leftOut int) {
	var out strings.Builder
	for _, change := range changes[:min(len(changes), MaxFiles)] {
		name := text.Escape(change.Path, "")
		patch, why := patchOf(change, name, texts)
		if out.Len()+len(patch) > maxDiff {
			why = "is cut, since a diff has 256 KiB at most"
		}
		if why != "" {
			leftOut++
			patch = fmt.Sprintf("Not shown: %s, which is %s and %s\n", name, change.kind(), why)
		}
		out.WriteString(patch)
	}
	if more := len(changes) - MaxFiles; more > 0 {
		leftOut += more
		fmt.Fprintf(&out, "Not shown: %d more files\n", more)
	}
	return out.String(), leftOut
}

func (c Change) kind() string {
	switch {
	case c.From == "":
		return "added"
	case c.To == "":
		return "deleted"
	}
	return "changed"
}

// Texts gives a source by its digest, if it has it.
type Texts interface {
	Read(sum string) ([]byte, bool)
}

// Patch is one file's part of a diff, or else says why it has none.
func Patch(change Change, texts Texts) (patch, why string) {
	return patchOf(change, text.Escape(change.Path, ""), texts)
}

func patchOf(change Change, name string, texts Texts) (patch, why string) {
	if why := cmp.Or(change.Withheld, Withheld(change.Path)); why != "" {
		return "", why
	}
	labels, sides := [2]string{"a/" + name, "b/" + name}, [2]string{}
	masks := masks{}
	for i, sum := range []string{change.From, change.To} {
		data, kept := texts.Read(sum)
		switch {
		case sum == "":
			labels[i] = "/dev/null"
		case strings.HasPrefix(sum, workspaces.LinkMark):
			sides[i] = sum + "\n"
		case !kept:
			return "", "is binary, or too large for the room that there was"
		default:
			sides[i] = masks.apply(change.Path, string(data))
		}
	}
	patch = cmp.Or(udiff.Unified(labels[0], labels[1], sides[0], sides[1]), "--- "+labels[0]+"\n+++ "+labels[1]+"\n")
	return strings.ToValidUTF8(patch, "\uFFFD"), ""
}
