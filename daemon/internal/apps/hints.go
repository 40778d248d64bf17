package apps

import (
	"strconv"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// Command writes a command line for a hint, naming the app where that is needed.
func (a *App) Command(words string) string {
	if a.oneOfSeveral {
		return "oodrel " + words + " --app " + a.Name
	}
	return "oodrel " + words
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
