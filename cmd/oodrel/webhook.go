package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func webhookCommand(c *cli, _ *pflag.FlagSet) *cobra.Command {
	return parent(
		&cobra.Command{
			Use:     "webhook",
			Short:   "Show how the webhooks stand, or send one a test event",
			Example: examples("oodrel webhook list", "oodrel webhook test chat"),
		},
		&cobra.Command{
			Use:   "list",
			Short: "List the webhooks, with their pending events and problems",
			Args:  cobra.NoArgs,
			RunE:  func(*cobra.Command, []string) error { return query(c, api.Webhooks, struct{}{}, printWebhooks) },
		},
		&cobra.Command{
			Use:   "test NAME",
			Short: "Send a webhook a test event",
			Long:  "It tries once, and exits with 3 if the receiver does not take the event.",
			Args:  cobra.ExactArgs(1),
			RunE: func(_ *cobra.Command, args []string) error {
				return query(c, api.WebhookPing, api.PingInput{Name: args[0]}, func(p *printer, ping api.PingOutput) {
					p.line("%s took the test event (%s)", ping.Name, seconds(ping.Seconds))
				})
			},
		},
	)
}

func printWebhooks(p *printer, list api.WebhooksOutput) {
	if len(list.Webhooks) == 0 {
		p.line("no webhook is configured")
		return
	}
	p.row("NAME", "EVENTS", "PENDING", "LAST DELIVERY", "PROBLEM")
	for _, hook := range list.Webhooks {
		last := "-"
		if !hook.Delivered.IsZero() {
			last = when(hook.Delivered)
		}
		p.row(hook.Name, strings.Trim(fmt.Sprint(hook.Events), "[]"), fmt.Sprint(hook.Pending), last, orDash(hook.Problem))
	}
}
