package workbench

import (
	"io"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds"
	"oodrel/daemon/internal/builds/guardrail"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/sandbox/files"
)

// editing is one call that changes files. Every change goes through its judge, and then its apply.
type editing struct {
	*Bench
	caller    auth.Caller
	workspace string
	worker    builds.FileWorker
	record    workspaces.Record
	// rules is nil on a host without apps.
	rules   []config.Guardrail
	modules guardrail.Modules
}

// edit is a change that has been judged.
type edit struct {
	files.Put
	refused []guardrail.Refusal
	// baseline is what the next change of the file is judged against, while its module's jar stays the same.
	baseline files.Content
	jar      string
}

func (b *Bench) requireWritable() error {
	if b.config.Sandbox.Policy.Level == config.LevelRead {
		return fault.New(codes.LevelRefused, "this host's policy is read, so no workspace can be changed").
			WithHint("raise sandbox.policy.level in the host's configuration")
	}
	return nil
}

func notBound(dir string, above workspaces.Record) error {
	if above.Path != "" {
		return fault.New(codes.NotBound, "%s is only a part of the workspace %s", dir, above.Path).WithHint("name that workspace, with paths from its top")
	}
	return fault.New(codes.NotBound, "%s is bound to no app, so its guardrails are not known", dir).
		WithHint("run `oodrel workspace bind %s` (workspace/bind)", dir)
}

func (b *Bench) editIn(caller auth.Caller, dir string, work func(*editing) error) error {
	if err := b.requireWritable(); err != nil {
		return err
	}
	workspace, err := b.builds.Open(caller, dir)
	if err != nil {
		return err
	}
	defer workspace.Close()
	return b.builds.WithFileWorker(workspace, func(worker builds.FileWorker) error {
		e := &editing{Bench: b, caller: caller, workspace: workspace.Path, worker: worker}
		if err := e.findRules(); err != nil {
			return err
		}
		return work(e)
	})
}

func (e *editing) findRules() (err error) {
	e.record, err = e.records.Nearest(e.workspace)
	if err != nil || len(e.config.Apps) == 0 {
		return err
	}
	if e.record.Path != e.workspace {
		return notBound(e.workspace, e.record)
	}
	if e.record.App == "" {
		return notBound(e.workspace, workspaces.Record{})
	}
	active, err := e.releases.Active(e.caller, e.record.App)
	if err != nil && !fault.Is(err, codes.NoActiveRelease) {
		return err
	}
	e.rules = active.Config.AllGuardrails()
	e.modules = guardrail.Modules{Active: active.Files, Read: func(name string) ([]byte, error) {
		content, err := e.load(name)
		return content.Data, err
	}}
	return nil
}

func (e *editing) load(name string) (files.Content, error) {
	answer, err := e.worker.Do(files.Request{Load: name}, io.Discard)
	return answer.Content, err
}

// open returns the clean path and the content of a file that may be changed.
func (e *editing) open(dir, path string) (name string, content files.Content, err error) {
	name, err = inside(dir, path)
	if err == nil {
		err = files.CheckChangeable(name)
	}
	if err == nil {
		content, err = e.load(name)
	}
	return name, content, err
}

func unjudged(name string, old, next files.Content) edit {
	return edit{Put: files.Put{Path: name, Expect: old.SHA256, SHA256: next.SHA256, Data: next.Data}, baseline: next}
}

func (e *editing) judge(name string, old, next files.Content) (edit, error) {
	judged := unjudged(name, old, next)
	if e.rules == nil || old.SHA256 == next.SHA256 {
		return judged, nil
	}
	if guardrail.HasUnits(name) && !next.Whole() {
		return judged, fault.New(codes.TooLarge, "%s is larger than 2 MiB, so it cannot be checked against the guardrails", name).
			WithHint("split it, or push it with --unguarded")
	}
	layer, jar, err := e.modules.Of(name)
	if err != nil {
		return judged, err
	}
	baseline := e.records.Baseline(e.workspace, name, jar, old)
	changes := guardrail.Compare(name, baseline, next)
	for i := range changes {
		changes[i].Path, changes[i].Layer = name, layer
	}
	refused, excepted := e.record.Judge(e.rules, changes, e.caller.TokenActor())
	// What an exception has let through must not be held against a change after its end.
	judged.refused, judged.jar = refused, jar
	if !excepted {
		judged.baseline = baseline
	}
	return judged, nil
}

func (e *editing) apply(judged edit) (api.FileResult, error) {
	result, err := e.preview(judged)
	if err != nil || judged.Expect == judged.SHA256 {
		return result, err
	}
	if err := e.records.KeepBaseline(e.workspace, judged.Path, judged.jar, judged.baseline, judged.SHA256); err != nil {
		return result, err
	}
	if err := e.records.NoteWrite(e.workspace, judged.Path, workspaces.Write{From: judged.Expect, To: judged.SHA256, Actor: e.caller.Name}); err != nil {
		return result, err
	}
	answer, err := e.worker.Do(files.Request{Put: &judged.Put}, io.Discard)
	result.Backup = answer.Backup
	return result, err
}

// preview gives the result of a change without making it.
func (e *editing) preview(judged edit) (api.FileResult, error) {
	result := api.FileResult{Path: judged.Path, SHA256: judged.SHA256, Outcome: api.FileOutcome(judged.Expect, judged.SHA256)}
	if judged.refused != nil {
		return result, guardrail.Refuse(e.workspace, judged.refused)
	}
	return result, nil
}
