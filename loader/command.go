package loader

import (
	"slices"
	"strings"
)

const (
	originCommandLine = "command line"
	classPathProperty = "java.class.path"
)

// word is one argument and the place it came from.
type word struct{ text, origin string }

// command is what the options of a launch amount to.
type command struct {
	// properties holds every value that each system property was given, weakest first.
	properties map[string][]Setting
	// main is the jar after -jar, the module after --module, or else the main class.
	main              string
	isJar, isModule   bool
	agents, bootPaths []string
}

var (
	classPathOptions = []string{"-cp", "-classpath", "--class-path"}
	// valueOptions take the next argument as their value, so that one is not the main class.
	valueOptions = append([]string{
		"-p", "--module-path", "--upgrade-module-path", "--add-modules", "--limit-modules", "--add-exports",
		"--add-opens", "--add-reads", "--patch-module", "--enable-native-access", "-d", "--describe-module", "--source",
	}, classPathOptions...)
)

// readCommand gathers the options from all their sources, in the order that HotSpot applies them.
func (s *resolution) readCommand(args []string) {
	s.command.properties = map[string][]Setting{}
	words := s.variableWords("JDK_JAVA_OPTIONS")
	for _, arg := range args[1:] {
		words = append(words, word{arg, originCommandLine})
	}
	options := s.variableWords("JAVA_TOOL_OPTIONS")
	if classPath, ok := s.env["CLASSPATH"]; ok {
		options = append(options, s.classPathOption(classPath, "CLASSPATH"))
	}
	options = append(options, s.optionsBeforeMain(words)...)
	for _, option := range append(options, s.variableWords("_JAVA_OPTIONS")...) {
		name, isFile := strings.CutPrefix(option.text, "-XX:VMOptionsFile=")
		if !isFile {
			s.command.apply(option)
			continue
		}
		for _, inner := range s.fileWords(name, splitOptions) {
			s.command.apply(inner)
		}
	}
}

// optionsBeforeMain does the work of the java program: it expands argument files and stops at the
// main class or jar. -jar is only a switch, so options may stand between it and the jar.
func (s *resolution) optionsBeforeMain(words []word) (options []word) {
	expanding, awaiting := true, ""
	for _, outer := range words {
		inner := []word{outer}
		if name, ok := strings.CutPrefix(outer.text, "@"); ok && expanding && name != "" {
			if name[0] == '@' {
				inner[0].text = name
			} else {
				inner = s.fileWords(name, func(text string) ([]string, error) { return splitArgFile(text), nil })
			}
		}
		for _, w := range inner {
			previous := awaiting
			awaiting = ""
			switch name, value, hasValue := strings.Cut(w.text, "="); {
			case slices.Contains(classPathOptions, previous):
				options = append(options, s.classPathOption(w.text, w.origin))
			case previous != "":
			case name == "--class-path" && hasValue:
				options = append(options, s.classPathOption(value, w.origin))
			case slices.Contains(valueOptions, w.text):
				awaiting = w.text
			case w.text == "--disable-@files":
				expanding = false
			case w.text == "-jar":
				s.command.isJar = true
			case w.text == "-m" || name == "--module":
				s.command.isModule, s.command.main = true, value
				if hasValue {
					return options
				}
			case strings.HasPrefix(w.text, "-"):
				options = append(options, w)
			default:
				s.command.main = w.text
				if s.command.isJar {
					options = append(options, s.classPathOption(w.text, w.origin))
				}
				return options
			}
		}
	}
	return options
}

func (c *command) apply(option word) {
	if definition, ok := strings.CutPrefix(option.text, "-D"); ok {
		name, value, _ := strings.Cut(definition, "=")
		c.properties[name] = append(c.properties[name], Setting{value, SourceSystemProperty, option.origin})
	} else if agent, ok := strings.CutPrefix(option.text, "-javaagent:"); ok {
		jar, _, _ := strings.Cut(agent, "=")
		c.agents = append(c.agents, jar)
	} else if paths, ok := strings.CutPrefix(option.text, "-Xbootclasspath/a:"); ok {
		c.bootPaths = append(c.bootPaths, strings.FieldsFunc(paths, func(r rune) bool { return r == ':' })...)
	}
}

// property returns the value that a system property ends up with.
func (c *command) property(name string) (string, bool) {
	values := c.properties[name]
	if len(values) == 0 {
		return "", false
	}
	return values[len(values)-1].Value, true
}

func (s *resolution) variableWords(name string) []word {
	texts, err := splitOptions(s.env[name])
	if err != nil {
		s.report(malformedOptions, "", "%s is malformed, so a JVM would not start: %v", name, err)
	}
	return withOrigin(texts, name)
}

func (s *resolution) fileWords(name string, split func(string) ([]string, error)) []word {
	name = s.files.absolute(name)
	data, err := s.readInput(name, maxTextBytes)
	if err != nil {
		s.report(unreadable, name, "the options in %s are unknown: %v", name, err)
		return nil
	}
	texts, err := split(string(data))
	if err != nil {
		s.report(malformedOptions, name, "%s is malformed, so a JVM would not start: %v", name, err)
	}
	return withOrigin(texts, name)
}

func withOrigin(texts []string, origin string) []word {
	words := make([]word, len(texts))
	for i, text := range texts {
		words[i] = word{text, origin}
	}
	return words
}
