package release

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// losses is what an adoption leaves behind, since a release holds only the bytes of regular files.
type losses struct {
	modes, links []string
	// access is kept beside the release, by path in the tree.
	access map[string]Access
}

// note compares an entry of the home directory with what a release will have in its place.
func (l *losses) note(root *os.Root, name, treePath string, info fs.FileInfo) {
	if link, err := root.Lstat(name); err == nil && link.Mode().Type() == fs.ModeSymlink {
		l.links = append(l.links, name)
	}
	access := accessOf(info)
	l.access[treePath] = access
	if info.Mode().IsRegular() && access.Mode&0o004 == 0 && os.Geteuid() != 0 && access.UID != os.Geteuid() {
		l.modes = append(l.modes, fmt.Sprintf("%s (%s)", name, info.Mode()))
	}
}

func (l *losses) findings() (findings []fault.Finding) {
	const shown = 10
	add := func(names []string, code, message, hint string) {
		if len(names) == 0 {
			return
		}
		message += ": " + strings.Join(names[:min(len(names), shown)], ", ")
		if len(names) > shown {
			message += fmt.Sprintf(" and %d more", len(names)-shown)
		}
		findings = append(findings, fault.Finding{Code: code, Severity: fault.SeverityWarning, Message: message, Hint: hint})
	}
	slices.Sort(l.modes)
	slices.Sort(l.links)
	add(l.modes, codes.ModeNotKept, "only root can keep another user's file private, so the application's group will be able to read these",
		"move these out of lib/ first")
	add(l.links, codes.LinkNotKept, "these links become copies of what they lead to", "after the adoption, change them with `oodrel deploy`")
	return findings
}
