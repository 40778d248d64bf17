package config

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/text"
)

const (
	// MaxAgentSkillBytes is three times the largest published skill, which carries fonts.
	MaxAgentSkillBytes = 16 << 20
	// MaxAgentSkillFiles counts folders too.
	MaxAgentSkillFiles = 1000
)

// skillFiles are looked for in this order. A directory with a manifest has always been that manifest's skill.
var skillFiles = []string{SkillFile, InstructionsFile, "skill.yml", "skill-manifest.yaml", "src/main/resources/" + SkillFile}

// FindSkillFile returns the file that describes the skill in a directory, or "".
func FindSkillFile(dir string) string {
	for _, name := range skillFiles {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// ReadSkill returns the files of the skill in a directory, or of the one that a file of any name describes.
func ReadSkill(file string) (map[string][]byte, error) {
	info, err := os.Stat(file)
	if err == nil && info.IsDir() {
		file = cmp.Or(FindSkillFile(file), file)
		info, err = os.Stat(file)
	}
	if err != nil {
		return nil, fault.New(codes.BadSkill, "%w", err).WithHint("name the directory that has the %s or the %s", InstructionsFile, SkillFile)
	}
	if !info.Mode().IsRegular() {
		return nil, fault.New(codes.BadSkill, "%s has no %s and no %s", file, InstructionsFile, SkillFile).
			WithHint("name the directory of one skill, or a manifest of another name")
	}
	dir, name := filepath.Dir(file), filepath.Base(file)
	if name == InstructionsFile {
		return ReadAgentSkill(os.DirFS(dir))
	}
	source, err := text.ReadFile(file)
	if err != nil {
		return nil, fault.New(codes.BadSkill, "%w", err).WithHint("name a manifest that can be read")
	}
	// This comes first, since what lies beside a manifest with nothing to run does not matter.
	if _, err := parseSkill(name, source, projectCoordinates(dir)); err != nil {
		return nil, err
	}
	content, err := ReadSkillDir(os.DirFS(dir), ".")
	if err != nil {
		return nil, err
	}
	delete(content, name)
	content[SkillFile] = []byte(source)
	return content, nil
}

// projectCoordinates are those of the jar that a Maven project builds from this directory, if its pom spells them out.
func projectCoordinates(dir string) string {
	dir, _ = filepath.Abs(dir) // without a working directory there is no pom
	data, _ := os.ReadFile(filepath.Join(strings.TrimSuffix(dir, filepath.FromSlash("/src/main/resources")), "pom.xml"))
	var pom struct {
		Group         string `xml:"groupId"`
		Artifact      string `xml:"artifactId"`
		Version       string `xml:"version"`
		Packaging     string `xml:"packaging"`
		ParentGroup   string `xml:"parent>groupId"`
		ParentVersion string `xml:"parent>version"`
	}
	err := text.XML(data).Decode(&pom)
	found := cmp.Or(pom.Group, pom.ParentGroup) + ":" + pom.Artifact + ":" + cmp.Or(pom.Version, pom.ParentVersion)
	if err != nil || cmp.Or(pom.Packaging, "jar") != "jar" || !plainCoordinates().MatchString(found) {
		return ""
	}
	return found
}

// ListAgentSkill returns the paths of an Agent Skill's files, and reads none. Hidden files and Python's caches are no part of it.
func ListAgentSkill(tree fs.FS) (names []string, err error) {
	size, count := int64(0), 0
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		// A manifest would make it a skill of the other kind.
		skipped := strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__pycache__" || name == SkillFile
		if skipped && entry.IsDir() {
			return fs.SkipDir
		}
		if skipped {
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		count++
		if info.Mode().IsRegular() {
			names = append(names, name)
			size += info.Size()
		} else if !info.IsDir() {
			return fault.New(codes.BadSkill, "%.300q is a link or a special file, which a skill cannot have", name).WithHint("put a copy in its place")
		}
		if size > MaxAgentSkillBytes || count > MaxAgentSkillFiles {
			return fault.New(codes.BadSkill, "with %.300q, the skill is more than 16 MiB or %d files and folders", name, MaxAgentSkillFiles).
				WithHint("give the skill a directory of its own; large tools go into sandbox.tools")
		}
		return nil
	})
	return names, err
}

// ReadAgentSkill returns an Agent Skill's files by their paths.
func ReadAgentSkill(tree fs.FS) (map[string][]byte, error) {
	names, err := ListAgentSkill(tree)
	if err != nil {
		return nil, err
	}
	content := map[string][]byte{}
	for _, name := range names {
		content[name], err = fs.ReadFile(tree, name)
		if err != nil {
			return nil, err
		}
	}
	return content, nil
}

// IsAgentSkill tells the two kinds apart by their files.
func IsAgentSkill(content map[string][]byte) bool {
	_, hasManifest := content[SkillFile]
	_, hasInstructions := content[InstructionsFile]
	return hasInstructions && !hasManifest
}

// ReadSkillDir returns the regular files at the top of a skill's directory.
func ReadSkillDir(tree fs.FS, dir string) (map[string][]byte, error) {
	entries, err := fs.ReadDir(tree, dir)
	content, room := map[string][]byte{}, int64(MaxSkillBytes)
	for _, entry := range entries {
		info, err := fs.Stat(tree, path.Join(dir, entry.Name()))
		if err != nil || !info.Mode().IsRegular() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		room -= info.Size()
		if room < 0 {
			return nil, fault.New(codes.BadSkill, "with %s, the files beside %s are more than 256 KiB", entry.Name(), SkillFile).
				WithHint("give the skill a directory of its own")
		}
		if content[entry.Name()], err = fs.ReadFile(tree, path.Join(dir, entry.Name())); err != nil {
			return nil, err
		}
	}
	return content, err
}
