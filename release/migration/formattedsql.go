package migration

import (
	"slices"
	"strconv"
	"strings"

	"oodrel/internal/lazy"
)

var (
	formatted     = lazy.Regexp(`(?i)^\s*--\s*liquibase\s+formatted(.*)`)
	setHeader     = lazy.Regexp(`^("[^"]+"|[^:]+):\s*("[^"]+"|\S+)(.*)`)
	directive     = lazy.Regexp(`(?i)^\s*--\s*(changeset|rollback|comment|precondition[\w-]*|validCheckSum|property)\b:?\s*(.*)`)
	rollbackBlock = lazy.Regexp(`(?i)^/\*\s*liquibase\s*rollback$`)
	ignoreLines   = lazy.Regexp(`(?i)^--\s*ignoreLines:(\w+)$`)
)

// readSQL takes a file with no header for one change set, as includeAll does.
func readSQL(script string) element {
	header := formatted().FindStringSubmatch(script)
	if header == nil {
		set := element{name: "changeSet", attributes: map[string]string{"author": "includeAll", "id": "raw"}, children: []element{{name: "sql", text: script}}}
		return element{name: "databaseChangeLog", children: []element{set}}
	}
	root := element{name: "databaseChangeLog", attributes: sqlAttributes(header[1])}
	var bodies [][]string
	for _, line := range countedLines(script) {
		match, last := directive().FindStringSubmatch(line), len(bodies)-1
		switch {
		case match != nil && strings.EqualFold(match[1], "changeset") && setHeader().MatchString(match[2]):
			parts := setHeader().FindStringSubmatch(match[2])
			set := element{name: "changeSet", attributes: sqlAttributes(parts[3])}
			set.attributes["author"], set.attributes["id"] = parts[1], parts[2]
			root.children, bodies = append(root.children, set), append(bodies, nil)
		case last < 0:
		case match == nil:
			bodies[last] = append(bodies[last], line)
		case strings.EqualFold(match[1], "validCheckSum"):
			root.children[last].attributes["validCheckSum"] = "any"
		case strings.HasPrefix(strings.ToLower(match[1]), "precondition"):
			root.children[last].attributes["preConditions"] = "some"
		}
	}
	for i, body := range bodies {
		root.children[i].children = []element{{name: "sql", text: strings.Join(body, "")}}
	}
	return root
}

func sqlAttributes(line string) map[string]string {
	attributes := map[string]string{}
	known := []string{"runOnChange", "runAlways", "failOnError", "context", "contextFilter", "labels", "dbms", "ignore", "logicalFilePath"}
	for word := range strings.FieldsSeq(line) {
		name, value, _ := strings.Cut(word, ":")
		if i := slices.IndexFunc(known, func(other string) bool { return strings.EqualFold(name, other) }); i >= 0 {
			attributes[known[i]] = value
		}
	}
	return attributes
}

// countedLines leaves out the blocks of rollback statements, and what ignoreLines hides.
func countedLines(script string) (lines []string) {
	var inRollback, hidden bool
	var toSkip int
	for line := range strings.Lines(script) {
		trimmed := strings.TrimSpace(line)
		ignore := ignoreLines().FindStringSubmatch(trimmed)
		switch {
		case toSkip > 0:
			toSkip--
		case inRollback:
			inRollback = !strings.HasSuffix(trimmed, "*/")
		case hidden:
			hidden = ignore == nil || ignore[1] != "end"
		case ignore != nil:
			hidden = ignore[1] == "start"
			toSkip, _ = strconv.Atoi(ignore[1]) // start is no count
		case rollbackBlock().MatchString(trimmed):
			inRollback = true
		default:
			lines = append(lines, line)
		}
	}
	return lines
}
