package config

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"oodrel/internal/lazy"
	"oodrel/internal/mavenversion"
)

const (
	// SkillFile is the name of a manifest.
	SkillFile = "skill.yaml"
	// SkillDir is the placeholder for the directory that has a skill's own files.
	SkillDir = "skill_dir"
	// MaxSkillBytes bounds a manifest with its files, and a SKILL.md.
	MaxSkillBytes = 256 << 10
)

// Skill is a manifest.
type Skill struct {
	APIVersion string        `yaml:"apiVersion" json:"apiVersion"`
	Kind       string        `yaml:"kind" json:"kind"`
	Metadata   SkillMetadata `yaml:"metadata" json:"metadata"`
	Spec       SkillSpec     `yaml:"spec" json:"spec"`
	// Ignored are the hosted platform's keys, which mean nothing here.
	Ignored []string `yaml:"-" json:"ignored,omitempty"`
}

// IsAgentSkill reports whether it has instructions and scripts in place of a command.
func (s Skill) IsAgentSkill() bool { return s.Kind == KindAgentSkill }

// SkillMetadata says which skill it is.
type SkillMetadata struct {
	ID          string `yaml:"id" json:"id"`
	Name        string `yaml:"name" json:"name"`
	Version     string `yaml:"version" json:"version"`
	Description string `yaml:"description" json:"description"`
}

// SkillSpec says what it needs and does.
type SkillSpec struct {
	Capabilities []string          `yaml:"capabilities" json:"capabilities,omitempty"`
	Dependencies []SkillDependency `yaml:"dependencies" json:"dependencies,omitempty"`
	// Operation stands in a built-in skill in place of a command.
	Operation  string           `yaml:"operation" json:"operation,omitempty"`
	Command    []string         `yaml:"command" json:"command,omitempty"`
	Parameters []SkillParameter `yaml:"parameters" json:"parameters,omitempty"`
	Timeout    string           `yaml:"timeout" json:"timeout,omitempty"`
	Level      Level            `yaml:"level" json:"level,omitempty"`
}

// SkillDependency is another skill, or java or maven.
type SkillDependency struct {
	ID      string `yaml:"id" json:"id"`
	Version string `yaml:"version" json:"version,omitempty"`
}

// SkillParameter is one value that a caller gives.
type SkillParameter struct {
	Name        string   `yaml:"name" json:"name"`
	Description string   `yaml:"description" json:"description,omitempty"`
	Type        string   `yaml:"type" json:"type,omitempty" jsonschema:"string, integer or boolean"`
	Required    bool     `yaml:"required" json:"required,omitempty"`
	Default     string   `yaml:"default" json:"default,omitempty"`
	Choices     []string `yaml:"choices" json:"choices,omitempty"`
	Pattern     string   `yaml:"pattern" json:"pattern,omitempty"`
	// Args follow the command if the parameter has a value other than false.
	Args []string `yaml:"args" json:"args,omitempty"`
}

var (
	// Placeholder is where a parameter's value goes.
	Placeholder   = lazy.Regexp(`\{\{\s*(\w*)\s*\}\}`)
	skillID       = lazy.Regexp(`^[a-z0-9][a-z0-9._-]{0,39}(:[a-z0-9][a-z0-9._-]{0,39})?$`)
	parameterName = lazy.Regexp(`^[a-z][a-zA-Z0-9_]{0,39}$`)
	inlineCode    = lazy.Regexp(`^((ba|da|z|k|a|fi)?sh -\w*c\w*|python[0-9.]* -c|(node|perl|ruby) (-e|-p|--eval)|(npx|npm) (-c|--call))$`)
)

func (s Skill) check(check checks) {
	oneOf(check, "apiVersion", s.APIVersion, skillAPIVersion)
	oneOf(check, "kind", s.Kind, "Skill")
	check.require(skillID().MatchString(s.Metadata.ID), "metadata.id", "%.100q must be like team:lint, in small letters", s.Metadata.ID)
	check.require(s.Metadata.Name != "" && s.Metadata.Description != "", "metadata", "needs a name and a description")
	_, err := mavenversion.Parse(s.Metadata.Version)
	check.require(err == nil, "metadata.version", "%v", err)
	s.Spec.check(check.within("spec"))
}

