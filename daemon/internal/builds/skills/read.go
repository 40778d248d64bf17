package skills

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/text"
)

// pageBytes holds nearly every published SKILL.md whole.
const pageBytes = 32 << 10

// Read discloses the Agent Skills step by step: their descriptions, then one's instructions, then a folder or a file of it.
func (c *Catalog) Read(in api.SkillReadInput) (api.SkillText, error) {
	if in == (api.SkillReadInput{}) {
		return api.SkillText{Skills: c.summaries()}, nil
	}
	skill, err := c.Get(in.Skill)
	if err != nil {
		return api.SkillText{}, err
	}
	name := path.Clean(in.Path)
	if name == "." && skill.IsAgentSkill() {
		page, err := pageOf(skill.body, in.Offset)
		if in.Offset == 0 {
			page.Files = skill.filesIn("")
		}
		return page, err
	}
	if files := skill.filesIn(name + "/"); files != nil {
		return api.SkillText{Files: files}, nil
	}
	data, err := skill.File(name)
	if err != nil {
		return api.SkillText{}, err
	}
	content, err := text.Decode(data)
	if err != nil || !utf8.ValidString(content) || strings.ContainsRune(content, 0) {
		return api.SkillText{}, fault.New(codes.NotText, "%s is not text", name).WithHint("the skill's scripts find it below $SKILL_DIR; skill/file gives its bytes")
	}
	return pageOf(content, in.Offset)
}

func (c *Catalog) summaries() []api.SkillSummary {
	summaries := []api.SkillSummary{}
	for _, skill := range c.List().Skills {
		if skill.IsAgentSkill() {
			summaries = append(summaries, api.SkillSummary{Name: skill.Metadata.ID, Description: skill.Metadata.Description})
		}
	}
	return summaries
}

func pageOf(content string, offset int) (api.SkillText, error) {
	if offset < 0 || offset > len(content) || !utf8.ValidString(content[offset:]) {
		return api.SkillText{}, api.BadRequest("no character of these %d bytes begins at %d", len(content), offset).WithHint("pass the last answer's next")
	}
	end := offset + pageBytes
	if end >= len(content) {
		return api.SkillText{Text: content[offset:]}, nil
	}
	for !utf8.RuneStart(content[end]) {
		end--
	}
	return api.SkillText{Text: content[offset:end], Next: end}, nil
}

// filesIn lists one level, in which a folder ends with a slash.
func (s *Skill) filesIn(prefix string) (names []string) {
	for _, name := range s.Files {
		if rest, below := strings.CutPrefix(name, prefix); below && name != config.InstructionsFile {
			names = append(names, prefix+strings.SplitAfter(rest, "/")[0])
		}
	}
	return slices.Compact(names)
}

// File returns one file of an Agent Skill.
func (s *Skill) File(name string) (data []byte, err error) {
	if !s.IsAgentSkill() {
		return nil, fault.New(codes.NoSuchFile, "%s has a manifest, and no instructions", s.Metadata.ID).WithHint("`oodrel skill show %s` shows it", s.Metadata.ID)
	}
	if !slices.Contains(s.Files, name) {
		return nil, fault.New(codes.NoSuchFile, "%s has no file %.300q", s.Metadata.ID, name).
			WithHint("reading the skill, or a folder of it, lists the files")
	}
	err = s.open(func(tree fs.FS) (err error) {
		data, err = fs.ReadFile(tree, name)
		return err
	})
	return data, err
}
