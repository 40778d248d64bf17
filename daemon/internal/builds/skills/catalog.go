// Package skills finds, installs and checks skills. It reads them anew for each call, so none needs a restart.
package skills

import (
	"cmp"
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
	// An installed manifest is a JSON object of its files.
	manifestSuffix = ".json"

	builtIn, installed = "built-in", "installed"
)

//go:embed builtin
var builtinFiles embed.FS

// Skill is a manifest with the files beside it, or an Agent Skill.
type Skill struct {
	api.Skill
	Content map[string][]byte

	// An Agent Skill's files can be large, and are read only when needed.
	body string
	open opener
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
	builtins, _ := builtinFiles.ReadDir("builtin") // they are part of the program
	for _, entry := range builtins {
		content, _ := config.ReadSkillDir(builtinFiles, path.Join("builtin", entry.Name()))
		c.take(builtIn, func() (*Skill, error) { return parse(content, builtIn) })
	}
	entries, err := os.ReadDir(installDir(cfg))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.warn(installDir(cfg), err)
	}
	for _, entry := range entries {
		switch file := filepath.Join(installDir(cfg), entry.Name()); filepath.Ext(file) {
		case manifestSuffix:
			c.take(installed, func() (*Skill, error) { return openManifest(file) })
		case archiveSuffix:
			c.take(installed, func() (*Skill, error) { return openAgentSkill(inArchive(file), installed) })
		}
	}
	for _, dir := range cfg.Sandbox.SkillDirs {
		c.discover(dir)
	}
	c.checkDependencies()
	return c
}

func openManifest(file string) (*Skill, error) {
	var content map[string][]byte
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &content)
	}
	if err != nil {
		return nil, err
	}
	return parse(content, installed)
}

func (c *Catalog) discover(parent string) {
	entries, err := os.ReadDir(parent)
	if err != nil {
		c.warn(parent, err)
	}
	for _, entry := range entries {
		dir := filepath.Join(parent, entry.Name())
		if file := config.FindSkillFile(dir); file != "" {
			c.take(dir, func() (*Skill, error) { return openFound(dir, file) })
		}
	}
}

func openFound(dir, file string) (*Skill, error) {
	if filepath.Base(file) == config.InstructionsFile {
		return openAgentSkill(inDirectory(dir), dir)
	}
	content, err := config.ReadSkill(file)
	if err != nil {
		return nil, err
	}
	return parse(content, dir)
}

func (c *Catalog) take(origin string, open func() (*Skill, error)) {
	skill, err := open()
	switch {
	case err != nil:
		c.warn(origin, err)
	case c.skills[skill.Metadata.ID] != nil:
		c.warn(origin, c.taken(skill.Metadata.ID))
	default:
		c.skills[skill.Metadata.ID] = skill
	}
}

func (c *Catalog) warn(origin string, err error) {
	c.findings = append(c.findings, fault.Finding{
		Code: codes.BadSkill, Severity: fault.SeverityWarning, Path: origin, Message: origin + ": " + err.Error(), Hint: fault.From(err).Hint,
	})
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
	present, isTool := map[string]string{"java": tools.JavaVersion, "maven": tools.MavenVersion}[dependency.ID]
	// Instructions that are named java are no JDK.
	if other := c.skills[dependency.ID]; other != nil && (!isTool || !other.IsAgentSkill()) {
		present = cmp.Or(other.Metadata.Version, "no version")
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

// List describes them all. It leaves an Agent Skill's files out, which are many.
func (c *Catalog) List() api.SkillsOutput {
	out := api.SkillsOutput{Findings: c.findings}
	for _, id := range slices.Sorted(maps.Keys(c.skills)) {
		skill := c.skills[id].Skill
		if skill.IsAgentSkill() {
			skill.Files = nil
		}
		out.Skills = append(out.Skills, skill)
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
