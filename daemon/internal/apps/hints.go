package apps

import (
	"strconv"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/lazy"
)

// Command writes a command line for a hint, naming the app where that is needed.
func (a *App) Command(words string) string {
	if a.oneOfSeveral {
		return "oodrel " + words + " --app " + a.Name
	}
	return "oodrel " + words
}

var hintedCommand = lazy.Regexp("`oodrel [^`]+`")

// Named adds the app to the commands of a hint, for those that were written where it is not known.
func (a *App) Named(hint string) string {
	return hintedCommand().ReplaceAllStringFunc(hint, func(quoted string) string {
		if strings.Contains(quoted, " --app ") || strings.Contains(quoted, " --pid ") {
			return quoted
		}
		return "`" + a.Command(quoted[len("`oodrel "):len(quoted)-1]) + "`"
	})
}

// NameIn makes the findings' commands fit to be pasted.
func (a *App) NameIn(findings []fault.Finding) {
	for i := range findings {
		findings[i].Hint = a.Named(findings[i].Hint)
	}
}

// AdoptCommand suggests an id that no release has had.
func (a *App) AdoptCommand() string {
	for n := 1; ; n++ {
		id := "v" + strconv.Itoa(n)
		if _, taken, err := a.Find(id); err != nil || !taken { // the adoption itself reports such a failure
			return a.Command("adopt " + id)
		}
	}
}

// NoActiveRelease refuses what needs one.
func (a *App) NoActiveRelease() error {
	return fault.New(codes.NoActiveRelease, "%s has no active release", a.Name).
		WithHint("`%s` makes the first one; `%s` takes in an existing installation", a.Command("deploy v1 --dir TREE"), a.AdoptCommand())
}
