package builds

import (
	"context"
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

// placed is a built jar with the layer that it goes to.
type placed struct {
	release.File
	layer release.Layer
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

// buildFor builds, and picks the jars to try on an app: all that may be the workspace's own.
func (j *job) buildFor(app string) (chosen []placed, err error) {
	made, err := j.build()
	if err != nil {
		return nil, err
	}
	c, err := j.choose(app, made, api.Modules{})
	if err != nil {
		return nil, err
	}
	for _, jar := range c.with(shipping.Ships, shipping.Conflicts, shipping.Unclear) {
		chosen = append(chosen, placed{jar.File, jar.To})
	}
	for _, finding := range c.Findings(c.jars) {
		if !slices.ContainsFunc(chosen, func(jar placed) bool { return jar.Path == finding.Path }) {
			finding.Hint = "" // it names the flags of a deploy
			j.Note(finding)
		}
	}
	return chosen, context.Cause(j.ctx)
}
