package skills

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
)

// installDir has one file for each skill, so that it is replaced at once.
func installDir(cfg *config.Config) string { return filepath.Join(cfg.StateDir, "skills") }

// Install adds a skill, or replaces one that was installed.
func Install(cfg *config.Config, content map[string][]byte) (api.Skill, error) {
	skill, err := parse(content, installed)
	if err != nil {
		return api.Skill{}, err
	}
	err = replace(cfg, skill.Metadata.ID, skill)
	return skill.Skill, err
}

// Uninstall removes a skill that was installed.
func Uninstall(cfg *config.Config, id string) (api.Skill, error) {
	skill, err := Load(cfg).Get(id)
	if err != nil {
		return api.Skill{}, err
	}
	if skill.Origin != installed {
		return api.Skill{}, fault.New(codes.NotInstalled, "%s was not installed; its origin is %s", id, skill.Origin).
			WithHint("a skill from a directory goes when its directory does")
	}
	return skill.Skill, replace(cfg, id, nil)
}

// replace refuses to leave a skill without what it needs.
func replace(cfg *config.Config, id string, skill *Skill) error {
	if err := os.MkdirAll(installDir(cfg), 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(installDir(cfg), "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	before, after := Load(cfg), Load(cfg)
	if old := before.skills[id]; old != nil && old.Origin != installed {
		return before.taken(id)
	}
	after.skills[id] = skill
	if skill == nil {
		delete(after.skills, id)
	}
	after.checkDependencies()
	for _, other := range after.List().Skills {
		if len(other.Findings) > 0 && (other.Metadata.ID == id || len(before.skills[other.Metadata.ID].Findings) == 0) {
			return unmet(other)
		}
	}
	file := filepath.Join(installDir(cfg), id+".json")
	if skill == nil {
		return errors.Join(os.Remove(file), disk.SyncAll(disk.Host(), installDir(cfg)))
	}
	data, _ := json.Marshal(skill.Content) // names and bytes
	return errors.Join(disk.ReplaceDurably(disk.Host(), file, data, 0o600), disk.SyncAll(disk.Host(), cfg.StateDir))
}

func unmet(skill api.Skill) error {
	return fault.From(fault.Refusal(skill.Findings)).
		WithHint("`oodrel skill list` shows the versions; install what is needed first, and remove it last")
}
