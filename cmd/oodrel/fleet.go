package main

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/internal/fault"
	"oodrel/internal/text"
)

// fleetPatience outlasts an election in NATS, or a restart of the daemon that is asked.
const fleetPatience = time.Minute

var fleetVerb = verb{
	name: "fleet", arguments: "(deploy [ID] | status | follow | rollback | pause | resume | abort | forget HOST)", summary: "Roll jars across many hosts, wave by wave",
	details: "Every host prepares before any activates. A failure halts the rollout, and takes back the hosts that it has changed.\n" +
		"The rollout goes on without this command; `follow` waits for it again. `status` exits with 3 if a host has drifted, is down or is silent.",
	examples: []string{"oodrel fleet deploy --biz tax.jar --select env=prod --waves 1,25%,100% --min-healthy 2", "oodrel fleet status", "oodrel fleet rollback --jar tax"},
	minArgs:  1, maxArgs: 2,
	declare: func(c *cli, flags *pflag.FlagSet) func([]string) error {
		var in api.FleetDeployInput
		addJars := jarFlags(flags, &in.Remove)
		_ = flags.MarkHidden("platform-dir") // a rollout takes no tree
		flags.StringVar(&in.Select, "select", "", "only the hosts with all these `LABELS`, such as env=prod,zone=a")
		flags.StringVar(&in.Waves, "waves", "", "a `LIST` of how many hosts have it after each wave (default 1,25%,100%)")
		flags.IntVar(&in.MinHealthy, "min-healthy", 0, "keep `N` hosts healthy beside those that are changing")
		bake := flags.Duration("bake", 0, "watch each host's health for this `DURATION`, in place of its own setting")
		flags.BoolVar(&in.Keep, "keep", false, "at a failure, halt and take nothing back")
		flags.BoolVar(&in.Irreversible, "irreversible", false, "never go back across this release unasked; it implies --keep")
		meta := flags.StringArray("meta", nil, "a `KEY=VALUE` note for each host's history; may be repeated")
		jar := flags.String("jar", "", "rollback: only the jar with this `NAME`")
		detach := flags.Bool("detach", false, "exit with 7 once it has begun")
		key := flags.String("idempotency-key", "", "a repeated command with the same `KEY` acts once")
		overrideFlags(flags, &in.Override)
		common := []string{"waves", "min-healthy", "detach", "idempotency-key", "allow", "reason"}
		then := func(r api.Rollout, err error) error { return c.followRollout(r, err, *detach) }
		in.Detach = true // following is this command's own affair
		return dispatchTo("fleet", flags,
			subverb{"deploy", "[ID]", append(common, "biz", "domain", "platform", "remove", "select", "bake", "keep", "irreversible", "meta"), func(args []string) (err error) {
				var files client.Files
				defer files.Close()
				if in.AppInput, in.Release = c.appInput(), optional(args, 0); flags.Changed("bake") {
					in.Bake = new(api.Duration(*bake))
				}
				in.Meta, err = api.ParseMeta(*meta)
				if err = cmp.Or(err, addJars(&files)); err == nil {
					_, err = c.connect()
				}
				if err != nil {
					return err
				}
				return then(c.client.FleetDeploy(in, &files, *key, c.uploadBar))
			}},
			subverb{"rollback", "", append(common, "jar", "select"), func([]string) error {
				if _, err := c.connect(); err != nil {
					return err
				}
				return then(client.Call(c.client, api.FleetRollback, api.FleetRollbackInput{AppInput: c.appInput(), Override: in.Override, Pace: in.Pace, Jar: *jar, Select: in.Select}, *key))
			}},
			subverb{"follow", "", nil, func([]string) error { return then(ask(c, api.FleetRollout, api.RolloutInput{AppInput: c.appInput()})) }},
			subverb{"resume", "", []string{"detach"}, func([]string) error { return then(ask(c, api.FleetResume, c.appInput())) }},
			subverb{"pause", "", nil, func([]string) error { return query(c, api.FleetPause, c.appInput(), printRollout) }},
			subverb{"abort", "", []string{"detach"}, func([]string) error { return c.abortRollout(*detach) }},
			subverb{"status", "", nil, func([]string) error {
				fleet, err := ask(c, api.FleetStatus, c.appInput())
				if err != nil {
					return err
				}
				return showVerdict(c, fleet, fleet.OK, printFleet)
			}},
			subverb{"forget", "HOST", nil, func(args []string) error {
				return query(c, api.FleetForget, api.ForgetInput{AppInput: c.appInput(), Host: args[0]}, printFleet)
			}},
		)
	},
}

func printRollout(p *page, r api.Rollout) {
	p.findings(r.LeftOut)
	p.line("%s: %s", r.App, r.Message)
}

// awaitRollout tells each change on standard error, until the rollout ends or needs a person.
func (c *cli) awaitRollout(r api.Rollout) (api.Rollout, error) {
	for heard, told := time.Now(), ""; r.Open() && !r.Held(); {
		if r.Message != told && !c.json {
			told = r.Message
			fmt.Fprintln(os.Stderr, " ", text.Escape(told, "\n\t"))
		}
		next, err := ask(c, api.FleetRollout, api.RolloutInput{AppInput: api.AppInput{App: r.App}, After: r.Revision})
		switch {
		case err == nil && next.ID != r.ID && next.Revision > r.Revision:
			return r, fault.New(fault.Pending, "left_running", "%s has ended unseen, and %s has begun", r.ID, next.ID).WithHint("`oodrel fleet status` shows what the hosts have")
		case err == nil && next.Revision >= r.Revision:
			r, heard = next, time.Now()
		case time.Since(heard) > fleetPatience || (err != nil && fault.From(err).Exit == fault.Refused):
			return r, fault.New(fault.Pending, "left_running", "%s can no longer be followed: %w", r.ID, err).WithHint("it goes on by itself; `oodrel fleet follow` waits for it, on any host")
		default:
			time.Sleep(pollInterval)
		}
	}
	return r, nil
}

func (c *cli) followRollout(r api.Rollout, err error, detach bool) error {
	if err == nil && !detach {
		r, err = c.awaitRollout(r)
	}
	if err = cmp.Or(err, r.Err()); err != nil {
		return err
	}
	if err := show(c, r, printRollout); err != nil || !r.Open() {
		return err
	}
	return exitWith(fault.Pending)
}

// abortRollout succeeds where the rollout itself ends as a failure.
func (c *cli) abortRollout(detach bool) error {
	r, err := ask(c, api.FleetAbort, c.appInput())
	if err == nil && !detach {
		r, err = c.awaitRollout(r)
	}
	if !r.Open() {
		r.Failure = nil
	}
	return c.followRollout(r, err, true)
}
