package apps

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// Halt stops the keepers' JVMs because the host is shutting down. The journal still wants them, so the next boot starts them.
func (s *Set) Halt() error {
	apps := slices.Collect(maps.Values(s.ByName))
	failures := make([]error, len(apps))
	var stops sync.WaitGroup
	for i, app := range apps {
		if app.Kept == nil {
			continue
		}
		stops.Go(func() {
			findings, err := app.Kept.Stop("")
			for _, finding := range findings {
				s.Log.Warn(finding.Message, "app", app.Name, "hint", finding.Hint)
			}
			if err != nil {
				failures[i] = fmt.Errorf("stopping %s: %w", app.Name, err)
			}
		})
	}
	stops.Wait()
	return errors.Join(failures...)
}
