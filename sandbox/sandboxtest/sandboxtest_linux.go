// Package sandboxtest lets a test binary start real sandboxes with real workers.
package sandboxtest

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"oodrel/internal/fixture"
	"oodrel/sandbox"
	"oodrel/sandbox/worker"
)

// Main is a TestMain that lets the binary be the sandbox, the worker in it, and whatever the further verbs are.
func Main(m *testing.M, verbs map[string]func(args []string) error) {
	if len(os.Args) > 1 {
		switch verb, args := os.Args[1], os.Args[2:]; {
		case verb == sandbox.Verb:
			sandbox.Main(args)
		case verb == worker.Verb:
			exitWith(worker.Main(args))
		case verbs[verb] != nil:
			exitWith(verbs[verb](args))
		}
	}
	fixture.Isolate()
	m.Run()
}

func exitWith(err error) {
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}

var trySandbox = sync.OnceValue(func() error {
	box, err := sandbox.Start(sandbox.Spec{Argv: []string{"true"}, UID: 60999})
	if err == nil {
		box.Kill()
		box.Wait()
	}
	return err
})

// Need skips a test where no sandbox starts, or under CI=true fails it.
func Need(t *testing.T) {
	t.Helper()
	if err := trySandbox(); err != nil {
		fixture.Missing(t, "a sandbox: "+err.Error())
	}
}
