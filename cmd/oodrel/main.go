// Command oodrel releases jars into a running Spring Boot application, and takes them back.
// It prints and decides nothing: every verb is a call of the API in daemon/api.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"oodrel/daemon"
	"oodrel/internal/fault"
)

func main() {
	args := os.Args[1:]
	hidden, err := daemon.Hidden(args)
	if err != nil {
		fmt.Fprintln(os.Stderr, "oodrel:", err)
		os.Exit(int(fault.Failed))
	}
	if hidden {
		return
	}
	c := &cli{}
	err = c.execute(args)
	c.close()
	if err != nil {
		// The error may be that the flags could not be parsed as far as --json.
		c.json = c.json || slices.Contains(args, "--json")
		os.Exit(c.fail(err))
	}
}

func (c *cli) execute(args []string) error {
	root := rootCommand(c)
	// Only global flags stand before the verb. Left to itself, cobra would take the verb for another flag's value.
	global := newFlagSet()
	global.AddFlagSet(root.PersistentFlags())
	global.SetInterspersed(false)
	if err := global.Parse(args); err != nil {
		return usageError("", "%w", err)
	}
	c.words = repeatJarFlags(global.Args())
	if c.version {
		c.words = []string{"version"}
	}
	root.SetArgs(c.words)
	return root.Execute()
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
	if !c.json {
		printError(os.Stderr, failure)
	} else if err := printJSON(failure); err != nil {
		fmt.Fprintln(os.Stderr, "oodrel:", err)
	}
	return int(failure.Exit)
}
