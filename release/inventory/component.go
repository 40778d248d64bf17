package inventory

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"

	"oodrel/loader"
)

// Component is an archive, or a copy of an artifact whose classes lie among an archive's own.
type Component struct {
	// Identity has a group only if it comes from a Maven record.
	loader.Identity
	// Path is like app.jar!/BOOT-INF/lib/x.jar. A shaded copy has the Path and SHA256 of the archive that it is in.
	Path string
	// SHA256 is "" if the bytes could not be read.
	SHA256 string
	Shaded bool
	// Problems say why some of it was not searched.
	Problems []string
	Parts    []Component
}

// At describes the archive as it is at that path. The name tells its own record from those of shaded copies.
func (c *Contents) At(filePath string) Component {
	name := path.Base(filePath)
	named := loader.NameIdentity(name)
	named.Artifact = cmp.Or(named.Artifact, name)
	component := Component{Identity: named, Path: filePath, SHA256: c.sha256, Problems: c.problems}
	own := c.ownRecord(name)
	if own.Artifact != "" {
		component.Identity = loader.Identity{Group: own.Group, Artifact: own.Artifact, Version: cmp.Or(own.Version, named.Version)}
	}
	component.Parts = c.shaded(filePath, own)
	for _, n := range c.nested {
		component.Parts = append(component.Parts, n.At(filePath+"!/"+n.name))
	}
	return component
}

func (c *Contents) shaded(filePath string, own loader.Identity) (copies []Component) {
	listed := map[loader.Identity]bool{own: true}
	for _, r := range c.records {
		if !listed[r.Identity] {
			listed[r.Identity] = true
			copies = append(copies, Component{Identity: r.Identity, Path: filePath, SHA256: c.sha256, Shaded: true})
		}
	}
	return copies
}

func (c *Contents) ownRecord(fileName string) loader.Identity {
	var records []loader.Identity
	for _, r := range c.records {
		if strings.HasPrefix(r.name, recordsDir) {
			records = append(records, r.Identity)
		}
	}
	i := loader.OwnRecord(records, fileName)
	if i < 0 {
		return loader.Identity{}
	}
	// Gradle writes no record, so the only one in agent-1.0.jar may be that of a library that it has shaded.
	own, named := records[i], loader.NameIdentity(fileName)
	if named.Version != "" && named.Version != own.Version && !strings.Contains(fileName, own.Artifact) {
		return loader.Identity{}
	}
	return own
}

// All visits the component, and then all that is in it.
func (c Component) All() iter.Seq[Component] {
	return func(yield func(Component) bool) { c.visit(yield) }
}

func (c Component) visit(yield func(Component) bool) bool {
	return yield(c) && !slices.ContainsFunc(c.Parts, func(part Component) bool { return !part.visit(yield) })
}
