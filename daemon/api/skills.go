package api

import (
	"oodrel/daemon/config"
	"oodrel/internal/fault"
	"oodrel/internal/text"
)

// These operations keep and run skills.
var (
	SkillList      = declare[struct{}, SkillsOutput](get, "skill/list", "List the skills, with their parameters.", config.Build, config.Read)
	SkillShow      = declare[SkillInput, Skill](get, "skill/show", "Show one skill's manifest.", config.Build, config.Read)
	SkillInstall   = declare[InstallInput, Skill](post, "skill/install", "Install a skill for the whole host, or another version of it.", config.Operate).needs(WholeHost)
	SkillUninstall = declare[SkillInput, Skill](post, "skill/uninstall", "Remove an installed skill.", config.Operate).needs(WholeHost)
	SkillRun       = declare[SkillRunInput, Job](post, "skill/run", "Run a skill on a workspace, in the sandbox.", config.Build)
)

// Skill is a manifest as the host has found it.
type Skill struct {
	config.Skill
	Origin   string          `json:"origin" jsonschema:"built-in, installed, or the directory that it was found in"`
	Files    []string        `json:"files,omitempty" jsonschema:"what lies beside the manifest"`
	Findings []fault.Finding `json:"findings" jsonschema:"why it cannot run"`
}

// SkillsOutput lists the skills by id.
type SkillsOutput struct {
	Skills   []Skill         `json:"skills"`
	Findings []fault.Finding `json:"findings" jsonschema:"manifests that could not be taken"`
}

// SkillInput names a skill.
type SkillInput struct {
	Skill string `json:"skill" jsonschema:"its id, such as codegen:compile"`
}

// Subject names the skill.
func (in SkillInput) Subject() Subject { return Subject{Note: in.Skill} }

// InstallInput is a skill's directory.
type InstallInput struct {
	Files map[string][]byte `json:"files" jsonschema:"skill.yaml and the files beside it, by name"`
}

// Subject names the skill, if the manifest can be read.
func (in InstallInput) Subject() Subject {
	source, _ := text.Decode(in.Files[config.SkillFile]) // the call is then refused, with the reason
	skill, _ := config.ParseSkill(source)
	return Subject{Note: skill.Metadata.ID + " " + skill.Metadata.Version}
}

// SkillRunInput is one job.
type SkillRunInput struct {
	WorkspaceInput
	Skill      string            `json:"skill" jsonschema:"its id, such as codegen:compile"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Detach     bool              `json:"detach,omitempty" jsonschema:"answer 202 with the job's id instead of waiting for its end"`
	AppInput
}
