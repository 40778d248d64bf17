package workbench

import (
	"cmp"
	"slices"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds/guardrail"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/sandbox/files"
)

// Push judges all its files before it changes any.
func (b *Bench) Push(caller auth.Caller, in api.PushInput) (api.PushOutput, error) {
	out := api.PushOutput{Files: []api.FileResult{}}
	if len(in.Files) > api.MaxPushedFiles {
		return out, fault.New(codes.TooLarge, "one call takes %d files at most", api.MaxPushedFiles).WithHint("send the rest in another")
	}
	if err := caller.Require(config.Approve); err != nil && in.Unguarded {
		return out, err
	}
	err := b.editIn(caller, in.Workspace, func(e *editing) error {
		edits, err := e.judgePush(in)
		if err != nil || in.DryRun {
			return err
		}
		for _, judged := range edits {
			result, err := e.apply(judged)
			if err != nil {
				return err
			}
			if !judged.More {
				out.Files = append(out.Files, result)
			}
		}
		if e.record.Filling && !in.More {
			return e.endFilling()
		}
		return nil
	})
	return out, err
}

// endFilling has later changes measured against the first push, unless the workspace has shipped before.
func (e *editing) endFilling() error {
	base, err := e.records.Base(e.workspace)
	if err == nil && len(base.Pairs) == 0 {
		err = cmp.Or(e.records.SaveBase(e.workspace, workspaces.Base{}), e.builds.TakeBase(e.caller, e.workspace))
	}
	if err == nil {
		_, err = e.records.Update(e.workspace, func(record *workspaces.Record) error { record.Filling = false; return nil })
	}
	return err
}

func (e *editing) judgePush(in api.PushInput) (edits []edit, err error) {
	var refused []guardrail.Refusal
	for _, file := range in.Files {
		name, old, err := e.open(in.Workspace, file.Path)
		if err != nil {
			return nil, err
		}
		next, end := files.Content{SHA256: file.SHA256, Size: file.Size}, file.Offset+int64(len(file.Data))
		switch {
		case file.Size > api.MaxPushedBytes:
			return nil, fault.New(codes.TooLarge, "%s is larger than 256 MiB", name).WithHint("keep it out of the sources")
		case file.Offset < 0 || end < 0 || end > file.Size || (file.SHA256 != "" && !digest.Valid(file.SHA256)) || (file.SHA256 == "" && file.Size > 0):
			return nil, api.BadRequest("the digest, the size and the piece of %s do not fit together", name)
		case old.SHA256 != file.Expect:
			return nil, files.Conflict(name, old.SHA256, file.Expect)
		case slices.ContainsFunc(edits, func(other edit) bool { return other.Path == name && !other.More }):
			return nil, api.BadRequest("%s is sent twice", name)
		case file.Offset == 0 && end == file.Size && file.SHA256 != "" && digest.Bytes(file.Data) != file.SHA256:
			return nil, fault.New(codes.BadUpload, "%s did not arrive with its digest", name).WithHint("send it again; nothing was changed")
		case file.Offset == 0 && end == file.Size:
			next.Data = file.Data
		}
		judged := unjudged(name, old, next)
		if !in.Unguarded && (!e.record.Filling || old.Exists()) {
			if judged, err = e.judge(name, old, next); err != nil {
				return nil, err
			}
		}
		judged.Data, judged.Offset, judged.More, judged.Executable = file.Data, file.Offset, end < file.Size, file.Executable
		edits, refused = append(edits, judged), append(refused, judged.refused...)
	}
	if refused != nil {
		return nil, guardrail.Refuse(e.workspace, refused)
	}
	return edits, nil
}
