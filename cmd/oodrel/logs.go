package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"oodrel/daemon/api"
	"oodrel/internal/text"
)

func logsCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var input api.LogsInput
	follow := flags.BoolP("follow", "f", false, "keep printing what is written")
	lines := flags.IntP("lines", "n", 0, "show the last `N` lines or matches, or N from --at (default 50 lines, or all of a job or a search)")
	at := flags.Int64("at", 0, "start at this `POSITION`: 0 for the whole log, or one that --search has printed")
	flags.StringVar(&input.Search, "search", "", "show the lines of the whole log that have this `TEXT`, in any case")
	flags.BoolVar(&input.Regexp, "regexp", false, "the text of --search is a regular expression")
	flags.IntVarP(&input.Context, "context", "C", 0, "show `N` lines around each match")
	flags.StringVar(&input.Release, "release", "", "the log of the release with this `ID`, such as one that failed")
	flags.StringVar(&input.Channel, "channel", "", "the `CHANNEL`: app, build or agent (default app, or build for a job or a workspace)")
	flags.StringVar(&input.Job, "job", "", "the build job with this `ID`")
	flags.StringVar(&input.Workspace, "workspace", "", "the jobs, or the development instance, of the project in `DIR`")
	return &cobra.Command{
		Use:   "logs [-f | --search TEXT] [--channel app|build|agent]",
		Short: "Show or search the log of the application, of a build, or of oodrel",
		Long:  "Each release and each build job has a log of its own, rotated files included. Unless one is named, following moves on to each new one.",
		Example: examples(
			"oodrel logs -f",
			"oodrel logs --release v13 -n 200",
			"oodrel logs --search OutOfMemoryError -C 3",
			"oodrel logs --release v13 --at 0 > v13.log",
			"oodrel logs -f --channel build",
			"oodrel logs --channel app --workspace .",
		),
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) (err error) {
			input.AppInput = c.appInput()
			if flags.Changed("lines") {
				input.Lines = lines
			}
			if flags.Changed("at") {
				input.At = at
			}
			input.Backward = input.Search != "" && input.Lines != nil && input.At == nil
			input.Workspace, err = c.workspace(input.Workspace)
			switch {
			case err != nil:
				return err
			case flags.Changed("search") && input.Search == "":
				return usageError("logs", "--search needs a text")
			case *follow && c.json:
				return usageError("logs", "--json prints one object, so it cannot follow")
			case *follow && input.Search != "":
				return usageError("logs", "a search ends with the log; to watch for a text, pipe `oodrel logs -f` into grep")
			case *follow && input.At != nil && input.Lines != nil:
				return usageError("logs", "--at with --lines shows a part of the log, so it cannot follow")
			case c.json:
				return query(c, api.Logs, input, nil)
			case input.Search != "":
				return printMatches(c, input)
			case input.At != nil && !*follow:
				return printPart(c, input)
			}
			return printLogs(c, &input, *follow)
		},
	}
}

// printLogs leaves the cursor in the input.
func printLogs(c *cli, input *api.LogsInput, follow bool) error {
	for {
		chunk, err := call(c, api.Logs, *input)
		if err != nil {
			return err
		}
		noteLimits(*input, chunk)
		if chunk.CutFrom != nil {
			err = printRange(c, sameLog(*input, chunk, *chunk.CutFrom), chunk.Span.Start)
		}
		input.Cursor, input.At, input.Lines = chunk.Cursor, nil, new(200)
		// Only a job's log has a start to be replayed from, and an end.
		if err := cmp.Or(err, printLog(textOf(chunk))); err != nil || chunk.Ended || (!follow && (chunk.Text == "" || chunk.Job == "")) {
			return err
		}
		if chunk.Text == "" {
			time.Sleep(pollInterval)
		}
	}
}

// printPart prints from a position on, and ends where the log did when it began.
func printPart(c *cli, input api.LogsInput) error {
	input.Lines = cmp.Or(input.Lines, new(math.MaxInt32))
	for end := int64(math.MaxInt64); ; {
		chunk, err := call(c, api.Logs, input)
		if err != nil {
			return err
		}
		noteLimits(input, chunk)
		end = min(end, chunk.Span.Last)
		left := *input.Lines - strings.Count(chunk.Text, "\n")
		if err := printLog(textOf(chunk)); err != nil || chunk.Next == nil || *chunk.Next >= end || left == 0 {
			return err
		}
		input = sameLog(input, chunk, *chunk.Next)
		input.Lines = &left
	}
}

// printRange prints from the input's position up to another.
func printRange(c *cli, input api.LogsInput, end int64) error {
	for input.Lines = new(math.MaxInt32); *input.At < end; {
		chunk, err := call(c, api.Logs, input)
		if err != nil {
			return err
		}
		noteSkipped(chunk)
		wanted := max(0, min(chunk.Span.End, end)-chunk.Span.Start)
		if err := printLog(textOf(chunk)[:wanted]); err != nil || chunk.Next == nil {
			return err
		}
		input.At = chunk.Next
	}
	return nil
}

// sameLog goes on in the log that has answered, even if another release or job has started since.
func sameLog(input api.LogsInput, answer api.LogsOutput, at int64) api.LogsInput {
	input.Job, input.At = answer.Job, &at
	if !answer.Shared {
		input.Release = answer.Release
	}
	return input
}

func textOf(chunk api.LogsOutput) string {
	if chunk.Raw != nil {
		return string(chunk.Raw)
	}
	return chunk.Text
}

// noteLimits says where an answer is not all that its reader may take it for.
func noteLimits(input api.LogsInput, chunk api.LogsOutput) {
	noteSkipped(chunk)
	if input.Cursor != "" {
		return
	}
	if chunk.Shared && input.Release != "" {
		noteOnLog("%s is service.log_file, which has the lines of all releases", chunk.Path)
	}
	switch {
	case chunk.Absent && chunk.Release != "" && !chunk.Shared:
		noteOnLog("release %s has no log; it gets one when oodrel starts it", chunk.Release)
	case chunk.Absent && chunk.Job == "" && input.Channel != api.ChannelBuild:
		noteOnLog("there is no such log yet")
	case input.At != nil && *input.At > chunk.Span.Last:
		noteOnLog("the log ends at position %d", chunk.Span.Last)
	case input.At == nil && input.Lines == nil && input.Search == "" && chunk.Job == "" && chunk.Next != nil:
		noteOnLog("these are the last lines of %s; --at 0 shows all, and --search finds a text", humanize.IBytes(uint64(chunk.Span.Last-chunk.Span.First)))
	}
}

func noteSkipped(chunk api.LogsOutput) {
	if chunk.Skipped > 0 {
		noteOnLog("%s are missing here: rotation has deleted them", humanize.IBytes(uint64(chunk.Skipped)))
	}
}

// noteOnLog keeps oodrel's words out of what is piped on.
func noteOnLog(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "oodrel: "+text.Escape(fmt.Sprintf(format, args...), ""))
}

// printLog keeps what users or builds have written from driving an operator's terminal.
func printLog(log string) error {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		log = text.Escape(log, "\r\n\t")
	}
	_, err := os.Stdout.WriteString(log)
	return err
}
