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
	skill, stored, err := pack(content)
	if err != nil {
		return api.Skill{}, err
	}
	err = replace(cfg, skill.Metadata.ID, skill, stored)
	return skill.Skill, err
}

// pack returns a skill with the file that it is stored as.
func pack(content map[string][]byte) (*Skill, []byte, error) {
	if config.IsAgentSkill(content) {
		return packAgentSkill(content)
	}
	skill, err := parse(content, installed)
	if err != nil {
		return nil, nil, err
	}
	stored, err := json.Marshal(content)
	return skill, stored, err
}

func (s *Skill) storedAs(cfg *config.Config) string {
	if s.IsAgentSkill() {
		return filepath.Join(installDir(cfg), s.Metadata.ID+archiveSuffix)
	}
	return filepath.Join(installDir(cfg), s.Metadata.ID+manifestSuffix)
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
	return skill.Skill, replace(cfg, id, nil, nil)
}

// replace refuses to leave a skill without what it needs.
func replace(cfg *config.Config, id string, skill *Skill, stored []byte) error {
	if err := os.MkdirAll(installDir(cfg), 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(installDir(cfg), "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	before, after := Load(cfg), Load(cfg)
	old := before.skills[id]
	switch {
	case old == nil && skill == nil: // another caller was quicker
		return nil
	case old == nil:
	case old.Origin != installed:
		return before.taken(id)
	case skill != nil && skill.Kind != old.Kind:
		return fault.New(codes.SkillExists, "%s is installed as a skill of the other kind", id).WithHint("`oodrel skill uninstall %s` makes room", id)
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
	if skill == nil {
		return errors.Join(os.Remove(old.storedAs(cfg)), disk.SyncAll(disk.Host(), installDir(cfg)))
	}
	return errors.Join(disk.ReplaceDurably(disk.Host(), skill.storedAs(cfg), stored, 0o600), disk.SyncAll(disk.Host(), cfg.StateDir))
}

func unmet(skill api.Skill) error {
	return fault.From(fault.Refusal(skill.Findings)).
		WithHint("`oodrel skill list` shows the versions; install what is needed first, and remove it last")
}
