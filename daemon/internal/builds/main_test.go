package builds

import (
	"testing"

	"oodrel/sandbox/sandboxtest"
)

// This binary is also the application of a debug run.
func TestMain(m *testing.M) {
	sandboxtest.Main(m, map[string]func([]string) error{applicationVerb: serveAsApplication})
}
