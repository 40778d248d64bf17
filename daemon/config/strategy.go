package config

import "slices"

// Strategy is how a release gets into service.
type Strategy string

// The strategies.
const (
	Restart   Strategy = "restart"
	Swap      Strategy = "swap"
	BlueGreen Strategy = "bluegreen"
	Reload    Strategy = "reload"
)

// traits are all that the rest of oodrel knows of a strategy. The package strategy has how each works.
type traits struct {
	name Strategy
	// leavesJVM: it neither stops nor starts the JVM. hot: it needs a JVM that oodrel has started.
	leavesJVM, hot bool
	// overlaps: a new JVM starts beside the old one. reloads: the JVM takes domain and business jars while it runs.
	overlaps, reloads bool
}

var strategies = []traits{
	{name: Restart},
	{name: BlueGreen, hot: true, overlaps: true},
	{name: Reload, hot: true, reloads: true},
	{name: Swap, leavesJVM: true},
}

// AllStrategies lists what `strategy` may be.
func AllStrategies() (names []Strategy) {
	for _, row := range strategies {
		names = append(names, row.name)
	}
	return names
}

func (s Strategy) traits() traits {
	if i := slices.IndexFunc(strategies, func(row traits) bool { return row.name == s }); i >= 0 {
		return strategies[i]
	}
	return traits{}
}

// LeavesJVM reports a strategy that neither stops nor starts the JVM, and so promises none.
func (s Strategy) LeavesJVM() bool { return s.traits().leavesJVM }

// Overlaps reports a strategy that starts a new JVM beside the old one.
func (s Strategy) Overlaps() bool { return s.traits().overlaps }

// Reloads reports a strategy whose JVM takes domain and business jars while it runs.
func (s Strategy) Reloads() bool { return s.traits().reloads }

// Strategies lists the configured strategy, then those that it falls back to. The last takes any change.
func (a *App) Strategies() []Strategy {
	switch {
	case a.Strategy.Reloads():
		return []Strategy{a.Strategy, a.Reload.Otherwise, Restart}
	case a.Strategy.traits().hot:
		return []Strategy{a.Strategy, Restart}
	}
	return []Strategy{a.Strategy}
}

// Overlaps reports whether a new JVM may start beside the old one.
func (a *App) Overlaps() bool { return slices.ContainsFunc(a.Strategies(), Strategy.Overlaps) }
