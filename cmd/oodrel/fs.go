package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/internal/text"
)

func fsCommand(c *cli, _ *pflag.FlagSet) *cobra.Command {
	return parent(
		&cobra.Command{
			Use:   "fs",
			Short: "Use an agent's file tools on a workspace",
			Long:  "WS is the workspace's path on the host. Each change passes the guardrails, and leaves a backup that restore brings back.",
			Example: examples(
				"oodrel fs search . 'multiply\\(' --glob '*.java'",
				"oodrel fs edit . biz/tax/src/main/java/Tax.java --old 0.19 --new 0.21",
				"oodrel fs restore . biz/tax/src/main/java/Tax.java",
			),
		},
		c.declare(fsReadCommand),
		c.declare(fsListCommand),
		c.declare(fsSearchCommand),
		c.declare(fsWriteCommand),
		c.declare(fsEditCommand),
		c.declare(fsDeleteCommand),
		c.declare(fsRestoreCommand),
	)
}

func fsReadCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var read api.FileReadInput
	flags.IntVar(&read.From, "from", 0, "the first `LINE`")
	flags.IntVar(&read.To, "to", 0, "the last `LINE`")
	return &cobra.Command{
		Use:   "read WS PATH",
		Short: "Print a file, or some of its lines",
		Args:  cobra.ExactArgs(2),
		RunE: c.inWorkspace(func(in api.WorkspaceInput, args []string) error {
			read.WorkspaceInput, read.Path = in, args[0]
			return c.printExcerpt(read)
		}),
	}
}

func fsListCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var list api.FileListInput
	selectionFlags(flags, &list.Glob, &list.All)
	flags.StringVar(&list.After, "after", "", "go on after this `PATH`")
	return &cobra.Command{
		Use:   "list WS [PATH]",
		Short: "List files",
		Args:  cobra.RangeArgs(1, 2),
		RunE: c.inWorkspace(func(in api.WorkspaceInput, args []string) error {
			list.WorkspaceInput, list.Path = in, optional(args, 0)
			return query(c, api.FileList, list, printListing)
		}),
	}
}

func fsSearchCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var search api.FileSearchInput
	selectionFlags(flags, &search.Glob, &search.All)
	flags.IntVarP(&search.Limit, "limit", "n", 0, "up to `N` matches, of 1000 at most (default 100)")
	return &cobra.Command{
		Use:   "search WS PATTERN [PATH]",
		Short: "Find the lines that match a regular expression",
		Args:  cobra.RangeArgs(2, 3),
		RunE: c.inWorkspace(func(in api.WorkspaceInput, args []string) error {
			search.WorkspaceInput, search.Pattern, search.Path = in, args[0], optional(args, 1)
			return query(c, api.FileSearch, search, printFound)
		}),
	}
}

func fsWriteCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:   "write WS PATH",
		Short: "Write a file, with the text from standard input",
		Args:  cobra.ExactArgs(2),
		RunE:  withFile(c, flags, c.writeFile),
	}
}

func fsEditCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var edit api.FileEditInput
	flags.StringVar(&edit.Old, "old", "", "the `TEXT` that the file has exactly once")
	flags.Func("new", "the `TEXT` in its place", func(value string) error {
		edit.New = &value
		return nil
	})
	return &cobra.Command{
		Use:   "edit WS PATH --old TEXT --new TEXT",
		Short: "Replace one piece of text in a file",
		Args:  cobra.ExactArgs(2),
		RunE: withFile(c, flags, func(file api.FileInput) error {
			edit.FileInput = file
			return query(c, api.FileEdit, edit, printFileResult)
		}),
	}
}

func fsDeleteCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:   "delete WS PATH",
		Short: "Delete a file",
		Args:  cobra.ExactArgs(2),
		RunE:  withFile(c, flags, func(file api.FileInput) error { return query(c, api.FileDelete, file, printFileResult) }),
	}
}

func fsRestoreCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:   "restore WS PATH",
		Short: "Bring back a file from its backup",
		Args:  cobra.ExactArgs(2),
		RunE:  withFile(c, flags, func(file api.FileInput) error { return query(c, api.FileRestore, file, printFileResult) }),
	}
}

func selectionFlags(flags *pflag.FlagSet, glob *string, all *bool) {
	flags.StringVar(glob, "glob", "", "only files that fit this `GLOB`")
	flags.BoolVar(all, "all", false, "also what builds have made")
}

// withFile takes the file to change from the arguments and --expect.
func withFile(c *cli, flags *pflag.FlagSet, run func(api.FileInput) error) runFunc {
	expect := flags.String("expect", "", "change it only if it has this `SHA256`, or is absent")
	dryRun := flags.Bool("dry-run", false, "run the checks, say what would happen, and change nothing")
	return c.inWorkspace(func(in api.WorkspaceInput, args []string) error {
		return run(api.FileInput{WorkspaceFileInput: api.WorkspaceFileInput{WorkspaceInput: in, Path: args[0]}, Expect: *expect, DryRun: *dryRun})
	})
}

func (c *cli) printExcerpt(input api.FileReadInput) error {
	excerpt, err := call(c, api.FileRead, input)
	if err != nil {
		return err
	}
	if c.json {
		return printJSON(excerpt)
	}
	if excerpt.Cut {
		defer fmt.Fprintf(os.Stderr, "oodrel: cut after line %d of %d; go on with --from\n", excerpt.To, excerpt.Lines)
	}
	return printLog(excerpt.Text)
}

func (c *cli) writeFile(file api.FileInput) error {
	data, err := io.ReadAll(io.LimitReader(os.Stdin, 4<<20)) // the host takes less, and says so
	if err != nil || !utf8.Valid(data) {
		return cmp.Or(err, usageError("workspace", "the text is not UTF-8; `oodrel workspace push` carries any bytes"))
	}
	return query(c, api.FileWrite, api.FileWriteInput{FileInput: file, Text: new(string(data))}, printFileResult)
}

func printFileResult(p *printer, result api.FileResult) {
	if result.DryRun {
		result.Outcome = "would be " + result.Outcome
	}
	p.row(result.Outcome, result.Path)
}

func printListing(p *printer, listing api.Listing) {
	for _, file := range listing.Files {
		p.row(file.Path)
	}
	if listing.Cut {
		p.line("(cut; go on with --after)")
	}
}

func printFound(p *printer, found api.Found) {
	for _, match := range found.Matches {
		p.line("%s:%d:%s", text.Escape(match.Path, ""), match.Line, match.Text)
	}
	if found.Cut {
		p.line("(cut; narrow the search, or raise --limit)")
	}
}
