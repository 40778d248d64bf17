package strategy

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/release"
)

func TestEveryConfigurableStrategyIsRegisteredAndFoundByItsIntent(t *testing.T) {
	require.ElementsMatch(t, config.AllStrategies(), slices.Collect(maps.Keys(registered)))
	for name, strategy := range registered {
		intent := IntentOf(name, &apps.App{Config: &config.App{}}, true)
		assert.Equal(t, strategy, Of(intent), "recovery must find %s", name)
		assert.Equal(t, !name.LeavesJVM(), intent.Proves(), name)
	}
}

func TestTheLastFallbackTakesAnyChange(t *testing.T) {
	for _, name := range config.AllStrategies() {
		app := config.DefaultApp()
		app.Strategy = name
		fallbacks := app.Strategies()
		assert.Equal(t, name, fallbacks[0])
		assert.Empty(t, registered[fallbacks[len(fallbacks)-1]].WhyNot(&Change{Final: true}), name)
	}
}

type quickRestart struct{ restart }

func TestAStrategyThatResemblesAnotherIsFoundAndAnUnknownOneIsRestored(t *testing.T) {
	registered["quick"] = quickRestart{}
	intent := IntentOf("quick", &apps.App{Config: &config.App{}}, true)
	assert.Equal(t, quickRestart{}, Of(intent))

	delete(registered, "quick")
	assert.Equal(t, restart{}, Of(intent))
	assert.Equal(t, blueGreen{}, Of(release.Intent{Hot: "of_a_later_version"}))
}
