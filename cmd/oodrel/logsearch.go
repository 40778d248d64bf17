package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"oodrel/daemon/api"
)

// printMatches goes on with a search until the log or the wanted number of matches is at its end. It prints them oldest first.
func printMatches(c *cli, input api.LogsInput) error {
	printer := matchPrinter{printed: -1}
	var newest []api.LogMatch
	last, err := searchLog(c, input, func(matches []api.LogMatch) error {
		if input.Backward {
			newest = append(newest, matches...)
			return nil
		}
		return printer.print(matches)
	})
	slices.Reverse(newest)
	if err := cmp.Or(err, printer.print(newest), printer.finish()); err != nil {
		return err
	}
	switch {
	case last.Next != nil:
		noteOnLog("the search has stopped at position %d; without --lines it finds all", *last.Next)
	case printer.printed < 0 && !last.Absent:
		noteOnLog("no line matches")
	}
	if last.Next == nil && input.At == nil && last.Span.First > 0 {
		noteOnLog("the first %s were not searched: rotation has deleted them", humanize.IBytes(uint64(last.Span.First)))
	}
	return nil
}

// searchLog returns the last answer.
func searchLog(c *cli, input api.LogsInput, found func([]api.LogMatch) error) (api.LogsOutput, error) {
	input.Lines = cmp.Or(input.Lines, new(math.MaxInt32))
	for note := noteLimits; ; note = func(_ api.LogsInput, answer api.LogsOutput) { noteSkipped(answer) } {
		answer, err := call(c, api.Logs, input)
		if err != nil {
			return answer, err
		}
		note(input, answer)
		left := *input.Lines - len(answer.Matches)
		if err := found(answer.Matches); err != nil || answer.Next == nil || left == 0 {
			return answer, err
		}
		input = sameLog(input, answer, *answer.Next)
		input.Lines = &left
	}
}

// matchPrinter writes lines as grep -b does, each only once.
type matchPrinter struct {
	// printed is the position of the last line.
	printed int64
	// after waits for the next match, which may be one of its lines.
	after []api.LogLine
	text  strings.Builder
}

func (p *matchPrinter) print(matches []api.LogMatch) error {
	for _, match := range matches {
		p.add("-", slices.DeleteFunc(p.after, func(line api.LogLine) bool { return line.At >= match.At })...)
		if p.printed >= 0 && len(match.Before) > 0 && match.Before[0].At > p.printed {
			p.text.WriteString("--\n")
		}
		p.add("-", match.Before...)
		p.add(":", match.LogLine)
		p.after = match.After
	}
	defer p.text.Reset()
	return printLog(p.text.String())
}

func (p *matchPrinter) finish() error {
	p.add("-", p.after...)
	return p.print(nil)
}

func (p *matchPrinter) add(mark string, lines ...api.LogLine) {
	for _, line := range lines {
		if line.At > p.printed {
			fmt.Fprintf(&p.text, "%d%s %s\n", line.At, mark, line.Text)
			p.printed = line.At
		}
	}
}
