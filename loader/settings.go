package loader

import (
	"errors"
	"slices"
	"strings"

	"oodrel/internal/lazy"
)

// attributeFile is a manifest that settings are looked up in.
type attributeFile struct {
	attributes manifest
	origin     string
}

// settings returns every value that a launcher setting has, strongest first and as written.
func (s *resolution) settings(name string) []Setting {
	values := s.outerSettings(name)
	if value, ok := s.config.values[name]; ok && !s.config.promoted {
		values = append(values, Setting{value, SourcePropertiesFile, s.config.origin})
	}
	key := strings.ToLower(strings.ReplaceAll(name, ".", "-"))
	for _, file := range s.manifests {
		if value, ok := file.attributes[key]; ok {
			values = append(values, Setting{value, SourceManifest, file.origin})
		}
	}
	return values
}

// outerSettings returns the values from system properties and the environment.
func (s *resolution) outerSettings(name string) []Setting {
	values := slices.Clone(s.command.properties[name])
	slices.Reverse(values)
	underscored := strings.ReplaceAll(name, ".", "_")
	for _, variable := range slices.Compact([]string{name, underscored, strings.ToUpper(underscored)}) {
		if value, ok := s.env[variable]; ok {
			values = append(values, Setting{value, SourceEnvironment, variable})
		}
	}
	return values
}

// setting returns the value that wins, with its placeholders filled in.
func (s *resolution) setting(name string) (Setting, bool) {
	values := s.settings(name)
	if len(values) == 0 {
		return Setting{Source: SourceNone}, false
	}
	winner := values[0]
	winner.Value = s.fill(name, winner.Value)
	return winner, true
}

func (s *resolution) fill(name, text string) string {
	s.filling = name
	filled, err := s.placeholders.fill(text)
	switch {
	case err == nil:
		return filled
	case errors.Is(err, ErrLimit):
		s.report(tooLarge, "", "the launcher's settings cannot be worked out: %v", err)
	default:
		s.report(launchFails, "", "the launcher stops at the value of %s: %v", name, err)
	}
	return text
}

// jvmDefined matches the properties whose values only a running JVM knows.
var jvmDefined = lazy.Regexp(`^(java\.(home|version|vendor|library\.path|(vm|runtime|specification)\.[a-z.]+)|` +
	`os\.(name|arch|version)|user\.(name|home|language|country)|(file|native)\.encoding)$`)

// placeholderValue looks a name up as a placeholder does: manifests do not count.
func (s *resolution) placeholderValue(name string) (string, bool) {
	if value, ok := s.command.property(name); ok {
		return value, true
	}
	switch name {
	case "user.dir":
		return s.files.dir, true
	case "file.separator":
		return "/", true
	case "path.separator":
		return ":", true
	case "java.io.tmpdir":
		return "/tmp", true
	}
	if jvmDefined().MatchString(name) {
		return s.guess(name)
	}
	if values := s.outerSettings(name); len(values) > 0 {
		return values[0].Value, true
	}
	value, ok := s.config.values[name]
	return value, ok
}

// guess takes a property that the JVM defines from the variable that usually agrees with it.
func (s *resolution) guess(name string) (string, bool) {
	variable := map[string]string{"user.home": "HOME", "user.name": "USER", "java.home": "JAVA_HOME"}[name]
	value, ok := s.env[variable]
	if !strings.HasPrefix(s.filling, "loader.") {
		return value, ok
	}
	if ok {
		s.report(notModelled, "", "%s uses ${%s}, which the JVM defines; it is taken to equal %s, %q", s.filling, name, variable, value)
	} else {
		s.report(notModelled, "", "%s uses ${%s}, whose value only the JVM knows", s.filling, name)
	}
	return value, ok
}

// findHome settles loader.home. The properties file is found through it, so cannot set it.
func (s *resolution) findHome() {
	s.manifests = []attributeFile{s.applicationManifest()}
	s.writtenHome = s.homeSetting()
	s.model.Home = s.files.absolute(s.writtenHome)
	if userDir, set := s.command.property("user.dir"); s.writtenHome == "" ||
		set && !strings.HasPrefix(s.writtenHome, "/") && s.files.absolute(userDir) != s.files.dir {
		s.report(notModelled, s.model.Home, "loader.home is empty, or relative to a changed user.dir, which JDKs treat differently; it is taken to be %s",
			s.model.Home)
	}
	switch home := s.files.stat(s.model.Home); {
	case couldNotLook(home.err):
		s.report(unreadable, s.model.Home, "loader.home %s cannot be reached: %v", s.model.Home, home.err)
	case !home.isDir():
		s.report(launchFails, s.model.Home, "the launcher stops because loader.home %s is not a directory", s.model.Home)
	case !s.application.Dir || home.real != s.application.Real:
		s.manifests = slices.Insert(s.manifests, 0, s.looseManifest(s.model.Home))
	}
}

func (s *resolution) homeSetting() string {
	if home, ok := s.setting("loader.home"); ok {
		return javaFile(home.Value)
	}
	return javaFile(s.fill("loader.home", "${user.dir}"))
}

func (s *resolution) applicationManifest() attributeFile {
	if s.application.Dir {
		return s.looseManifest(s.application.Path)
	}
	name := s.application.Path
	facts, _ := s.inspect(s.files.stat(name), name[strings.LastIndexByte(name, '/')+1:]) // Listing it reported any failure.
	return attributeFile{facts.manifest, name + "!/" + manifestName}
}

func (s *resolution) looseManifest(directory string) attributeFile {
	file := attributeFile{origin: s.files.absolute(directory + "/" + manifestName)}
	data, err := s.readInput(file.origin, maxManifestBytes)
	if err != nil {
		if !absent(err) {
			s.report(unreadable, file.origin, "%s cannot be read: %v", file.origin, err)
		}
	} else if file.attributes, err = parseManifest(data); err != nil {
		s.report(malformedManifest, file.origin, "the launcher stops at %s: %v", file.origin, err)
	}
	return file
}
