package discover

import (
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/jvm"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/text"
	"oodrel/loader"
)

// settings is as much of Spring's configuration as tells ports and paths. Profiles are not followed.
type settings struct {
	// sources come strongest first.
	sources []map[string]string
	env     map[string]string
	// names are the keys and placeholders of all files, those of profiles too, in their relaxed form.
	names map[string]bool
}

var configNames = []string{"application.properties", "application.yml", "application.yaml"}

// relaxed is the same for a key and for each variable that Spring binds to it.
func relaxed(name string) string {
	return strings.ToLower(strings.NewReplacer(".", "", "_", "", "-", "").Replace(name))
}

// configFiles lists the plain files of a directory, strongest first, and then those of profiles.
func configFiles(dir fs.FS, prefix string) (names []string) {
	var ofProfiles []string
	for _, name := range configNames {
		found, _ := fs.Glob(dir, prefix+strings.Replace(name, ".", "-*.", 1)) // the pattern is sound
		names, ofProfiles = append(names, prefix+name), append(ofProfiles, found...)
	}
	return append(names, ofProfiles...)
}

func placeholders() *regexp.Regexp {
	return regexp.MustCompile(`\$\{([A-Za-z_][A-Za-z0-9_.-]*)(?::([^}]*))?\}`)
}

func pairs(words []string, prefix string) map[string]string {
	values := map[string]string{}
	for _, word := range words {
		if pair, ok := strings.CutPrefix(word, prefix); ok {
			name, value, _ := strings.Cut(pair, "=")
			values[name] = value
		}
	}
	return values
}

func (in *installation) readFile(name string) (string, error) {
	file, err := jvm.OpenAppFile(&config.App{Home: in.Home}, filepath.Join(in.Home, name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	return text.Read(file)
}

func (in *installation) readSettings() error {
	s := &in.settings
	s.env = pairs(in.launch.Env, "")
	s.names = map[string]bool{}
	variables := map[string]string{}
	for name, value := range s.env {
		variables[strings.ToLower(strings.ReplaceAll(name, "_", "."))] = value
	}
	s.sources = []map[string]string{pairs(in.launch.Args, "--"), in.model.Properties, variables}
	add := func(name, content string, err error) {
		if err == nil {
			err = s.addFile(name, content)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			// A parser's message could quote a secret.
			in.note(fault.SeverityWarning, codes.SettingsUnread, "check the ports and the health path", "%s cannot be read, or is a link out of the home directory",
				name)
		}
	}
	for _, dir := range []string{"config/", ""} {
		for _, name := range configFiles(os.DirFS(in.Home), dir) {
			content, err := in.readFile(name)
			add(name, content, err)
		}
	}
	jar, err := zip.OpenReader(in.model.Application)
	if err != nil {
		add(in.model.Application, "", err)
		return nil
	}
	defer jar.Close()
	for _, name := range configFiles(jar, "BOOT-INF/classes/") {
		var content []byte
		entry, err := jar.Open(name)
		if err == nil {
			content, err = io.ReadAll(io.LimitReader(entry, 1<<20))
		}
		add(in.app.Jar+"!/"+path.Base(name), string(content), err)
	}
	return nil
}

func (s *settings) addFile(name, content string) (err error) {
	for _, match := range placeholders().FindAllStringSubmatch(content, -1) {
		s.names[relaxed(match[1])] = true
	}
	values := map[string]string{}
	if strings.HasSuffix(name, ".properties") {
		values, err = loader.ParseProperties([]byte(content))
	} else {
		var root yaml.Node
		err = yaml.Unmarshal([]byte(content), &root)
		if len(root.Content) > 0 {
			flatten("", root.Content[0], values)
		}
	}
	for key := range values {
		s.names[relaxed(key)] = true
	}
	if slices.Contains(configNames, path.Base(name)) {
		s.sources = append(s.sources, values)
	}
	return err
}

func flatten(key string, node *yaml.Node, into map[string]string) {
	if node.Kind == yaml.ScalarNode {
		into[strings.TrimPrefix(key, ".")] = node.Value
	}
	if node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			flatten(key+"."+pair[0].Value, pair[1], into)
		}
	}
}

func (s *settings) get(key string) string {
	value, _ := s.written(key)
	return placeholders().ReplaceAllStringFunc(value, func(placeholder string) string {
		match := placeholders().FindStringSubmatch(placeholder)
		if value, set := s.env[match[1]]; set {
			return value
		}
		if value, set := s.written(match[1]); set {
			return value
		}
		return match[2]
	})
}

// written leaves placeholders as they are.
func (s *settings) written(key string) (string, bool) {
	for _, source := range s.sources {
		value, ok := source[key]
		if !ok {
			value, ok = source[strings.ReplaceAll(key, "-", "")] // as a variable's name has it
		}
		if ok {
			return strings.TrimSpace(value), true
		}
	}
	return "", false
}
