package builds

import (
	"archive/zip"
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds/guardrail"
	"oodrel/daemon/internal/builds/shipping"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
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

// checkBuilt holds a bound workspace to the guardrails, for all that it may have changed.
func (j *job) checkBuilt(made built) error {
	record, err := j.workspaces().Nearest(j.workspace.Path)
	if err != nil || record.App == "" {
		return err
	}
	c, err := j.choose(record.App, made, api.Modules{})
	if err != nil {
		return err
	}
	jars := c.with(shipping.Ships, shipping.Platform)
	if c.Base.Taken.IsZero() {
		jars = append(jars, c.with(shipping.Unclear)...)
	}
	return j.checkGuardrails(c.Active, jars)
}

// checkGuardrails compares built jars with the active release, so it does not matter how their sources came to change.
// It holds for a bound workspace, and for whatever a token ships to an app.
func (j *job) checkGuardrails(active apps.Active, jars []shipping.Jar) error {
	record, err := j.workspaces().Nearest(j.workspace.Path)
	if err != nil || (record.App == "" && j.Caller.Token == nil) {
		return err
	}
	j.Step("check the guardrails")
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

func (j *job) changesOf(jar shipping.Jar, active apps.Active, module string) ([]guardrail.Change, error) {
	released := ""
	if jar.Old != nil {
		released = filepath.Join(active.Tree, jar.Old.Path)
	}
	changes, err := guardrail.CompareJars(released, j.copyOf(jar.File), module)
	for i := range changes {
		changes[i].Layer = jar.To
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
