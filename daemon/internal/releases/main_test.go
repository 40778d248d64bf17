package releases

import (
	"testing"

	"oodrel/internal/fixture"
)

func TestMain(m *testing.M) {
	fixture.Isolate()
	m.Run()
}
