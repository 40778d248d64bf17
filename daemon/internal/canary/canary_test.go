package canary

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"oodrel/daemon/config"
	"oodrel/release"
)

func TestCanaryPassesOnlyOnEvidence(t *testing.T) {
	saw := func(requests, errors int64, p95 time.Duration) release.Figures {
		return release.Figures{Requests: requests, Errors: errors, P95: (p95 * time.Millisecond).Seconds()}
	}
	for name, c := range map[string]struct {
		old, fresh   release.Figures
		early, atEnd release.Verdict
	}{
		"no traffic":              {saw(0, 0, 0), saw(0, 0, 0), release.Undecided, release.Inconclusive},
		"too little on the new":   {saw(900, 0, 5), saw(49, 0, 5), release.Undecided, release.Inconclusive},
		"nothing to compare with": {saw(3, 0, 5), saw(900, 0, 5), release.Undecided, release.Inconclusive},
		"alike":                   {saw(900, 0, 5), saw(100, 0, 6), release.Undecided, release.Passed},
		"both fail alike":         {saw(900, 90, 5), saw(100, 10, 5), release.Undecided, release.Passed},
		"both mostly fail":        {saw(900, 800, 5), saw(100, 80, 5), release.Undecided, release.Inconclusive},
		"the old one is down":     {saw(900, 900, 5), saw(100, 30, 5), release.Undecided, release.Inconclusive},
		"broken":                  {saw(90, 0, 5), saw(10, 10, 5), release.Worse, release.Worse},
		"a little worse":          {saw(9000, 90, 5), saw(1000, 22, 5), release.Undecided, release.Worse},
		"one unlucky request":     {saw(900, 0, 5), saw(60, 1, 5), release.Undecided, release.Inconclusive},
		"slower, but by little":   {saw(900, 0, 2), saw(100, 0, 15), release.Undecided, release.Passed},
		"slow":                    {saw(900, 0, 100), saw(100, 0, 300), release.Undecided, release.Worse},
	} {
		early, _ := Judge(config.DefaultApp().Canary, c.old, c.fresh, false)
		atEnd, _ := Judge(config.DefaultApp().Canary, c.old, c.fresh, true)
		assert.Equal(t, []release.Verdict{c.early, c.atEnd}, []release.Verdict{early, atEnd}, name)
	}
}
