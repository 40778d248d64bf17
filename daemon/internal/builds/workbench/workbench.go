// Package workbench serves a coding agent: workspaces and their forks, file tools under guardrails, and skills.
package workbench

import (
	"io"
	"strings"
	"unicode/utf8"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/internal/fault"
	"oodrel/sandbox/files"
)

// Bench serves one configuration, and keeps nothing in memory.
type Bench struct {
	config   *config.Config
	releases builds.Releases
	builds   *builds.Service
	records  workspaces.Records
}

// New starts nothing.
func New(releases builds.Releases, jobs *builds.Service) *Bench {
	return &Bench{config: jobs.Config(), releases: releases, builds: jobs, records: workspaces.In(jobs.Config().StateDir)}
}

// inside also takes a path as a compiler prints it, with the workspace in front.
func inside(workspace, name string) (string, error) {
	return files.CleanPath(strings.TrimPrefix(name, strings.TrimSuffix(workspace, "/")+"/"))
}

// look makes one call that changes nothing. It cleans the path first, which is a field of the request.
func (b *Bench) look(caller auth.Caller, dir string, path *string, request *files.Request, output io.Writer) (answer files.Answer, err error) {
	workspace, err := b.builds.Open(caller, dir)
	if err != nil {
		return answer, err
	}
	defer workspace.Close()
	if *path, err = inside(dir, *path); err != nil {
		return answer, err
	}
	err = b.builds.WithFileWorker(workspace, func(worker builds.FileWorker) (err error) {
		answer, err = worker.Do(*request, output)
		return err
	})
	return answer, err
}

// Read reads lines.
func (b *Bench) Read(caller auth.Caller, in api.FileReadInput) (api.Excerpt, error) {
	if in.From < 0 || in.To < 0 || (in.To > 0 && in.To < in.From) {
		return api.Excerpt{}, api.BadRequest("lines count from 1, and `to` cannot come before `from`")
	}
	answer, err := b.look(caller, in.Workspace, &in.Path, &files.Request{Read: &in.Read}, io.Discard)
	return answer.Excerpt, err
}

// Open reads a whole file. One that it would have to cut is refused.
func (b *Bench) Open(caller auth.Caller, in api.WorkspaceFileInput) (api.FileText, error) {
	request := files.Request{Load: in.Path}
	answer, err := b.look(caller, in.Workspace, &request.Load, &request, io.Discard)
	name, content := request.Load, answer.Content
	switch {
	case err != nil:
	case !content.Exists():
		err = noSuchFile(name)
	case !content.Whole():
		err = fault.From(tooLargeToEdit(name)).WithHint("`oodrel fs read` shows it in parts, and `oodrel workspace push` replaces it")
	default:
		err = files.CheckText(name, content.Data)
	}
	if err != nil {
		return api.FileText{}, err
	}
	text := strings.ToValidUTF8(string(content.Data), "\uFFFD")
	return api.FileText{Path: name, SHA256: content.SHA256, Text: text, Lossy: !utf8.Valid(content.Data)}, nil
}

// List lists files.
func (b *Bench) List(caller auth.Caller, in api.FileListInput) (api.Listing, error) {
	answer, err := b.look(caller, in.Workspace, &in.Path, &files.Request{List: &in.List}, io.Discard)
	return answer.Listing, err
}

// Search finds lines.
func (b *Bench) Search(caller auth.Caller, in api.FileSearchInput) (api.Found, error) {
	if in.Pattern == "" || len(in.Pattern) > 1000 || in.Limit < 0 {
		return api.Found{}, api.BadRequest("a search needs a pattern of 1 to 1000 bytes, and a limit that is not negative")
	}
	answer, err := b.look(caller, in.Workspace, &in.Path, &files.Request{Search: &in.Search}, io.Discard)
	return answer.Found, err
}

// Send writes a file's bytes.
func (b *Bench) Send(caller auth.Caller, in api.WorkspaceFileInput, to io.Writer) error {
	request := files.Request{Send: in.Path}
	_, err := b.look(caller, in.Workspace, &request.Send, &request, to)
	return err
}
