package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/internal/digest"
	"oodrel/internal/text"
)

func jobCommand(c *cli, _ *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "job [ID]",
		Short:   "List the recent build jobs, or show one",
		Example: examples("oodrel job", "oodrel job bhk2m9x1c4qa7ke3"),
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return query(c, api.JobList, struct{}{}, printJobs)
			}
			return query(c, api.JobGet, api.LookupInput{ID: args[0]}, func(p *printer, job api.Job) {
				p.line("%s", job.Workspace)
				p.jobResults(job)
				printOperation(p, job.Operation)
			})
		},
	}
}

func cancelCommand(c *cli, _ *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "cancel ID",
		Short:   "End a build job that waits or runs",
		Example: examples("oodrel cancel bhk2m9x1c4qa7ke3"),
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return query(c, api.JobCancel, api.LookupInput{ID: args[0]}, func(p *printer, job api.Job) { p.line("%s: %s", job.Outcome, job.Message) })
		},
	}
}

func printJobs(p *printer, list api.JobsOutput) {
	p.row("WHEN", "JOB", "WHO", "ACTION", "OUTCOME", "WORKSPACE")
	for _, job := range list.Jobs {
		p.row(when(job.Started), job.ID, job.Actor, string(job.Action), job.Standing(), job.Workspace)
	}
}

func (p *printer) jobResults(job api.Job) {
	p.answer(job.Answer)
	for _, d := range job.Diagnostics {
		summary, _, _ := strings.Cut(d.Message, "\n")
		p.line("%s:%d:%d: %s: %s", text.Escape(orDash(d.File), ""), d.Line, d.Column, d.Severity, summary)
	}
	if job.Tests != nil && job.Action == "deploy" {
		p.line("  %s", text.Escape(job.Tests.String(), ""))
	}
	if job.Deployment == nil {
		for _, jar := range job.Jars {
			p.row("  built", jar.Path, digest.Short(jar.SHA256))
		}
	}
}
