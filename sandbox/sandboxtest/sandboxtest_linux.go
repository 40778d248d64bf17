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

// Main is a TestMain that lets the binary be the sandbox, and the worker in it.
func Main(m *testing.M) {
	if len(os.Args) > 1 {
		switch verb, args := os.Args[1], os.Args[2:]; verb {
		case sandbox.Verb:
			sandbox.Main(args)
		case worker.Verb:
			fmt.Fprintln(os.Stderr, worker.Main(args))
			os.Exit(1)
		}
	}
	fixture.Isolate()
	m.Run()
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
