package api

import (
	"oodrel/daemon/config"
	"oodrel/sandbox/files"
)

// These operations are a coding agent's hands.
var (
	FileRead    = declare[FileReadInput, Excerpt](get, "fs/read", "Read lines of a text file in a workspace.", config.Build)
	FileOpen    = declare[WorkspaceFileInput, FileText](get, "fs/open", "Read all of a text file that fs/write could replace.", config.Build).forPrograms()
	FileList    = declare[FileListInput, Listing](get, "fs/list", "List a workspace's files, by glob.", config.Build)
	FileSearch  = declare[FileSearchInput, Found](get, "fs/search", "Find lines in a workspace by regular expression.", config.Build)
	FileWrite   = declare[FileWriteInput, FileResult](post, "fs/write", "Create or replace a text file, under the guardrails. It keeps the file's line ends, and leaves a backup.", config.Build)
	FileEdit    = declare[FileEditInput, FileResult](post, "fs/edit", "Replace the one place in a file that has an exact text, under the guardrails. It leaves a backup.", config.Build)
	FileDelete  = declare[FileInput, FileResult](post, "fs/delete", "Delete a file, under the guardrails. It leaves a backup.", config.Build)
	FileRestore = declare[FileInput, FileResult](post, "fs/restore", "Undo the last change of a file from its .oodbak. Doing it again redoes the change.", config.Build)
)

// What the file tools answer.
type (
	Excerpt = files.Excerpt
	Listing = files.Listing
	Found   = files.Found
)

// Subject has every call about a workspace recorded, reads too.
func (in WorkspaceInput) Subject() Subject { return Subject{Workspace: in.Workspace} }

// FileReadInput selects lines.
type FileReadInput struct {
	WorkspaceInput
	files.Read
}

// Subject names the file.
func (in FileReadInput) Subject() Subject { return Subject{Workspace: in.Workspace, Path: in.Path} }

// FileListInput selects files.
type FileListInput struct {
	WorkspaceInput
	files.List
}

// Subject names the selection.
func (in FileListInput) Subject() Subject { return selected(in.Workspace, in.Selection) }

// FileSearchInput selects lines by their text.
type FileSearchInput struct {
	WorkspaceInput
	files.Search
}

// Subject names the selection. The pattern stays out, since it may be a password that is looked for.
func (in FileSearchInput) Subject() Subject { return selected(in.Workspace, in.Selection) }

func selected(workspace string, s files.Selection) Subject {
	if s.Path != "" && s.Glob != "" {
		s.Path += " "
	}
	return Subject{Workspace: workspace, Path: s.Path + s.Glob}
}

// WorkspaceFileInput names a file.
type WorkspaceFileInput struct {
	WorkspaceInput
	Path string `json:"path" jsonschema:"relative to the workspace"`
}

// Subject names the file.
func (in WorkspaceFileInput) Subject() Subject {
	return Subject{Workspace: in.Workspace, Path: in.Path}
}

// FileText is a whole file, for an editor.
type FileText struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Text   string `json:"text" jsonschema:"with its own line ends and byte order mark"`
	Lossy  bool   `json:"lossy,omitempty" jsonschema:"bytes that are not UTF-8 show as U+FFFD, so the text must not be written back"`
}

// Absent is what a change expects of a file that must not exist yet.
const Absent = "absent"

// FileInput names a file that is to change.
type FileInput struct {
	WorkspaceFileInput
	Expect string `json:"expect,omitempty" jsonschema:"the SHA-256 that the file must have now, or the word absent"`
	DryRun bool   `json:"dry_run,omitempty" jsonschema:"run the checks and say what would happen"`
}

// FileWriteInput has a file's whole text.
type FileWriteInput struct {
	FileInput
	Text *string `json:"text"`
}

// FileEditInput has one replacement.
type FileEditInput struct {
	FileInput
	Old string  `json:"old" jsonschema:"text that the file has exactly once"`
	New *string `json:"new"`
}

// FileResult is a file after a change.
type FileResult struct {
	Path    string `json:"path"`
	Outcome string `json:"outcome" jsonschema:"created, changed, deleted or unchanged"`
	SHA256  string `json:"sha256,omitempty"`
	Backup  string `json:"backup,omitempty" jsonschema:"what fs/restore would bring back"`
	DryRun  bool   `json:"dry_run,omitempty" jsonschema:"nothing has changed; this is what would"`
}

// FileOutcome names a change by the digests before and after, of which an absent file has none.
func FileOutcome(before, after string) string {
	switch {
	case before == after:
		return "unchanged"
	case before == "":
		return "created"
	case after == "":
		return "deleted"
	}
	return "changed"
}
