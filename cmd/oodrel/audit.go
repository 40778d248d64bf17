package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func auditCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var in api.AuditInput
	filters := newFlagSet()
	filters.StringVar(&in.Actor, "actor", "", "only what this user or token, by its `NAME`, did")
	filters.StringVar(&in.Action, "action", "", "only this `ACTION`, such as deploy, rollback or drift")
	filters.StringVar(&in.Outcome, "outcome", "", "only this `OUTCOME`, such as succeeded, refused or rolled_back")
	filters.StringVar(&in.Release, "release", "", "only what concerns the release with this `ID`")
	filters.StringVar(&in.Since, "since", "", "only from this `TIME` on")
	filters.StringVar(&in.Until, "until", "", "only before this `TIME`")
	filters.IntVarP(&in.Limit, "limit", "n", 50, "show the last `N` entries that match; 0 for all")
	flags.AddFlagSet(filters)
	verify := flags.Bool("verify", false, "check the whole chain of hashes, and print its head")
	head := flags.String("head", "", "with --verify, a `HEAD` that was printed earlier and must still be in the log")
	return &cobra.Command{
		Use:   "audit [--verify [--head HEAD]]",
		Short: "List every change and refusal, or check that the log is intact",
		Long: "A TIME is a date, a date and a time, or an age such as 90m or 7d.\n" +
			"--verify exits with 3 if an entry was edited, removed or moved. Keep the head that it prints on another\n" +
			"machine: only --head shows that the log's end was cut off, or that all of it was written again.",
		Example: examples(
			"oodrel audit --since 7d --outcome refused",
			"oodrel audit --actor ci --release v12 --json",
			"oodrel audit --verify --head \"$(cat head.txt)\"",
		),
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			filtered := c.app != ""
			filters.VisitAll(func(flag *pflag.Flag) { filtered = filtered || flag.Changed })
			switch {
			case *verify && filtered:
				return usageError("audit", "--verify checks the whole log, and takes no filter")
			case *verify:
				return queryVerdict(c, api.AuditVerify, api.AuditVerifyInput{Head: *head},
					func(result api.AuditVerifyOutput) bool { return result.OK }, printAuditVerdict)
			case *head != "":
				return usageError("audit", "--head goes with --verify")
			case in.Limit < 0:
				return usageError("audit", "the limit cannot be negative")
			}
			return listAudit(c, in)
		},
	}
}

func listAudit(c *cli, in api.AuditInput) (err error) {
	for _, value := range []*string{&in.Since, &in.Until} {
		*value, err = parseTime(*value, time.Now())
		if err != nil {
			return err
		}
	}
	in.App = c.app
	wanted := in.Limit
	all := api.AuditOutput{Entries: []api.AuditEntry{}, More: true}
	for all.More && (wanted == 0 || len(all.Entries) < wanted) {
		in.Limit = api.MaxAuditLimit
		if wanted > 0 {
			in.Limit = min(in.Limit, wanted-len(all.Entries))
		}
		earlier, err := call(c, api.Audit, in)
		if err != nil {
			return err
		}
		all.Entries = append(earlier.Entries, all.Entries...)
		all.More = earlier.More
		if len(earlier.Findings) >= len(all.Findings) {
			all.Findings = earlier.Findings
		}
		if all.More {
			in.Before = all.Entries[0].Seq
		}
	}
	return show(c, all, printAudit)
}

// parseSpan also takes days.
func parseSpan(value string) (time.Duration, error) {
	if days, notDays := strconv.ParseUint(strings.TrimSuffix(value, "d"), 10, 16); notDays == nil && strings.HasSuffix(value, "d") {
		return time.Duration(days) * 24 * time.Hour, nil
	}
	return time.ParseDuration(value)
}

// parseTime reads a time as people write it, in this machine's zone, and gives it as the API takes it.
func parseTime(value string, now time.Time) (string, error) {
	if value == "" {
		return "", nil
	}
	age, err := parseSpan(value)
	if err == nil && age >= 0 {
		return now.Add(-age).Format(time.RFC3339Nano), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05"} {
		if moment, err := time.ParseInLocation(layout, strings.Replace(value, " ", "T", 1), now.Location()); err == nil {
			return moment.Format(time.RFC3339Nano), nil
		}
	}
	return "", usageError("audit", "%.80q is not a time such as 2026-05-22, \"2026-05-22 08:00\", 2026-05-22T08:00:00Z, 90m or 7d", value)
}

func printAudit(p *printer, audit api.AuditOutput) {
	if len(audit.Entries) == 0 {
		p.line("no entry matches")
	} else {
		p.row("ENTRY", "WHEN", "WHO", "FROM", "APP", "ACTION", "RELEASE", "OUTCOME", "DETAILS")
	}
	for _, entry := range audit.Entries {
		action := string(entry.Action)
		if action == "read" || action == "call" {
			action += " " + entry.Route
		} else if entry.DryRun {
			action += " (dry run)"
		}
		details := strings.TrimPrefix(entry.Code+": ", ": ") + strings.Join(strings.Fields(entry.Path+" "+entry.Message), " ")
		if short := fmt.Sprintf("%.120s", details); short != details {
			details = short + "..."
		}
		details += " " + notes(&api.Operation{Meta: entry.Meta, Allowed: entry.Allowed, Reason: entry.Reason})
		p.row(fmt.Sprint(entry.Seq), when(entry.Time), entry.Actor, orDash(entry.Origin), orDash(entry.App),
			action, orDash(entry.Release), string(entry.Outcome), strings.TrimSpace(details))
	}
	p.findings(audit.Findings)
	if audit.More {
		fmt.Fprintln(os.Stderr, "oodrel: earlier entries match too; --limit 0 shows all")
	}
}

func printAuditVerdict(p *printer, result api.AuditVerifyOutput) {
	p.findings(result.Findings)
	p.line("audit: %s (intact entries: %d)", verdict(result.OK), result.Entries)
	if result.Head != "" {
		p.line("head: %s", result.Head)
	}
}
