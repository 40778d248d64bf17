package strategy

import (
	"time"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/release"
)

func init() { registered[config.Swap] = swap{} }

// swap only flips the pointer. The JVM loads the release at its next start.
type swap struct{}

func (swap) WhyNot(*Change) string { return "" }

func (swap) Intent(bool) release.Intent { return release.Intent{} }

func (swap) Switch(c *Change) error {
	if err := c.Drain(c.To.Info); err != nil {
		return err
	}
	return c.Flip(c.To.Info)
}

func (swap) Commit(*Change, time.Duration) error { return nil }

func (swap) Restore(*Change, apps.Release) error { return nil }
