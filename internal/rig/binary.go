// Package rig sets up a throwaway host for tests and benchmarks, and drives the real binary on it.
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"oodrel/internal/fixture"
)

// privateRunKey marks a test process that has mounts of its own, and hands it the binary.
const privateRunKey = "OODREL_RIG_PRIVATE_RUN"

var binary string

// Main builds oodrel as it is shipped, where any user can run it, and runs the package's tests.
func Main(m *testing.M) {
	os.Exit(run(m))
}

func run(m *testing.M) int {
	if binary = os.Getenv(privateRunKey); binary != "" {
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "oodrel-bin-")
	if err == nil {
		defer os.RemoveAll(dir) //nolint:errcheck // a temporary directory
		err = build(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "building oodrel:", err)
		return 1
	}
	return m.Run()
}

func build(dir string) error {
	binary = filepath.Join(dir, "oodrel")
	if err := fixture.CompileRuntime(); err != nil {
		return err
	}
	command := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w", "-o", binary, "oodrel/cmd/oodrel")
	command.Env, command.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := command.Run(); err != nil {
		return err
	}
	if err := os.Chmod(binary, 0o755); err != nil {
		return err
	}
	return os.Chmod(dir, 0o755)
}

// Binary is the path of the program under test.
func Binary() string { return binary }
