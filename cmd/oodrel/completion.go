package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/config"
)

func completionCommand(c *cli, _ *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:   "completion (bash | zsh | fish)",
		Short: "Print the script that completes commands and flags in a shell",
		Long:  "The packages install all three. That for bash needs the package bash-completion.",
		Example: examples(
			"oodrel completion bash > ~/.local/share/bash-completion/completions/oodrel",
			"source <(oodrel completion zsh)",
			"oodrel completion fish | source",
		),
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		ValidArgs: []string{"bash", "zsh", "fish"},
		RunE: func(cmd *cobra.Command, args []string) error {
			var script strings.Builder // which never fails
			switch args[0] {
			case "bash":
				_ = cmd.Root().GenBashCompletionV2(&script, true)
			case "zsh":
				_ = cmd.Root().GenZshCompletion(&script)
			case "fish":
				_ = cmd.Root().GenFishCompletion(&script, true)
			}
			return show(c, completionScript{script.String()}, func(p *printer, result completionScript) { p.out.WriteString(result.Script) })
		},
	}
}

type completionScript struct {
	Script string `json:"script"`
}

var (
	completeFiles       = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	completeDirectories = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
)

// valueCompletions goes by the name that the help gives a flag's value.
var valueCompletions = map[string]cobra.CompletionFunc{
	"FILE":    completeFiles,
	"JAR":     completeFiles,
	"DIR":     completeDirectories,
	"TREE":    cobra.FixedCompletions([]string{"zip", "gz", "tgz"}, cobra.ShellCompDirectiveFilterFileExt),
	"HOME":    completeDirectories,
	"CHANNEL": cobra.FixedCompletions([]string{"app", "build", "agent"}, cobra.ShellCompDirectiveNoFileComp),
}

func completeFlagValues(cmd *cobra.Command, flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		value, _ := pflag.UnquoteUsage(flag)
		if complete := valueCompletions[value]; complete != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // the flag exists, and has no other
		}
	})
}

// completeApps reports no error, since a prompt is no place for one.
func (c *cli) completeApps(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	cfg, err := config.Load(c.configFile())
	if err != nil || c.remoteHost() != "" {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return slices.Sorted(maps.Keys(cfg.Apps)), cobra.ShellCompDirectiveNoFileComp
}

// completeProject offers a directory, and then files for the build's own arguments.
func completeProject(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveFilterDirs
	}
	return nil, cobra.ShellCompDirectiveDefault
}
