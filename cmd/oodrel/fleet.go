package main

import (
	"cmp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
)

func fleetCommand(c *cli, _ *pflag.FlagSet) *cobra.Command {
	return parent(
		&cobra.Command{
			Use:   "fleet",
			Short: "Keep many hosts on one release, and change it wave by wave",
			Long: "Every host prepares before any activates. A failure halts the rollout, and takes back the hosts that it has changed.\n" +
				"The rollout goes on without this command; `follow` waits for it again.",
			Example: examples(
				"oodrel fleet deploy --biz tax.jar --select env=prod --waves 1,25%,100% --min-healthy 2",
				"oodrel fleet status",
				"oodrel fleet rollback --jar tax",
			),
		},
		c.declare(fleetDeployCommand),
		&cobra.Command{
			Use:   "status",
			Short: "Show each host's release and jars",
			Long:  "It exits with 3 if a host has drifted, is down or is silent.",
			Args:  cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error {
				return queryVerdict(c, api.FleetStatus, c.appInput(), func(fleet api.FleetOutput) bool { return fleet.OK }, printFleet)
			},
		},
		&cobra.Command{
			Use:   "follow",
			Short: "Wait for the rollout to end",
			Args:  cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error {
				rollout, err := call(c, api.FleetRollout, api.RolloutInput{AppInput: c.appInput()})
				return c.followRollout(rollout, err, false)
			},
		},
		c.declare(fleetRollbackCommand),
		&cobra.Command{
			Use:   "pause",
			Short: "Let the hosts whose turn it is finish, and begin no others",
			Args:  cobra.NoArgs,
			RunE:  func(*cobra.Command, []string) error { return query(c, api.FleetPause, c.appInput(), printRollout) },
		},
		c.declare(fleetResumeCommand),
		c.declare(fleetAbortCommand),
		&cobra.Command{
			Use:   "forget HOST",
			Short: "Take a silent host off the list",
			Args:  cobra.ExactArgs(1),
			RunE: func(_ *cobra.Command, args []string) error {
				return query(c, api.FleetForget, api.ForgetInput{AppInput: c.appInput(), Host: args[0]}, printFleet)
			},
		},
	)
}

func fleetDeployCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var in api.FleetDeployInput
	addJars := releaseFlags(flags, &in.Remove)
	dir := flags.String("dir", "", treeUsage)
	flags.Func("canary-time", "compare the first wave with the other hosts this `LONG`, on errors and latency", durationInto(&in.CanaryTime))
	bake := flags.Duration("bake", 0, "watch each host's health for this `DURATION`, in place of its own setting")
	flags.BoolVar(&in.Keep, "keep", false, "at a failure, halt and take nothing back")
	flags.BoolVar(&in.Irreversible, "irreversible", false, "never go back across this release unasked; it implies --keep")
	meta := flags.StringArray("meta", nil, "a `KEY=VALUE` note for each host's history; may be repeated")
	allowFlags(flags, &in.Override)
	detach, key := rolloutFlags(flags, &in.Pace, &in.Select)
	return &cobra.Command{
		Use:   "deploy [ID] (--boot-jar JAR | --dir TREE | [--biz JAR]... [--domain JAR]... [--platform JAR]... [--remove NAME]...)",
		Short: "Roll a change out to the hosts",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			in.AppInput = c.appInput()
			in.Release = optional(args, 0)
			if flags.Changed("bake") {
				in.Bake = new(api.Duration(*bake))
			}
			files := client.Files{Layout: c.layout}
			defer files.Close()
			in.Meta, err = api.ParseMeta(*meta)
			if err == nil && *dir != "" {
				err = files.AddTree(api.RoleTree, *dir)
			}
			if err := cmp.Or(err, addJars(&files)); err != nil {
				return err
			}
			connection, err := c.connect()
			if err != nil {
				return err
			}
			rollout, err := connection.FleetDeploy(in, &files, *key, c.uploadBar)
			return c.followRollout(rollout, err, *detach, files.Findings()...)
		},
	}
}

func fleetRollbackCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var in api.FleetRollbackInput
	flags.StringVar(&in.Jar, "jar", "", "only the jar with this `NAME`")
	allowFlags(flags, &in.Override)
	detach, key := rolloutFlags(flags, &in.Pace, &in.Select)
	flags.Lookup("select").Usage = "the last rollout that was begun with just these `LABELS`"
	return &cobra.Command{
		Use:   "rollback [--jar NAME]",
		Short: "Take every host to the fleet's previous release, wave by wave",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			in.AppInput = c.appInput()
			connection, err := c.connect()
			if err != nil {
				return err
			}
			rollout, err := client.Call(connection, api.FleetRollback, in, *key)
			return c.followRollout(rollout, err, *detach)
		},
	}
}

func fleetResumeCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	detach := flags.Bool("detach", false, detachUsage)
	return &cobra.Command{
		Use:   "resume",
		Short: "Go on with a rollout that is paused or halted",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			rollout, err := call(c, api.FleetResume, c.appInput())
			return c.followRollout(rollout, err, *detach)
		},
	}
}

func fleetAbortCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	detach := flags.Bool("detach", false, detachUsage)
	return &cobra.Command{
		Use:   "abort",
		Short: "End the rollout, and take back the hosts that it has changed",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return c.abortRollout(*detach) },
	}
}

const detachUsage = "exit with 7 once it has begun"

// rolloutFlags are those of the commands that begin a rollout.
func rolloutFlags(flags *pflag.FlagSet, pace *api.Pace, labels *string) (detach *bool, key *string) {
	pace.Detach = true // the command follows the rollout itself
	flags.StringVar(labels, "select", "", "only the hosts with all these `LABELS`, such as env=prod,zone=a")
	flags.StringVar(&pace.Waves, "waves", "", "a `LIST` of how many hosts have it after each wave (default 1,25%,100%); a last by:LABEL makes one of each value")
	flags.StringVar(&pace.MaxFailures, "max-failures", "", "go on although `N` hosts, or N%, fail after one has succeeded")
	flags.IntVar(&pace.MinHealthy, "min-healthy", 0, "keep `N` hosts healthy beside those that are changing")
	return flags.Bool("detach", false, detachUsage), flags.String("idempotency-key", "", "a repeated command with the same `KEY` acts once")
}
