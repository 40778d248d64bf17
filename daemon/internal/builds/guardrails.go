package builds

import (
	"archive/zip"
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds/guardrail"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/sandbox/files"
)

// boundApp returns the app that a workspace is bound to, or else the one that was named.
func (s *Service) boundApp(caller auth.Caller, dir, named string) (string, error) {
	workspace, err := s.Open(caller, dir)
	if err != nil {
		return "", err
	}
	defer workspace.Close()
	record, err := workspaces.In(s.config.StateDir).Nearest(workspace.Path)
	if err == nil && named != "" && record.App != "" && named != record.App {
		err = fault.New(codes.WrongApp, "%s is bound to %s, and not to %.80q", record.Path, record.App, named).
			WithHint("leave the app out; `oodrel workspace unbind` ends the binding")
	}
	return cmp.Or(record.App, named), err
}

// checkGuardrails compares built jars with the active release, so it does not matter how their sources came to change.
// It holds for a bound workspace, and for whatever a token ships to an app.
func (j *job) checkGuardrails(shipsTo string, jars []release.File) error {
	record, err := workspaces.In(j.config.StateDir).Nearest(j.workspace.Path)
	app := cmp.Or(record.App, shipsTo)
	if err != nil || app == "" || (record.App == "" && j.Caller.Token == nil) {
		return err
	}
	j.Step("check the guardrails")
	active, err := j.releases.Active(j.Caller, app)
	if err != nil {
		return err
	}
	top := cmp.Or(record.Path, j.workspace.Path)
	var refusals []guardrail.Refusal
	for _, jar := range jars {
		changes, err := j.changesOf(jar, active, path.Join(".", strings.TrimPrefix(j.workspace.Path, top), moduleOf(jar.Path)))
		if err != nil {
			return err
		}
		refused, _ := record.Judge(active.Config.AllGuardrails(), changes, j.Caller.TokenActor())
		for _, refusal := range refused[:min(len(refused), 20)] {
			refusal.Note = strings.TrimPrefix(refusal.Note+"; this is so in "+jar.Name()+", compared with the active release", "; ")
			refusals = append(refusals, refusal)
		}
	}
	if refusals != nil {
		return guardrail.Refuse(top, refusals)
	}
	return nil
}

func (j *job) changesOf(jar release.File, active apps.Active, module string) ([]guardrail.Change, error) {
	layer, released := release.Biz, ""
	if old := guardrail.Counterpart(active.Files, jar); old != nil {
		layer, released = old.Layer(), filepath.Join(active.Tree, old.Path)
		if old.SHA256 == jar.SHA256 {
			return nil, nil
		}
	}
	changes, err := guardrail.CompareJars(released, j.copyOf(jar), module)
	for i := range changes {
		changes[i].Layer = layer
	}
	return changes, err
}

func moduleOf(jar string) string {
	for _, products := range []string{"/target/", "/build/"} {
		if at := strings.LastIndex("/"+jar, products); at >= 0 {
			return jar[:at]
		}
	}
	return path.Dir(jar)
}

// checkNoBackup catches a build that packs the whole workspace.
func checkNoBackup(file, name string) error {
	jar, err := zip.OpenReader(file)
	if err != nil {
		return err
	}
	defer jar.Close()
	for _, entry := range jar.File {
		if strings.HasSuffix(entry.Name, files.BackupSuffix) {
			return fault.New(codes.BadJar, "%s holds the backup %.200q", name, entry.Name).WithHint("have the build leave %s/ out", files.OwnDir)
		}
	}
	return nil
}
