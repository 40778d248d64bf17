package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"oodrel/internal/text"
)

// otherKeys are those of a section that oodrel has no use for.
type otherKeys map[string]yaml.Node

type hostedSkill struct {
	APIVersion string         `yaml:"apiVersion"`
	Kind       string         `yaml:"kind"`
	Metadata   hostedMetadata `yaml:"metadata"`
	Spec       hostedSpec     `yaml:"spec"`
	Other      otherKeys      `yaml:",inline"`
}

type hostedMetadata struct {
	SkillMetadata `yaml:",inline"`
	Other         otherKeys `yaml:",inline"`
}

type hostedSpec struct {
	Capabilities yaml.Node `yaml:"capabilities"`
	Dependencies yaml.Node `yaml:"dependencies"`
	Parameters   yaml.Node `yaml:"parameters"`
	Command      []string  `yaml:"command"`
	Timeout      string    `yaml:"timeout"`
	Level        Level     `yaml:"level"`
	Other        otherKeys `yaml:",inline"`
}

type hostedDependency struct {
	SkillDependency `yaml:",inline"`
	SkillID         string    `yaml:"skillId"`
	ArtifactID      string    `yaml:"artifactId"`
	Required        *bool     `yaml:"required"`
	Optional        bool      `yaml:"optional"`
	Other           otherKeys `yaml:",inline"`
}

type hostedParameter struct {
	SkillParameter `yaml:",inline"`
	Enum           []string  `yaml:"enum"`
	DefaultValue   string    `yaml:"defaultValue"`
	Other          otherKeys `yaml:",inline"`
}

// hostedReader brings the shapes that the hosted platform's manifests have into oodrel's.
type hostedReader struct {
	// strict is set for a manifest of oodrel's own kind, which shares its file with other documents.
	strict            bool
	problems, ignored []string
}

func readHosted(document *yaml.Node) (Skill, []string) {
	var written hostedSkill
	r := &hostedReader{strict: !isHosted(document), problems: decodeNode(document, &written)}
	r.ignore("", "Skill", written.Other)
	r.ignore("metadata.", "SkillMetadata", written.Metadata.Other)
	r.ignore("spec.", "SkillSpec", written.Spec.Other)
	metadata := written.Metadata.SkillMetadata
	metadata.ID = cmp.Or(metadata.ID, metadata.Name)
	metadata.Name = cmp.Or(metadata.Name, metadata.ID)
	spec := SkillSpec{Command: written.Spec.Command, Timeout: written.Spec.Timeout, Level: written.Spec.Level}
	for _, capability := range entriesOf(&written.Spec.Capabilities) {
		spec.Capabilities = append(spec.Capabilities, cmp.Or(capability.key, capability.value.Value, textAt(capability.value, "id", "name")))
	}
	for _, dependency := range entriesOf(&written.Spec.Dependencies) {
		spec.Dependencies = append(spec.Dependencies, r.dependencyGroup(dependency)...)
	}
	spec.Parameters = r.parameters(&written.Spec.Parameters)
	slices.Sort(r.ignored)
	return Skill{APIVersion: written.APIVersion, Kind: "Skill", Metadata: metadata, Spec: spec, Ignored: slices.Compact(r.ignored)}, r.problems
}

// ignore refuses a key that is nearly one of the section's, or a misspelt `level` would lift a limit.
func (r *hostedReader) ignore(prefix, section string, other otherKeys) {
	own := slices.DeleteFunc(keysOf(section), func(key string) bool { return key == "operation" }) // only a built-in skill has one
	for _, key := range slices.Sorted(maps.Keys(other)) {
		if r.strict || text.Nearest(key, own) != "" {
			r.problems = append(r.problems, unknownKey(fmt.Sprint("line ", other[key].Line), key, section))
		}
		r.ignored = append(r.ignored, prefix+key)
	}
}

// dependencyGroup reads one dependency, or a list under a heading such as `required`. What is optional holds no skill back.
func (r *hostedReader) dependencyGroup(group entry) (needed []SkillDependency) {
	entries := []entry{group}
	switch {
	case group.key == "optional":
		return nil
	case group.value.Kind == yaml.SequenceNode:
		entries = entriesOf(group.value)
	}
	for _, e := range entries {
		var written hostedDependency
		switch {
		case e.value.Kind == yaml.MappingNode:
			r.problems = append(r.problems, decodeNode(e.value, &written)...)
		case e.key == "":
			written.ID = e.value.Value
		default:
			written.Version = e.value.Value
		}
		r.ignore("spec.dependencies.", "SkillDependency", written.Other)
		written.ID = cmp.Or(written.ID, written.SkillID, written.ArtifactID, e.key)
		if !written.Optional && (written.Required == nil || *written.Required) {
			needed = append(needed, written.SkillDependency)
		}
	}
	return needed
}

// parameters reads a list, a mapping by name, or a JSON schema.
func (r *hostedReader) parameters(node *yaml.Node) (parameters []SkillParameter) {
	var required []entry
	if textAt(node, "type") == "object" {
		required = entriesOf(nodeAt(node, "required"))
		node = nodeAt(node, "properties")
	}
	for _, e := range entriesOf(node) {
		var written hostedParameter
		r.problems = append(r.problems, decodeNode(e.value, &written)...)
		r.ignore("spec.parameters.", "SkillParameter", written.Other)
		parameter := written.SkillParameter
		parameter.Name = cmp.Or(e.key, parameter.Name)
		parameter.Default = cmp.Or(parameter.Default, written.DefaultValue)
		parameter.Choices = append(parameter.Choices, written.Enum...)
		parameter.Required = parameter.Required || slices.ContainsFunc(required, func(name entry) bool { return name.value.Value == parameter.Name })
		switch parameter.Type {
		case "number":
			parameter.Type = "string"
			parameter.Pattern = cmp.Or(parameter.Pattern, `-?\d+(\.\d+)?`)
		case "array", "object":
			parameter.Type = "string"
		}
		parameters = append(parameters, parameter)
	}
	return parameters
}
