package gate

import (
	"cmp"
	"slices"

	"github.com/dustin/go-humanize"

	"oodrel/internal/mavenversion"
	"oodrel/release"
)

func (r *review) bizChanges() (problems []problem) {
	limit := cmp.Or(r.BizSize, DefaultBizSize)
	for _, change := range release.Diff(r.Base.Files, r.Target.Files) {
		from, to := change.From, change.To
		if change.Layer != release.Biz {
			continue
		}
		if to != nil && to.Artifact != "" && to.Size > limit {
			problems = append(problems, bizTooLarge.in(place(to), "", "it has %s, and the limit is %s",
				humanize.IBytes(uint64(to.Size)), humanize.IBytes(uint64(limit))))
		}
		switch {
		case from == nil || from.Artifact == "":
		case r.vanishes(*from):
			problems = append(problems, bizVanishes.in(place(from), "", "the base has %s, and this release does not", from.Identity))
		case to != nil && from.Same(to.Identity) && mavenversion.Older(to.Version, from.Version):
			problems = append(problems, bizDowngraded.in(place(to), "", "%s goes down from %s to %s", to.Artifact, from.Version, to.Version))
		}
	}
	return problems
}

func place(file *release.File) *jar { return &jar{path: file.Path, layer: file.Layer()} }

func (r *review) vanishes(old release.File) bool {
	asked := slices.ContainsFunc(r.Removed, func(name string) bool { return slices.Contains(r.Base.Files.Named(name), old) })
	return !asked && !slices.ContainsFunc(r.Target.Files, func(file release.File) bool { return file.Artifact != "" && old.Same(file.Identity) })
}
