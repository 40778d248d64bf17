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
	SkillRead      = declare[SkillReadInput, SkillText](get, "skill/read", "List skills with instructions, or read one, or its file.", config.Build, config.Read)
	SkillFile      = declare[SkillFileInput, SkillBytes](get, "skill/file", "Download one file of an Agent Skill.", config.Build, config.Read).forPrograms()
	SkillInstall   = declare[InstallInput, Skill](post, "skill/install", "Install or replace a skill, for the whole host.", config.Operate).needs(WholeHost)
	SkillUninstall = declare[SkillInput, Skill](post, "skill/uninstall", "Remove an installed skill.", config.Operate).needs(WholeHost)
	SkillRun       = declare[SkillRunInput, Job](post, "skill/run", "Run a skill on a workspace, in the sandbox.", config.Build)
)

// Skill is a manifest or an Agent Skill as the host has found it.
type Skill struct {
	config.Skill
	Origin        string          `json:"origin" jsonschema:"built-in, installed, or the directory that it was found in"`
	Files         []string        `json:"files,omitempty" jsonschema:"what lies beside the manifest"`
	Scripts       []string        `json:"scripts,omitempty"`
	Compatibility string          `json:"compatibility,omitempty" jsonschema:"what an Agent Skill says that it needs"`
	Findings      []fault.Finding `json:"findings" jsonschema:"why it cannot run"`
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

// SkillReadInput has no descriptions, since its schema is in every agent's tool list.
type SkillReadInput struct {
	Skill  string `json:"skill,omitempty"`
	Path   string `json:"path,omitempty"`
	Offset int    `json:"offset,omitempty"`
}

// Subject names the skill.
func (in SkillReadInput) Subject() Subject { return Subject{Note: in.Skill} }

// SkillText is the Agent Skills, or the instructions, a folder or a file of one.
type SkillText struct {
	Skills []SkillSummary `json:"skills,omitzero"`
	Text   string         `json:"text,omitempty"`
	Next   int            `json:"next,omitempty" jsonschema:"the offset at which the text goes on"`
	Files  []string       `json:"files,omitempty" jsonschema:"a folder ends with /"`
}

// SkillSummary is what an agent chooses a skill by.
type SkillSummary struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// SkillFileInput names a file of an Agent Skill.
type SkillFileInput struct {
	Skill string `json:"skill"`
	Path  string `json:"path"`
}

// Subject names the skill.
func (in SkillFileInput) Subject() Subject { return Subject{Note: in.Skill} }

// SkillBytes is a whole file.
type SkillBytes struct {
	Data []byte `json:"data,omitempty"`
}

// InstallInput is a skill's directory.
type InstallInput struct {
	Files map[string][]byte `json:"files" jsonschema:"SKILL.md or skill.yaml, and the other files, by path"`
}

// MaxJSON leaves room for the largest Agent Skill in base64.
func (InstallInput) MaxJSON() int64 { return config.MaxAgentSkillBytes * 3 / 2 }

// Subject names the skill, if the manifest can be read.
func (in InstallInput) Subject() Subject {
	if config.IsAgentSkill(in.Files) {
		instructions, _ := config.ParseInstructions(in.Files[config.InstructionsFile]) // the call is then refused, with the reason
		return Subject{Note: instructions.Metadata.ID}
	}
	if len(in.Files[config.SkillFile]) > config.MaxSkillBytes {
		return Subject{}
	}
	source, _ := text.Decode(in.Files[config.SkillFile]) // likewise
	skill, _ := config.ParseSkill(source)
	return Subject{Note: skill.Metadata.ID + " " + skill.Metadata.Version}
}

// SkillRunInput is one job.
type SkillRunInput struct {
	WorkspaceInput
	Skill      string            `json:"skill" jsonschema:"its id, such as codegen:compile"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Script     string            `json:"script,omitempty" jsonschema:"such as scripts/x.py"`
	Args       []string          `json:"args,omitempty"`
	Detach     bool              `json:"detach,omitempty" jsonschema:"answer 202 with the job's id instead of waiting for its end"`
	AppInput
}
