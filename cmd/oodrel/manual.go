//go:build manual

// Only the Makefile builds this in: the Markdown parser behind cobra/doc would slow every start of oodrel.

package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"
)

func init() { groups[0].verbs = append(groups[0].verbs, manualCommand) }

func manualCommand(*cli, *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:    "manual DIR",
		Short:  "Write a manual page for each command, dated SOURCE_DATE_EPOCH",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, verb := range cmd.Root().Commands() {
				verb.Use = strings.ReplaceAll(verb.Use, "] (", `] \(`) // which Markdown takes for a link
			}
			cmd.Root().DisableAutoGenTag = true
			return doc.GenManTree(cmd.Root(), &doc.GenManHeader{Source: "oodrel", Manual: "oodrel manual"}, args[0])
		},
	}
}
