package report

import (
	"fmt"
	"strings"

	"oodrel/internal/text"
)

// document is Markdown with GitHub's tables. Whatever a user may have written goes through code.
type document struct{ strings.Builder }

func (d *document) block(format string, args ...any) {
	if d.Len() > 0 {
		d.WriteByte('\n')
	}
	fmt.Fprintf(d, format+"\n", args...)
}

func (d *document) table(headings ...string) {
	d.block("| %s |\n|%s", strings.Join(headings, " | "), strings.Repeat("---|", len(headings)))
}

func (d *document) row(cells ...string) { fmt.Fprintf(d, "| %s |\n", strings.Join(cells, " | ")) }

// code makes a code span, the one place where no renderer looks for markup, links or mentions.
// Renderers disagree on how a pipe is escaped there, so it is written like a control character.
func code(value string) string {
	value = strings.ReplaceAll(text.Escape(strings.Join(strings.Fields(value), " "), ""), "|", `\x7c`)
	if value == "" {
		return ""
	}
	fence := "`"
	for strings.Contains(value, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		value = " " + value + " "
	}
	return fence + value + fence
}

func codeList(values []string) string {
	var spans []string
	for _, value := range values {
		if span := code(value); span != "" {
			spans = append(spans, span)
		}
	}
	return strings.Join(spans, ", ")
}

// words writes a value of one of oodrel's own enumerations.
func words[T ~string](value T) string {
	if strings.Trim(string(value), "abcdefghijklmnopqrstuvwxyz_") != "" { // the log was edited
		return code(string(value))
	}
	return strings.ReplaceAll(string(value), "_", " ")
}
