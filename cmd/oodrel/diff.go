package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/internal/text"
)

func diffCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	lines := flags.Bool("lines", false, "add the changed lines of resources and configuration, with credentials masked")
	path := flags.String("path", "", "like --lines, for only this `FILE` of the release, with nothing omitted")
	return &cobra.Command{
		Use:     "diff ID ID",
		Short:   "List the jars, routes, beans, files and classes that change from one release to another",
		Example: examples("oodrel diff v11 v12", "oodrel diff v11 v12 --lines"),
		Args:    cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			return query(c, api.Diff, api.DiffInput{AppInput: c.appInput(), From: args[0], To: args[1], Lines: *lines, Path: *path}, printDiff)
		},
	}
}

func printDiff(p *printer, diff api.DiffOutput) {
	if len(diff.Changes) == 0 && diff.Path != "" {
		p.line("%s does not change from %s to %s", diff.Path, diff.From, diff.To)
	} else if len(diff.Changes) == 0 {
		p.line("%s and %s have the same content", diff.From, diff.To)
	}
	p.allChanges(diff.Changes)
}

func (p *printer) classes(change api.FileChange) {
	for _, part := range change.Parts {
		p.line("      %-8s  %s %s", part.Kind, text.Escape(part.What, ""), text.Escape(part.Name, ""))
	}
	if change.PartsOmitted > 0 {
		p.line("      and %d more parts", change.PartsOmitted)
	}
	for _, file := range change.Texts {
		if file.Withheld != "" {
			p.line("      not shown: %s, which %s", text.Escape(file.Name, ""), text.Escape(file.Withheld, ""))
		}
		p.patch("      ", file.Patch)
	}
	for _, class := range change.Classes {
		p.line("      %-8s  %s", class.Kind, text.Escape(class.Name, ""))
		for _, member := range class.Adds {
			p.line("          adds    %s", text.Escape(member, ""))
		}
		for _, member := range class.Breaks {
			p.line("          breaks  %s", text.Escape(member, ""))
		}
	}
	if change.ClassesOmitted > 0 {
		p.line("      and %d more classes", change.ClassesOmitted)
	}
	if change.TextsOmitted > 0 {
		p.line("      and %d more files", change.TextsOmitted)
	}
	if change.PartsOmitted+change.ClassesOmitted+change.TextsOmitted > 0 {
		p.line("      --path %s shows them", text.Escape(change.Path(), ""))
	}
}
