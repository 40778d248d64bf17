package builds

import (
	"reflect"
	"slices"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/builds/shipping"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/release"
)

// built is what a build has made, and of what.
type built struct {
	jars    []release.File
	sources workspaces.Listing
}

// choice is a build with the verdict on each of its jars.
type choice struct {
	*shipping.Build
	jars []shipping.Jar
}

func (j *job) choose(app string, made built, named api.Modules) (c choice, err error) {
	c.Build = &shipping.Build{
		Jars: made.jars, CopyOf: j.copyOf, Declared: j.project.Jars != nil, HasArgs: len(j.args) > 0, Modules: named,
		Sources: made.sources, Texts: j.workspaces().Texts(j.workspace.Path),
	}
	if c.Base, err = j.workspaces().Base(j.workspace.Path); err != nil {
		return c, err
	}
	if c.Active, err = j.releases.Active(j.Caller, app); err != nil {
		return c, err
	}
	if c.Past, err = j.releases.Past(j.Caller, app); err != nil {
		return c, err
	}
	c.jars, err = c.Choose()
	return c, err
}

func (c choice) with(verdicts ...shipping.Verdict) []shipping.Jar {
	return slices.DeleteFunc(slices.Clone(c.jars), func(jar shipping.Jar) bool { return !slices.Contains(verdicts, jar.Verdict) })
}

// chooseAgain spares the jars that are as they were, unless a deploy has changed what they are measured against.
func (j *job) chooseAgain(earlier choice, made built) (c choice, err error) {
	c.Build = new(*earlier.Build)
	c.Jars, c.Sources, c.CopyOf = made.jars, made.sources, j.copyOf
	if c.Base, err = j.workspaces().Base(j.workspace.Path); err != nil {
		return c, err
	}
	if !reflect.DeepEqual(c.Base, earlier.Base) {
		earlier.jars = nil
	}
	c.jars, err = c.Choose(earlier.jars...)
	return c, err
}

// tried lists the jars that a development instance gets: all that may be the workspace's own.
func (c choice) tried() []shipping.Jar {
	return c.with(shipping.Ships, shipping.Conflicts, shipping.Unclear)
}
