package workbench

import (
	"cmp"
	_ "embed" // for the script
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/lazy"
	"oodrel/release"
	"oodrel/sandbox/files"
)

const maxPatch, maxForks = 1 << 20, 32

//go:embed fork.sh
var forkScript string

var forkName = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// git is a build job, since whoever can write to a repository can have git run anything.
func (b *Bench) git(caller auth.Caller, origin, verb, name string) error {
	if sources := map[string]string{"add": origin, "diff": filepath.Join(origin, builds.ForksDir, name)}[verb]; sources != "" {
		if err := b.requireWritable(); err != nil {
			return err
		}
		if _, err := b.look(caller, sources, new("."), &files.Request{Index: true}, io.Discard); err != nil {
			return err
		}
	}
	caller.Key = ""
	job, err := b.builds.RunCommand(caller, builds.Command{
		BuildInput: api.BuildInput{WorkspaceInput: api.WorkspaceInput{Workspace: origin}, Level: config.LevelWrite},
		Action:     release.ActionGit, Name: verb + " " + name, Argv: []string{"sh", "-c", forkScript, "fork.sh", verb, name},
	})
	if fault.Is(err, codes.BuildFailed) {
		return fault.New(codes.GitFailed, "git could not %s the fork %s: %.1000s", verb, name, strings.TrimSpace(job.Output)).
			WithHint("git must be installed on the host")
	}
	return err
}

// Fork gives a task a copy of the sources as they are now, under the same guardrails.
func (b *Bench) Fork(caller auth.Caller, in api.ForkInput) (api.Workspace, error) {
	origin, err := b.realPath(caller, in.Workspace)
	if err != nil {
		return api.Workspace{}, err
	}
	record, err := b.records.Nearest(origin)
	dir := filepath.Join(origin, builds.ForksDir, in.Name)
	others, _ := os.ReadDir(filepath.Join(origin, builds.ForksDir)) // before the first there is none
	switch _, free := os.Lstat(dir); {
	case err != nil:
	case !forkName().MatchString(in.Name):
		err = api.BadRequest("a fork's name is 1 to 64 letters, digits, - or _, and not %.80q", in.Name)
	case record.ForkOf != "":
		err = api.BadRequest("%s is a fork itself", origin).WithHint("fork %s", record.ForkOf)
	case record.Path != origin && len(b.config.Apps) > 0:
		err = notBound(origin, record)
	case free == nil:
		err = fault.New(codes.WorkspaceExists, "the fork %s is there already", dir).WithHint("take another name, or drop that one")
	case len(others) >= maxForks:
		err = fault.New(codes.TooLarge, "%s has %d forks already", origin, len(others)).WithHint("drop those whose task is done")
	case record.App != "":
		err = caller.RequireApp(record.App)
	}
	if err == nil {
		err = b.git(caller, origin, "add", in.Name)
	}
	if err != nil {
		return api.Workspace{}, err
	}
	fork, err := b.records.Update(dir, func(fork *workspaces.Record) error {
		*fork = workspaces.Record{Path: dir, App: record.App, ForkOf: origin}
		return cmp.Or(b.records.Forget(dir), b.records.Inherit(origin, dir))
	})
	if err == nil {
		err = b.builds.TakeBase(caller, dir)
	}
	return b.describe(fork), err
}

func (b *Bench) fork(caller auth.Caller, dir string) (record workspaces.Record, err error) {
	dir, err = b.realPath(caller, dir)
	if err == nil {
		record, err = b.records.Nearest(dir)
	}
	if err == nil && (record.Path != dir || record.ForkOf == "") {
		err = api.BadRequest("%s is no fork", dir).WithHint("name the path that workspace/fork has given")
	}
	if err == nil && record.App != "" {
		err = caller.RequireApp(record.App)
	}
	return record, err
}

// patchStart keeps one byte more than an answer holds.
type patchStart []byte

func (s *patchStart) Write(p []byte) (int, error) {
	*s = append(*s, p[:min(len(p), maxPatch+1-len(*s))]...)
	return len(p), nil
}

// Diff hands a fork's change back.
func (b *Bench) Diff(caller auth.Caller, in api.WorkspaceInput) (out api.DiffText, err error) {
	fork, err := b.fork(caller, in.Workspace)
	if err == nil {
		err = b.git(caller, fork.ForkOf, "diff", filepath.Base(fork.Path))
	}
	if err != nil {
		return out, err
	}
	var patch patchStart
	out.Workspace, out.Path = fork.ForkOf, files.OwnDir+"/"+filepath.Base(fork.Path)+".patch"
	err = b.Send(caller, out.WorkspaceFileInput, &patch)
	data := patch[:min(len(patch), maxPatch)]
	out.Patch, out.Cut = string(data), len(patch) > maxPatch
	if !utf8.Valid(data) {
		out.Raw = data
	}
	return out, err
}

// Drop deletes a fork.
func (b *Bench) Drop(caller auth.Caller, in api.WorkspaceInput) (api.Workspace, error) {
	fork, err := b.fork(caller, in.Workspace)
	if err == nil {
		err = b.git(caller, fork.ForkOf, "remove", filepath.Base(fork.Path))
	}
	if err != nil {
		return api.Workspace{}, err
	}
	_, err = b.records.Update(fork.Path, func(record *workspaces.Record) error { *record = workspaces.Record{}; return nil })
	return api.Workspace{Path: fork.Path, ForkOf: fork.ForkOf}, cmp.Or(err, b.builds.Forget(fork.Path))
}
