package builds

import (
	"fmt"
	"io"
	"os"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds/evidence"
	"oodrel/daemon/internal/builds/shipping"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/sandbox/files"
)

// An answer has maxPatches bytes. To find those that fit, no more than maxTried are made.
const maxPatches, maxTried = 256 << 10, 4 << 20

// Changes compares a workspace's sources with those that a deploy would compare them with. It builds and stores nothing.
func (s *Service) Changes(caller auth.Caller, in api.ChangesInput) (out api.ChangesOutput, err error) {
	workspace, err := s.Open(caller, in.Workspace)
	if err != nil {
		return out, err
	}
	defer workspace.Close()
	only, err := files.CleanPath(in.Path)
	if err != nil {
		return out, err
	}
	build, err := s.standingOf(caller, workspace.Path)
	if err != nil {
		return out, err
	}
	s.stamping.Lock()
	defer s.stamping.Unlock()
	if _, build.Sources, err = s.listSources(s.open, workspace, false); err != nil {
		return out, err
	}
	earlier, given, tried := build.Earlier(), 0, 0
	out.Files = []api.ChangedFile{}
	for _, name := range shipping.Changed(earlier, build.Sources) {
		if only != "." && name != only {
			continue
		}
		change := evidence.Change{Path: name, From: earlier[name], To: build.Sources[name]}
		file := api.ChangedFile{Path: name, Outcome: api.FileOutcome(change.From, change.To), Cut: tried > maxTried}
		if !file.Cut {
			file.Patch, file.NotShown = evidence.Patch(change, presentText{build.Texts, workspace.Root, name})
		}
		tried += len(file.Patch)
		if given+len(file.Patch) > maxPatches && only == "." {
			file.Patch, file.Cut = "", true
		}
		given += len(file.Patch)
		out.Files = append(out.Files, file)
	}
	return out, nil
}

// standingOf has all that a workspace's sources are measured against.
func (s *Service) standingOf(caller auth.Caller, dir string) (*shipping.Build, error) {
	record, err := s.workspaces().Nearest(dir)
	if err != nil {
		return nil, err
	}
	build := &shipping.Build{Texts: s.workspaces().Texts(dir)}
	if build.Base, err = s.workspaces().Base(dir); err != nil {
		return nil, err
	}
	if record.App == "" || build.Base.Taken.IsZero() {
		return nil, fault.New(codes.NotBound, "%s is bound to no app, or oodrel has no earlier sources of it", dir).
			WithHint("run `oodrel workspace bind %s`; changes count from then on", dir)
	}
	build.Active, err = s.releases.Active(caller, record.App)
	if fault.Is(err, codes.NoActiveRelease) {
		return build, nil
	}
	if err != nil {
		return nil, err
	}
	build.Past, err = s.releases.Past(caller, record.App)
	return build, err
}

// measuredAgainst changes whenever the answer of Changes can, though the sources stay. It is for Changes to report what cannot be read.
func (s *Service) measuredAgainst(caller auth.Caller, dir string) string {
	record, err := s.workspaces().Nearest(dir)
	if err != nil || record.App == "" {
		return ""
	}
	active, _ := s.releases.Active(caller, record.App)
	return digest.Short(digest.Bytes(fmt.Append(nil, active.Tree, s.workspaces().BaseSaved(dir))))
}

// presentText adds one file, as it is now, to the texts that are kept.
type presentText struct {
	kept workspaces.Texts
	root *os.Root
	name string
}

func (p presentText) Read(sum string) ([]byte, bool) {
	if data, kept := p.kept.Read(sum); kept {
		return data, true
	}
	file, _, err := openRegular(p.root, p.name)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, evidence.MaxText))
	return data, err == nil && digest.Bytes(data) == sum && !evidence.IsBinary(data)
}
