package gate

import (
	"strings"

	"oodrel/release"
	"oodrel/release/properties"
)

// shippedJar stands for a file of configuration, which is on no class path.
func (c *classPath) shippedJar(file release.File) *jar {
	j := c.files.fromTree(c.tree, file, strings.TrimPrefix(file.Path, release.ShippedDir))
	c.files.index([]*jar{j})
	return j
}

// shippedProperties are those that the release's own configuration and Java options give.
func (c *classPath) shippedProperties() []properties.Source {
	options, _ := release.Opener(c.tree.Open).JavaOptions(c.tree.Files) // the policy refuses those
	sources := []properties.Source{properties.OfCommand(append([]string{"java"}, options...), nil)}
	for _, file := range c.tree.Files {
		if file.Shipped() {
			j := c.shippedJar(file)
			sources = append(sources, c.contentsOf(j).sources[j.loose]...)
		}
	}
	return sources
}

// optionParts names the Java options without their values.
func (c *classPath) optionParts() map[part]string {
	parts := map[part]string{}
	options, _ := release.Opener(c.tree.Open).JavaOptions(c.tree.Files) // the policy refuses those
	for _, option := range options {
		parts[part{"option", release.OptionName(option)}] += option + "\n"
	}
	return parts
}
