package gate

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"oodrel/release"
	"oodrel/release/knowledge"
	"oodrel/release/migration"
	"oodrel/release/properties"
	"oodrel/release/wiring"
)

// part is one thing that a jar gives, other than a class.
type part struct{ what, name string }

// partsOf has for each part a text that changes when it does. It is never shown, since a property may be a secret.
func (r *review) partsOf(c *classPath, j *jar) map[part]string {
	if j.path == release.JavaOptions {
		return c.optionParts()
	}
	parts := map[part]string{}
	if j.path == "" || !c.hasTeamsFiles(j) {
		return parts
	}
	found := c.contentsOf(j)
	app, _ := r.application(c)
	beans, routes := wiring.Describe(app, found.classes)
	for _, name := range routes {
		parts[part{"route", name}] = ""
	}
	for _, name := range beans {
		parts[part{"bean", name}] = ""
	}
	for name, member := range j.resources() {
		content := j.key
		if j.loose == "" {
			content = member.Content()
		}
		var said map[string]string
		if knowledge.MayHold(name) && !release.IsShipped(j.path) {
			data, _ := j.read(member, knowledge.MaxBytes) // then it is listed as a resource
			said = knowledge.Describe(name, data)
		}
		switch {
		case (properties.IsConfiguration(name) || release.IsShipped(j.path) || path.Ext(name) == ".properties") && found.sources[name] != nil && found.unreadable[name] == nil:
			for _, source := range found.sources[name] {
				for property, value := range source.Values {
					list, _, _ := strings.Cut(property, "[")
					_, joined := source.Values[list] // as a list in YAML is
					if !joined || !strings.HasSuffix(property, "]") || strings.Contains(property, "].") {
						parts[part{"property", property + " in " + name}] += value + "\n"
					}
				}
			}
		case migration.Names([]byte(name)):
			parts[part{"migration", name}] = content
		case len(said) > 0:
			for line, settings := range said {
				what, rest, _ := strings.Cut(line, " ")
				parts[part{what, rest}] = settings
			}
		case j.loose == "" && !buildRecord().MatchString(name) && !strings.HasPrefix(name, "BOOT-INF/"):
			parts[part{"resource", name}] = content
		}
	}
	return parts
}

// partOrder begins with what a caller of the application would notice.
var partOrder = []string{"route", "bean", "property", "option", "migration", "flow", "step", "edge", "word", "resource"}

func (r *review) describeParts(change *release.Change, old, now *jar, most limits) {
	before, after := r.partsOf(r.base, old), r.partsOf(r.target, now)
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, p := range slices.SortedFunc(maps.Keys(all), func(a, b part) int {
		return cmp.Or(slices.Index(partOrder, a.what)-slices.Index(partOrder, b.what), cmp.Compare(a.name, b.name))
	}) {
		content, was := before[p]
		_, is := after[p]
		switch {
		case was && is && content == after[p]:
		case len(change.Parts) == most.parts:
			change.PartsOmitted++
		default:
			change.Parts = append(change.Parts, release.PartChange{Kind: kindOf(was, is), What: p.what, Name: clip(p.name)})
		}
	}
}
