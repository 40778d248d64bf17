package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon"
	"oodrel/daemon/config"
)

const maxShownParts, maxShownReferences = 30, 20

func splitCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	app := config.DefaultApp()
	flags.StringSliceVar(&app.Gate.OwnPackages, "own-package", nil, "a `PACKAGE` of your own code, such as com.acme")
	layoutFlags(flags, &app)
	return &cobra.Command{
		Use:   "split JAR|TREE",
		Short: "Propose the layers of an application, with no daemon or configuration",
		Long: "It reads the bytecode, and names the references that point the wrong way. It writes nothing,\n" +
			"and exits with 0 whatever it proposes.",
		Example: examples("oodrel split target/app.jar", "oodrel split production --own-package com.acme --json"),
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if c.host != "" {
				return usageError("split", "split reads files here, and takes no --host")
			}
			proposal, err := daemon.Split(args[0], app)
			if err != nil {
				return err
			}
			return show(c, proposal, printProposal)
		},
	}
}

func printProposal(p *printer, proposal daemon.Proposal) {
	p.findings(proposal.Findings)
	p.row("own packages: " + orDash(strings.Join(proposal.OwnPackages, ", ")) + " (--own-package sets them)")
	p.line("")
	p.row("LAYER", "PART", "CLASSES", "WHY")
	p.row("platform", fmt.Sprintf("libraries (%d)", proposal.Libraries), "-", "not your own code")
	inLayer, omitted := map[string]int{}, 0
	for _, part := range proposal.Parts {
		inLayer[string(part.Layer)]++
		if inLayer[string(part.Layer)] > maxShownParts {
			omitted++
			continue
		}
		p.row(layerOf(part), part.Name, fmt.Sprint(part.Classes), whyPlaced(proposal, part))
	}
	if omitted > 0 {
		p.line("%d more parts; --json lists them", omitted)
	}
	printWrongReferences(p, proposal)
	p.line("")
	p.row("split: " + proposal.Summary)
	leaves := func(part daemon.ProposedPart) bool { return len(part.Packages) > 0 && part.Layer != part.From }
	switch {
	case !proposal.Useful && !proposal.Layered:
		p.line("next: keep it whole (`oodrel deploy --boot-jar` takes a fat jar), or first gather each feature in a package of its own")
	case slices.ContainsFunc(proposal.Parts, leaves):
		p.line("next: move the domain's and the business jars' packages, with their resources, out of the main class's module")
	}
}

// layerOf names a business jar unless the part is that jar already.
func layerOf(part daemon.ProposedPart) string {
	if part.BizJar == "" || strings.HasPrefix(part.Name, part.BizJar+"-") {
		return string(part.Layer)
	}
	return string(part.Layer) + ": " + part.BizJar
}

func whyPlaced(proposal daemon.Proposal, part daemon.ProposedPart) string {
	if proposal.Layered && part.From != part.Layer {
		return "MOVES from " + string(part.From) + ": " + part.Reason
	}
	return part.Reason
}

func printWrongReferences(p *printer, proposal daemon.Proposal) {
	total := len(proposal.Wrong) + proposal.WrongOmitted
	p.line("")
	p.line("references that point the wrong way: %d", total)
	shown := proposal.Wrong[:min(total, maxShownReferences)]
	for i, wrong := range shown {
		p.row("  " + cmp.Or(wrong.Member, wrong.Class) + " " + wrong.How + " " + wrong.Target)
		if i+1 == len(shown) || shown[i+1].Why != wrong.Why {
			p.row("    " + wrong.Why)
		}
	}
	if total > len(shown) {
		p.line("  %d more; --json lists up to 1000", total-len(shown))
	}
}
