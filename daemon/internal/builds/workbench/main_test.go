package workbench

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"oodrel/internal/fixture"
	"oodrel/sandbox"
	"oodrel/sandbox/worker"
)

// TestMain lets this binary be the sandbox, and the worker in it.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 {
		switch os.Args[1] {
		case sandbox.Verb:
			sandbox.Main(os.Args[2:])
		case worker.Verb:
			exitWith(worker.Main(os.Args[2:]))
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

func needSandbox(t *testing.T) {
	t.Helper()
	if err := trySandbox(); err != nil {
		fixture.Missing(t, "a sandbox: "+err.Error())
	}
}
