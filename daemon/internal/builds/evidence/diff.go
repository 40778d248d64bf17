package evidence

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/daemon/internal/textdiff"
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

// IsBinary goes by git's rule.
func IsBinary(data []byte) bool { return bytes.IndexByte(data, 0) >= 0 }

// Diff names every change, also one whose text it leaves out, so that nothing can be hidden from an approver. It counts those too.
func Diff(changes []Change, texts workspaces.Texts) (diff string, leftOut int) {
	var out strings.Builder
	for _, change := range changes[:min(len(changes), MaxFiles)] {
		name := text.Escape(change.Path, "")
		patch, why := Patch(change, texts)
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
	if why := cmp.Or(change.Withheld, textdiff.Withheld(change.Path)); why != "" {
		return "", why
	}
	var sides [2]*string
	for i, sum := range []string{change.From, change.To} {
		data, kept := texts.Read(sum)
		switch {
		case sum == "":
		case strings.HasPrefix(sum, workspaces.LinkMark):
			sides[i] = new(sum + "\n")
		case !kept:
			return "", "is binary, or too large for the room that there was"
		default:
			sides[i] = new(string(data))
		}
	}
	return textdiff.Patch(change.Path, sides[0], sides[1]), ""
}
