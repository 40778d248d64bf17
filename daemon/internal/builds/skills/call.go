package skills

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/sandbox"
)

// sandboxDir is where a job finds the files of its skill.
var sandboxDir = path.Join(path.Dir(sandbox.Self), "skill")

// Call is a skill with its parameters filled in.
type Call struct {
	Argv, Env []string
	Values    map[string]string
	// Files are the skill's own, by their paths in the sandbox.
	Files map[string][]byte
}

// Call prepares a run of either kind of skill.
func (s *Skill) Call(in api.SkillRunInput) (Call, error) {
	if s.IsAgentSkill() && len(in.Parameters) > 0 {
		return Call{}, s.badScript("it takes a script and its arguments, and no parameters")
	}
	if s.IsAgentSkill() || in.Script != "" || len(in.Args) > 0 {
		return s.Script(in.Script, in.Args)
	}
	return s.Fill(in.Parameters)
}

// Fill puts each value into the argument where its placeholder is. No value is split, expanded or looked at again.
func (s *Skill) Fill(given map[string]string) (Call, error) {
	if len(s.Findings) > 0 {
		return Call{}, unmet(s.Skill)
	}
	call := Call{Values: map[string]string{config.SkillDir: sandboxDir}, Files: map[string][]byte{}}
	words, unknown := slices.Clone(s.Spec.Command), maps.Clone(given)
	for _, parameter := range s.Spec.Parameters {
		value, isGiven := given[parameter.Name]
		delete(unknown, parameter.Name)
		value = cmp.Or(value, parameter.Default)
		if value == "" && !isGiven && !parameter.Required {
			continue
		}
		if objection := parameter.Objection(value); objection != "" {
			return call, s.badParameter("%s %s", parameter.Name, objection)
		}
		call.Values[parameter.Name], call.Env = value, append(call.Env, "SKILL_"+strings.ToUpper(parameter.Name)+"="+value)
		if parameter.Type != "boolean" || value == "true" {
			words = append(words, parameter.Args...)
		}
	}
	if len(unknown) > 0 {
		return call, s.badParameter("%.80q is not one of its own", slices.Min(slices.Collect(maps.Keys(unknown))))
	}
	for _, word := range words {
		call.Argv = append(call.Argv, config.Placeholder().ReplaceAllStringFunc(word,
			func(match string) string { return call.Values[strings.Trim(match, "{} \t\n\f\r")] }))
	}
	for _, name := range s.Files {
		call.Files[path.Join(sandboxDir, name)] = s.Content[name]
	}
	return call, nil
}

func (s *Skill) badParameter(format string, args ...any) error {
	return fault.New(codes.BadParameter, "%s: the parameter "+format, append([]any{s.Metadata.ID}, args...)...).
		WithHint("`oodrel skill show %s` lists them", s.Metadata.ID)
}
