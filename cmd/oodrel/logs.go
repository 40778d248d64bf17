package main

import (
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"oodrel/daemon/api"
	"oodrel/internal/text"
)

func logsCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var input api.LogsInput
	follow := flags.BoolP("follow", "f", false, "keep printing what is written")
	lines := flags.IntP("lines", "n", 0, "start `N` lines from the end (default 50, or all of a job)")
	flags.StringVar(&input.Release, "release", "", "the log of the release with this `ID`, such as one that failed")
	flags.StringVar(&input.Channel, "channel", "", "the `CHANNEL`: app, build or agent (default app, or build for a job or a workspace)")
	flags.StringVar(&input.Job, "job", "", "the build job with this `ID`")
	flags.StringVar(&input.Workspace, "workspace", "", "the jobs, or the development instance, of the project in `DIR`")
	return &cobra.Command{
		Use:   "logs [-f] [--channel app|build|agent]",
		Short: "Show the log of the application, of a build, or of oodrel",
		Long:  "Each release and each build job has a log of its own. Unless one is named, following moves on to each new one.",
		Example: examples(
			"oodrel logs -f",
			"oodrel logs --release v13 -n 200",
			"oodrel logs -f --channel build",
			"oodrel logs --channel app --workspace .",
		),
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) (err error) {
			input.AppInput = c.appInput()
			if flags.Changed("lines") {
				input.Lines = lines
			}
			input.Workspace, err = c.workspace(input.Workspace)
			switch {
			case err != nil:
				return err
			case c.json && *follow:
				return usageError("logs", "--json prints one object, so it cannot follow")
			case c.json:
				return query(c, api.Logs, input, nil)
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
		input.Cursor = chunk.Cursor
		input.Lines = new(200)
		if chunk.Raw != nil {
			chunk.Text = string(chunk.Raw)
		}
		// Only a job's log has a start to be replayed from, and an end.
		if err := printLog(chunk.Text); err != nil || chunk.Ended || (!follow && (chunk.Text == "" || chunk.Job == "")) {
			return err
		}
		if chunk.Text == "" {
			time.Sleep(pollInterval)
		}
	}
}

// printLog keeps what users or builds have written from driving an operator's terminal.
func printLog(log string) error {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		log = text.Escape(log, "\r\n\t")
	}
	_, err := os.Stdout.WriteString(log)
	return err
}
