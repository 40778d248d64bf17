package main

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func compileCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	watch := flags.Bool("watch", false, "compile again whenever a source is saved")
	f := c.buildFlags(flags)
	return &cobra.Command{
		Use:               "compile DIR [--watch]",
		Short:             "Compile a project in the sandbox, and show errors by file and line",
		Long:              "The daemon keeps a compiler running for each project, so the second compile is quick.",
		Example:           examples("oodrel compile /srv/workspaces/finance", "oodrel compile . --watch"),
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeDirectories,
		RunE: func(cmd *cobra.Command, args []string) error {
			input, err := f.input(cmd, args)
			switch {
			case err != nil:
				return err
			case !*watch:
				return runJob(f, api.Compile, input)
			case c.json || input.Detach || f.key != "":
				return usageError("compile", "--watch goes with none of --json, --detach and --idempotency-key")
			}
			return watchSources(context.Background(), f, input.WorkspaceInput, false, func() (api.Job, error) { return followJob(f, api.Compile, input) })
		},
	}
}

func testCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	f := c.buildFlags(flags)
	return &cobra.Command{
		Use:               "test DIR [-- ARGUMENT...]",
		Short:             "Run a project's tests in the sandbox, with mock=true and no network",
		Example:           examples("oodrel test .", "oodrel test . -- -Dtest=SalesTaxTest"),
		Args:              cobra.MinimumNArgs(1),
		Annotations:       map[string]string{passesArguments: "true"},
		ValidArgsFunction: completeProject,
		RunE: func(cmd *cobra.Command, args []string) error {
			input, err := f.input(cmd, args)
			if err != nil {
				return err
			}
			return runJob(f, api.Test, input)
		},
	}
}

func buildCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var input api.DeployInput
	deploy := flags.Bool("deploy", false, "run the tests, and carry what the workspace has changed through the gate into service")
	forDeploy := newFlagSet()
	forDeploy.StringVar(&input.Release, "release", "", "the release's `ID`; without it, it is named after the time")
	forDeploy.BoolVar(&input.Irreversible, "irreversible", false, "never go back across this release unasked")
	forDeploy.BoolVar(&input.DryRun, "dry-run", false, "build, test and check, and say what would ship")
	forDeploy.BoolVar(&input.PrepareOnly, "prepare-only", false, "store the release, and do not activate it")
	forDeploy.StringSliceVar(&input.Ship, "ship", nil, "ship this `MODULE`, whatever is in service; may be repeated")
	forDeploy.StringSliceVar(&input.Keep, "keep", nil, "keep this `MODULE`'s jar in service, and take its sources for no change; may be repeated")
	meta := forDeploy.StringArray("meta", nil, "a `KEY=VALUE` note for the history; may be repeated")
	overrideFlags(forDeploy, &input.Override)
	trialFlags(forDeploy, &input.Trial)
	f := c.buildFlags(flags)
	flags.AddFlagSet(forDeploy)
	return &cobra.Command{
		Use:               "build DIR [--deploy] [-- ARGUMENT...]",
		Short:             "Build a project's jars in the sandbox, and deploy them if asked",
		Long:              "It runs Maven or Gradle, or the command in the project's .oodrel.yaml. A release records the diff, the commit and the tests' counts.",
		Example:           examples("oodrel build .", "oodrel build . --deploy --release v13", "oodrel build . --deploy -- -pl biz/tax -am"),
		Args:              cobra.MinimumNArgs(1),
		Annotations:       map[string]string{passesArguments: "true"},
		ValidArgsFunction: completeProject,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			input.BuildInput, err = f.input(cmd, args)
			forDeploy.VisitAll(func(flag *pflag.Flag) {
				if flag.Changed && !*deploy {
					err = usageError("build", "--%s needs --deploy", flag.Name)
				}
			})
			input.AppInput = c.appInput()
			if err == nil {
				input.Meta, err = api.ParseMeta(*meta)
			}
			switch {
			case err != nil:
				return err
			case *deploy:
				return runJob(f, api.Deploy, input)
			}
			return runJob(f, api.Package, input.BuildInput)
		},
	}
}
