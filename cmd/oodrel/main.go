// Command oodrel releases jars into a running Spring Boot application, and takes them back.
// It prints and decides nothing: every verb is a call of the API in daemon/api.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"oodrel/daemon"
	"oodrel/internal/fault"
	"oodrel/internal/text"
)

// verb is one command.
type verb struct {
	name, arguments, summary string
	details                  string
	examples                 []string
	minArgs, maxArgs         int
	// declare adds the verb's flags, and returns what runs once they are parsed.
	declare func(*cli, *pflag.FlagSet) func(args []string) error
}

func verbs() []verb {
	return slices.Concat([]verb{
		deployVerb, prepareVerb, activateVerb, rollbackVerb, promoteVerb, abortVerb, gateVerb, copyVerb, fleetVerb,
		approvalsVerb, approveVerb, rejectVerb, freezeVerb, unfreezeVerb, pinVerb, unpinVerb,
		statusVerb, checkVerb, listVerb, showVerb, diffVerb, historyVerb, logsVerb, operationVerb,
		startVerb, stopVerb, restartVerb,
		compileVerb, testVerb, buildVerb, jobVerb, cancelVerb, sandboxVerb,
		workspaceVerb, fsVerb, skillVerb, mcpVerb,
		pruneVerb, verifyVerb, recoverVerb,
		initVerb, doctorVerb, adoptVerb, ejectVerb,
		serveVerb,
	}, auditVerbs, accessVerbs, systemVerbs, []verb{versionVerb})
}

func main() {
	args := os.Args[1:]
	if hidden, err := daemon.Hidden(args); hidden {
		if err != nil {
			fmt.Fprintln(os.Stderr, "oodrel:", err)
			os.Exit(int(fault.Failed))
		}
		return
	}
	c := &cli{}
	err := c.dispatch(args)
	c.close()
	if err != nil {
		// The error may be that the flags could not be parsed as far as --json.
		c.json = c.json || slices.Contains(args, "--json")
		os.Exit(c.fail(err))
	}
}

func (c *cli) dispatch(args []string) error {
	if len(args) > 1 && args[0] == completeVerb {
		return c.complete(args[1:len(args)-1], args[len(args)-1])
	}
	global := c.globalFlags()
	global.SetInterspersed(false)
	if err := global.Parse(args); err != nil {
		return usageError("", "%w", err)
	}
	if c.version {
		return c.runVerb(versionVerb, global, nil)
	}
	if global.NArg() == 0 {
		if c.help {
			return c.printHelp(global, nil)
		}
		return usageError("", "name a command")
	}
	name, rest := global.Arg(0), global.Args()[1:]
	if name == "help" {
		return c.printHelp(global, rest)
	}
	found, err := findVerb(name)
	if err != nil {
		return err
	}
	return c.runVerb(found, global, rest)
}

func findVerb(name string) (verb, error) {
	var names []string
	for _, candidate := range verbs() {
		if candidate.name == name {
			return candidate, nil
		}
		names = append(names, candidate.name)
	}
	if nearest := text.Nearest(name, names); nearest != "" {
		return verb{}, usageError(nearest, "there is no command %q; did you mean %q?", name, nearest)
	}
	return verb{}, usageError("", "there is no command %q", name)
}

func newFlagSet() *pflag.FlagSet {
	flags := pflag.NewFlagSet("oodrel", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	return flags
}

func (c *cli) runVerb(v verb, global *pflag.FlagSet, args []string) error {
	flags := newFlagSet()
	run := v.declare(c, flags)
	flags.AddFlagSet(global)
	seen := map[string]bool{}
	setOnce := func(flag *pflag.Flag, value string) error {
		if _, repeats := flag.Value.(pflag.SliceValue); seen[flag.Name] && !repeats && flag.Value.Type() != "stringToString" && flag.NoOptDefVal == "" {
			return fmt.Errorf("--%s takes one value, and is given twice", flag.Name)
		}
		seen[flag.Name] = true
		return flags.Set(flag.Name, value)
	}
	if err := flags.ParseAll(repeatJarFlags(flags, args), setOnce); err != nil {
		return usageError(v.name, "%w", err)
	}
	if c.help {
		return c.printHelp(global, []string{v.name})
	}
	if flags.NArg() < v.minArgs || flags.NArg() > v.maxArgs {
		return usageError(v.name, "usage: oodrel %s %s", v.name, v.arguments)
	}
	// An unset variable in a script must not turn `rollback "$ID"` or `--jar "$JAR"` into another command.
	own := flags.Args()
	if dash := flags.ArgsLenAtDash(); dash > 0 && v.maxArgs == anyNumber {
		own = own[:dash]
	}
	empty := slices.Contains(own, "")
	flags.VisitAll(func(flag *pflag.Flag) {
		empty = empty || (flag.Changed && flag.Value.String() == "" && flag.Value.Type() != "func")
	})
	if empty {
		return usageError(v.name, "an argument is empty")
	}
	return run(flags.Args())
}

func usageError(verb, format string, args ...any) error {
	if verb != "" {
		verb = " " + verb
	}
	return fault.New(fault.Usage, "usage", format, args...).WithHint("see `oodrel help%s`", verb)
}

// exitWith ends a command that has printed its result, such as a check that found drift.
type exitWith fault.Exit

func (e exitWith) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// fail is the one place where an error becomes output and an exit code.
func (c *cli) fail(err error) int {
	if code, printed := errors.AsType[exitWith](err); printed {
		return int(code)
	}
	failure := fault.From(err)
	if c.json {
		if err := printJSON(failure); err != nil {
			fmt.Fprintln(os.Stderr, "oodrel:", err)
		}
	} else {
		printError(os.Stderr, failure)
	}
	return int(failure.Exit)
}

// optional returns the argument at index i, or "".
func optional(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}
