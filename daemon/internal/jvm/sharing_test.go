package jvm

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/fixture"
)

func TestReloadSaysThatItSharesNoClasses(t *testing.T) {
	app := newApp(t)
	app.Run.ClassSharing, app.Strategy = true, config.Reload
	kept, spec := keptOf(t, app), keeper.Spec{Argv: []string{"java"}, Log: app.Home + "/log"}
	assert.Equal(t, spec, kept.shared(spec))
	assert.Contains(t, string(fixture.ReadFile(t, spec.Log)), "class sharing: not used: the strategy is reload")
}
