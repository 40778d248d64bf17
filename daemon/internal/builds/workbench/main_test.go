package workbench

import (
	"testing"

	"oodrel/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { sandboxtest.Main(m) }
