package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func promoteCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "promote",
		Short:   "End a canary or a bake now, and keep the new release",
		Example: examples("oodrel promote"),
		Args:    cobra.NoArgs,
		RunE:    decide(c, flags, api.Promote),
	}
}

func abortCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "abort",
		Short:   "End a canary or a bake now, and go back",
		Example: examples("oodrel abort"),
		Args:    cobra.NoArgs,
		RunE:    decide(c, flags, api.Abort),
	}
}

func decide(c *cli, flags *pflag.FlagSet, endpoint api.Endpoint[api.DecideInput, api.Operation]) func(*cobra.Command, []string) error {
	dryRun := flags.Bool("dry-run", false, "run the checks, say what would happen, and change nothing")
	return func(*cobra.Command, []string) error {
		return query(c, endpoint, api.DecideInput{AppInput: c.appInput(), DryRun: *dryRun}, printResult)
	}
}

func trialFlags(flags *pflag.FlagSet, trial *api.Trial) {
	flags.IntVar(&trial.Canary, "canary", 0, "first send this `PERCENT` of the requests to the new JVM, and compare")
	flags.Func("canary-time", "how `LONG` the canary runs (default canary.time)", durationInto(&trial.CanaryTime))
	flags.StringVar(&trial.Sticky, "sticky", "", "keep a client on one JVM `BY` cookie, cookie:NAME or header:NAME")
	flags.Func("bake", "watch its health this `LONG` afterwards, and go back on failure (default bake)", durationInto(&trial.Bake))
}

func (p *printer) canary(operation *api.Operation) {
	report := operation.Canary
	if report == nil {
		return
	}
	p.line("  canary with %d%%: %s", report.Percent, report.Verdict)
	for i, figures := range []api.Figures{report.Old, report.New} {
		p.line("    %s: %d requests, %d failed, median %s, p95 %s",
			[]string{"old", "new"}[i], figures.Requests, figures.Errors, seconds(figures.P50), seconds(figures.P95))
	}
}

func durationInto(target **api.Duration) func(string) error {
	return func(text string) error {
		*target = new(api.Duration)
		return (*target).UnmarshalText([]byte(text))
	}
}
