package config

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/lazy"
	"oodrel/internal/text"
)

const (
	// InstructionsFile is the file that makes a directory an Agent Skill.
	InstructionsFile = "SKILL.md"
	// KindAgentSkill is the kind of a skill that has instructions in place of a manifest.
	KindAgentSkill = "AgentSkill"

	// The format says 1,024 characters, which published skills exceed.
	maxDescriptionBytes = 4096
	// With its extension, a name must fit a file's.
	maxSkillNameBytes = 200
)

var (
	frontMatter    = lazy.Regexp(`(?s)^(\s*---[ \t]*\n(?:.*?\n)??)---[ \t]*(?:\n|$)`)
	agentSkillName = lazy.Regexp(`^[\p{L}\p{N}][\p{L}\p{N}._-]{0,63}$`)
)

// Instructions is a SKILL.md.
type Instructions struct {
	Skill
	// Compatibility is what its author says that it needs.
	Compatibility string
	Body          string
}

// instructionsHead leaves other keys alone, since each agent adds its own.
type instructionsHead struct {
	Name          string    `yaml:"name"`
	Description   string    `yaml:"description"`
	Compatibility yaml.Node `yaml:"compatibility"`
	Metadata      yaml.Node `yaml:"metadata"`
}

// ParseInstructions reads and checks a SKILL.md.
func ParseInstructions(data []byte) (Instructions, error) {
	instructions, err := parseInstructions(data)
	if err != nil {
		return Instructions{}, fault.New(codes.BadSkill, "%s: %.2000s", InstructionsFile, err.Error()).
			WithHint("it begins with a name and a description between two lines of ---; see docs/skills.md")
	}
	return instructions, nil
}

func parseInstructions(data []byte) (Instructions, error) {
	if len(data) > MaxSkillBytes {
		return Instructions{}, errors.New("it is larger than 256 KiB; move details into references/")
	}
	source, err := text.Decode(data)
	if err != nil {
		return Instructions{}, err
	}
	source = strings.ReplaceAll(source, "\r\n", "\n")
	if problems := notUTF8(source); problems != nil {
		return Instructions{}, errors.New(problems[0])
	}
	match := frontMatter().FindStringSubmatch(source)
	if match == nil {
		return Instructions{}, errors.New("line 1: there is no front matter, or it is not closed")
	}
	documents, problems := parseDocuments(match[1]) // with its first line, so that lines count as in the file
	var head instructionsHead
	if len(documents) > 0 {
		problems = decodeNode(documents[0], &head)
	}
	head.Description = strings.Join(strings.Fields(head.Description), " ")
	switch {
	case problems != nil:
		return Instructions{}, errors.New(strings.Join(problems, "; "))
	case !agentSkillName().MatchString(head.Name) || len(head.Name) > maxSkillNameBytes:
		return Instructions{}, fmt.Errorf("the name %.100q must be 1 to 64 letters, digits and hyphens, such as pdf-forms", head.Name)
	case head.Description == "" || len(head.Description) > maxDescriptionBytes:
		return Instructions{}, fmt.Errorf("the description must be 1 to %d bytes", maxDescriptionBytes)
	}
	metadata := SkillMetadata{ID: head.Name, Name: head.Name, Description: head.Description, Version: fmt.Sprintf("%.40s", textAt(&head.Metadata, "version"))}
	return Instructions{
		Skill:         Skill{Kind: KindAgentSkill, Metadata: metadata},
		Compatibility: fmt.Sprintf("%.500s", head.Compatibility.Value),
		Body:          strings.TrimLeft(source[len(match[0]):], "\n"),
	}, nil
}
