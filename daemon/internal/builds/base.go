package builds

import (
	"context"
	"io"
	"io/fs"
	"os"
	"time"

	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds/evidence"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/daemon/internal/textdiff"
	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/sandbox"
)

const maxKeptTexts = 64 << 20

func (s *Service) workspaces() workspaces.Records { return workspaces.In(s.config.StateDir) }

// listSources returns their digest, and that of each. With keep, it stores the texts for a later diff.
func (s *Service) listSources(ctx context.Context, workspace *sandbox.Workspace, keep bool) (sum string, listing workspaces.Listing, err error) {
	listing = workspaces.Listing{}
	texts, room := s.workspaces().Texts(workspace.Path), int64(maxKeptTexts)
	keep = keep && s.hasRoomForTexts()
	describe := func(name string, info fs.FileInfo) (string, error) {
		file, _, err := openRegular(workspace.Root, name)
		if err != nil {
			return "", err
		}
		defer file.Close()
		sum, err := s.digests.SumFile(file)
		if err != nil || !keep || info.Size() > min(room, evidence.MaxText) || textdiff.Withheld(name) != "" {
			return sum, err
		}
		if !texts.Has(sum) {
			sum, err = keepText(texts, file)
		}
		if texts.Has(sum) {
			room -= max(info.Size(), 4096)
		}
		return sum, err
	}
	sum, err = digestSources(ctx, workspace.Root, describe, listing)
	return sum, listing, err
}

// hasRoomForTexts leaves the releases their room. Without the texts, a diff only names the files.
func (s *Service) hasRoomForTexts() bool {
	space, err := disk.FreeSpace(s.config.StateDir)
	return err != nil || int64(space.Bytes) >= int64(s.config.Sandbox.KeepFree)+s.releaseRoom()+maxKeptTexts // else the first write tells what is wrong
}

func keepText(texts workspaces.Texts, file *os.File) (sum string, err error) {
	data, err := io.ReadAll(io.NewSectionReader(file, 0, evidence.MaxText+1))
	if err == nil && !evidence.IsBinary(data) {
		err = texts.Keep(data)
	}
	return digest.Bytes(data), err
}

// newBase takes the sources to stand for what is in service now.
func (s *Service) newBase(sources workspaces.Listing) workspaces.Base {
	base := workspaces.Base{Taken: time.Now().UTC(), Sources: sources, InService: map[string][]string{}}
	for app := range s.config.Apps {
		active, _ := s.releases.Active(auth.Itself, app) // of an app without a release, nothing is known
		for _, file := range active.Files {
			base.InService[app] = append(base.InService[app], file.SHA256)
		}
	}
	return base
}

// TakeBase notes what later changes are measured against, unless that is known.
func (s *Service) TakeBase(caller auth.Caller, dir string) error {
	workspace, err := s.Open(caller, dir)
	if err != nil {
		return err
	}
	defer workspace.Close()
	base, err := s.workspaces().Base(workspace.Path)
	if err != nil || !base.Taken.IsZero() || len(s.config.Apps) == 0 {
		return err
	}
	_, sources, err := s.listSources(s.open, workspace, true)
	if err != nil {
		return err
	}
	return s.workspaces().SaveBase(workspace.Path, s.newBase(sources))
}
