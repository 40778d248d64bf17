package client

import (
	"io"
	"runtime"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/sandbox/files"
)

// Push sends the sources that have changed here.
func (c *Client) Push(options Sync) (Synced, error) {
	return c.sync(options, func(s *syncing) error {
		local, err := s.localSources()
		if err != nil {
			return err
		}
		remote, err := s.remote(files.Selection{})
		if err != nil {
			return err
		}
		s.checkSame(remote)
		names, err := s.plan(local, remote)
		if err != nil {
			return err
		}
		batches, err := batch(names, local, remote)
		// A trial of them all comes first, so that a guardrail does not stop a push half way.
		if err == nil && len(batches) > 1 && !s.DryRun {
			err = s.send(batches, true)
		}
		if err != nil {
			return err
		}
		return s.send(batches, s.DryRun)
	})
}

func pieceSize(piece api.PushedFile) int64 { return min(piece.Size-piece.Offset, files.MaxLoaded) }

// batch splits files into calls. Their bytes are read only as each is sent.
func batch(names []string, local, remote side) (batches [][]api.PushedFile, err error) {
	var room int64
	for _, name := range names {
		file := api.PushedFile{Path: name, Expect: remote[name].SHA256, SHA256: local[name].SHA256, Size: local[name].Size}
		if file.Size > api.MaxPushedBytes {
			return nil, fault.New(codes.TooLarge, "%s is larger than 256 MiB", name).WithHint("keep it out of the sources")
		}
		if runtime.GOOS != "windows" {
			file.Executable = new(local[name].Exec)
		}
		for first := true; first || file.Offset < file.Size; first, file.Offset = false, file.Offset+files.MaxLoaded {
			if len(batches) == 0 || room < pieceSize(file) || len(batches[len(batches)-1]) == api.MaxPushedFiles {
				batches, room = append(batches, nil), files.MaxLoaded
			}
			batches[len(batches)-1], room = append(batches[len(batches)-1], file), room-pieceSize(file)
		}
	}
	return batches, nil
}

func (s *syncing) send(batches [][]api.PushedFile, dryRun bool) error {
	for i, pieces := range batches {
		input := api.PushInput{WorkspaceInput: api.WorkspaceInput{Workspace: s.Workspace}, DryRun: dryRun, More: i+1 < len(batches), Unguarded: s.Unguarded}
		for _, piece := range pieces {
			if err := s.fill(&piece); err != nil {
				return fault.New(codes.FileChanged, "%s changed while it was being sent: %w", piece.Path, err).WithHint("push again")
			}
			input.Files = append(input.Files, piece)
		}
		if _, err := Call(s.client, api.WorkspacePush, input, ""); err != nil {
			return err
		}
		for _, piece := range pieces {
			if dryRun == s.DryRun && piece.Offset+pieceSize(piece) == piece.Size {
				s.done(piece.Path, piece.Expect, piece.SHA256)
			}
		}
	}
	return nil
}

func (s *syncing) fill(piece *api.PushedFile) error {
	if piece.Size == 0 {
		return nil
	}
	file, err := s.root.Open(piece.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	piece.Data = make([]byte, pieceSize(*piece))
	_, err = io.ReadFull(io.NewSectionReader(file, piece.Offset, pieceSize(*piece)), piece.Data)
	return err
}