func (s SkillSpec) check(check checks) {
	if s.Operation == "" {
		check.command("command", s.Command)
	}
	if s.Level != "" {
		oneOf(check, "level", s.Level, levels...)
	}
	check.require(s.Timeout == "" || s.Time() > 0, "timeout", "%.40q must be a duration such as 5m", s.Timeout)
	for _, dependency := range s.Dependencies {
		_, err := mavenversion.ParseConstraint(dependency.Version)
		check.require(skillID().MatchString(dependency.ID), "dependencies", "%.100q is no skill's id", dependency.ID)
		check.require(dependency.Version == "" || err == nil, "dependencies", "%v", err)
	}
	// These have a value in every run.
	always, words := []string{SkillDir}, slices.Clone(s.Command)
	for i, parameter := range s.Parameters {
		within := check.within(fmt.Sprintf("parameters[%d]", i))
		isTwin := func(p SkillParameter) bool { return strings.EqualFold(p.Name, parameter.Name) } // both would fill one variable
		within.require(!slices.ContainsFunc(s.Parameters[:i], isTwin), "name", "%.40q is used twice", parameter.Name)
		parameter.check(within)
		if parameter.Required || parameter.Default != "" {
			always = append(always, parameter.Name)
		}
		checkPlaceholders(within, "args", parameter.Args, []string{SkillDir, parameter.Name})
		words = append(words, parameter.Args...)
	}
	checkPlaceholders(check, "command", s.Command, always)
	for i, word := range words {
		if !Placeholder().MatchString(strings.ReplaceAll(word, "{{"+SkillDir+"}}", "")) {
			continue
		}
		check.require(i > 0 || s.Operation != "", "command", "a parameter cannot choose the program")
		check.require(!isCode(words[:i]), "command", "%.80q would run a parameter as code; pass it as an argument of its own, or read $SKILL_NAME", word)
	}
}

// isCode reports whether the word that follows these is a script for an interpreter.
func isCode(words []string) bool {
	for i := len(words) - 1; i > 0; i-- {
		if slices.ContainsFunc(words[:i], func(program string) bool { return inlineCode().MatchString(path.Base(program) + " " + words[i]) }) {
			return true
		}
		if isOption := strings.HasPrefix(words[i], "-") || strings.HasPrefix(words[i], "+"); !isOption && !strings.EqualFold(strings.Trim(words[i-1], "-+"), "o") {
			break
		}
	}
	return false
}

func checkPlaceholders(check checks, key string, words, known []string) {
	for _, word := range words {
		for _, match := range Placeholder().FindAllStringSubmatch(word, -1) {
			check.require(slices.Contains(known, match[1]), key, "%.60s names no parameter that has a value there; an optional one goes into its own `args`", match[0])
		}
	}
}

// Time is the timeout, or 0.
func (s SkillSpec) Time() time.Duration {
	limit, _ := time.ParseDuration(s.Timeout) // parsing the manifest has checked it
	return limit
}

func (p SkillParameter) check(check checks) {
	check.require(parameterName().MatchString(p.Name) && p.Name != SkillDir, "name", "%.60q must be a small letter, then letters, digits and _", p.Name)
	oneOf(check, "type", p.Type, "", "string", "integer", "boolean")
	_, err := regexp.Compile(p.Pattern)
	check.require(err == nil, "pattern", "%v", err)
	if err == nil && p.Default != "" {
		check.require(p.Objection(p.Default) == "", "default", "%s", p.Objection(p.Default))
	}
}

// Objection says why the parameter does not take a value, or is "".
func (p SkillParameter) Objection(value string) string {
	_, notInteger := strconv.Atoi(value)
	fits, _ := regexp.MatchString("^(?:"+p.Pattern+")$", value) // a bad pattern fits nothing
	switch {
	case value == "" || len(value) > 4096 || strings.ContainsRune(value, 0):
		return "must be 1 to 4096 bytes of text"
	case p.Type == "integer" && notInteger != nil:
		return "must be a whole number"
	case p.Type == "boolean" && value != "true" && value != "false":
		return "must be true or false"
	case p.Choices != nil && !slices.Contains(p.Choices, value):
		return fmt.Sprintf("must be one of %v", p.Choices)
	case p.Pattern != "" && !fits:
		return "must match " + p.Pattern
	case value[0] == '-' && p.Type != "integer" && p.Choices == nil && p.Pattern == "":
		return "must not start with -, which the program would take for an option"
	}
	return ""
}
