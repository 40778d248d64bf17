package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/sandbox/files"
)

// Sync joins a local directory to a workspace.
type Sync struct {
	Dir, Workspace string
	// Force overwrites what the other side has changed too.
	Force, DryRun bool
	// Unguarded is for a push, and Sources for a pull.
	Unguarded, Sources bool
}

// Synced is what a push or a pull has done.
type Synced struct {
	Files   []api.FileResult `json:"files"`
	Skipped []string         `json:"skipped,omitempty"`
}

// side is the files of one of the two, by path.
type side map[string]files.Entry

// syncing holds the digests that both sides had when they last agreed, which tell whose change a difference is.
type syncing struct {
	Sync
	Synced
	client *Client
	root   *os.Root
	agreed map[string]string
}

func (c *Client) sync(options Sync, work func(*syncing) error) (Synced, error) {
	s := &syncing{Sync: options, Synced: Synced{Files: []api.FileResult{}}, client: c, agreed: map[string]string{}}
	var err error
	if s.root, err = os.OpenRoot(s.Dir); err != nil {
		return s.Synced, fault.New(codes.BadFile, "%w", err).WithHint("name the project's directory on this machine")
	}
	defer s.root.Close()
	record := files.OwnDir + "/sync-" + digest.Bytes([]byte(c.base + " " + s.Workspace))[:16] + ".json"
	if data, err := s.root.ReadFile(record); err == nil && json.Unmarshal(data, &s.agreed) != nil {
		clear(s.agreed) // every difference is then a conflict
	}
	err = work(s)
	if s.DryRun {
		return s.Synced, err
	}
	data, _ := json.Marshal(s.agreed) // strings only
	return s.Synced, cmp.Or(err, errors.Join(s.makeOwnDir(), s.root.WriteFile(record, data, 0o666)))
}

func (s *syncing) makeOwnDir() error {
	return errors.Join(s.root.MkdirAll(files.OwnDir, 0o777), s.root.WriteFile(files.OwnDir+"/.gitignore", []byte("*\n"), 0o666))
}

func (s *syncing) add(to side, entry files.Entry) {
	if clean, err := files.CleanPath(entry.Path); entry.Special || err != nil || clean != entry.Path || files.CheckChangeable(clean) != nil {
		s.Skipped = append(s.Skipped, entry.Path)
	} else {
		to[entry.Path] = entry
	}
}

func (s *syncing) remote(selection files.Selection) (side, error) {
	found, input := side{}, api.FileListInput{WorkspaceInput: api.WorkspaceInput{Workspace: s.Workspace}, List: files.List{Selection: selection, Digests: true}}
	for {
		page, err := Call(s.client, api.FileList, input, "")
		for _, entry := range page.Files {
			s.add(found, entry)
			input.After = entry.Path
		}
		if err != nil || !page.Cut {
			return found, err
		}
	}
}

// describe gives an entry without a digest for a file that is not there.
func (s *syncing) describe(name string) (files.Entry, error) {
	info, err := s.root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return files.Entry{Path: name}, nil
	}
	if err != nil || !info.Mode().IsRegular() {
		return files.Entry{Path: name, Special: true}, err
	}
	file, err := s.root.Open(name)
	if err != nil {
		return files.Entry{}, err
	}
	defer file.Close()
	sum, err := digest.Reader(file)
	return files.Entry{Path: name, Size: info.Size(), SHA256: sum, Exec: info.Mode()&0o100 != 0}, err
}

func (s *syncing) localSources() (side, error) {
	found := side{}
	return found, files.Walk(context.Background(), s.root, ".", func(name string, entry fs.DirEntry) error {
		if entry.IsDir() && files.IsProduct(s.root, name) {
			return fs.SkipDir
		}
		if entry.IsDir() || entry.Name() == ".git" {
			return nil
		}
		described, err := s.describe(name)
		s.add(found, described)
		return err
	})
}

// checkSame forgets the record if the workspace has none of its files: that is a new one, and not the deletion of all.
func (s *syncing) checkSame(remote side) {
	for name := range remote {
		if s.agreed[name] != "" {
			return
		}
	}
	clear(s.agreed)
}

// plan lists what only `from` has changed. If both have changed a file, nothing is to be done.
func (s *syncing) plan(from, to side) (names []string, err error) {
	var conflicts []fault.Finding
	all := maps.Clone(from)
	maps.Copy(all, to)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		source, target := from[name].SHA256, to[name].SHA256
		switch agreed := s.agreed[name]; {
		case source == target:
			s.agreed[name] = source
		case source == agreed && (source == "" || !s.Force), slices.Contains(s.Skipped, name):
		case target == agreed || s.Force:
			names = append(names, name)
		default:
			conflicts = append(conflicts, fault.Finding{Code: codes.Conflict, Severity: fault.SeverityError, Path: name, Message: name})
		}
	}
	if conflicts != nil {
		return nil, fault.New(codes.Conflict, "files that both sides have changed: %d; nothing was sent", len(conflicts)).
			WithHint("`oodrel fs read` shows the workspace's; make the two alike, or add --force to overwrite").WithFindings(conflicts[:min(len(conflicts), 100)]...)
	}
	return names, nil
}

func (s *syncing) done(name, before, after string) {
	result := api.FileResult{Path: name, SHA256: after, Outcome: api.FileOutcome(before, after)}
	s.Files, s.agreed[name] = append(s.Files, result), after
	if after == "" {
		delete(s.agreed, name)
	}
}
