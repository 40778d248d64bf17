// Package skills finds, installs and checks skills. It reads them anew for each call, so none needs a restart.
package skills

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/mavenversion"
	"oodrel/internal/text"
	"oodrel/release"
	"oodrel/sandbox/toolchain"
)

const (
	maxFiles = 32

	builtIn, installed = "built-in", "installed"
)

//go:embed builtin
var builtinFiles embed.FS

// Skill is a manifest with the files beside it.
type Skill struct {
	api.Skill
	Content map[string][]byte
}

// Catalog holds the skills of one moment.
type Catalog struct {
	config   *config.Config
	skills   map[string]*Skill
	findings []fault.Finding
}

// Load takes each id from where it is first found: built in, installed, or in sandbox.skill_dirs.
func Load(cfg *config.Config) *Catalog {
	c := &Catalog{config: cfg, skills: map[string]*Skill{}, findings: []fault.Finding{}}
	builtin, _ := fs.Sub(builtinFiles, "builtin") // the name is a valid one
	c.discover(builtin, builtIn)
	entries, err := os.ReadDir(installDir(cfg))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.take(nil, installDir(cfg), err)
	}
	for _, entry := range entries {
		if file := filepath.Join(installDir(cfg), entry.Name()); strings.HasSuffix(file, ".json") {
			var content map[string][]byte
			data, err := os.ReadFile(file)
			if err == nil {
				err = json.Unmarshal(data, &content)
			}
			c.take(content, installed, err)
		}
	}
	for _, dir := range cfg.Sandbox.SkillDirs {
		c.discover(os.DirFS(dir), dir)
	}
	c.checkDependencies()
	return c
}

func (c *Catalog) discover(tree fs.FS, origin string) {
	if _, err := fs.ReadDir(tree, "."); err != nil {
		c.take(nil, origin, err)
	}
	manifests, _ := fs.Glob(tree, "*/"+config.SkillFile) // the pattern is a valid one
	for _, manifest := range manifests {
		content, err := config.ReadSkillDir(tree, path.Dir(manifest))
		if origin == builtIn {
			c.take(content, origin, err)
		} else {
			c.take(content, filepath.Join(origin, path.Dir(manifest)), err)
		}
	}
}

func (c *Catalog) take(content map[string][]byte, origin string, err error) {
	var skill *Skill
	if err == nil {
		skill, err = parse(content, origin)
	}
	if err == nil && c.skills[skill.Metadata.ID] != nil {
		err = c.taken(skill.Metadata.ID)
	}
	if err != nil {
		c.findings = append(c.findings, fault.Finding{
			Code: codes.BadSkill, Severity: fault.SeverityWarning, Path: origin, Message: origin + ": " + err.Error(), Hint: fault.From(err).Hint,
		})
		return
	}
	c.skills[skill.Metadata.ID] = skill
}

func (c *Catalog) taken(id string) error {
	return fault.New(codes.SkillExists, "the id %s is taken by a skill that is %s", id, c.skills[id].Origin).WithHint("give this one another id")
}

func parse(content map[string][]byte, origin string) (*Skill, error) {
	skill, size := &Skill{Content: content, Skill: api.Skill{Origin: origin, Findings: []fault.Finding{}}}, 0
	for _, name := range slices.Sorted(maps.Keys(content)) {
		size += len(content[name])
		if size > config.MaxSkillBytes || len(content) > maxFiles || release.CheckName(name) != nil {
			return nil, fault.New(codes.BadSkill, "a skill is up to %d plainly named files of 256 KiB in all, which %.80q does not fit", maxFiles, name).
				WithHint("large tools go into sandbox.tools")
		}
		if name != config.SkillFile {
			skill.Files = append(skill.Files, name)
		}
	}
	source, err := text.Decode(content[config.SkillFile])
	if err == nil {
		skill.Skill.Skill, err = config.ParseSkill(source)
	}
	if err == nil && origin != builtIn && skill.Spec.Operation != "" {
		err = fault.New(codes.BadSkill, "only a built-in skill can name an operation").WithHint("give it a command")
	}
	return skill, err
}

// checkDependencies also holds a skill back whose dependency cannot run.
func (c *Catalog) checkDependencies() {
	tools, _ := toolchain.Find(c.config.Sandbox.JDK, c.config.Sandbox.Maven) // one that is missing has no version
	for _, skill := range c.skills {
		skill.Findings = skill.Findings[:0]
	}
	for again := true; again; {
		again = false
		for _, skill := range c.skills {
			if len(skill.Findings) > 0 {
				continue
			}
			for _, dependency := range skill.Spec.Dependencies {
				if lack := c.lack(dependency, tools); lack != "" {
					again, skill.Findings = true, append(skill.Findings, fault.Finding{
						Code: codes.SkillDependency, Severity: fault.SeverityError, Hint: "install that, or a version of it that fits",
						Message: fmt.Sprintf("%s needs %s, %s", skill.Metadata.ID, strings.TrimSpace(dependency.ID+" "+dependency.Version), lack),
					})
				}
			}
		}
	}
}

func (c *Catalog) lack(dependency config.SkillDependency, tools toolchain.Tools) string {
	present := map[string]string{"java": tools.JavaVersion, "maven": tools.MavenVersion}[dependency.ID]
	if other := c.skills[dependency.ID]; other != nil {
		present = other.Metadata.Version
		if len(other.Findings) > 0 {
			return "which cannot run"
		}
	}
	version, err := mavenversion.Parse(present)
	constraint, _ := mavenversion.ParseConstraint(dependency.Version) // with none, it allows all
	switch {
	case present == "":
		return "which this host lacks"
	case dependency.Version != "" && (err != nil || !constraint.Allows(version)):
		return "and this host has " + present
	}
	return ""
}

// List describes them all.
func (c *Catalog) List() api.SkillsOutput {
	out := api.SkillsOutput{Findings: c.findings}
	for _, id := range slices.Sorted(maps.Keys(c.skills)) {
		out.Skills = append(out.Skills, c.skills[id].Skill)
	}
	return out
}

// Get finds one.
func (c *Catalog) Get(id string) (*Skill, error) {
	if skill := c.skills[id]; skill != nil {
		return skill, nil
	}
	return nil, fault.New(codes.NoSuchSkill, "there is no skill %.80q", id).WithHint("there are %s", strings.Join(slices.Sorted(maps.Keys(c.skills)), ", "))
}
