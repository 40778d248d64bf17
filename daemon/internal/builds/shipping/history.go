package shipping

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/builds/guardrail"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// differences are the classes, members, keys and files in which two jars do not mean the same. It leaves out what a compiler is free to choose.
type differences map[guardrail.Change]bool

func (b *Build) compare(tree string, released release.File, jar Jar) (differences, error) {
	found := differences{}
	if released.SHA256 == jar.SHA256 {
		return found, nil
	}
	changes, err := guardrail.CompareJars(filepath.Join(tree, released.Path), b.CopyOf(jar.File), jar.Module)
	if fault.Is(err, codes.BadJar) { // if it ships, the guardrails and the gate say what is wrong
		return differences{{Note: "what cannot be read"}: true}, nil
	}
	for _, change := range changes {
		found[guardrail.Change{Path: change.Path, Subject: change.Subject}] = true
	}
	if released.Version != jar.Version {
		found[guardrail.Change{Note: "the version"}] = true
	}
	return found, err
}

// sameEntries holds for a jar that the store would not take as a change.
func (b *Build) sameEntries(released release.File, jar Jar) bool {
	open := func(file release.File) (*os.File, error) {
		if file.SHA256 == jar.SHA256 {
			return os.Open(b.CopyOf(jar.File))
		}
		return os.Open(filepath.Join(b.Active.Tree, file.Path))
	}
	return released.Name() == jar.Name() && release.Opener(open).Same(released, jar.File)
}

func (d differences) within(other differences) bool {
	for change := range d {
		if !other[change] {
			return false
		}
	}
	return len(d) < len(other)
}

// ancestor finds an earlier jar that the built one agrees with where the jar in service does not, and nowhere the reverse.
// The sources then lack a later change, which is how a checkout shows that was stale when oodrel first saw it.
func (b *Build) ancestor(jar Jar, toActive differences) (id string, same bool, err error) {
	seen := map[string]bool{jar.Old.SHA256: true}
	for _, past := range slices.Backward(b.Past) {
		earlier := guardrail.Counterpart(past.Files, jar.File)
		if earlier == nil || seen[earlier.SHA256] || !stayedLive(past) {
			continue
		}
		seen[earlier.SHA256] = true
		toEarlier, err := b.compare(past.Tree, *earlier, jar)
		switch {
		case errors.Is(err, fs.ErrNotExist): // it has just been pruned
		case err != nil:
			return "", false, err
		case len(toEarlier) == 0:
			return past.ID, true, nil
		case toEarlier.within(toActive):
			id = past.ID
		}
	}
	return id, false, nil
}

func stayedLive(past apps.Past) bool {
	return past.WentLive && past.State != release.RolledBack && past.State != release.Failed
}

// pairFor returns the sources that stand for the jar in service. Failing that, it returns the last whose jar has served, or nil.
func (b *Build) pairFor(jar Jar) (last *workspaces.Pair, current bool) {
	for _, pair := range slices.Backward(b.Base.Pairs) {
		if pair.App != b.Active.App || pair.Artifact != jar.String() {
			continue
		}
		if pair.Jar == jar.inService() {
			return &pair, true
		}
		served := func(past apps.Past) bool {
			return stayedLive(past) && past.Source != nil && slices.ContainsFunc(past.Source.Jars, func(f release.File) bool { return f.SHA256 == pair.Jar })
		}
		if last == nil && (!pair.Sent || slices.ContainsFunc(b.Past, served)) {
			last = &pair
		}
	}
	return last, false
}

// arrival says with which release, and from whom, the jar in service came.
func (b *Build) arrival(jar Jar) string {
	if jar.Old == nil {
		return "it was taken out of the application"
	}
	for _, past := range b.Past {
		if slices.ContainsFunc(past.Files, func(file release.File) bool { return file.SHA256 == jar.Old.SHA256 }) {
			return jar.Old.Name() + " of " + past.ID + ", by " + past.Actor + ", is in service"
		}
	}
	return jar.Old.Name() + " is in service"
}
