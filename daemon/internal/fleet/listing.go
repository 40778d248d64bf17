package fleet

import (
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/loader"
	"oodrel/release"
)

// listing is a release as any host can prepare it.
type listing struct {
	Files      release.Manifest    `json:"files"`
	Signatures []api.Signature     `json:"signatures,omitempty"`
	Authors    map[string][]string `json:"authors,omitempty"`
	// Follows is the last irreversible release that it builds on.
	Follows string `json:"follows,omitempty"`
	// Untried is set if it was put together of others, so that no gate has judged it.
	Untried bool `json:"untried,omitempty"`
}

func listingName(content string) string { return "release-" + content }

func (l *Link) listing(ctx context.Context, content string) (listed listing, err error) {
	err = l.getDocument(ctx, listingName(content), &listed)
	if err == nil && listed.Files.Content() != content {
		err = damaged(listingName(content))
	}
	return listed, err
}

// with returns the listing with some files taken out, and others put in from another.
func (l listing) with(out, in release.Manifest, from listing) (listing, error) {
	files := slices.DeleteFunc(slices.Clone(l.Files), func(file release.File) bool { return slices.Contains(out, file) })
	manifest, err := release.NewManifest(append(files, in...))
	next := listing{Files: manifest, Follows: l.Follows, Authors: map[string][]string{}, Untried: true}
	maps.Copy(next.Authors, l.Authors)
	maps.Copy(next.Authors, from.Authors)
	next.Signatures = slices.Concat(l.signaturesOf(files), from.signaturesOf(in))
	return next, err
}

func (l listing) signaturesOf(files release.Manifest) []api.Signature {
	return slices.DeleteFunc(slices.Clone(l.Signatures), func(signature api.Signature) bool {
		return !slices.ContainsFunc(files, func(file release.File) bool { return file.Path == signature.Name })
	})
}

// publish has NATS hold a release of this host whole.
func (m *member) publish(ctx context.Context, id string) error {
	listed, err := m.upload(ctx, id, func(release.File) bool { return true })
	if err != nil {
		return err
	}
	return m.link.putDocument(ctx, listingName(listed.Files.Content()), listed)
}

// upload sends the wanted files of a release. One that may be a secret leaves the host only if a rollout has brought it.
func (m *member) upload(ctx context.Context, id string, wanted func(release.File) bool) (listing, error) {
	caller, input := auth.Itself, api.ShowInput{AppInput: m.appInput(), Release: id}
	shown, err := m.releases.Show(caller, input)
	if err != nil {
		return listing{}, err
	}
	authors, err := m.releases.Authors(caller, input)
	if err != nil {
		return listing{}, err
	}
	var uploads errgroup.Group
	uploads.SetLimit(4)
	for _, file := range shown.Files {
		if !wanted(file) || isPrivate(shown.Path, file) {
			continue
		}
		uploads.Go(func() error {
			return m.link.putObject(ctx, file.SHA256, file.Size, func(to io.Writer) error {
				return m.releases.Download(caller, api.DownloadInput{ShowInput: input, Path: file.Path}, to)
			})
		})
	}
	listed := listing{Files: shown.Files, Signatures: shown.Signatures, Authors: authors.Authors, Follows: shown.After}
	if shown.Irreversible {
		listed.Follows = cmp.Or(shown.Follows, shown.ID)
	}
	return listed, uploads.Wait()
}

func isPrivate(tree string, file release.File) bool {
	if file.Shipped() || loader.IsArchive(file.Path) {
		return file.Shipped()
	}
	info, err := os.Stat(tree + "/" + file.Path)
	return err != nil || info.Mode()&0o004 == 0
}
