package main

import (
	"math"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
)

func workspaceCommand(c *cli, _ *pflag.FlagSet) *cobra.Command {
	return parent(
		&cobra.Command{
			Use:   "workspace",
			Short: "Keep the directories that agents and builds work in",
			Long:  "WS is the workspace's path on the host.",
			Example: examples(
				"oodrel workspace create finance",
				"oodrel workspace push /srv/workspaces/finance",
				"oodrel workspace fork /srv/workspaces/finance fin-12",
			),
		},
		&cobra.Command{
			Use:   "list",
			Short: "List the workspaces, their apps and their exceptions",
			Args:  cobra.NoArgs,
			RunE:  func(*cobra.Command, []string) error { return query(c, api.WorkspaceList, struct{}{}, printWorkspaces) },
		},
		c.declare(workspaceCreateCommand),
		&cobra.Command{
			Use:   "bind WS",
			Short: "Put a directory under an app's guardrails",
			Args:  cobra.ExactArgs(1),
			RunE: c.inWorkspace(func(in api.WorkspaceInput, _ []string) error {
				return query(c, api.WorkspaceBind, api.BindInput{WorkspaceInput: in, AppInput: c.appInput()}, printWorkspace)
			}),
		},
		&cobra.Command{
			Use:   "unbind WS",
			Short: "Forget which app a directory is bound to",
			Args:  cobra.ExactArgs(1),
			RunE: c.inWorkspace(func(in api.WorkspaceInput, _ []string) error {
				return query(c, api.WorkspaceUnbind, in, printWorkspace)
			}),
		},
		c.declare(workspaceAllowCommand),
		c.declare(workspacePushCommand),
		c.declare(workspacePullCommand),
		&cobra.Command{
			Use:   "fork WS NAME",
			Short: "Make a git worktree for one task",
			Args:  cobra.ExactArgs(2),
			RunE: c.inWorkspace(func(in api.WorkspaceInput, args []string) error {
				return query(c, api.WorkspaceFork, api.ForkInput{WorkspaceInput: in, Name: args[0]}, printWorkspacePath)
			}),
		},
		&cobra.Command{
			Use:   "diff WS",
			Short: "Print a fork's change as a patch",
			Args:  cobra.ExactArgs(1),
			RunE:  c.inWorkspace(c.printPatch),
		},
		&cobra.Command{
			Use:   "changes WS [FILE]",
			Short: "Show what a workspace has changed and not shipped",
			Args:  cobra.RangeArgs(1, 2),
			RunE: c.inWorkspace(func(in api.WorkspaceInput, args []string) error {
				return query(c, api.WorkspaceChanges, api.ChangesInput{WorkspaceInput: in, Path: strings.Join(args, "")}, printSourceChanges)
			}),
		},
		&cobra.Command{
			Use:   "drop WS",
			Short: "Delete a fork",
			Args:  cobra.ExactArgs(1),
			RunE: c.inWorkspace(func(in api.WorkspaceInput, _ []string) error {
				return query(c, api.WorkspaceDrop, in, func(p *printer, fork api.Workspace) { p.line("%s is deleted", fork.Path) })
			}),
		},
	)
}

func workspaceCreateCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var input api.CreateInput
	flags.StringVar(&input.Artifact, "artifact", "", "begin with the business module `GROUP:ARTIFACT`, which builds against the active release")
	flags.StringVar(&input.Package, "package", "", "that module's Java `PACKAGE`; without it, one that the application scans")
	return &cobra.Command{
		Use:     "create NAME",
		Aliases: []string{"new"},
		Short:   "Make a workspace that is bound to the app, empty or with a new module",
		Example: examples("oodrel workspace create finance", "oodrel workspace create rebates --artifact com.acme:rebates"),
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			input.AppInput, input.Name = c.appInput(), args[0]
			if strings.Contains(input.Name, "/") {
				input.Name, err = c.workspace(input.Name)
			}
			if err != nil {
				return err
			}
			return query(c, api.WorkspaceCreate, input, printWorkspacePath)
		},
	}
}

func workspaceAllowCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	reason := flags.String("reason", "", "why, as a `TEXT` for the audit log")
	lasts := flags.Duration("for", 24*time.Hour, "for this `DURATION`; 0 ends the exception")
	return &cobra.Command{
		Use:     "allow WS PATH",
		Short:   "Lift the guardrails from a file, a directory or a glob",
		Example: examples("oodrel workspace allow /srv/workspaces/finance biz/tax/src/main/java/Old.java --reason 'no longer used'"),
		Args:    cobra.ExactArgs(2),
		RunE: c.inWorkspace(func(in api.WorkspaceInput, args []string) error {
			return query(c, api.WorkspaceAllow,
				api.AllowInput{WorkspaceInput: in, Path: args[0], Reason: *reason, For: new(api.Duration(*lasts))}, printWorkspace)
		}),
	}
}

// inWorkspace takes the first argument for a workspace.
func (c *cli) inWorkspace(run func(api.WorkspaceInput, []string) error) runFunc {
	return func(_ *cobra.Command, args []string) error {
		dir, err := c.workspace(args[0])
		if err != nil {
			return err
		}
		return run(api.WorkspaceInput{Workspace: dir}, args[1:])
	}
}

func (c *cli) printPatch(in api.WorkspaceInput, _ []string) error {
	diff, err := call(c, api.WorkspaceDiff, in)
	switch {
	case err != nil:
		return err
	case c.json:
		return printJSON(diff)
	case diff.Cut || diff.Raw != nil:
		_, err = client.Download(c.client, api.WorkspaceFile, diff.WorkspaceFileInput, math.MaxInt64, os.Stdout)
		return err
	}
	return printLog(diff.Patch)
}

func printSourceChanges(p *printer, changes api.ChangesOutput) {
	if len(changes.Files) == 0 {
		p.line("no change")
	}
	for _, file := range changes.Files {
		switch {
		case file.Cut:
			p.line("Not shown: %s, which is %s; name it to see its diff", file.Path, file.Outcome)
		case file.NotShown != "":
			p.line("Not shown: %s, which is %s and %s", file.Path, file.Outcome, file.NotShown)
		}
		for line := range strings.Lines(file.Patch) {
			p.line("%s", strings.TrimRight(line, "\r\n"))
		}
	}
}

func printWorkspacePath(p *printer, workspace api.Workspace) { p.line("%s", workspace.Path) }

func printWorkspace(p *printer, workspace api.Workspace) {
	printWorkspaces(p, api.WorkspacesOutput{Workspaces: []api.Workspace{workspace}})
}

func printWorkspaces(p *printer, list api.WorkspacesOutput) {
	p.row("WORKSPACE", "APP", "EXCEPTIONS")
	for _, workspace := range list.Workspaces {
		var exceptions []string
		for _, e := range workspace.Exceptions {
			exceptions = append(exceptions, e.Path+" until "+when(e.Until)+" by "+e.Actor)
		}
		p.row(workspace.Path, orDash(workspace.App), orDash(strings.Join(exceptions, "; ")))
	}
}
