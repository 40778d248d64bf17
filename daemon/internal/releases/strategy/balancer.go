package strategy

import (
	"oodrel/daemon/internal/apps"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Drain takes the host out of its balancer, if it has one.
func (c *Change) Drain(info release.Info) error {
	if c.App.Config.Balancer == nil {
		return nil
	}
	c.Step("drain")
	c.Drained = true // one that fails may have done half of it
	if err := c.App.Hooks().Drain(c.App.Launch(apps.Release{Info: info})); err != nil {
		return fault.New(codes.DrainFailed, "%w", err).WithHint("mend balancer.drain or the balancer, then repeat this")
	}
	return nil
}

// Undrain puts the host back, if this operation took it out.
func (c *Change) Undrain(info release.Info) error {
	if c.App.Config.Balancer == nil || !c.Drained {
		return nil
	}
	c.Step("undrain")
	if err := c.App.Hooks().Undrain(c.App.Launch(apps.Release{Info: info})); err != nil {
		return fault.New(codes.UndrainFailed, "THE HOST MAY STILL BE OUT OF THE BALANCER: %w", err).
			WithHint("`%s` runs balancer.undrain again", c.Command("start"))
	}
	c.Drained = false
	return nil
}

// UndrainAfterFailure only adds to a failure that is being reported already.
func (c *Change) UndrainAfterFailure(active release.Info, serves bool) {
	if !serves && c.Drained && c.App.Config.Balancer != nil {
		c.Note(fault.Finding{
			Code: codes.LeftDrained, Severity: fault.SeverityWarning, Message: "the host stays out of the balancer",
			Hint: "the next start or activation puts it back",
		})
		return
	}
	if err := c.Undrain(active); err != nil {
		c.Note(fault.FindingOf(err, ""))
	}
}
