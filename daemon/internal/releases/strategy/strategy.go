// Package strategy holds the ways in which a release gets into service, each in a file of its own,
// and the steps that they share.
package strategy

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/daemon/internal/releases/phase"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Strategy is one way from the release that serves to the next.
type Strategy interface {
	// WhyNot says why it cannot take this change, or returns "". It changes nothing.
	WhyNot(c *Change) string
	// Intent tells recovery what to do. serve says whether the application runs, or should.
	Intent(serve bool) release.Intent
	// Switch puts c.To into service, and advances c.Phase once what served before no longer does.
	Switch(c *Change) error
	// Commit lets go of what served before, when the wait is over. It is called again when a bake ends.
	Commit(c *Change, wait time.Duration) error
	// Restore makes the active release serve again, from wherever a Switch has failed or was killed.
	Restore(c *Change, active apps.Release) error
}

// registered is filled by each strategy's own file.
var registered = map[config.Strategy]Strategy{}

// Change is what a strategy works on.
type Change struct {
	*apps.Operation
	To apps.Release
	// Open opens the files of To, which may not be stored yet.
	Open release.Opener
	// Running is the JVM that served when the change was checked.
	Running jvm.Process
	// Final is set if a failure must not lead back to the active release.
	Final bool
	// NewJVM is set for a restart, which has no use for a standby.
	NewJVM bool
	Intent release.Intent
	Phase  phase.Phase

	// Tracked is the configuration that the JVM has read.
	Tracked *release.Tracked
	// Drained is set while this change may have the host out of its balancer.
	Drained bool
	// LogOf names the release whose log takes the output, if its JVM has reloaded.
	LogOf string
	// Plain and Again are for the next start, as in jvm.Launch.
	Plain bool
	Again *keeper.Spec
	// Reused is set if the release went into a JVM that ran already.
	Reused bool
	// LeavesSecond is set if the answer need not wait for the second JVM's end, since its start has failed.
	LeavesSecond bool
}

// Choose picks the first of the app's strategies that can take the change, and says so if it is not the configured one.
func Choose(c *Change) (config.Strategy, error) {
	cfg := c.App.Config
	var chosen config.Strategy
	var reasons []string
	for _, chosen = range cfg.Strategies() {
		whyNot := registered[chosen].WhyNot(c)
		if whyNot == "" {
			break
		}
		reasons = append(reasons, whyNot)
	}
	why := strings.Join(slices.Compact(reasons), "; and ")
	if err := checkCanary(c, chosen, why); err != nil {
		return chosen, err
	}
	if why != "" && c.Running.Tree != "" {
		noteFallback(c, chosen, why)
	}
	return chosen, nil
}

// switchInstead changes the journalled intent before the other strategy does anything, so that recovery does as after that one.
func switchInstead(c *Change, other config.Strategy, why string) error {
	noteFallback(c, other, why)
	intent := IntentOf(other, c.App, true)
	if err := c.Amend(intent, release.Record{}); err != nil {
		return err
	}
	c.Intent = intent
	return registered[other].Switch(c)
}

// StopFirst has a change that has not begun take the restart path.
func StopFirst(c *Change, why string) {
	if !c.Intent.Stops {
		noteFallback(c, config.Restart, why)
		c.Intent = IntentOf(config.Restart, c.App, true)
	}
}

func noteFallback(c *Change, chosen config.Strategy, why string) {
	hint := "requests fail while the JVM restarts"
	if chosen.Overlaps() {
		hint = "two JVMs overlap meanwhile"
	}
	message := fmt.Sprintf("it takes the %s path in place of %s: %s", chosen, c.App.Config.Strategy, why)
	c.Note(fault.Finding{Code: codes.OtherStrategy, Severity: fault.SeverityWarning, Message: message, Hint: hint})
}

// IntentOf says what recovery must do about a change that takes the named strategy.
func IntentOf(name config.Strategy, app *apps.App, serve bool) release.Intent {
	intent := registered[name].Intent(serve)
	intent.Drains = app.Config.Balancer != nil
	if Of(intent) != registered[name] { // the rest of the intent does not tell
		intent.Strategy = string(name)
	}
	return intent
}

// Of returns the strategy that has written the intent. For one of a later version, it returns one that can restore from there.
func Of(intent release.Intent) Strategy {
	switch named := registered[config.Strategy(cmp.Or(intent.Strategy, intent.Hot))]; {
	case named != nil:
		return named
	case intent.Hot != "":
		return blueGreen{}
	case intent.Stops:
		return restart{}
	}
	return swap{}
}

// whyOneAtATime reports a Class-Path that leads into lib/. The JVM resolves that beside the
// application jar, and so through the pointer, which only one release can have.
func whyOneAtATime(c *Change) string {
	i := slices.IndexFunc(c.To.Manifest, func(file release.File) bool { return file.Path == release.AppJar })
	if i < 0 || c.App.Config.Layout().JarInLib() != "" {
		return ""
	}
	contents, _ := c.Open.Contents(c.To.Manifest[i]) // one that cannot be read will not start
	for entry := range strings.FieldsSeq(contents.ClassPath) {
		if _, managed := c.App.Config.InRelease(path.Join(path.Dir(c.App.Config.Jar), entry)); managed {
			return "the application jar's manifest has lib/ on its Class-Path, which leads to one release at a time; loader_path makes that entry needless"
		}
	}
	return ""
}
