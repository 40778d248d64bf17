package workbench

import (
	"io"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/sandbox/files"
)

// revision makes a file's next content from the present one.
type revision func(e *editing, name string, old files.Content) (files.Content, error)

func (b *Bench) changeOne(caller auth.Caller, in api.FileInput, restores bool, revise revision) (result api.FileResult, err error) {
	if in.Expect != "" && in.Expect != api.Absent && !digest.Valid(in.Expect) {
		return result, api.BadRequest("expect must be the 64 digits of a SHA-256, or the word %s", api.Absent)
	}
	err = b.editIn(caller, in.Workspace, func(e *editing) error {
		name, old, err := e.open(in.Workspace, in.Path)
		if err != nil {
			return err
		}
		if in.Expect != "" && in.Expect != old.SHA256 && (in.Expect != api.Absent || old.Exists()) {
			return files.Conflict(name, old.SHA256, in.Expect)
		}
		next, err := revise(e, name, old)
		if err != nil {
			return err
		}
		judged, err := e.judge(name, old, next)
		judged.Restore = restores
		switch {
		case err != nil:
		case in.DryRun:
			result, err = e.preview(judged)
			result.DryRun = true
		default:
			result, err = e.apply(judged)
		}
		return err
	})
	return result, err
}

func contentOf(name string, data []byte, err error) (files.Content, error) {
	if err == nil && len(data) > files.MaxLoaded {
		err = tooLargeToEdit(name)
	}
	return files.Content{SHA256: digest.Bytes(data), Size: int64(len(data)), Data: data}, err
}

func tooLargeToEdit(name string) error {
	return fault.New(codes.TooLarge, "%s is larger than the 2 MiB that the file tools change", name).WithHint("`oodrel workspace push` carries larger files")
}

func noSuchFile(name string) error {
	return fault.New(codes.NoSuchFile, "there is no file %s", name).WithHint("fs/list shows what there is")
}

// Write creates or replaces a file.
func (b *Bench) Write(caller auth.Caller, in api.FileWriteInput) (api.FileResult, error) {
	if in.Text == nil {
		return api.FileResult{}, api.BadRequest("the field text is missing")
	}
	return b.changeOne(caller, in.FileInput, false, func(_ *editing, name string, old files.Content) (files.Content, error) {
		data, err := files.Rewrite(name, old.Data, *in.Text)
		return contentOf(name, data, err)
	})
}

// Edit makes one replacement.
func (b *Bench) Edit(caller auth.Caller, in api.FileEditInput) (api.FileResult, error) {
	if in.Old == "" || in.New == nil {
		return api.FileResult{}, api.BadRequest("an edit needs the fields old and new")
	}
	return b.changeOne(caller, in.FileInput, false, func(_ *editing, name string, old files.Content) (files.Content, error) {
		if !old.Exists() {
			return old, noSuchFile(name)
		}
		if !old.Whole() {
			return old, tooLargeToEdit(name)
		}
		data, err := files.Replace(name, old.Data, in.Old, *in.New)
		return contentOf(name, data, err)
	})
}

// Delete deletes a file.
func (b *Bench) Delete(caller auth.Caller, in api.FileInput) (api.FileResult, error) {
	return b.changeOne(caller, in, false, func(_ *editing, name string, old files.Content) (files.Content, error) {
		if !old.Exists() {
			return old, noSuchFile(name)
		}
		return files.Content{}, nil
	})
}

// Restore is judged like any change, since a build can write a backup.
func (b *Bench) Restore(caller auth.Caller, in api.FileInput) (api.FileResult, error) {
	return b.changeOne(caller, in, true, func(e *editing, name string, _ files.Content) (files.Content, error) {
		answer, err := e.worker.Do(files.Request{Backup: name}, io.Discard)
		return answer.Content, err
	})
}
