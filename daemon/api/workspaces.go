package api

import (
	"strconv"
	"strings"
	"time"

	"oodrel/daemon/config"
)

// These operations keep workspaces.
var (
	WorkspaceList    = declare[struct{}, WorkspacesOutput](get, "workspace/list", "List the workspaces, with their apps, guardrails and exceptions.", config.Build, config.Approve)
	WorkspaceCreate  = declare[CreateInput, Workspace](post, "workspace/create", "Make a workspace, empty or with a new module, and bind it to an app.", config.Build).additive()
	WorkspaceBind    = declare[BindInput, Workspace](post, "workspace/bind", "Put a directory under an app's guardrails, so that its files can be changed.", config.Build).additive()
	WorkspaceUnbind  = declare[WorkspaceInput, Workspace](post, "workspace/unbind", "Forget a workspace's app and exceptions. Its files stay.", config.Approve)
	WorkspaceAllow   = declare[AllowInput, Workspace](post, "workspace/allow", "Lift the guardrails from some files of a workspace for a while, for others than oneself.", config.Approve)
	WorkspaceFork    = declare[ForkInput, Workspace](post, "workspace/fork", "Make a git worktree of a workspace as it is now, for one task. The answer's path is a workspace of its own.", config.Build).additive()
	WorkspaceDiff    = declare[WorkspaceInput, DiffText](get, "workspace/diff", "Give all that has changed in a fork, as a patch for git apply.", config.Build)
	WorkspaceChanges = declare[ChangesInput, ChangesOutput](get, "workspace/changes", "Give the diff of what a workspace has changed and not shipped, as an approver would see it.", config.Build)
	WorkspaceDrop    = declare[WorkspaceInput, Workspace](post, "workspace/drop", "Delete a fork with all its changes.", config.Build)
	WorkspacePush    = declare[PushInput, PushOutput](post, "workspace/push", "Change several files, each from the digest that it is expected to have.", config.Build).forPrograms()
	WorkspaceFile    = declare[WorkspaceFileInput, Bytes](get, "workspace/file", "Download one file of a workspace.", config.Build).forPrograms()
)

// Workspace is a project's directory.
type Workspace struct {
	Path       string             `json:"path" jsonschema:"what other calls take as workspace"`
	App        string             `json:"app,omitempty" jsonschema:"set if it is bound"`
	ForkOf     string             `json:"fork_of,omitempty"`
	Exceptions []Exception        `json:"exceptions,omitempty"`
	Guardrails []config.Guardrail `json:"guardrails,omitempty" jsonschema:"the first that covers a change decides"`
}

// Exception lifts the guardrails from some files.
type Exception struct {
	Path   string    `json:"path"`
	Actor  string    `json:"actor"`
	Reason string    `json:"reason"`
	Until  time.Time `json:"until"`
}

// WorkspacesOutput lists workspaces.
type WorkspacesOutput struct {
	Workspaces []Workspace `json:"workspaces"`
}

// CreateInput names a directory that does not exist yet.
type CreateInput struct {
	AppInput
	Name     string `json:"name" jsonschema:"a name, for a directory in the first of sandbox.workspace_roots; or an absolute path"`
	Artifact string `json:"artifact,omitempty" jsonschema:"GROUP:ARTIFACT of a business module to begin with"`
	Package  string `json:"package,omitempty" jsonschema:"its Java package, if not one that the app is seen to scan"`
}

// Subject names the directory.
func (in CreateInput) Subject() Subject { return Subject{Workspace: in.Name} }

// BindInput joins a directory to an app.
type BindInput struct {
	WorkspaceInput
	AppInput
}

// AllowInput asks for an exception.
type AllowInput struct {
	WorkspaceInput
	Path   string    `json:"path" jsonschema:"a file, a directory or a glob"`
	Reason string    `json:"reason"`
	For    *Duration `json:"for,omitempty" jsonschema:"24h if left out; 0 ends the exception"`
}

// Subject names the files, and why.
func (in AllowInput) Subject() Subject {
	return Subject{Workspace: in.Workspace, Path: in.Path, Note: in.Reason}
}

// ForkInput names a task.
type ForkInput struct {
	WorkspaceInput
	Name string `json:"name" jsonschema:"letters, digits, - and _"`
}

// DiffText is a patch.
type DiffText struct {
	Patch string `json:"patch"`
	Raw   []byte `json:"raw,omitempty" jsonschema:"the patch's bytes, if they are not UTF-8"`
	Cut   bool   `json:"cut" jsonschema:"it is longer than 1 MiB; workspace/file gives all of it"`
	// These two name the whole patch.
	WorkspaceFileInput
}

// ChangesInput may name one file.
type ChangesInput struct {
	WorkspaceInput
	Path string `json:"path,omitempty" jsonschema:"only this file, with its patch however long"`
}

// Subject names the file.
func (in ChangesInput) Subject() Subject { return Subject{Workspace: in.Workspace, Path: in.Path} }

// ChangesOutput names every file that has changed.
type ChangesOutput struct {
	Files []ChangedFile `json:"files"`
}

// ChangedFile has its patch, or says why not.
type ChangedFile struct {
	Path     string `json:"path"`
	Outcome  string `json:"outcome" jsonschema:"created, changed or deleted"`
	Patch    string `json:"patch,omitempty" jsonschema:"with credentials masked, and so not for git apply"`
	NotShown string `json:"not_shown,omitempty" jsonschema:"why it has no patch"`
	Cut      bool   `json:"cut,omitempty" jsonschema:"its patch does not fit into the answer's 256 KiB: ask with this path"`
}

// The limits of a push: the files in one call, and the size of one.
const MaxPushedFiles, MaxPushedBytes = 500, 256 << 20

// PushInput is some files of a push.
type PushInput struct {
	WorkspaceInput
	Files     []PushedFile `json:"files"`
	DryRun    bool         `json:"dry_run,omitempty"`
	More      bool         `json:"more,omitempty" jsonschema:"another call of this push follows"`
	Unguarded bool         `json:"unguarded,omitempty" jsonschema:"pass the guardrails; it needs the scope approve"`
}

// Subject names the first files.
func (in PushInput) Subject() Subject {
	subject := Subject{Workspace: in.Workspace}
	for _, file := range in.Files[:min(len(in.Files), 20)] {
		subject.Path += file.Path + ", "
	}
	subject.Path, subject.Note = strings.TrimSuffix(subject.Path, ", "), "files: "+strconv.Itoa(len(in.Files))
	if in.Unguarded {
		subject.Note += ", unguarded"
	}
	return subject
}

// PushedFile is one change, or a piece of one.
type PushedFile struct {
	Path       string `json:"path"`
	Expect     string `json:"expect,omitempty" jsonschema:"the SHA-256 that it must have now; left out if it must not exist"`
	SHA256     string `json:"sha256,omitempty" jsonschema:"of the whole new file; left out to delete it"`
	Size       int64  `json:"size,omitempty"`
	Offset     int64  `json:"offset,omitempty"`
	Data       []byte `json:"data,omitempty" jsonschema:"up to 2 MiB from offset; the file changes with its last piece"`
	Executable *bool  `json:"executable,omitempty" jsonschema:"left out to keep what it is"`
}

// PushOutput lists what has changed.
type PushOutput struct {
	Files []FileResult `json:"files"`
}
