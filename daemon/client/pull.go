package client

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/sandbox/files"
)

const artifacts = "**/{target,build/libs}/*.{jar,war}"

// Pull fetches the jars that have changed in the workspace, and if asked the sources too.
func (c *Client) Pull(options Sync) (Synced, error) {
	return c.sync(options, func(s *syncing) error {
		remote, err := s.remote(files.Selection{Glob: artifacts, All: true})
		if err != nil {
			return err
		}
		local, jars := side{}, maps.Clone(remote)
		if s.Sources {
			sources, err := s.remote(files.Selection{})
			if err != nil {
				return err
			}
			s.checkSame(sources)
			maps.Copy(remote, sources)
			if local, err = s.localSources(); err != nil {
				return err
			}
		}
		for name := range remote {
			if _, known := local[name]; !known {
				entry, err := s.describe(name)
				s.add(local, entry)
				if err != nil {
					return err
				}
				if _, isJar := jars[name]; isJar && entry.SHA256 == "" { // a clean is no change to keep
					delete(s.agreed, name)
				}
			}
		}
		names, err := s.plan(remote, local)
		for _, name := range names {
			if err := s.fetch(name, remote[name]); err != nil {
				return err
			}
			s.done(name, local[name].SHA256, remote[name].SHA256)
		}
		return err
	})
}

func (s *syncing) fetch(name string, entry files.Entry) error {
	if s.DryRun {
		return nil
	}
	if entry.SHA256 == "" {
		return s.setAside(name)
	}
	const staged = files.OwnDir + "/pulled"
	mode := os.FileMode(0o666)
	if entry.Exec {
		mode = 0o777
	}
	_ = s.root.Remove(staged) // else the open says why not
	if err := cmp.Or(s.makeOwnDir(), s.root.MkdirAll(path.Dir(name), 0o777)); err != nil {
		return err
	}
	file, err := s.root.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	sum, err := Download(s.client, api.WorkspaceFile, api.WorkspaceFileInput{
		WorkspaceInput: api.WorkspaceInput{Workspace: s.Workspace}, Path: name,
	}, entry.Size, file)
	if err = cmp.Or(err, file.Close()); err != nil {
		return err
	}
	if sum != entry.SHA256 {
		return fault.New(codes.FileChanged, "%s changed while it was being sent", name).WithHint("pull again once the build has ended")
	}
	if err := s.setAside(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.root.Rename(staged, name)
}

// setAside keeps what a pull replaces or deletes.
func (s *syncing) setAside(name string) error {
	backup := files.BackupOf(name)
	if err := cmp.Or(s.makeOwnDir(), s.root.MkdirAll(path.Dir(backup), 0o777)); err != nil {
		return err
	}
	return s.root.Rename(name, backup)
}
