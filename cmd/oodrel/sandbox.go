package main

import (
	"cmp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon"
	"oodrel/daemon/api"

	"oodrel/daemon/config"
)

func sandboxCommand(c *cli, _ *pflag.FlagSet) *cobra.Command {
	return parent(
		&cobra.Command{
			Use:   "sandbox",
			Short: "Try the sandbox, prepare it for a project, or run a command in it",
			Example: examples(
				"oodrel sandbox status",
				"oodrel sandbox provision /srv/workspaces/finance",
				"oodrel sandbox run --workspace . --level read -- java -version",
			),
		},
		c.declare(sandboxStatusCommand),
		c.declare(sandboxProvisionCommand),
		c.declare(sandboxRunCommand),
	)
}

func sandboxStatusCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:               "status [DIR]",
		Short:             "Run a real trial of the sandbox",
		Long:              "It exits with 3 if builds would be refused.",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeDirectories,
		RunE: withProject(c, flags, func(in api.SandboxInput) error {
			return queryVerdict(c, api.SandboxStatus, in, func(result api.SandboxOutput) bool { return result.OK }, printSandbox)
		}),
	}
}

func sandboxProvisionCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	f := c.jobFlags(flags)
	return &cobra.Command{
		Use:               "provision [DIR]",
		Short:             "Mend what the sandbox lacks, and fetch a project's dependencies",
		Long:              "The project's builds then need no network.",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeDirectories,
		RunE: withProject(c, flags, func(in api.SandboxInput) error {
			return runJob(f, api.Provision, api.ProvisionInput{SandboxInput: in, Detach: f.detach})
		}),
	}
}

// withProject takes an optional project, from the argument or from --workspace.
func withProject(c *cli, flags *pflag.FlagSet, run func(api.SandboxInput) error) runFunc {
	workspace := flags.String("workspace", "", "the project's `DIR`")
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 && *workspace != "" {
			return usageError(commandName(cmd), "name the project once")
		}
		dir, err := c.workspace(cmp.Or(optional(args, 0), *workspace))
		if err != nil {
			return err
		}
		return run(api.SandboxInput{Workspace: dir})
	}
}

func sandboxRunCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	workspace := flags.String("workspace", "", "the project's `DIR`")
	level := flags.String("level", "", levelUsage)
	return &cobra.Command{
		Use:               "run --workspace DIR [--level LEVEL] -- COMMAND...",
		Short:             "Run a command in the sandbox, on this host",
		Long:              "It exits with its command's code.",
		Args:              cobra.MinimumNArgs(1),
		Annotations:       map[string]string{passesArguments: "true"},
		ValidArgsFunction: completeFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			if *workspace == "" || c.remoteHost() != "" {
				return usageError("sandbox run", "usage, on the host itself: %s", cmd.UseLine())
			}
			cfg, err := config.Load(c.configFile())
			if err != nil {
				return err
			}
			dir, err := c.workspace(*workspace)
			if err != nil {
				return err
			}
			status, err := daemon.SandboxRun(cfg, dir, config.Level(*level), args)
			if err == nil && status != 0 {
				return exitWith(status)
			}
			return err
		},
	}
}

func printSandbox(p *printer, result api.SandboxOutput) {
	for _, check := range result.Checks {
		p.row(check.Name, map[bool]string{true: "ok", false: "no"}[check.OK], check.Detail)
	}
	for _, worker := range result.Workers {
		p.row("worker", map[bool]string{true: "busy", false: "idle"}[worker.Busy], worker.Workspace)
	}
	p.findings(result.Findings)
	p.line("sandbox: %s (level %s, jobs waiting: %d)", verdict(result.OK), result.Level, result.Queued)
}
