package skills

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/text"
)

// An installed Agent Skill is a zip, so that listing it reads its SKILL.md and none of its assets.
const archiveSuffix = ".zip"

const maxPathBytes = 255

// opener lends out an Agent Skill's files.
type opener func(use func(fs.FS) error) error

func inDirectory(dir string) opener {
	return func(use func(fs.FS) error) error { return use(os.DirFS(dir)) }
}

func inArchive(file string) opener {
	return func(use func(fs.FS) error) error {
		archive, err := zip.OpenReader(file)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		defer archive.Close()
		return use(archive)
	}
}

func openAgentSkill(open opener, origin string) (*Skill, error) {
	skill := &Skill{Skill: api.Skill{Origin: origin, Findings: []fault.Finding{}}, open: open}
	return skill, open(func(tree fs.FS) (err error) {
		skill.Files, err = config.ListAgentSkill(tree)
		if err != nil {
			return err
		}
		data, err := fs.ReadFile(tree, config.InstructionsFile)
		if err != nil {
			return err
		}
		instructions, err := config.ParseInstructions(data)
		skill.Skill.Skill, skill.Compatibility, skill.body = instructions.Skill, instructions.Compatibility, instructions.Body
		skill.Scripts = slices.DeleteFunc(slices.Clone(skill.Files), func(name string) bool { return !looksLikeScript(name) })
		return err
	})
}

// packAgentSkill returns the skill as it will be found once the archive is stored.
func packAgentSkill(content map[string][]byte) (*Skill, []byte, error) {
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(content)) {
		if !isPlainPath(name, content) {
			return nil, nil, fault.New(codes.BadSkill, "%.300q cannot be the path of a skill's file", name).
				WithHint("a path is relative, of up to %d bytes, with / between its parts", maxPathBytes)
		}
		file, err := writer.CreateHeader(&zip.FileHeader{Name: name})
		if err == nil {
			_, err = file.Write(content[name])
		}
		if err != nil {
			return nil, nil, err
		}
	}
	if err := writer.Close(); err != nil {
		return nil, nil, err
	}
	archive, err := zip.NewReader(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
	if err != nil {
		return nil, nil, err
	}
	skill, err := openAgentSkill(func(use func(fs.FS) error) error { return use(archive) }, installed)
	return skill, packed.Bytes(), err
}

// isPlainPath also refuses a path that has another file for a folder.
func isPlainPath(name string, content map[string][]byte) bool {
	if !fs.ValidPath(name) || name == "." || len(name) > maxPathBytes || strings.Contains(name, `\`) || strings.ContainsFunc(name, text.IsControl) {
		return false
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if _, isFile := content[dir]; isFile {
			return false
		}
	}
	return true
}
