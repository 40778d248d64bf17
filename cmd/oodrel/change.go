package main

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// changeFlags are the flags of every verb that changes something.
type changeFlags struct {
	*cli
	dryRun, detach bool
	wait, key      string
	meta           []string
	// target is set if the change is made on another host than --host.
	target *client.Client
}

func (c *cli) changeFlags(flags *pflag.FlagSet, defaultWait string) *changeFlags {
	f := &changeFlags{cli: c}
	flags.BoolVar(&f.dryRun, "dry-run", false, "run the checks, say what would happen, and change nothing")
	flags.StringArrayVar(&f.meta, "meta", nil, "a `KEY=VALUE` note for the history; may be repeated")
	flags.StringVar(&f.wait, "wait", "", "queue this `LONG` if the app is busy, such as 5m (default "+defaultWait+")")
	flags.BoolVar(&f.detach, "detach", false, "print the operation's id and exit with 7, while the daemon goes on")
	flags.StringVar(&f.key, "idempotency-key", "", "a repeated command with the same `KEY` acts once")
	return f
}

func (f *changeFlags) input() (change api.Change, err error) {
	change = api.Change{AppInput: f.appInput(), DryRun: f.dryRun, Detach: f.detach}
	if f.wait != "" {
		change.Wait = new(api.Duration)
		if err := change.Wait.UnmarshalText([]byte(f.wait)); err != nil {
			return change, usageError("", "--wait: %w", err)
		}
	}
	change.Meta, err = api.ParseMeta(f.meta)
	return change, err
}

// run sends one changing request, shows its steps on a terminal, and prints how it ended.
func (f *changeFlags) run(send func(connection *client.Client, change api.Change, key string) (api.Operation, error)) error {
	change, err := f.input()
	if err != nil {
		return err
	}
	connection := f.target
	if connection == nil {
		connection, err = f.connect()
	}
	if err != nil {
		return err
	}
	// With a key, the operation can be found even if its answer never arrives.
	key := cmp.Or(f.key, api.OwnKey())
	if connection.HasDaemon() {
		go explainInterrupt(f.cli, key)
	}
	endProgress := func() {}
	if f.showsProgress() && !f.dryRun && !f.detach {
		endProgress = followSteps(connection, api.LookupInput{Key: key})
	}
	operation, err := send(connection, change, key)
	endProgress()
	if err != nil {
		return err
	}
	if err := show(f.cli, operation, printResult); err != nil || !operation.Outcome.Pending() {
		return err
	}
	return exitWith(fault.Pending)
}

func explainInterrupt(c *cli, key string) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	<-signals
	os.Exit(c.fail(fault.New(codes.LeftRunning, "interrupted; if the daemon has the whole request, it runs it to its end").
		WithHint("`oodrel operation --key %s --follow` shows how it ends", key)))
}

// change runs an operation whose input is made from the common flags.
func change[In any](f *changeFlags, endpoint api.Endpoint[In, api.Operation], input func(api.Change) In) error {
	return f.run(func(connection *client.Client, change api.Change, key string) (api.Operation, error) {
		return client.Call(connection, endpoint, input(change), key)
	})
}

// plainChange runs an operation that takes only the common flags.
func plainChange(f *changeFlags, endpoint api.Endpoint[api.Change, api.Operation]) runFunc {
	return func(*cobra.Command, []string) error { return change(f, endpoint, plainInput) }
}

func plainInput(change api.Change) api.Change { return change }

func overrideFlags(flags *pflag.FlagSet, override *api.Override) {
	allowFlags(flags, override)
	flags.StringArrayVar(&override.PutBack, "put-back", nil, "let the jar with this `NAME` come back, although it was replaced or rolled back")
}

func allowFlags(flags *pflag.FlagSet, override *api.Override) {
	flags.StringSliceVar(&override.Allow, "allow", nil,
		"override the check with this `CODE`: "+api.AllowStaleBase+", "+api.AllowIrreversible+", "+api.AllowRolledBack+", or one of the gate's")
	flags.StringVar(&override.Reason, "reason", "", "the `TEXT` that the history keeps with --allow; the gate's codes need one")
}

func printResult(p *printer, operation api.Operation) {
	p.changes(operation.Changes, operation.Omitted)
	p.routes(operation.Routes)
	p.canary(&operation)
	p.findings(operation.Findings)
	switch {
	case !operation.Outcome.Final():
		p.line("%s: operation %s is %s; `oodrel operation %[2]s --follow` shows how it ends", operation.App, operation.ID, operation.Outcome)
	case len(operation.Steps) > 0 && operation.Outcome == "succeeded":
		p.line("%s: %s (%s)", operation.App, operation.Message, seconds(operation.Finished.Sub(operation.Started).Seconds()))
	default:
		p.line("%s: %s", operation.App, operation.Message)
	}
}

func seconds(value float64) string {
	if value < 1 {
		return fmt.Sprintf("%.0f ms", value*1000)
	}
	return fmt.Sprintf("%.1f s", value)
}
