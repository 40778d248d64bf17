package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// constructor declares a command's flags, and returns the command that reads them.
type constructor func(*cli, *pflag.FlagSet) *cobra.Command

type runFunc = func(*cobra.Command, []string) error

type group struct {
	title string
	verbs []constructor
}

var groups = []group{
	{"Release and go back:", []constructor{
		deployCommand, prepareCommand, activateCommand, rollbackCommand, promoteCommand, abortCommand, gateCommand, splitCommand, copyCommand, fleetCommand,
	}},
	{"Decide what may go into service:", []constructor{approvalsCommand, approveCommand, rejectCommand, shipCommand, freezeCommand, unfreezeCommand}},
	{"See what runs, and what happened:", []constructor{
		statusCommand, checkCommand, logsCommand, listCommand, showCommand, diffCommand, historyCommand, operationCommand, auditCommand, reportCommand,
		whereCommand, sbomCommand,
	}},
	{"Run the application, and maintain its releases:", []constructor{
		startCommand, stopCommand, restartCommand, pinCommand, unpinCommand, pruneCommand, verifyCommand, recoverCommand,
	}},
	{"Build, and work with coding agents:", []constructor{
		devCommand, compileCommand, testCommand, buildCommand, jobCommand, cancelCommand, sandboxCommand, workspaceCommand, fsCommand, skillCommand, mcpCommand,
	}},
	{"Set up a host:", []constructor{
		initCommand, doctorCommand, adoptCommand, ejectCommand, serveCommand, serviceCommand, reloadCommand, tokenCommand, webhookCommand,
	}},
}

// Four spaces keep a table's layout in the manual page, which reads the text as Markdown.
const overview = `It proves that the JVM loaded them.

Exit codes:

    0 done, or already so     3 refused by a check, or drift found    6 failed, and nothing healthy serves
    1 failed                  4 busy                                  7 running, or awaiting approval
    2 usage or configuration  5 failed, and the earlier release serves again`

func rootCommand(c *cli) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := parent(&cobra.Command{
		Use:               "oodrel",
		Short:             "Release jars into a Spring Boot application, and take them back",
		Long:              overview,
		Example:           examples("oodrel deploy --biz tax-1.1.jar", "oodrel status", "oodrel rollback"),
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DefaultShellCompDirective: new(cobra.ShellCompDirectiveNoFileComp)},
	}, c.declare(versionCommand), c.declare(completionCommand))
	root.Flags().SetInterspersed(false) // so that --help does not excuse an unknown verb
	c.globalFlags(root.PersistentFlags())
	completeFlagValues(root, root.PersistentFlags())
	_ = root.RegisterFlagCompletionFunc("app", c.completeApps)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(commandName(cmd), "%w", err) })
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, verb := range group.verbs {
			cmd := c.declare(verb)
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	c.applyConventions(root)
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = knownTopic
	return root
}

func (c *cli) declare(construct constructor) *cobra.Command {
	flags := newFlagSet()
	cmd := construct(c, flags)
	cmd.Flags().SortFlags = false
	cmd.Flags().AddFlagSet(flags)
	completeFlagValues(cmd, flags)
	return cmd
}

func newFlagSet() *pflag.FlagSet {
	flags := pflag.NewFlagSet("oodrel", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	return flags
}

// parent makes cmd a command that only leads to others.
func parent(cmd *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = unknownCommand
	cmd.FParseErrWhitelist.UnknownFlags = true // the wrong name is the better complaint
	cmd.AddCommand(subcommands...)
	for _, sub := range subcommands {
		// In `workspace --force push`, cobra finds push only if it knows that --force takes no value.
		sub.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.NoOptDefVal != "" && cmd.Flags().Lookup(flag.Name) == nil {
				cmd.Flags().AddFlag(&pflag.Flag{Name: flag.Name, Value: flag.Value, NoOptDefVal: flag.NoOptDefVal, Hidden: true})
			}
		})
	}
	return cmd
}

// applyConventions gives cmd, and all below it, what every command has in common.
func (c *cli) applyConventions(cmd *cobra.Command) {
	cmd.Long = strings.TrimSpace(cmd.Short + ".\n" + cmd.Long)
	cmd.DisableFlagsInUseLine = true
	cmd.Args = cobra.MatchAll(withUsageLine(cmd.Args), c.noRepeatedFlag, noEmptyArgument)
	for _, sub := range cmd.Commands() {
		c.applyConventions(sub)
	}
}

func examples(lines ...string) string { return "  " + strings.Join(lines, "\n  ") }
