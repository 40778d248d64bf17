package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/text"
)

func usageError(verb, format string, args ...any) error {
	return fault.New(codes.Usage, format, args...).WithHint("see `%s`", strings.TrimSpace("oodrel help "+verb))
}

// commandName is what follows `oodrel`, such as "fleet deploy".
func commandName(cmd *cobra.Command) string {
	return strings.Join(strings.Fields(cmd.CommandPath())[1:], " ")
}

func unknownCommand(cmd *cobra.Command, args []string) error {
	var names []string
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
	}
	if len(args) == 0 || cmd.ArgsLenAtDash() == 0 {
		return usageError(commandName(cmd), "name a command: %s", strings.Join(names, ", "))
	}
	if nearest := text.Nearest(args[0], names); nearest != "" {
		return usageError(strings.TrimSpace(commandName(cmd)+" "+nearest), "there is no command %q; did you mean %q?", args[0], nearest)
	}
	return usageError(commandName(cmd), "there is no command %q", args[0])
}

// knownTopic makes help for an unknown verb an error, which to cobra it is not.
func knownTopic(help *cobra.Command, args []string) error {
	topic, _, _ := help.Root().Find(args)
	if len(args) > 0 && !topic.HasParent() {
		return unknownCommand(topic, args)
	}
	return nil
}

// withUsageLine answers the wrong arguments by showing the right ones.
func withUsageLine(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if check(cmd, args) != nil {
			return usageError(commandName(cmd), "usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// noRepeatedFlag reads the words again, since pflag has silently kept the last value.
func (c *cli) noRepeatedFlag(cmd *cobra.Command, _ []string) error {
	flags := newFlagSet()
	flags.ParseErrorsAllowlist.UnknownFlags = true // cobra has judged those
	flags.AddFlagSet(cmd.Flags())
	seen := map[string]bool{}
	return flags.ParseAll(c.words, func(flag *pflag.Flag, _ string) error {
		_, isList := flag.Value.(pflag.SliceValue)
		if seen[flag.Name] && !isList && flag.Value.Type() != "stringToString" && flag.NoOptDefVal == "" {
			return usageError(commandName(cmd), "--%s takes one value, and is given twice", flag.Name)
		}
		seen[flag.Name] = true
		return nil
	})
}

// passesArguments annotates a command whose words after -- are another program's.
const passesArguments = "passes-arguments"

// noEmptyArgument keeps an unset variable in a script from turning `rollback "$ID"` or `--jar "$JAR"` into another command.
func noEmptyArgument(cmd *cobra.Command, args []string) error {
	if cmd.Annotations[passesArguments] != "" && cmd.ArgsLenAtDash() >= 0 {
		args = args[:cmd.ArgsLenAtDash()]
	}
	empty := slices.Contains(args, "")
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		empty = empty || (flag.Changed && flag.Value.String() == "" && flag.Value.Type() != "func")
	})
	if empty {
		return usageError(commandName(cmd), "an argument is empty")
	}
	return nil
}

// optional returns the argument at index i, or "".
func optional(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}
