package main

import (
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/internal/digest"
)

func showCommand(c *cli, _ *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "show ID",
		Short:   "Show one release with its files",
		Example: examples("oodrel show v12"),
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return query(c, api.Show, api.ShowInput{AppInput: c.appInput(), Release: args[0]}, printRelease)
		},
	}
}

func printRelease(p *printer, release api.ShowOutput) {
	p.row("release", release.ID+" ("+string(release.State)+")")
	p.row("base", orDash(release.Base))
	p.row("prepared", when(release.Created)+" by "+release.Actor)
	if release.Pinned {
		p.row("pinned", "it is never pruned")
	}
	if barrier := release.Barrier(); barrier != "" {
		p.row("irreversible", "since "+barrier)
	}
	if len(release.Allowed) > 0 {
		p.row("allowed", strings.Join(release.Allowed, ", ")+": "+release.Reason)
	}
	p.row("tree", release.Path)
	p.row("log", release.Log)
	p.line("")
	p.row("LAYER", "PATH", "IDENTITY", "VERSION", "SIZE", "SHA-256")
	for _, file := range release.Files {
		p.row(string(file.Layer()), file.Path, orDash(file.String()), orDash(file.Version), humanize.IBytes(uint64(file.Size)), digest.Short(file.SHA256))
	}
	p.evidence(release.Evidence)
}
