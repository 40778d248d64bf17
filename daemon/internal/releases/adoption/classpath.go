package adoption

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/jvm"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/loader"
)

// classPaths compares what an installation loads with what it would load as a release.
type classPaths struct {
	app      *apps.App
	home     string // its real path
	resolver loader.Resolver
	launch   loader.Launch
	model    *loader.Model
	before   []place
}

// place is one entry of a class path. Two are the same if their keys are.
type place struct{ key, name string }

// classPathsOf takes the class path from the running JVM's own command line, else from the configuration.
func classPathsOf(app *apps.App, running jvm.Process) (c *classPaths, err error) {
	c = &classPaths{app: app}
	if c.home, err = filepath.EvalSymlinks(app.Config.Home); err != nil {
		return nil, err
	}
	if running.PID != 0 && running.Tree == "" {
		c.launch, err = jvm.LaunchOf(running.PID)
	} else {
		c.launch, err = jvm.Command(app.Config, app.Account, jvm.Launch{})
	}
	if err != nil {
		return nil, err
	}
	c.model, c.before, err = c.resolve(c.launch, "")
	return c, err
}

func (c *classPaths) resolve(launch loader.Launch, tree string) (*loader.Model, []place, error) {
	model, err := c.resolver.Resolve(launch)
	if err != nil {
		return nil, nil, err
	}
	var places []place
	for _, entry := range model.ClassPath {
		name := entry.Path
		for _, prefix := range []string{tree, c.home, c.app.Config.Home} {
			if rest, below := strings.CutPrefix(name, prefix+"/"); below && prefix != "" {
				name = rest
			}
		}
		key, _ := c.app.Config.InRelease(name)
		switch {
		case entry.Problem != "", entry.Dir && entry.Nested == "" && slices.Contains([]string{"lib", "lib/biz", "lib/domain"}, key):
			continue // skipped by the JVM; or a layer's directory, which every tree has, if only empty
		case !entry.Dir || entry.Nested != "":
			key, err = c.app.Host.Digests.Sum(entry.Real)
			if err != nil && !entry.Dir {
				return nil, nil, err
			}
		}
		next := place{key + "!" + entry.Nested, strings.TrimSuffix(name+"!/"+entry.Nested, "!/")}
		if !slices.ContainsFunc(places, func(earlier place) bool { return earlier.key == next.key }) { // a second mention never wins
			places = append(places, next)
		}
	}
	return model, places, nil
}

// predict refuses if the application would load anything else from a tree laid out like the given one.
func (c *classPaths) predict(planned jvm.Launch) error {
	for _, entry := range c.model.ClassPath {
		if entry.Dir && !entry.System && entry.Nested == "" && strings.HasPrefix(c.home+"/", strings.TrimSuffix(entry.Real, "/")+"/") {
			return classPathDiffers(fmt.Sprintf("loader.path takes in all of %s, where the original lib/ would be live code too", entry.Real))
		}
	}
	launch := c.throughLinks(planned.Tree)
	if c.app.Config.Run != nil {
		var err error
		if launch, err = jvm.Command(c.app.Config, c.app.Account, planned); err != nil {
			return err
		}
	}
	return c.compare(launch, planned.Tree)
}

// throughLinks is the unchanged command line, with the paths that the links would lead to.
func (c *classPaths) throughLinks(tree string) loader.Launch {
	launch := loader.Launch{Args: slices.Clone(c.launch.Args), Env: slices.Clone(c.launch.Env), Dir: c.launch.Dir}
	if c.model.LoaderPath.Source == loader.SourceNone {
		return launch
	}
	// This variable beats every other source of system properties.
	const strongest = "_JAVA_OPTIONS="
	option := `"-Dloader.path=` + jvm.LoaderPath(c.app.Config, strings.Split(c.model.LoaderPath.Value, ","), tree) + `"`
	if i := slices.IndexFunc(launch.Env, func(pair string) bool { return strings.HasPrefix(pair, strongest) }); i >= 0 {
		launch.Env[i] += " " + option
	} else {
		launch.Env = append(launch.Env, strongest+option)
	}
	return launch
}

// confirm refuses if the same command line loads anything else now that the links are in place.
func (c *classPaths) confirm(tree string) error { return c.compare(c.launch, tree) }

func (c *classPaths) compare(launch loader.Launch, tree string) error {
	_, after, err := c.resolve(launch, tree)
	if err != nil {
		return err
	}
	same := func(a, b place) bool { return a.key == b.key }
	if slices.EqualFunc(c.before, after, same) {
		return nil
	}
	var findings []fault.Finding
	only := func(these, those []place, code, words string) {
		for _, entry := range these {
			if !slices.ContainsFunc(those, func(other place) bool { return same(entry, other) }) {
				findings = append(findings, fault.Finding{Code: code, Severity: fault.SeverityError, Path: entry.name, Message: entry.name + words})
			}
		}
	}
	only(c.before, after, codes.EntryLost, " would leave the class path")
	only(after, c.before, codes.EntryGained, " would join the class path")
	if len(findings) == 0 {
		return classPathDiffers("the same entries would come in another order")
	}
	return classPathDiffers("it would have other entries").WithFindings(findings...)
}

func classPathDiffers(how string) *fault.Error {
	return fault.New(codes.ClassPathDiffers, "as a release, the class path would not be the same: %s", how).
		WithHint("make loader_path in the configuration match the JVM's")
}
