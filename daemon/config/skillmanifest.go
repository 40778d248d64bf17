package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/lazy"
	"oodrel/internal/text"
)

const skillAPIVersion = "skill.ooder.net/v1"

// The hosted ooder platform uses the same apiVersion. These keys tell its manifests from oodrel's own, in which no key may be unknown.
var (
	hostedMetadataKeys = []string{"author", "category", "homepage", "icon", "keywords", "labels", "license", "repository", "tags", "type"}
	hostedSpecKeys     = []string{
		"apis", "artifact", "capability", "config", "configSchema", "deployment", "distribution", "endpoints", "entryPoint", "form", "lifecycle",
		"maven", "ownership", "runtime", "scenes", "services", "skillForm", "type",
	}
	// Coordinates go into a command that the user may paste.
	plainCoordinates = lazy.Regexp(`^\w[\w.-]{0,99}:\w[\w.-]{0,99}:\w[\w.+-]{0,99}$`)
	plainJarName     = lazy.Regexp(`^\w[\w.+-]{0,199}$`)
)

// ParseSkill reads and checks a manifest.
func ParseSkill(source string) (Skill, error) { return parseSkill(SkillFile, source, "") }

// parseSkill takes the coordinates of the Maven project that the file is part of, if it is.
func parseSkill(file, source, project string) (skill Skill, err error) {
	documents, problems := parseDocuments(source)
	described := slices.DeleteFunc(slices.Clone(documents), func(document *yaml.Node) bool { return !describesSkill(document) })
	runnable := slices.DeleteFunc(slices.Clone(described), func(document *yaml.Node) bool { return isHosted(document) && !hasCommand(document) })
	switch {
	case problems != nil:
	case len(runnable) > 1:
		problems = []string{fmt.Sprintf("line %d: a second skill begins here; give each a directory of its own", runnable[1].Line)}
	case len(runnable) == 1 && (len(documents) > 1 || isHosted(runnable[0])):
		skill, problems = readHosted(runnable[0])
	case len(runnable) == 0 && len(described) > 0:
		return skill, nothingToRun(file, described, project)
	case len(runnable) == 0 && len(documents) > 0 && textAt(documents[0], "apiVersion") != "" && textAt(documents[0], "kind") != "":
		problems = []string{fmt.Sprintf("line %d: its kind is %.40q of %.40q, and a skill's is Skill of %s",
			documents[0].Line, textAt(documents[0], "kind"), textAt(documents[0], "apiVersion"), skillAPIVersion)}
	default:
		_, problems = decodeYAML(source, &skill)
	}
	if problems == nil {
		skill.check(checks{problems: &problems})
	}
	if problems != nil {
		return skill, fault.New(codes.BadSkill, "%s: %.2000s", file, strings.Join(problems, "; ")).WithHint("correct it; docs/skills.md lists its keys")
	}
	return skill, nil
}

func describesSkill(document *yaml.Node) bool {
	return textAt(document, "apiVersion") == skillAPIVersion && slices.Contains([]string{"Skill", "SkillPackage"}, textAt(document, "kind"))
}

func isHosted(document *yaml.Node) bool {
	spec := nodeAt(document, "spec")
	return textAt(document, "kind") == "SkillPackage" ||
		!nodeAt(nodeAt(document, "metadata"), hostedMetadataKeys...).IsZero() ||
		!nodeAt(spec, hostedSpecKeys...).IsZero() ||
		slices.ContainsFunc(entriesOf(nodeAt(spec, "capabilities")), func(e entry) bool { return e.value.Kind == yaml.MappingNode })
}

// hasCommand counts a misspelt one too, so that it is reported as that.
func hasCommand(document *yaml.Node) bool {
	return slices.ContainsFunc(entriesOf(nodeAt(document, "spec")), func(e entry) bool { return text.Nearest(e.key, []string{"command"}) != "" })
}

func nothingToRun(file string, documents []*yaml.Node, project string) error {
	if len(documents) > 1 {
		project = "" // it cannot be the jar of each
	}
	var ids, jars []string
	for _, document := range documents {
		metadata := nodeAt(document, "metadata")
		id := textAt(metadata, "id", "name")
		jar := strings.TrimSuffix(id+"-"+textAt(metadata, "version"), "-") + ".jar"
		if !plainJarName().MatchString(jar) {
			jar = "FILE.jar"
		}
		ids = append(ids, fmt.Sprintf("%.80q", id))
		jars = append(jars, "--biz "+cmp.Or(coordinatesIn(document), project, jar))
	}
	return fault.New(codes.NothingToRun, "%s describes %.400s, a jar for the hosted ooder platform, and nothing to run", file, strings.Join(ids, " and ")).
		WithHint("once the jar is built or published, `oodrel deploy %.1000s` ships it; to run something in the sandbox, add spec.command",
			strings.Join(jars, " "))
}

// coordinatesIn looks in each section but the dependencies, whose coordinates are those of other jars.
func coordinatesIn(document *yaml.Node) string {
	metadata, spec := nodeAt(document, "metadata"), nodeAt(document, "spec")
	for _, section := range slices.Concat([]entry{{value: metadata}, {value: spec}}, entriesOf(metadata), entriesOf(spec)) {
		version := cmp.Or(textAt(section.value, "version"), textAt(metadata, "version"))
		found := textAt(section.value, "groupId") + ":" + textAt(section.value, "artifactId") + ":" + version
		if slices.Contains([]string{"artifact", "coordinates", "maven"}, section.key) {
			found = cmp.Or(section.value.Value, found)
		}
		if section.key != "dependencies" && plainCoordinates().MatchString(found) {
			return found
		}
	}
	return ""
}
