package skills

import (
	"bytes"
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

const (
	byteOrderMark = "\uFEFF"
	// maxArgumentBytes is below what Linux takes for one argument.
	maxArgumentBytes = 100 << 10
)

var interpreters = map[string]string{
	".py": "python3", ".sh": "bash", ".bash": "bash", ".js": "node", ".mjs": "node", ".cjs": "node",
	".rb": "ruby", ".pl": "perl", ".php": "php", ".ps1": "pwsh", ".java": "java",
}

// looksLikeScript goes by the name, so that a list reads no file.
func looksLikeScript(name string) bool {
	return path.Base(name) != "__init__.py" && (interpreters[path.Ext(name)] != "" || (path.Dir(name) == "scripts" && path.Ext(name) == ""))
}

// Script is the call of an Agent Skill's script. With none it prints the instructions, for a caller that can only run skills, as over A2A.
func (s *Skill) Script(name string, args []string) (Call, error) {
	switch {
	case !s.IsAgentSkill():
		return Call{}, fault.New(codes.BadParameter, "%s has a manifest, so it takes no script or arguments", s.Metadata.ID).
			WithHint("write each parameter as NAME=VALUE; `oodrel skill show %s` lists them", s.Metadata.ID)
	case name == "" && len(args) > 0:
		return Call{}, s.badScript("arguments need a script")
	case name == "":
		file := path.Join(sandboxDir, config.InstructionsFile)
		return Call{Argv: []string{"cat", file}, Files: map[string][]byte{file: []byte(s.body)}}, nil
	case strings.ContainsRune(strings.Join(args, ""), 0) || len(strings.Join(args, " ")) > maxArgumentBytes:
		return Call{}, fault.New(codes.BadParameter, "the arguments must be text of up to 100 KiB").WithHint("pass the rest in a file of the workspace")
	}
	name = path.Clean(name)
	files, err := s.shownFiles()
	if err != nil {
		return Call{}, err
	}
	file := sandboxDir + "/" + name
	source, exists := files[file]
	if !exists {
		return Call{}, s.badScript("there is no script %.300q", name)
	}
	interpreter := interpreterOf(name, source)
	if interpreter == nil {
		return Call{}, s.badScript("%s has no #! line, and its extension names no interpreter", name)
	}
	// Published scripts import each other from the skill's root, as scripts.NAME.
	env := []string{"SKILL_DIR=" + sandboxDir, "PYTHONPATH=" + sandboxDir, "PYTHONUNBUFFERED=1"}
	return Call{Argv: slices.Concat(interpreter, []string{file}, args), Env: env, Files: files}, nil
}

func (s *Skill) shownFiles() (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, s.open(func(tree fs.FS) error {
		content, err := config.ReadAgentSkill(tree)
		for name, data := range content {
			files[path.Join(sandboxDir, name)] = runnable(name, data)
		}
		return err
	})
}

// runnable undoes what Windows does to a script, which neither a shell nor a #! line survives.
func runnable(name string, data []byte) []byte {
	if interpreterOf(name, data) == nil || !utf8.Valid(data) {
		return data
	}
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	if first, _, _ := bytes.Cut(data, []byte("\n")); !bytes.HasSuffix(first, []byte("\r")) {
		return data
	}
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
}

// interpreterOf is nil for a file that is no script. It leaves env out where it can, so that a missing program is known by its name.
func interpreterOf(name string, source []byte) []string {
	first, _, _ := bytes.Cut(bytes.TrimPrefix(source, []byte(byteOrderMark)), []byte("\n"))
	line, hasLine := bytes.CutPrefix(first, []byte("#!"))
	if !hasLine || len(bytes.TrimSpace(line)) == 0 {
		line = []byte(interpreters[path.Ext(name)])
	}
	words := strings.Fields(string(line))
	if len(words) == 0 {
		return nil
	}
	rest := words[1:]
	if len(rest) > 0 && rest[0] == "-S" {
		rest = rest[1:]
	}
	if path.Base(words[0]) == "env" && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") && !strings.Contains(rest[0], "=") {
		return rest
	}
	return words
}

func (s *Skill) badScript(format string, args ...any) error {
	return fault.New(codes.BadParameter, "%s: "+format, append([]any{s.Metadata.ID}, args...)...).
		WithHint("its scripts are: %.1000s", cmp.Or(strings.Join(s.Scripts, ", "), "none"))
}
