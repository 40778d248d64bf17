package client

import (
	"cmp"
	"io"
	"maps"
	"os"
	"slices"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// Copy prepares one of this host's releases on another, as a whole tree under the same id. Only the files
// that the other lacks pass through, and it refuses a release whose content is not the same.
func (c *Client) Copy(source api.ShowInput, to *Client, input api.PrepareInput, key string, progress func(total int64) io.Writer) (operation api.Operation,
	err error) {
	listed, err := Call(c, api.List, api.ListInput{AppInput: source.AppInput}, "")
	if err != nil {
		return operation, err
	}
	shown, err := Call(c, api.Show, source, "")
	if err != nil {
		return operation, err
	}
	authors, err := Call(c, api.Authors, source, "")
	input.Authors = authors.Authors
	if err != nil {
		return operation, err
	}
	if shown.State == "rolled_back" && !slices.Contains(input.Allow, api.AllowRolledBack) {
		return operation, fault.New(codes.RolledBack, "%s was rolled back on the host that has it", shown.ID).
			WithHint("if it is wanted all the same, add --allow %s", api.AllowRolledBack)
	}
	// Left open, the name would mean whichever one app the other host has.
	input.App = cmp.Or(input.App, listed.App)
	input.Release, input.Content, input.Signatures = shown.ID, shown.Content, shown.Signatures
	input.Irreversible, input.Follows = shown.Irreversible, shown.After
	given := input.Meta
	input.Meta = map[string]string{api.AuthorNote: cmp.Or(shown.Author, shown.Actor)}
	maps.Copy(input.Meta, given)

	var sums []string
	for _, file := range shown.Files {
		sums = append(sums, file.SHA256)
	}
	lacking, err := Call(to, api.Missing, api.MissingInput{SHA256: sums}, "")
	if fault.Is(err, codes.Unauthorized) {
		err = fault.New(codes.Unauthorized, "%s: %w", to.base, err).WithHint("give a token of that host, with --to-token-file or OODREL_TO_TOKEN")
	}
	if err != nil {
		return operation, err
	}
	dir, err := os.MkdirTemp("", "oodrel-copy-")
	if err != nil {
		return operation, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // it is in the temporary directory
	var files Files
	defer files.Close()
	for _, file := range shown.Files {
		if !slices.Contains(lacking.Missing, file.SHA256) {
			input.Stored = append(input.Stored, api.StoredFile{Role: api.RoleTree, Name: file.Path, SHA256: file.SHA256})
			continue
		}
		path, err := c.download(api.DownloadInput{ShowInput: source, Path: file.Path}, file, dir)
		if err == nil {
			err = files.Add(api.RoleTree, file.Path, path)
		}
		if err != nil {
			return operation, err
		}
	}
	return upload(to, api.Prepare, input, files.all, key, progress)
}

func (c *Client) download(input api.DownloadInput, file api.File, dir string) (path string, err error) {
	saved, err := os.CreateTemp(dir, "")
	if err != nil {
		return "", err
	}
	sum, err := Download(c, api.Download, input, file.Size, saved)
	err = cmp.Or(err, saved.Close())
	if err == nil && sum != file.SHA256 {
		err = fault.New(codes.BadAnswer, "%s did not arrive with its digest", file.Path).
			WithHint("run `oodrel verify` on the host that has it, and check any proxy on the way; nothing was changed")
	}
	return saved.Name(), err
}
