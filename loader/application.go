package loader

import (
	"bytes"
	"cmp"
	"path"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

const (
	classicPackage = "org/springframework/boot/loader/"
	newPackage     = classicPackage + "launch/"
	bootClasses    = "BOOT-INF/classes/"
	bootLibraries  = "BOOT-INF/lib/"
)

// mainClass returns the name of the class that the JVM starts, with slashes, or "" for a module.
func (s *resolution) mainClass() (string, error) {
	name := s.command.main
	switch {
	case name == "":
		return "", s.failure(codes.NoMainClass, "the command line names no main class and no jar").
			WithHint("give the whole command line of a java process")
	case s.command.isModule:
		return "", nil
	case s.command.isJar:
		jar := s.files.absolute(name)
		facts, err := s.inspect(s.files.stat(jar), path.Base(jar))
		if err = cmp.Or(err, facts.manifestErr); err != nil {
			return "", s.failure(codes.ApplicationUnreadable, "the application jar %s cannot be read: %w", jar, err).
				WithHint("check that the jar is whole and that this user may read it")
		}
		name = javaTrim(facts.manifest["main-class"])
		if name == "" {
			return "", s.failure(codes.NoMainClass, "the manifest of %s has no Main-Class", jar).
				WithHint("use the jar that Spring Boot's build plugin repackages")
		}
	}
	return strings.ReplaceAll(name, ".", "/"), nil
}

func (s *resolution) failure(code, format string, args ...any) *fault.Error {
	return fault.New(code, format, args...).WithFindings(s.model.Findings...)
}

// findApplication sets the entry of the JVM's own class path that holds the main class, and
// returns that class's bytes.
func (s *resolution) findApplication(mainClass string) (class []byte, found bool) {
	for _, entry := range s.model.ClassPath {
		if entry.Problem != "" {
			continue
		}
		class, _, err := s.resource(entry, mainClass+".class")
		if err != nil {
			continue // A jar that cannot be read has its finding already.
		}
		// From 3.2 to 3.5 the classic launcher also answers to the new names, so the name tells nothing.
		_, _, err = s.resource(entry, classicPackage+"PropertiesLauncher.class")
		s.application, s.model.Application, s.classic = entry, entry.Path, err == nil
		return class, true
	}
	return nil, false
}

func isLauncher(mainClass, simpleName string) bool {
	return mainClass == classicPackage+simpleName || mainClass == newPackage+simpleName
}

func (s *resolution) addFromApplication(from string, pick selection) bool {
	if s.application.Dir {
		return s.addFromDirectory(s.application.Real, from, pick)
	}
	return s.addFromJar(s.application.Path, from, pick)
}

// addBootInf adds the application's own classes and libraries. Those in an index come last.
func (s *resolution) addBootInf(readsIndex bool) {
	var index []string
	if readsIndex && s.application.Dir {
		index = s.readClassPathIndex()
	}
	indexed := map[string]bool{}
	for _, name := range index {
		indexed[name] = true
	}
	s.addFromApplication("", selection{
		takes: func(name string) bool {
			return !indexed[name] && (name == bootClasses || strings.HasPrefix(name, bootLibraries) && !strings.HasSuffix(name, "/"))
		},
		enters: func(name string) bool { return name == "BOOT-INF/" || strings.HasPrefix(name, bootLibraries) },
	})
	for _, name := range index {
		entry := Entry{Path: s.files.absolute(s.application.Real + "/" + name)}
		s.addPath(entry, entry.Path)
	}
}

// readsIndex tells from its class file whether a PropertiesLauncher minds classpath.idx. The
// classic one and early releases of the new one do not.
func readsIndex(class []byte) bool { return bytes.Contains(class, []byte("classPathIndex")) }

func (s *resolution) readClassPathIndex() []string {
	location := cmp.Or(s.applicationManifest().attributes["spring-boot-classpath-index"], "BOOT-INF/classpath.idx")
	name := s.files.absolute(s.application.Real + "/" + location)
	data, err := s.readInput(name, maxTextBytes)
	if err != nil {
		if !absent(err) {
			s.report(unreadable, name, "%s cannot be read: %v", name, err)
		}
		return nil
	}
	names, ok := parseClassPathIndex(string(data))
	if !ok {
		s.report(launchFails, name, `the launcher stops at %s: a line is not of the form - "NAME"`, name)
	}
	return names
}

func parseClassPathIndex(text string) (names []string, ok bool) {
	for text != "" {
		var line string
		line, text, _ = cutLine(text)
		if javaTrim(line) == "" {
			continue
		}
		name, opened := strings.CutPrefix(line, `- "`)
		name, closed := strings.CutSuffix(name, `"`)
		if !opened || !closed {
			return nil, false
		}
		names = append(names, name)
	}
	return names, true
}
