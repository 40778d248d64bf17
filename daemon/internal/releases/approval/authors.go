package approval

import (
	"slices"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/text"
	"oodrel/release"
)

const maxAuthors, maxAuthorBytes = 32, 100

// withAuthors counts a request, once whoever is now known to have made one of its changes is among its authors.
// So having somebody else send the jar again frees nobody to approve it. One that is decided stays as it is.
func withAuthors(app *apps.App, request release.Approval, names []string) (release.Approval, error) {
	request = rulesOf(app).Count(request, time.Now())
	if !request.Unanswered() {
		return request, nil
	}
	releases, err := app.Releases()
	for _, info := range releases {
		if info.State == release.Pruned || info.WentLive {
			continue
		}
		files, before, unreadable := withBase(app, info)
		brings := func(change release.Change) bool {
			return files.Reflects(change) && (before == nil || !before.Reflects(change))
		}
		if unreadable != nil || slices.ContainsFunc(request.Changes, brings) {
			names = append(names, info.AuthorsOf(request.Changes)...)
		}
	}
	request.Authors = people(append(names, request.Authors...))
	return rulesOf(app).Count(request, time.Now()), err
}

// withBase returns a release's files, and those that it was compared with. If these are gone, it has brought all it holds.
func withBase(app *apps.App, info release.Info) (files, before release.Manifest, err error) {
	base, _, err := app.Find(info.JudgedAgainst)
	if err != nil {
		return nil, nil, err
	}
	before, _ = app.Manifest(base)
	files, err = app.Manifest(info)
	return files, before, err
}

func people(actors []string) []string {
	names := make([]string, len(actors))
	for i, actor := range actors {
		names[i] = auth.Person(actor)
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" })
}

// AuthorsByDigest names who has brought each file of a release, as far as the releases are kept.
func AuthorsByDigest(app *apps.App, manifest release.Manifest) (map[string][]string, error) {
	releases, err := app.Releases()
	authors := map[string][]string{}
	for _, file := range manifest {
		authors[file.SHA256] = []string{}
	}
	for _, info := range releases {
		if info.State == release.Pruned || info.TookBack != nil {
			continue
		}
		files, before, err := withBase(app, info)
		if err != nil {
			return nil, err
		}
		for _, change := range release.Diff(before, files) {
			if change.To != nil && authors[change.To.SHA256] != nil {
				authors[change.To.SHA256] = people(append(info.AuthorsOf([]release.Change{change}), authors[change.To.SHA256]...))
			}
		}
	}
	return authors, err
}

// KeepAuthors gives a new release the names that were sent for what it changes.
func KeepAuthors(info *release.Info, sent map[string][]string, changes []release.Change) error {
	for _, file := range release.Arriving(changes) {
		names := sent[file.SHA256]
		if len(names) > maxAuthors || slices.ContainsFunc(names, func(name string) bool { return !text.IsPlain(name, maxAuthorBytes) }) {
			return api.BadRequest("a file has up to %d authors, each named in up to %d bytes of plain text", maxAuthors, maxAuthorBytes)
		}
		if len(names) > 0 {
			if info.Authors == nil {
				info.Authors = map[string][]string{}
			}
			info.Authors[file.SHA256] = names
		}
	}
	return nil
}
