package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
)

func operationCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	key := flags.String("key", "", "find it by the idempotency `KEY` that it was sent with")
	follow := flags.BoolP("follow", "f", false, "wait for its end")
	return &cobra.Command{
		Use:     "operation (ID | --key KEY)",
		Short:   "Look up one operation, running or ended",
		Long:    "It exits with the code that the operation ended with, or with 7 while it runs or awaited approval.",
		Example: examples("oodrel operation k3vq7w2m5x4zr6ty", "oodrel operation --key build-812 --follow"),
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			lookup := api.LookupInput{ID: optional(args, 0), Key: *key}
			operation, err := call(c, api.Lookup, lookup)
			for *follow && err == nil && !operation.Outcome.Final() {
				time.Sleep(pollInterval)
				operation, err = call(c, api.Lookup, lookup)
			}
			if err == nil {
				err = show(c, operation, printOperation)
			}
			switch {
			case err != nil:
				return err
			case operation.Outcome.Pending():
				return exitWith(fault.Pending)
			case operation.Error != nil:
				return exitWith(operation.Error.Exit)
			}
			return nil
		},
	}
}

func printOperation(p *printer, operation api.Operation) {
	p.line("%s", strings.TrimPrefix(operation.App+": "+whoAndWhat(&operation), ": "))
	p.changes(operation.Changes, operation.Omitted)
	p.routes(operation.Routes)
	p.line("steps:")
	for _, step := range operation.Steps {
		took := "running"
		if step.Seconds > 0 {
			took = seconds(step.Seconds)
		}
		p.row("  "+step.Name, took)
	}
	p.canary(&operation)
	p.findings(operation.Findings)
	if operation.Error != nil {
		p.failure(string(operation.Outcome), operation.Error)
	} else {
		p.line("%s: %s", operation.Standing(), orDash(operation.Message))
	}
}
