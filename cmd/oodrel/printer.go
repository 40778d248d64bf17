package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"oodrel/daemon/api"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/internal/text"
)

// printer gathers output for people. Names and notes come from users, so all of it is escaped.
type printer struct {
	out   bytes.Buffer
	table *tabwriter.Writer
}

// show prints a result as JSON, or for people.
func show[T any](c *cli, result T, print func(*printer, T)) error {
	if c.json {
		return printJSON(result)
	}
	var p printer
	print(&p, result)
	return p.flush(os.Stdout)
}

// showVerdict prints the result of a check, and exits with 3 if it found anything wrong.
func showVerdict[T any](c *cli, result T, ok bool, print func(*printer, T)) error {
	if err := show(c, result, print); err != nil || ok {
		return err
	}
	return exitWith(fault.Refused)
}

func verdict(ok bool) string {
	if ok {
		return "ok"
	}
	return "NOT OK"
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func printError(to io.Writer, failure *fault.Error) {
	var p printer
	p.failure("oodrel", failure)
	_ = p.flush(to) // there is nowhere left to report it
}

func (p *printer) failure(label string, failure *fault.Error) {
	p.line("%s: %s", label, failure.Message)
	p.findings(failure.Findings)
	if failure.Hint != "" {
		p.line("next (%s): %s", failure.Code, failure.Hint)
	}
}

func (p *printer) flush(to io.Writer) error {
	p.endTable()
	_, err := p.out.WriteTo(to)
	return err
}

func (p *printer) endTable() {
	if p.table != nil {
		_ = p.table.Flush() // into memory
		p.table = nil
	}
}

func (p *printer) line(format string, args ...any) {
	p.endTable()
	p.out.WriteString(text.Escape(fmt.Sprintf(format, args...), "\n\t") + "\n")
}

// row adds to a table, whose columns line up until the next line.
func (p *printer) row(cells ...string) {
	if p.table == nil {
		p.table = tabwriter.NewWriter(&p.out, 0, 0, 2, ' ', 0)
	}
	for i, cell := range cells {
		cells[i] = text.Escape(cell, "")
	}
	fmt.Fprintln(p.table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}

func (p *printer) findings(findings []fault.Finding) {
	for i, finding := range findings {
		p.line("  %s %s: %s", finding.Severity, finding.Code, text.Escape(finding.Message, ""))
		// A run of findings with one next step shows it once.
		if finding.Hint != "" && (i+1 == len(findings) || findings[i+1].Hint != finding.Hint) {
			p.line("    %s", text.Escape(finding.Hint, ""))
		}
	}
}

// maxShownChanges keeps a new platform from flooding the screen after a deploy.
const maxShownChanges = 12

func (p *printer) changes(changes []api.FileChange, omitted int) {
	if len(changes) > maxShownChanges {
		p.line("  %d files change; `oodrel show` and `oodrel diff` list them", len(changes)+omitted)
		return
	}
	p.allChanges(changes)
}

func (p *printer) allChanges(changes []api.FileChange) {
	for _, change := range changes {
		what := change.Files()[0].Path
		switch {
		case change.From == nil || change.To == nil:
		case change.From.Path == change.To.Path:
			what += fmt.Sprintf(" (%s -> %s)", digest.Short(change.From.SHA256), digest.Short(change.To.SHA256))
		default:
			what += " -> " + change.To.Name()
		}
		p.row("  "+string(change.Kind), string(change.Layer), what)
		p.classes(change)
	}
}

func (p *printer) routes(routes *api.RouteChanges) {
	if routes == nil {
		return
	}
	p.endTable()
	more := routes.Omitted
	list := func(what string, routes []string) {
		shown := min(len(routes), maxShownChanges)
		for _, route := range routes[:shown] {
			p.row("  route "+what, route)
		}
		more += len(routes) - shown
	}
	list("came", routes.Came)
	list("went", routes.Went)
	if more > 0 {
		p.line("  %d more routes came or went; `oodrel report` lists a release's routes", more)
	}
}

func when(moment time.Time) string { return moment.Local().Format("2006-01-02 15:04:05 MST") }

// whoAndWhat describes an operation in one line.
func whoAndWhat(operation *api.Operation) string {
	return strings.TrimSpace(fmt.Sprintf("%s by %s, %s (%s) %s", strings.TrimSpace(string(operation.Action)+" "+operation.Release),
		operation.Actor, humanize.Time(operation.Started), when(operation.Started), notes(operation)))
}

func notes(operation *api.Operation) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(operation.Meta)) {
		pairs = append(pairs, key+"="+operation.Meta[key])
	}
	for _, code := range operation.Allowed {
		pairs = append(pairs, "[allowed "+code+"]")
	}
	if operation.Reason != "" {
		pairs = append(pairs, "[because "+operation.Reason+"]")
	}
	return strings.Join(pairs, " ")
}

func orDash(value string) string { return cmp.Or(value, "-") }
